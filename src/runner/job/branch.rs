//! Keeping a change's worktree, its local branch, its remote branch and its record in step.

use std::time::Duration;

use crate::error::{Code, Error, Result};
use crate::git::{Oid, Repo};
use crate::model::outcome::{Branch, Change, Made};
use crate::runner::checkout::Worktree;
use crate::runner::process::Stop;
use crate::runner::site::{commit, oid};
use crate::workspace::{Places, Swap, Target, rules_file};

#[derive(Clone, Copy)]
pub struct Workplace<'a> {
    pub repo: &'a Repo,
    pub places: &'a Places,
    pub target: &'a Target,
    pub branch: &'a Branch,
    pub change: &'a Change,
    pub title: &'a str,
}

impl<'a> Workplace<'a> {
    /// The commit that the map names, fetched if need be.
    pub fn recorded(&self) -> Result<Option<Oid>> {
        let Some(head) = self.change.head().map(oid) else { return Ok(None) };
        if let Some(origin) = self.target.origin.as_ref().filter(|_| !self.repo.has_object(head)) {
            origin.fetch_change(self.repo, self.branch)?;
        }
        if !self.repo.has_object(head) {
            return Err(Error::not_found(format!(
                "its commit {head} is neither here nor on the remote's {}",
                self.branch
            )));
        }
        if let Some(origin) = &self.target.origin {
            origin.relate(self.repo, self.target.tip, head)?;
        }
        Ok(Some(head))
    }

    /// What is known outside this clone: the remote's branch, unless the map is ahead of our mirror of that.
    pub fn upstream(&self) -> Result<Option<Oid>> {
        let pushed = self.target.origin.as_ref().map(|origin| origin.change(self.repo, self.branch)).transpose()?;
        Ok(match (self.recorded(), pushed.flatten()) {
            (Ok(Some(head)), Some(pushed)) if self.repo.contains(head, pushed)? => Some(head),
            (_, Some(pushed)) => Some(pushed),
            (recorded, None) => recorded?,
        })
    }

    /// The worktree, with all that is upstream. Work that a runner left here unrecorded is kept if it builds on that.
    pub fn open(&self) -> Result<Worktree<'a>> {
        let upstream = self.upstream()?;
        let start = upstream.unwrap_or(self.target.tip);
        let worktree = Worktree::open(self.repo, self.places, self.branch, &self.target.rules.copy, start)?;
        worktree.take_back(self.title, upstream)?;
        let head = worktree.head()?;
        match upstream {
            Some(upstream) if !self.repo.contains(head, upstream)? => worktree.move_to(upstream)?,
            _ if !self.change.stage.is_makers() => worktree.move_to(head)?,
            _ => {}
        }
        Ok(worktree)
    }

    /// Pushes the branch, never by force, and returns its head. It outwaits an outage until `stop`.
    pub fn push(&self, worktree: &Worktree, stop: &Stop, lost: &Stop) -> Result<Oid> {
        let Some(origin) = &self.target.origin else { return worktree.head() };
        let mut refusals = 0;
        loop {
            let (head, pushed) = (worktree.head()?, origin.change(self.repo, self.branch)?);
            if lost.is_raised() {
                return Err(Error::new(Code::Locked, "the claim on the change has run out"));
            }
            if pushed == Some(head) {
                return Ok(head);
            }
            if let Some(theirs) = pushed.filter(|theirs| !self.repo.contains(head, *theirs).unwrap_or(false)) {
                if !worktree.merge(theirs, &format!("Merge what was pushed to {}", self.branch))? {
                    worktree.tidy(head)?;
                    return Err(Error::invalid(format!(
                        "someone pushed commits to {} that conflict with the agent's",
                        self.branch
                    )));
                }
                continue;
            }
            match origin.swap(self.repo, &self.branch.to_string(), pushed, Some(head)) {
                Ok(Swap::Done) => return Ok(head),
                Ok(Swap::Moved) => continue,
                // An outage that ends just before we look passes for a refusal.
                Ok(Swap::Refused(_)) if refusals == 0 => refusals += 1,
                Ok(Swap::Refused(why)) => {
                    return Err(Error::new(Code::Forbidden, format!("{} refused {}: {why}", origin.name, self.branch)));
                }
                Err(error) if stop.is_raised() || error.code != Code::Unreachable => return Err(error),
                Err(_) => {}
            }
            std::thread::sleep(Duration::from_millis(500));
        }
    }

    pub fn base(&self, head: Oid) -> Result<Oid> {
        let base = self.repo.merge_base(self.target.tip, head)?;
        base.ok_or_else(|| Error::invalid(format!("{} shares no history with {}", self.branch, self.target.branch)))
    }

    /// `None` if `head` changes nothing.
    pub fn describe(&self, head: Oid) -> Result<Option<Made>> {
        let base = self.base(head)?;
        let edits_rules = rules_file(self.repo, base)? != rules_file(self.repo, head)?;
        let made =
            Made { commit: commit(head), base: commit(base), summary: None, heard: 0, edits_rules, unfinished: false };
        Ok((self.repo.tree_of(base)? != self.repo.tree_of(head)?).then_some(made))
    }
}
