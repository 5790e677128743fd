//! Finding the base that a change belongs on, and noticing when it no longer fits there.

use super::Job;
use crate::error::Result;
use crate::git::Oid;
use crate::model::outcome::{Clash, Step};
use crate::workspace::{Combined, Part, combine, commit, oid};

/// How long a change is left alone after a clash beneath it, in case that could not be settled.
const CLASH_MILLIS: u64 = 1000;

impl Job<'_> {
    /// The target with the change's unlanded prerequisites. `None`, with the reason reported, if that cannot be had.
    pub(super) fn base(&mut self, current: Oid) -> Result<Option<Oid>> {
        let change_repo = self.change_repo();
        if let Some(id) = self.input.prerequisites.out_of_reach(self.repo, change_repo.target)? {
            let why = format!("It builds on {id}, whose commit is in another clone only. Land that, and push it.");
            self.step(Step::AwaitsTarget { tip: commit(change_repo.tip()?), why, lacks: None });
            return Ok(None);
        }
        match change_repo.base_with(&self.input.prerequisites.parts(), current)? {
            Combined::Clean(base) => return Ok(Some(base)),
            Combined::Clash(clash) => self.report_clash(clash),
        }
        Ok(None)
    }

    pub(super) fn base_in_words(&self) -> String {
        let with = if self.input.prerequisites.parts().is_empty() { "" } else { " with its prerequisites" };
        format!("{}{with}", self.spec.target.branch)
    }

    pub(super) fn report_clash(&mut self, clash: Clash) {
        (self.report.result.clash, self.report.result.pause_millis) = (Some(clash), CLASH_MILLIS);
    }

    /// Whether the target still has what it was built on, and takes its difference without a conflict.
    pub(super) fn fits(&self) -> Result<bool> {
        let (target, prerequisites, item) = (&self.spec.target, &self.input.prerequisites, self.input.key);
        let Some(made) = self.input.change.made.clone() else { return Ok(true) };
        if oid(made.footing()) == target.tip || prerequisites.out_of_reach(self.repo, target)?.is_some() {
            return Ok(true);
        }
        if !self.repo.contains(target.tip, oid(made.footing()))? {
            return Ok(false);
        }
        let parts = [prerequisites.parts(), vec![Part { item, made }]].concat();
        // A prerequisite that does not fit finds that out for itself.
        Ok(!matches!(combine(self.repo, target.tip, &parts)?, Combined::Clash(clash) if clash.later.item == item))
    }
}
