//! Making a change's one commit, and putting it in place of the last on the remote.

use super::{ChangeCheckout, ChangeRepo, Upstream, Version, Work};
use crate::error::{Code, Error, Result};
use crate::git::Oid;
use crate::model::outcome::{Branch, Made, Message};
use crate::workspace::{Origin, Swap, commit, rules_file};

/// The most names of what was left out that go into the record.
const MOST_LEFT_OUT: usize = 10;

pub enum Handed {
    Made(Made),
    /// It differs in nothing from its base.
    Empty,
    /// The findings of the screen. The work stays in its folder.
    Withheld(Vec<String>),
    /// The target or the branch has moved in a way that someone has to resolve.
    Conflict(Work),
}

impl ChangeRepo<'_> {
    /// Commits all that there is of the change, and pushes it as long as `may_push` holds.
    pub fn hand_in(
        &self,
        checkout: &mut ChangeCheckout,
        summary: Option<&str>,
        may_push: &dyn Fn() -> bool,
    ) -> Result<Handed> {
        loop {
            let (upstream, tip) = (self.upstream()?, self.tip()?);
            let mut work = self.gather_onto(checkout, upstream)?;
            // The branch must not bring back what the target has dropped.
            if work.conflict.is_none() && !self.repo.contains(tip, self.footing_of(work.version.base)?)? {
                work = work.version.on(self.repo, tip)?;
            }
            if work.conflict.is_some() {
                return Ok(Handed::Conflict(work));
            }
            checkout.save_dropped(tip)?;
            let findings = [self.screen(work.version)?, self.not_overruled(checkout.unfinished()?)].concat();
            if !findings.is_empty() {
                return Ok(Handed::Withheld(findings));
            }
            if work.version.is_empty(self.repo)? {
                return Ok(Handed::Empty);
            }
            let (version, kept) = self.make_commit(work.version, upstream, summary)?;
            checkout.note_offer(version.commit)?;
            if let Some(branch) = self.publish(version, upstream, may_push)? {
                let left_out = checkout.left_out()?.into_iter().take(MOST_LEFT_OUT).collect();
                return Ok(Handed::Made(Made { left_out, ..self.describe(version, kept, branch)? }));
            }
        }
    }

    /// Replaces the change's commit by `version`, its replay on a newer base. `None` if a person has pushed meanwhile.
    pub fn replace(&self, version: Version, may_push: &dyn Fn() -> bool) -> Result<Option<Made>> {
        let Some(upstream) = self.upstream()?.filter(|upstream| upstream.is_recorded) else { return Ok(None) };
        let (version, kept) = self.make_commit(version, Some(upstream), None)?;
        self.publish(version, Some(upstream), may_push)?.map(|branch| self.describe(version, kept, branch)).transpose()
    }

    /// What a person has pushed to the branch, as far as this clone has seen.
    pub fn pushed(&self) -> Result<Option<Made>> {
        let made = |version: Version| self.describe(version, Some(version.commit), self.branch.clone());
        self.pushed_by_a_person()?.map(made).transpose()
    }

    fn describe(&self, version: Version, kept: Option<Oid>, branch: Branch) -> Result<Made> {
        Ok(Made {
            edits_rules: rules_file(self.repo, version.base)? != rules_file(self.repo, version.commit)?,
            stack: self.stack_of(version.base)?,
            kept: kept.map(commit),
            branch: Some(branch).filter(|branch| *branch != branch.first()),
            ..Made::new(commit(version.commit), commit(version.base))
        })
    }

    /// The real commit of `version`, and the person's commit that it keeps in its history.
    fn make_commit(
        &self,
        version: Version,
        upstream: Option<Upstream>,
        summary: Option<&str>,
    ) -> Result<(Version, Option<Oid>)> {
        let (repo, base) = (self.repo, version.base);
        let mut parents = vec![base];
        let mut kept = None;
        if let Some(upstream) = upstream {
            let is_fit = upstream.kept.is_some() || !repo.signs_commits() || repo.is_signed(upstream.version.commit)?;
            if is_fit && upstream.version.is_like(version, repo)? {
                return Ok((upstream.version, upstream.kept));
            }
            // A history with commits that the base lacks would land them too.
            if let Some(theirs) = upstream.kept
                && repo.contains(base, upstream.version.base)?
            {
                parents = if repo.contains(theirs, base)? { vec![theirs] } else { vec![theirs, base] };
                kept = Some(theirs);
            }
        }
        let message = Message { title: self.title.to_owned(), body: self.change.description(summary) };
        let commit = repo.commit_tree(repo.tree_of(version.commit)?, &parents, &message.plain())?;
        Ok((Version { base, commit }, kept))
    }

    /// Tells the branch that has `version` now, or `None` if someone else has moved it.
    fn publish(
        &self,
        version: Version,
        upstream: Option<Upstream>,
        may_push: &dyn Fn() -> bool,
    ) -> Result<Option<Branch>> {
        self.pin(version.commit)?;
        let Some(origin) = &self.target.origin else { return Ok(Some(self.branch.clone())) };
        let pushed = origin.change(self.repo, self.branch)?;
        if pushed == Some(version.commit) {
            return Ok(Some(self.branch.clone()));
        }
        let is_seen = |pushed: Oid| upstream.is_some_and(|upstream| upstream.version.commit == pushed);
        if pushed.is_some_and(|pushed| !is_seen(pushed)) && self.pushed_by_a_person()?.is_some() {
            return Ok(None);
        }
        origin.push_lfs(self.repo, version.base, version.commit)?;
        let theirs = upstream.and_then(|upstream| upstream.kept);
        if theirs.map_or(Ok(true), |theirs| self.repo.contains(version.commit, theirs))? {
            match self.swap(origin, self.branch, pushed, version.commit, may_push)? {
                Swap::Done => return Ok(Some(self.branch.clone())),
                Swap::Moved => return Ok(None),
                Swap::Refused(_) => {}
            }
        }
        // A new name drops nobody's commits, needs no force push, and gets around a branch called `planr`.
        let mut branch = self.branch.next();
        while origin.fetch_change(self.repo, &branch)?.is_some_and(|taken| taken != version.commit) {
            branch = branch.next();
        }
        match self.swap(origin, &branch, None, version.commit, may_push)? {
            Swap::Done => Ok(Some(branch)),
            Swap::Moved => Ok(None),
            Swap::Refused(why) => {
                Err(Error::new(Code::Forbidden, format!("{} refused its branch: {why}", origin.name)))
            }
        }
    }

    fn swap(
        &self,
        origin: &Origin,
        branch: &Branch,
        old: Option<Oid>,
        new: Oid,
        may_push: &dyn Fn() -> bool,
    ) -> Result<Swap> {
        let swap = || match may_push() {
            true => origin.swap(self.repo, &branch.to_string(), old, Some(new)),
            false => Err(Error::new(Code::Locked, "the claim on the change has run out")),
        };
        match swap()? {
            // An outage that ends just before we look passes for a refusal.
            Swap::Refused(_) => swap(),
            other => Ok(other),
        }
    }
}
