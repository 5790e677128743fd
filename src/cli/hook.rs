//! The commands that the git hooks call. They never fail, since git's own work must go on.

use clap::Subcommand;

use super::app::App;
use super::screen::WARN;
use crate::error::{Result, command};
use crate::git::parse_oid;
use crate::ops::hook::{Push, after_merge, before_push, mend_before_push};

#[derive(Subcommand)]
pub enum Hook {
    PrePush { remote: String, url: String },
    PostMerge,
}

impl Hook {
    pub fn run(self, app: &App) -> Result<()> {
        match self {
            Self::PrePush { remote, url } => {
                // Each is a local ref, its object, a remote ref and its object.
                let lines: Vec<_> = std::io::stdin().lines().map_while(Result::ok).collect();
                let field = |from_end| lines.iter().filter_map(move |line| line.rsplit(' ').nth(from_end));
                let commits = field(2).filter_map(parse_oid).filter(|id| !id.is_null()).collect();
                let push = Push { remote, url, refs: field(1).map(str::to_owned).collect(), commits };
                let pushed = app.session().and_then(|session| {
                    warn(app, mend_before_push(session, &push), "Git LFS is behind", "doctor --fix");
                    before_push(session, &push)
                });
                warn(app, pushed, "the git-planr map was not pushed", "sync");
            }
            Self::PostMerge => {
                warn(app, app.session().and_then(after_merge), "the git-planr map was not merged", "sync")
            }
        }
        Ok(())
    }
}

fn warn(app: &App, outcome: Result<()>, failure: &str, remedy: &str) {
    if let Err(error) = outcome {
        app.remark(|screen| {
            screen.styled(WARN, "warning: ").text(format_args!("{failure}: {error}; try "));
            screen.command(&command(remedy)).end();
        });
    }
}
