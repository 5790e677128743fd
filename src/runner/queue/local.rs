//! Moving a local branch forward without harm to a checkout that has it.

use std::fs;
use std::path::{Path, PathBuf};

use crate::error::Result;
use crate::git::{Git, Oid, Repo};
use crate::runner::checkout::UNATTENDED;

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
    let read =
        |git_dir: &Path, file: &str| fs::read_to_string(git_dir.join(file)).unwrap_or_default().trim().to_owned();
    let mut holder = None;
    for (git_dir, checkout) in checkouts(repo) {
        // During a rebase the checkout looks detached, and `rebase --abort` would drop whatever landed.
        if ["rebase-merge/head-name", "rebase-apply/head-name"].iter().any(|file| read(&git_dir, file) == name) {
            return Ok(Advance::Refused(format!("A rebase of {branch} is in progress in {}.", checkout.display())));
        }
        if read(&git_dir, "HEAD") == format!("ref: {name}") && checkout.exists() {
            holder = Some(checkout);
        }
    }
    let git = match &holder {
        // A bare swap would leave that checkout's index staging the reverse of the change.
        Some(checkout) => Git::in_dir(checkout)
            .args(UNATTENDED)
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
        None => repo.git().args(UNATTENDED).args([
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

/// The git directory and the folder of every checkout.
pub fn checkouts(repo: &Repo) -> Vec<(PathBuf, PathBuf)> {
    let common = repo.common_dir();
    let main = if repo.git_dir() == common { repo.workdir().map(Path::to_owned) } else { main_checkout(common) };
    let linked = common.join("worktrees").read_dir().into_iter().flatten().flatten().filter_map(|entry| {
        let link = entry.path().join(fs::read_to_string(entry.path().join("gitdir")).ok()?.trim_end());
        Some((entry.path(), link.parent()?.to_owned()))
    });
    main.map(|checkout| (common.to_owned(), checkout)).into_iter().chain(linked).collect()
}

fn main_checkout(common: &Path) -> Option<PathBuf> {
    Repo::open(common).ok()?.workdir().map(Path::to_owned)
}
