//! The commands that the git hooks call. Trouble with the map is a warning, since git's own work must go on.

use clap::Subcommand;

use super::app::App;
use super::screen::WARN;
use crate::error::{Result, command};
use crate::git::{LIST_REMOTES, RefUpdate, parse_oid};
use crate::ops::hook::{Push, after_commit, after_merge, before_push, guard_map, mend_before_push};
use crate::store::REFUSED_PUSH;

#[derive(Subcommand)]
pub enum Hook {
    PrePush { remote: String, url: String },
    PostMerge,
    PostCommit,
}

impl Hook {
    pub fn run(self, app: &App) -> Result<()> {
        match self {
            Self::PrePush { remote, url } => {
                let updates = std::io::stdin().lines().map_while(Result::ok).filter_map(|it| update(&it)).collect();
                let push = Push { remote, url, updates };
                let pushed = app.session().and_then(|session| {
                    if let Err(refusal) = guard_map(session, &push) {
                        app.fail(&refusal);
                        app.set_exit_status(REFUSED_PUSH);
                        return Ok(());
                    }
                    warn(app, mend_before_push(session, &push), "Git LFS is behind", Some("doctor --fix"));
                    before_push(session, &push)
                });
                // Where the remote's settings are the cause, a sync would be refused in the same way.
                let is_of_settings = pushed.as_ref().is_err_and(|error| error.hint.as_deref() == Some(LIST_REMOTES));
                let remedy = (!is_of_settings).then_some("sync");
                warn(app, pushed, "the git-planr map was not pushed", remedy);
            }
            Self::PostMerge => {
                warn(app, app.session().and_then(after_merge), "the git-planr map was not merged", Some("sync"))
            }
            Self::PostCommit => {
                warn(app, app.session().and_then(after_commit), "edits of plans were not saved", Some("plan save"))
            }
        }
        Ok(())
    }
}

/// Git gives the hook a local ref, its object, a remote ref and its object on each line.
fn update(line: &str) -> Option<RefUpdate> {
    let [old, name, new, _] = line.rsplitn(4, ' ').collect::<Vec<_>>()[..] else { return None };
    let [old, new] = [old, new].map(|hex| parse_oid(hex).filter(|id| !id.is_null()));
    Some(RefUpdate { name: name.to_owned(), old, new })
}

fn warn(app: &App, outcome: Result<()>, failure: &str, remedy: Option<&str>) {
    if let Err(error) = outcome {
        app.remark(|screen| {
            screen.styled(WARN, "warning: ").text(format_args!("{failure}: {error}"));
            if let Some(remedy) = remedy {
                screen.text("; try ").command(&command(remedy));
            }
            screen.end();
        });
    }
}
