//! The commands that the git hooks call. They never fail, since git's own work must go on.

use clap::Subcommand;

use super::app::App;
use super::screen::WARN;
use crate::error::{Result, command};
use crate::ops::hook::{Push, after_merge, before_push};

#[derive(Subcommand)]
pub enum Hook {
    PrePush { remote: String, url: String },
    PostMerge,
}

impl Hook {
    pub fn run(self, app: &App) -> Result<()> {
        let (outcome, failure) = match self {
            Self::PrePush { remote, url } => {
                let lines = std::io::stdin().lines().map_while(Result::ok);
                let refs = lines.filter_map(|line| line.rsplit(' ').nth(1).map(str::to_owned)).collect();
                (app.session().and_then(|it| before_push(it, &Push { remote, url, refs })), "was not pushed")
            }
            Self::PostMerge => (app.session().and_then(after_merge), "was not merged"),
        };
        if let Err(error) = outcome {
            app.remark(|screen| {
                screen.styled(WARN, "warning: ").text(format_args!("the git-planr map {failure}: {error}; try "));
                screen.command(&command("sync")).end();
            });
        }
        Ok(())
    }
}
