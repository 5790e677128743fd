//! Moving a local branch forward without harm to a checkout that has it.

use crate::error::Result;
use crate::git::{Git, Oid, Repo, Worktree};

#[derive(Debug, PartialEq, Eq)]
pub enum Advance {
    Done,
    /// The branch is no longer where the commit was built on.
    Moved,
    /// Why not now, as a sentence.
    Refused(String),
}

pub fn advance(repo: &Repo, branch: &str, from: Oid, to: Oid) -> Result<Advance> {
    let name = format!("refs/heads/{branch}");
    if repo.read_ref(&name)? != Some(from) {
        return Ok(Advance::Moved);
    }
    let worktrees = Worktree::all(repo);
    // `rebase --abort` would drop whatever landed.
    if let Some(worktree) = worktrees.iter().find(|worktree| worktree.is_rebasing(&name)) {
        return Ok(Advance::Refused(format!("A rebase of {branch} is in progress in {}.", worktree.dir.display())));
    }
    let holder = worktrees.into_iter().rfind(|worktree| worktree.is_on(&name)).map(|worktree| worktree.dir);
    let git = match &holder {
        // A bare swap would leave that checkout's index staging the reverse of the change.
        Some(checkout) => Git::in_dir(checkout)
            .args(repo.unattended())
            .args(["-c", &format!("branch.{branch}.mergeOptions=")])
            .args([
                "merge",
                "--quiet",
                "--ff-only",
                "--no-overwrite-ignore",
                "--no-autostash",
                "--no-verify-signatures",
            ])
            .arg(to.to_string()),
        None => repo.git().args(repo.unattended()).args([
            "update-ref",
            "-m",
            "planr: land",
            &name,
            &to.to_string(),
            &from.to_string(),
        ]),
    };
    let output = git.output()?;
    Ok(match holder {
        _ if output.succeeded() => Advance::Done,
        _ if repo.read_ref(&name)? != Some(from) => Advance::Moved,
        Some(checkout) => {
            Advance::Refused(format!("{branch} cannot move in {}: {}", checkout.display(), output.cause()))
        }
        None => Advance::Refused(format!("{branch} cannot move: {}", output.cause())),
    })
}
