//! The outcomes that a runner may come to verify. It reads the others once, and again only when they change.

use std::collections::{BTreeSet, HashMap};

use super::lookup::outcome_keys;
use super::{AppliedOutcome, Scope, outcome_subject, planning};
use crate::model::outcome::{IssueWork, Planning, Verification};
use crate::model::record::Kind;
use crate::ops::prelude::*;

#[derive(Default)]
pub struct WatchList {
    watched: BTreeSet<Key>,
    /// How many records of planning and verifying the map had at the last look, and each outcome's last number then.
    count: Option<usize>,
    last_seqs: HashMap<Key, u32>,
}

impl WatchList {
    /// Those in `scope` that have work in flight or ahead. `in_flight` has the items that the runner knows of.
    pub fn read(&mut self, map: &Map, scope: &Scope, in_flight: &BTreeSet<Key>) -> Result<Vec<AppliedOutcome>> {
        let plans: BTreeSet<_> = map.entries(in_flight.iter().copied())?.iter().filter_map(|it| it.spec.plan).collect();
        let filter = RecordFilter { kinds: vec![Planning::NAME, Verification::NAME], ..RecordFilter::default() };
        let count = Some(map.count_records(&filter)?);
        if count != self.count {
            for key in outcome_keys(map)?.into_iter().filter(|key| !matches!(scope, Scope::Plan(it) if it != key)) {
                let seq = map.last_seq(outcome_subject(key))?;
                self.watched.extend((self.last_seqs.insert(key, seq) != Some(seq)).then_some(key));
            }
            self.count = count;
        }
        self.watched.extend(plans.into_iter().filter(|plan| self.last_seqs.contains_key(plan)));

        let mut outcomes = Vec::new();
        for key in &self.watched {
            let was_continued = || Ok::<_, Error>(map.history(outcome_subject(*key))?.has::<Verification>());
            let Ok(planning) = planning(map, *key) else { continue };
            if !planning.opened.is_empty() && (!planning.acceptance().is_empty() || was_continued()?) {
                let outcome = AppliedOutcome::read(map, *key)?;
                let standing = &outcome.standing;
                let may_move = standing.job_due().is_some() || !standing.parts.iter().all(IssueWork::has_ended);
                outcomes.extend((may_move && outcome.is_in(scope) && !outcome.lease.is_read_only).then_some(outcome));
            }
        }
        self.watched = outcomes.iter().map(|outcome| outcome.key).collect();
        Ok(outcomes)
    }
}
