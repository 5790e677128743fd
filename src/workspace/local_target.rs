//! Moving a local branch forward without harm to a checkout that has it.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use crate::error::Result;
use crate::git::{Oid, Repo, Worktree};

/// After this long a refused landing is tried again, even if nothing seems to have changed.
const REFUSAL_LIFE: Duration = Duration::from_secs(120);

#[derive(Debug, PartialEq, Eq)]
pub enum Advance {
    Done,
    /// The branch is no longer where the commit was built on.
    Moved,
    /// Why not now, as a sentence.
    Refused(String),
}

/// Each try at a landing is announced in the map, so one that is bound to fail again is not made.
#[derive(Default)]
pub struct LocalTarget {
    /// By the tree that was to land.
    refusals: HashMap<Oid, Refusal>,
}

struct Refusal {
    why: String,
    at: Instant,
    checkout: Option<(PathBuf, Vec<u8>)>,
}

impl LocalTarget {
    pub fn known_refusal(&mut self, repo: &Repo, branch: &str, to: Oid) -> Result<Option<String>> {
        // `rebase --abort` would drop whatever landed.
        let name = format!("refs/heads/{branch}");
        if let Some(worktree) = Worktree::all(repo).iter().find(|worktree| worktree.is_rebasing(&name)) {
            return Ok(Some(format!("A rebase of {branch} is in progress in {}.", worktree.dir.display())));
        }
        self.refusals.retain(|_, refusal| refusal.at.elapsed() < REFUSAL_LIFE);
        let Some(refusal) = self.refusals.get(&repo.tree_of(to)?) else { return Ok(None) };
        Ok((refusal.checkout == checkout_state(repo, branch)?).then(|| refusal.why.clone()))
    }

    pub fn advance(&mut self, repo: &Repo, branch: &str, from: Oid, to: Oid) -> Result<Advance> {
        let (name, holder) = (format!("refs/heads/{branch}"), holder(repo, branch));
        if repo.read_ref(&name)? != Some(from) {
            return Ok(Advance::Moved);
        }
        if let Some(why) = self.known_refusal(repo, branch, to)? {
            return Ok(Advance::Refused(why));
        }
        let output = match &holder {
            // A bare swap would leave that checkout's index staging the reverse of the change.
            Some(checkout) => repo.fast_forward(checkout, branch, to)?,
            None => repo.update_ref_logged(&name, Some(Some(from)), to, "planr: land")?,
        };
        if output.succeeded() || repo.read_ref(&name)? != Some(from) {
            return Ok(if output.succeeded() { Advance::Done } else { Advance::Moved });
        }
        let place = holder.map(|checkout| format!(" in {}", checkout.display())).unwrap_or_default();
        // Git lists the files that are in the way on lines of their own, after a tab.
        let files: Vec<_> = output.stderr.lines().filter_map(|line| line.strip_prefix('\t')).take(10).collect();
        let cause =
            if files.is_empty() { output.cause() } else { format!("that would overwrite your {}.", files.join(", ")) };
        let why = format!("{branch} cannot move{place}: {cause}");
        if !files.is_empty() {
            let refusal = Refusal { why: why.clone(), at: Instant::now(), checkout: checkout_state(repo, branch)? };
            self.refusals.insert(repo.tree_of(to)?, refusal);
        }
        Ok(Advance::Refused(why))
    }
}

fn holder(repo: &Repo, branch: &str) -> Option<PathBuf> {
    let name = format!("refs/heads/{branch}");
    Worktree::all(repo).into_iter().rfind(|worktree| worktree.is_on(&name)).map(|worktree| worktree.dir)
}

fn checkout_state(repo: &Repo, branch: &str) -> Result<Option<(PathBuf, Vec<u8>)>> {
    holder(repo, branch).map(|dir| repo.status_of(&dir).map(|status| (dir, status))).transpose()
}
