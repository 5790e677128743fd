//! The two commits that an outcome is judged by: its combined result, and the one that it started from.

use super::{Job, Setback};
use crate::git::{Oid, parse_oid};
use crate::model::outcome::{Cause, Step, WorkState};
use crate::ops::outcome::WorkItem;
use crate::workspace::{Combined, combine};

impl Job<'_> {
    /// The target with each ready change's difference on it. The commit never leaves this machine.
    pub(super) fn combined_result(&self) -> Result<Oid, Setback> {
        let (repo, target, unlanded) = (self.repo, self.target, &self.outcome.unlanded);
        if let Some(item) = self.outcome.with_state(WorkState::Landed).find(|item| self.lacks(item)) {
            let (id, branch) = (item.entry.id(), &target.branch);
            let why = format!("{id} has landed, but {branch} lacks it here. Push it from where it is, and continue.");
            return Err(Setback::Halted(Cause::Stuck, why));
        }
        for change in unlanded {
            if !change.bring(repo, target.origin.as_ref())? {
                let why = format!("This clone lacks the commits of {}. Continue in the one that made them.", change.id);
                return Err(Setback::Halted(Cause::Stuck, why));
            }
        }
        match combine(repo, target.tip, &Vec::from_iter(unlanded.iter().map(|change| change.part.clone())))? {
            Combined::Clean(result) => Ok(result),
            Combined::Clash(clash) => Err(Setback::Clashed(clash)),
        }
    }

    /// Whether it landed in another clone only, or a force push has dropped it.
    fn lacks(&self, item: &WorkItem) -> bool {
        let is_here = |commit| self.repo.contains(self.target.tip, commit) == Ok(true);
        let is_unpushed = item.change.arrival.is_some_and(|arrival| arrival.unpushed);
        item.change.was_dropped || is_unpushed && !item.entry.commit.as_deref().and_then(parse_oid).is_some_and(is_here)
    }

    /// The commit of the target that its first change was made on, unless this clone lacks that. An outcome that was made by hand has none.
    pub(super) fn start(&self) -> Option<Oid> {
        let first_made = |item: &WorkItem| {
            item.history.all::<Step>().find_map(|(record, step)| match step {
                // Clocks differ, and one that waited for another cannot have been the first.
                Step::Made(made) => Some((!item.entry.spec.after.is_empty(), record.at(), parse_oid(made.footing())?)),
                _ => None,
            })
        };
        let (.., base) = self.outcome.items.iter().filter_map(first_made).min()?;
        self.repo.lacking([base]).is_empty().then_some(base)
    }
}
