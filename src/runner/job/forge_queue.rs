//! Following a change through the forge's own merge queue.

use super::Job;
use crate::error::Result;
use crate::model::outcome::{Critic, Stage, Step};
use crate::runner::forge::Removal;
use crate::workspace::{Version, commit};

impl Job<'_> {
    /// Tells whether it is out. The queue would merge the old commit, and takes no push to its branch.
    pub(super) fn leave_forges_queue(&mut self) -> Result<bool> {
        let Some(pull) = self.input.change.pull.as_ref().filter(|_| self.spec.forge.is_some()) else { return Ok(true) };
        Ok(self.ask(|forge| forge.dequeue(pull.number))?.is_some())
    }

    /// What follows when the queue has let it go unmerged. `None` while that is not clear yet.
    pub(super) fn after_removal(&mut self, removal: &Removal, version: Version) -> Result<Option<Step>> {
        let (change, commit) = (&self.input.change, commit(version.commit));
        let url = change.pull.as_ref().map_or("", |pull| &pull.url);
        self.step(Step::Missed);
        Ok(match removal.reason.contains("conflict") {
            _ if !removal.failed.is_empty() => self.sent_back_for(&removal.failed, Critic::Queue, commit)?,
            _ if !self.fits()? => Some(Step::FellBehind { commit }),
            // It conflicts with a pull request that was ahead of it, which is yet to land or to leave.
            true if !removal.is_queue_empty => None,
            false if change.stage == Stage::Queued => {
                let why = format!("{url} was taken out of the forge's merge queue: {}.", removal.reason);
                Some(Step::Halted { why })
            }
            _ => Some(Step::Unblocked),
        })
    }
}
