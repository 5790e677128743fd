//! `outcome land`: a person puts all that is ready of an outcome in the merge queue.

use super::{OutcomeReply, WorkItem, find_outcome, plan_id, stacks_of};
use crate::model::outcome::{Stage, Step};
use crate::ops::prelude::*;
use crate::ops::seen;

/// Put every ready change of an outcome in the merge queue, each after its prerequisites
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LandOutcome {
    /// The outcome
    pub plan: String,
    /// Refuse unless every ready change is at one of these commits, or a clean replay of one [default: those in this clone]
    #[arg(long = "commit", value_name = "COMMIT")]
    #[serde(default)]
    pub commits: Vec<String>,
}

impl Operation for LandOutcome {
    type Reply = OutcomeReply;

    fn run(self, session: &Session) -> Result<OutcomeReply> {
        let (outcome, _) = self.enqueue(session)?;
        OutcomeReply::read(session, outcome)
    }
}

impl LandOutcome {
    /// Gives the outcome, and the changes that are on their way now, with queued prerequisites from elsewhere.
    pub fn enqueue(self, session: &Session) -> Result<(Key, Vec<Key>)> {
        let (outcome, seen) = session.read(|map| {
            let outcome = find_outcome(map, &self.plan)?;
            let known =
                open_changes(map, outcome)?.into_iter().filter_map(|it| it.change.head().map(|it| it.to_string()));
            let named = self.commits.iter().map(|commit| commit.trim().to_lowercase());
            Ok((outcome, if self.commits.is_empty() { Vec::from_iter(known) } else { named.collect() }))
        })?;
        let (chosen, left) = seen::decide(session, |tx| {
            let (open, id) = (open_changes(tx, outcome)?, plan_id(tx, outcome)?);
            let keys = Vec::from_iter(open.iter().map(WorkItem::key));
            let stacks = stacks_of(tx, &keys)?;
            let mut ready = Vec::new();
            for key in stacks.in_order(&keys).unwrap_or_default().into_iter().filter(|key| stacks.is_ready(*key)) {
                // Another outcome's change is not the person's choice here, unless it is on its way already.
                if keys.contains(&key) || WorkItem::load(tx, key)?.change.is_bound_to_land() {
                    ready.push(key);
                }
            }
            let chosen = stacks.landing_order(&ready);
            let (open, left): (Vec<_>, Vec<_>) = open.into_iter().partition(|it| chosen.contains(&it.key()));
            if open.is_empty() {
                return Err(
                    Error::invalid(format!("{id} has no change that can land")).hint(format!("outcome show {id}"))
                );
            }
            for mut work_item in open {
                let Some(commit) = work_item.change.head().cloned() else { continue };
                if !seen.iter().any(|seen| work_item.change.stands_for(seen)) {
                    let cause =
                        format!("{} is at {}, which is new since you looked", work_item.entry.id(), commit.short());
                    return Err(Error::invalid(cause).hint(format!("diff {id}")));
                }
                if work_item.change.stage != Stage::Queued {
                    work_item.put(tx, Step::Enqueued { commit, by_person: true })?;
                }
                work_item.assign(tx, &session.user())?;
            }
            Ok((chosen, Vec::from_iter(left.iter().map(|it| it.entry.id()))))
        })?;
        if !left.is_empty() {
            session
                .notice(format!("Left for later, as they or their prerequisites are not ready: {}.", left.join(", ")));
        }
        Ok((outcome, chosen))
    }
}

fn open_changes(map: &Map, outcome: Key) -> Result<Vec<WorkItem>> {
    let items = map.list(&ItemFilter { plan: Some(outcome), ..ItemFilter::unsettled() })?;
    items.into_iter().map(|entry| WorkItem::of(map, entry)).collect()
}
