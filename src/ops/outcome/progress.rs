//! Derives the state that people see from an item's status and its change's stage.

use super::WorkItem;
use crate::error::Result;
use crate::model::outcome::{Progress, State};
use crate::model::{Ending, Key, Status, Timestamp};
use crate::store::Map;
use crate::workspace::StateDirs;

pub const WRITTEN_BY_NEWER: &str = "A newer git-planr has written to it. Upgrade to work on it.";

impl WorkItem {
    pub fn progress(&self, map: &Map, state_dirs: &StateDirs, now: Timestamp) -> Result<Progress> {
        self.progress_if(self.is_claimed(state_dirs, now), map, now)
    }

    /// The progress, for a caller that knows whether a live runner is working on it.
    pub fn progress_if(&self, is_claimed: bool, map: &Map, now: Timestamp) -> Result<Progress> {
        let (entry, id) = (&self.entry, self.entry.id());
        Ok(match (&entry.ending, entry.status) {
            (Some(Ending::Landed { branch }), _) => {
                Progress::landed(entry.commit.as_deref().unwrap_or_default(), branch, &self.change)
            }
            (_, Status::Closed | Status::ClosedPartial) => Progress::new(State::Closed, "Closed without landing."),
            (_, Status::Cancelled) => Progress::new(State::Closed, "Cancelled."),
            _ if map.has_newer_records(entry.key.into())? => Progress::needs_you(WRITTEN_BY_NEWER, "doctor".into()),
            (_, Status::Failed) => Progress::needs_you("It was marked as failed.", format!("item reopen {id}")),
            (_, Status::InReview) => Progress::needs_you("It waits for a review.", format!("trace item {id}")),
            (_, Status::Blocked) if map.gates(entry.key)?.open_child => {
                let children = map.entries(map.held_by(entry.key)?)?;
                let open = children.iter().filter(|child| !child.status.is_settled());
                Progress::blocked(&Vec::from_iter(open.map(|child| child.id())))
            }
            _ if self.awaits_approval() && (entry.status == Status::Blocked || self.change.stage.is_offered()) => {
                Progress::needs_you("It waits for an approval.", format!("approval approve {id}"))
            }
            _ if self.is_picked_by_hand() => {
                Progress::new(State::Working, format!("{} has picked it.", entry.worker().unwrap_or_default()))
            }
            _ if entry.waiting && !is_claimed => waiting_for(map, &id, &self.blockers(map)?)?,
            _ => Progress::of_change(&id, is_claimed, &self.change, now),
        })
    }
}

/// A cancelled blocker never closes, so a person has to remove its link.
fn waiting_for(map: &Map, id: &str, blockers: &[Key]) -> Result<Progress> {
    if let Some(cancelled) = blockers.iter().find(|key| map.status(**key) == Ok(Some(Status::Cancelled))) {
        let cancelled = map.id(*cancelled)?;
        let why = format!("It waits for {cancelled}, which was cancelled.");
        return Ok(Progress::needs_you(why, format!("link remove {cancelled} {id}")));
    }
    Ok(Progress::blocked(&blockers.iter().map(|key| map.id(*key)).collect::<Result<Vec<_>>>()?))
}
