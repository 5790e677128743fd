//! The refs that this clone has for a change: a pin whose reflog lists its versions, and a branch for people.

use super::ChangeRepo;
use crate::error::{Error, Result};
use crate::git::{Oid, Repo, Worktree};
use crate::model::outcome::Branch;
use crate::workspace::{MIRROR_REFS, oid};

fn pin_of(branch: &Branch) -> String {
    format!("{MIRROR_REFS}/changes/{}", branch.word())
}

/// The commits that this clone has made of the change, newest first.
pub fn versions(repo: &Repo, branch: &Branch) -> Result<Vec<Oid>> {
    let Some(last) = repo.read_ref(&pin_of(branch))? else { return Ok(Vec::new()) };
    let earlier = repo.reflog(&pin_of(branch))?.into_iter().filter(|id| *id != last);
    Ok([last].into_iter().chain(earlier).collect())
}

pub fn unpin(repo: &Repo, branch: &Branch) -> Result<()> {
    repo.set_ref(&pin_of(branch), None)
}

impl ChangeRepo<'_> {
    /// Earlier versions are in the reflog alone, which no push sends.
    pub(super) fn pin(&self, commit: Oid) -> Result<()> {
        let (repo, pin, branch) = (self.repo, pin_of(self.branch), self.branch.first().full());
        let update = |name: &str, old| {
            repo.clear_abandoned_lock(name);
            repo.update_ref_logged(name, old, commit, "planr: new version")
        };
        let (pinned, local) = (repo.read_ref(&pin)?, repo.read_ref(&branch).ok().flatten());
        if pinned != Some(commit) {
            let output = update(&pin, None)?;
            if !output.succeeded() {
                return Err(Error::internal(format!("cannot move {pin}: {}", output.cause())));
            }
        }
        let is_ours = local.is_none() || local == pinned || local == self.change.head().map(oid);
        let is_in_use =
            Worktree::all(repo).iter().any(|worktree| worktree.is_on(&branch) || worktree.is_rebasing(&branch));
        if local != Some(commit) && is_ours && !is_in_use {
            // Nothing depends on the branch, and one called `planr` may be in its way.
            update(&branch, Some(local))?;
        }
        Ok(())
    }
}
