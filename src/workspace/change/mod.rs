//! A change's commits: in its folder, in this clone, on the remote and in its record.

mod checkout;
mod hand_in;
mod pins;
mod screen;
mod stack;

pub use self::checkout::ChangeCheckout;
pub use self::hand_in::Handed;
pub use self::pins::{unpin, versions};
pub use self::stack::{Combined, Part, combine};
use super::{KnownSecrets, StateDirs, Target, oid};
use crate::error::{Error, Result};
use crate::git::{IndexEntry, Oid, Repo};
use crate::model::outcome::{Branch, CHANGE_TRAILER, Change};

/// The difference from `base` to `commit`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Version {
    pub base: Oid,
    pub commit: Oid,
}

/// What a maker or a person carries on from.
pub struct Work {
    pub version: Version,
    /// The sides of each conflict, if its files hold the markers of one.
    pub conflict: Option<Vec<IndexEntry>>,
}

/// The change as it is known outside its folder.
#[derive(Clone, Copy)]
struct Upstream {
    version: Version,
    /// The last commit that a person pushed, which must stay on the remote.
    kept: Option<Oid>,
    is_recorded: bool,
}

#[derive(Clone, Copy)]
pub struct ChangeRepo<'a> {
    pub repo: &'a Repo,
    pub state_dirs: &'a StateDirs,
    pub target: &'a Target,
    pub branch: &'a Branch,
    pub change: &'a Change,
    pub title: &'a str,
}

impl From<Version> for Work {
    fn from(version: Version) -> Self {
        Self { version, conflict: None }
    }
}

impl Version {
    pub fn is_empty(self, repo: &Repo) -> Result<bool> {
        Ok(repo.tree_of(self.base)? == repo.tree_of(self.commit)?)
    }

    fn is_like(self, other: Self, repo: &Repo) -> Result<bool> {
        Ok(self.base == other.base && repo.tree_of(self.commit)? == repo.tree_of(other.commit)?)
    }

    fn of_tree(repo: &Repo, tree: Oid, base: Oid) -> Result<Self> {
        Ok(Self { base, commit: repo.scratch_commit(tree, base, "planr", "Work in progress")? })
    }

    /// The same difference on another base.
    pub fn on(self, repo: &Repo, base: Oid) -> Result<Work> {
        if base == self.base {
            return Ok(self.into());
        }
        let replay = repo.replay(self.base, self.commit, base)?;
        Ok(Work { version: Self::of_tree(repo, replay.tree, base)?, conflict: replay.conflict })
    }
}

impl ChangeRepo<'_> {
    pub fn checkout(&self) -> Result<ChangeCheckout> {
        ChangeCheckout::open(self)
    }

    pub fn secrets(&self) -> KnownSecrets {
        KnownSecrets::here(self.repo.workdir(), &self.target.rules.copy)
    }

    /// The version that the change's record names, fetched if need be.
    pub fn recorded(&self) -> Result<Option<Version>> {
        let Some(made) = &self.change.made else { return Ok(None) };
        let version = Version { base: oid(&made.base), commit: oid(&made.commit) };
        let is_here = || self.repo.lacking([version.base, version.commit]).is_empty();
        if let Some(origin) = self.target.origin.as_ref().filter(|_| !is_here()) {
            origin.fetch_change(self.repo, self.branch)?;
        }
        if let Some(origin) = self.target.origin.as_ref().filter(|_| self.repo.has_object(version.commit)) {
            origin.relate(self.repo, self.target.tip, version.commit)?;
        }
        if !is_here() {
            let cause = format!("its commit {} is neither here nor on the remote's {}", version.commit, self.branch);
            return Err(Error::not_found(cause));
        }
        Ok(Some(version))
    }

    /// Where the target is, as far as this clone knows by now.
    pub fn tip(&self) -> Result<Oid> {
        Ok(self.target.current_tip(self.repo)?.unwrap_or(self.target.tip))
    }

    /// What a person has pushed to the branch, or else the recorded version.
    fn upstream(&self) -> Result<Option<Upstream>> {
        if let Some(version) = self.pushed_by_a_person()? {
            return Ok(Some(Upstream { version, kept: Some(version.commit), is_recorded: false }));
        }
        let Some(version) = self.recorded()? else { return Ok(None) };
        // Version 0.1 merged a person's commits into the agent's, and did not say which they were.
        let is_mixed = self.target.origin.is_some() && self.repo.parents(version.commit)? != [version.base];
        let kept = self.change.made.as_ref().and_then(|made| made.kept.as_ref()).map(oid);
        Ok(Some(Upstream { version, kept: kept.or(is_mixed.then_some(version.commit)), is_recorded: true }))
    }

    fn pushed_by_a_person(&self) -> Result<Option<Version>> {
        let Some(origin) = &self.target.origin else { return Ok(None) };
        let is_other = |pushed: &Oid| self.change.head().map(oid) != Some(*pushed);
        if origin.change(self.repo, self.branch)?.filter(is_other).is_none() {
            return Ok(None);
        }
        // Our mirror of the branch may only be behind.
        let Some(pushed) = origin.fetch_change(self.repo, self.branch)?.filter(is_other) else { return Ok(None) };
        if versions(self.repo, self.branch)?.contains(&pushed) {
            return Ok(None);
        }
        origin.relate(self.repo, self.target.tip, pushed)?;
        let shared = |known: Oid| self.repo.merge_base(known, pushed);
        let before = self.change.made.as_ref().map(|made| oid(&made.base)).filter(|base| self.repo.has_object(*base));
        let base = newer(self.repo, before.map(shared).transpose()?.flatten(), shared(self.tip()?)?)?;
        let unrelated = || Error::invalid(format!("{} shares no history with {}", self.branch, self.target.branch));
        Ok(Some(Version { base: base.ok_or_else(unrelated)?, commit: pushed }))
    }

    /// All that there is of the change: what is new in its folder, on top of what is known elsewhere.
    pub fn gather(&self, checkout: &mut ChangeCheckout) -> Result<Work> {
        let upstream = self.upstream()?;
        self.gather_onto(checkout, upstream)
    }

    fn gather_onto(&self, checkout: &mut ChangeCheckout, upstream: Option<Upstream>) -> Result<Work> {
        let (repo, tip) = (self.repo, self.tip()?);
        let known = upstream.map_or(Version { base: tip, commit: tip }, |upstream| upstream.version);
        let Some(found) = checkout.read(tip)? else { return Ok(known.into()) };
        let Some(upstream) = upstream else { return Ok(found.into()) };
        let is_upstream = |commit: Oid| match upstream.is_recorded {
            true => self.change.stands_for(&commit.to_string()),
            false => commit == known.commit,
        };
        let is_recorded = |commit: Oid| self.change.stands_for(&commit.to_string());
        let offered = checkout.offered().filter(|(commit, _)| is_recorded(*commit)).map(|(_, folder)| folder);
        let since = offered.or(checkout.given_from());
        if since.map(|since| since.is_like(found, repo)).transpose()? == Some(true) {
            checkout.forget_conflicts();
            return Ok(known.into());
        }
        if offered.is_none() && since.is_some_and(|since| is_upstream(since.commit)) {
            return Ok(found.into());
        }
        if offered.is_none() && upstream.is_recorded && !checkout.is_lent() {
            // Another machine has carried on meanwhile.
            checkout.set_aside()?;
            return Ok(known.into());
        }
        let base = newer(repo, Some(found.base), Some(known.base))?.unwrap_or(found.base);
        let since = since.map_or(Ok(base), |since| since.on(repo, base).map(|work| work.version.commit))?;
        let [ours, theirs] = [found.on(repo, base)?, known.on(repo, base)?];
        let merged = repo.replay(since, ours.version.commit, theirs.version.commit)?;
        let conflict = merged.conflict.or(ours.conflict).or(theirs.conflict);
        Ok(Work { version: Version::of_tree(repo, merged.tree, base)?, conflict })
    }

    /// Fills the change's folder with `work`, for a maker.
    pub fn give(&self, checkout: &mut ChangeCheckout, work: &Work) -> Result<()> {
        checkout.give(self, work, self.upstream()?.map(|upstream| upstream.version), false)
    }

    /// Likewise for a person. From now on, whatever is there is theirs.
    pub fn lend(&self, checkout: &mut ChangeCheckout, work: &Work) -> Result<()> {
        checkout.give(self, work, self.upstream()?.map(|upstream| upstream.version), true)
    }
}

/// `other` if it builds on `one`. A commit that the target has dropped never gives way to one that lacks it.
fn newer(repo: &Repo, one: Option<Oid>, other: Option<Oid>) -> Result<Option<Oid>> {
    Ok(match (one, other) {
        (Some(one), Some(other)) if !repo.contains(other, one)? => Some(one),
        _ => other.or(one),
    })
}

/// The commit of `tip` that holds `head`, if a landing was cut short or someone merged it by hand.
pub fn landed_as(repo: &Repo, tip: Oid, head: Oid) -> Result<Option<Oid>> {
    let shared = repo.merge_base(tip, head)?;
    if shared == Some(tip) && tip != head {
        return Ok(None);
    }
    let landed = repo.commits_saying(&format!("{CHANGE_TRAILER}: {head}"), head, tip)?.pop();
    Ok(landed.or((shared == Some(head)).then_some(head)))
}
