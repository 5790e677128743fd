//! The remote's branches of code, mirrored in refs of our own so that the user's fetches never meet ours.

use std::time::Duration;

use crate::error::Result;
use crate::git::{HomeRemote, Network, Oid, RefUpdate, Repo};
use crate::model::outcome::Branch;

pub const MIRROR_REFS: &str = "refs/planr-runner";

/// Code can be far larger than the map.
pub(super) const PATIENT: Network = Network { timeout: Duration::from_secs(300), deadline: None, may_prompt: false };

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin {
    pub name: String,
    pub url: String,
    /// Or why the user's own push would not go there.
    push_url: Result<String>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Swap {
    Done,
    /// Someone else moved the ref.
    Moved,
    Refused(String),
}

impl Origin {
    /// The map's home remote, even where the map itself is kept from it.
    pub fn of(repo: &Repo) -> Option<Self> {
        repo.home_remote().map(|HomeRemote { name, url, push_url }| Self { name, url, push_url })
    }

    pub fn default_branch(&self, repo: &Repo) -> Result<Option<String>> {
        repo.default_branch_of(&self.name, PATIENT)
    }

    /// Brings the target, and the branches of all changes.
    pub fn fetch(&self, repo: &Repo, target: &str) -> Result<()> {
        // With a glob, a branch that the remote lacks is no error. Its namesakes come along.
        let target = format!("+refs/heads/{target}*:{MIRROR_REFS}/heads/{target}*");
        let changes = ["planr/*", "planr.*"].map(|glob| format!("+refs/heads/{glob}:{MIRROR_REFS}/heads/{glob}"));
        self.mirror(repo, &[&[target], &changes[..]].concat())
    }

    pub fn fetch_change(&self, repo: &Repo, branch: &Branch) -> Result<Option<Oid>> {
        self.mirror(repo, &[format!("+refs/heads/{branch}*:{MIRROR_REFS}/heads/{branch}*")])?;
        self.change(repo, branch)
    }

    fn mirror(&self, repo: &Repo, refspecs: &[String]) -> Result<()> {
        // Two fetches of ours at once can meet on a ref's lock.
        repo.fetch(&self.name, refspecs, PATIENT).or_else(|_| repo.fetch(&self.name, refspecs, PATIENT))
    }

    /// A shallow clone is deepened only when two commits turn out to need it.
    pub fn relate(&self, repo: &Repo, one: Oid, other: Oid) -> Result<()> {
        if repo.is_shallow() && repo.merge_base(one, other)?.is_none() {
            let deepened = repo.unshallow(&self.name, PATIENT);
            // Another thread may have been first.
            if repo.is_shallow() {
                deepened?;
            }
        }
        Ok(())
    }

    /// Where a branch was at our last fetch.
    pub fn mirrored(&self, repo: &Repo, branch: &str) -> Result<Option<Oid>> {
        repo.read_ref(&format!("{MIRROR_REFS}/heads/{branch}"))
    }

    pub fn change(&self, repo: &Repo, branch: &Branch) -> Result<Option<Oid>> {
        self.mirrored(repo, &branch.to_string())
    }

    /// Whether the host has a pull request at `commit`, open or not. The hosts that we know list each as a ref.
    pub fn has_pull_at(&self, repo: &Repo, commit: Oid) -> Result<bool> {
        let pulls = repo.refs_on(&self.name, &["refs/pull/*/head", "refs/merge-requests/*/head"], PATIENT)?;
        Ok(pulls.iter().any(|(_, head)| *head == commit))
    }

    /// The content must be there before a pointer to it is.
    pub fn push_lfs(&self, repo: &Repo, base: Oid, commit: Oid) -> Result<()> {
        self.push_url.clone()?;
        // An outage is waited out, unlike a refusal.
        repo.push_lfs(&self.name, base, commit).or_else(|error| self.default_branch(repo).and(Err(error)))
    }

    /// Notes a push that is known to have gone through.
    pub fn remember(&self, repo: &Repo, branch: &str, tip: Option<Oid>) -> Result<()> {
        repo.set_ref(&format!("{MIRROR_REFS}/heads/{branch}"), tip)
    }

    /// Moves a branch on the remote, if it is at `old`.
    pub fn swap(&self, repo: &Repo, branch: &str, old: Option<Oid>, new: Option<Oid>) -> Result<Swap> {
        let update = RefUpdate { name: format!("refs/heads/{branch}"), old, new };
        let pushed = repo.push(&self.push_url.clone()?, &[update], false, PATIENT)?;
        if !pushed.accepted.is_empty() {
            self.remember(repo, branch, new)?;
            return Ok(Swap::Done);
        }
        // Hosts word their refusals differently, and an answer can get lost. So look.
        self.mirror(repo, &[format!("+refs/heads/{branch}*:{MIRROR_REFS}/heads/{branch}*")])?;
        Ok(match self.mirrored(repo, branch)? {
            now if now == new => Swap::Done,
            now if now == old => Swap::Refused(pushed.cause),
            _ => Swap::Moved,
        })
    }

    /// Fails if this user may not push at all. Nothing is sent.
    pub fn try_push(&self, repo: &Repo, commit: Oid) -> Result<()> {
        self.push_url.clone()?;
        repo.try_push(&self.name, commit, PATIENT)
    }
}
