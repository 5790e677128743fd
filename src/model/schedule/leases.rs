//! The leases that one runner holds, and their renewal.

use std::collections::BTreeMap;

use super::decision::beat;
use super::{Decision, Identity, Snapshot, Stored};
use crate::model::record::{Activity, RecordId};
use crate::model::{Key, Lease, Timestamp};

/// By the key of a change, or of the queue.
#[derive(Clone, Default)]
pub struct Leases(BTreeMap<Key, Held>);

#[derive(Clone, Copy)]
struct Held {
    /// The queue has none.
    pick: Option<RecordId>,
    /// When the write that last showed it was begun.
    renewed: Timestamp,
}

impl Leases {
    pub fn keys(&self) -> impl Iterator<Item = Key> {
        self.0.keys().copied()
    }

    pub fn has(&self, key: Key) -> bool {
        self.0.contains_key(&key)
    }

    pub(super) fn pick(&self, key: Key) -> Option<RecordId> {
        self.0.get(&key)?.pick
    }

    pub(super) fn changes(&self) -> usize {
        self.0.values().filter(|held| held.pick.is_some()).count()
    }

    /// Whether work on `key` may go on.
    pub fn is_safe(&self, key: Key, seconds: u64, now: Timestamp) -> bool {
        self.0.get(&key).is_some_and(|held| Lease::new(held.renewed, seconds).is_safe(now))
    }

    pub fn need_renewal(&self, seconds: u64, now: Timestamp) -> bool {
        self.0.values().any(|held| Lease::new(held.renewed, seconds).needs_renewal(now))
    }

    /// Takes in a decision that was stored by a write which began at `began`.
    pub fn keep(&mut self, decision: &Decision, stored: &Stored, began: Timestamp) {
        self.0.retain(|key, _| decision.held.contains(key) && !stored.picks.contains_key(key));
        for key in &decision.held {
            self.0.entry(*key).or_insert(Held { pick: stored.picks.get(key).copied(), renewed: began });
        }
    }

    /// Renews, in one write, all that the map still says are this runner's.
    pub fn renew(&self, snapshot: &Snapshot, runner: &Identity, seconds: u64, now: Timestamp) -> Decision {
        let (mut decision, queue) = (Decision::default(), &snapshot.queue);
        for item in snapshot.items.iter().filter(|item| item.lease().is_some() && !item.status.is_settled()) {
            if let Some(pick) = self.pick(item.key).filter(|pick| item.runners_pick() == Some(*pick)) {
                decision.put(item.key, beat(pick, Activity::Running, now));
                decision.held.insert(item.key);
            }
        }
        if self.has(queue.key) && queue.is_held_by(&runner.token) {
            decision.claim_queue(queue.key, runner, seconds);
            decision.held.insert(queue.key);
        }
        decision
    }

    pub fn note_renewal(&mut self, renewal: &Decision, began: Timestamp) {
        self.0.iter_mut().filter(|(key, _)| renewal.held.contains(key)).for_each(|(_, held)| held.renewed = began);
    }
}
