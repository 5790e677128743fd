//! `land`: a person puts a change in the merge queue.

use super::{ChangeReply, WorkItem, stacks_of};
use crate::model::outcome::{Halt, Stage, Step};
use crate::ops::prelude::*;
use crate::ops::seen::Seen;
use crate::ops::work::Work;

/// Put a change in the merge queue. Your word stands in for the reviewer's, but never for the checks
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LandChange {
    /// The item
    pub item: String,
    /// Refuse unless the change is still at this commit, or a clean replay of it [default: the one in this clone]
    #[arg(long)]
    pub commit: Option<String>,
}

impl Operation for LandChange {
    type Reply = ChangeReply;

    fn run(self, session: &Session) -> Result<ChangeReply> {
        let seen = session.read(|map| {
            let entry = session.find(map, &self.item)?;
            Seen::new(map, entry, self.commit.as_deref(), |_, work_item| Ok(Work::of_change(work_item)))
        })?;
        seen.decide(session, |tx, mut work_item, _| {
            work_item.require_assigned()?;
            let (id, change) = (work_item.entry.id(), &work_item.change);
            let refusal =
                |why: &str, next: &str| Err(Error::invalid(format!("{id} {why}")).hint(format!("{next} {id}")));
            let commit = match change.head() {
                _ if change.halt == Some(Halt::TakenOver) => {
                    return refusal("is taken over; hand it back first", "retry");
                }
                None => return refusal("has no commit to land yet", "logs"),
                Some(_) if change.halt.is_none() && change.stage.is_makers() => {
                    return refusal("is being changed", "logs");
                }
                Some(head) => head.clone(),
            };
            work_item.require_prerequisites_bound_to_land(tx)?;
            if change.stage != Stage::Queued || change.halt.is_some() {
                work_item.put(tx, Step::Enqueued { commit, by_person: true })?;
            }
            work_item.assign(tx, &session.user())?;
            ChangeReply::read(session, tx, work_item.key())
        })
    }
}

impl WorkItem {
    /// Its prerequisites would have to land first, and only a person may choose that.
    fn require_prerequisites_bound_to_land(&self, map: &Map) -> Result<()> {
        let stacks = stacks_of(map, &[self.key()])?;
        let beneath = stacks.beneath(self.key()).map_or_else(|| self.blockers(map), Ok)?;
        let mut unchosen = Vec::new();
        for entry in map.entries(beneath)? {
            let prerequisite = WorkItem::of(map, entry)?;
            if prerequisite.entry.status.is_settled() || !prerequisite.change.is_bound_to_land() {
                unchosen.push(prerequisite.entry.id());
            }
        }
        let Some(first) = unchosen.first() else { return Ok(()) };
        let outcome = self.outcome_id(map)?.filter(|_| stacks.is_ready(self.key()));
        let next = outcome.map_or(format!("item show {first}"), |id| format!("outcome land {id}"));
        let cause = format!("{} builds on {}, which must land first", self.entry.id(), unchosen.join(", "));
        Err(Error::invalid(cause).hint(next))
    }
}
