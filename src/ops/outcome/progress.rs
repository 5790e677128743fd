//! Derives the state that people see from an item's status and its change's stage.

use std::collections::BTreeSet;

use super::{WorkItem, stacks_of};
use crate::error::Result;
use crate::model::outcome::{Progress, Stage, StartAfter, State};
use crate::model::{Ending, Key, Status, Timestamp};
use crate::ops::item::deferred_until;
use crate::store::{Map, calendar};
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
                Progress::new(State::Working, format!("{} has picked it.", entry.worker_name().unwrap_or_default()))
            }
            _ if self.change.claim.is_none()
                && self.change.made.is_none()
                && let Some(until) = deferred_until(map, entry)?.filter(|until| *until > now) =>
            {
                Progress::new(State::Blocked, format!("It is deferred until {}.", calendar().spell(until)))
            }
            _ => {
                let own = Progress::of_change(&id, is_claimed, &self.change, now);
                let has_prerequisites = entry.waiting || !self.change.layers().is_empty();
                if has_prerequisites && !is_claimed { self.beside_prerequisites(map, own)? } else { own }
            }
        })
    }

    /// `own` is its progress as if it had no prerequisites.
    fn beside_prerequisites(&self, map: &Map, own: Progress) -> Result<Progress> {
        let (key, change, blockers) = (self.key(), &self.change, self.blockers(map)?);
        let ids =
            |keys: &[Key]| keys.iter().map(|key| map.id(*key)).collect::<Result<BTreeSet<_>>>().map(Vec::from_iter);
        // A cancelled blocker never closes, so a person has to remove its link.
        if let Some(cancelled) = blockers.iter().find(|key| map.status(**key) == Ok(Some(Status::Cancelled))) {
            let cancelled = map.id(*cancelled)?;
            let why = format!("It waits for {cancelled}, which was cancelled.");
            return Ok(Progress::needs_you(why, format!("link remove {cancelled} {}", self.entry.id())));
        }
        if change.halt.is_some() && change.claim.is_some() {
            return Ok(own);
        } else if change.made.is_none() {
            return Ok(Progress::blocked(&ids(&blockers)?));
        }
        let stacks = stacks_of(map, &[key])?;
        let point =
            if change.stage.has_passed() || change.wait.is_some() { StartAfter::Ready } else { StartAfter::Made };
        let behind = Vec::from_iter(blockers.iter().copied().filter(|key| !stacks.have_reached(&[*key], point)));
        let first = ids(&blockers)?.join(", ");
        Ok(match change.stage {
            _ if !behind.is_empty() => Progress::blocked(&ids(&behind)?),
            stage if !stage.is_makers() && stacks.is_outdated(key) => {
                Progress::new(State::Waiting, "Its prerequisites have changed. It waits for a runner to carry on.")
            }
            _ if blockers.is_empty() => own,
            Stage::Cleared => {
                Progress::new(State::Blocked, format!("It has passed. Its pull request waits for {first} to land."))
            }
            Stage::Ready => {
                let answer = match self.outcome_id(map)? {
                    Some(outcome) => format!("outcome land {outcome}"),
                    None => format!("land {}", map.id(stacks.beneath(key).unwrap_or(blockers)[0])?),
                };
                let detail = format!("{} It is built on {first}.", own.detail);
                Progress { answer: Some(answer), ..Progress::new(State::Ready, detail) }
            }
            Stage::Queued => {
                let beneath = map.entries(stacks.beneath(key).unwrap_or(blockers))?;
                let beneath = beneath.into_iter().map(|it| WorkItem::of(map, it)).collect::<Result<Vec<_>>>()?;
                match beneath.iter().find(|it| !it.change.is_bound_to_land()) {
                    Some(it) => Progress::new(State::Blocked, format!("It lands once {} has.", it.entry.id())),
                    None => own,
                }
            }
            _ => own,
        })
    }
}
