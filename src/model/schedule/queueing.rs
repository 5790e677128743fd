//! The scheduler's rules for the merge queue: who holds it, what is in its round, and what it tests ahead.

use super::scheduler::Scheduler;
use super::{AssignedItem, QueueState};
use crate::model::outcome::{Commit, Protocol, Stage};
use crate::model::{Key, Timestamp};

/// How long a change waits for one that was made before it and is about to pass, since that order was tested ahead.
const COURTESY_MILLIS: u64 = 400;
/// Behind more changes than this, a guess at the queue's order is too likely to be wrong.
const MOST_AHEAD: usize = 8;

/// A test of what the queue will most likely be asked to land. A pass is remembered by its tree.
#[derive(Clone, Debug)]
pub struct TestAhead {
    pub key: Key,
    pub(super) head: Commit,
    /// The changes in the order of landing, ending with this one.
    pub line: Vec<Key>,
}

/// A person's choices land in the order in which they came. For the rest it is known early, so that it can be tested ahead.
fn place_in_line(AssignedItem { key, change, .. }: &AssignedItem) -> (Option<Timestamp>, Option<Key>) {
    if change.wanted.is_some() { (change.since, None) } else { (change.made_at, Some(*key)) }
}

impl Scheduler<'_> {
    /// The changes that meet `is_wanted`, in the order of landing.
    fn line(&self, items: &[AssignedItem], is_wanted: impl Fn(&AssignedItem) -> bool) -> Vec<Key> {
        let mut line: Vec<_> = items.iter().filter(|item| is_wanted(item)).collect();
        line.sort_by_key(|item| place_in_line(item));
        self.stacks.landing_order(&Vec::from_iter(line.iter().map(|item| item.key)))
    }

    /// Whether it will enter the queue by itself if it passes.
    fn is_bound_for_queue(&self, item: &AssignedItem) -> bool {
        let is_on_trial = matches!(item.change.stage, Stage::Check | Stage::Review) && self.target.rules.auto_merge;
        is_on_trial && item.may_land() && item.change.made.as_ref().is_some_and(|made| !made.edits_rules)
    }

    /// Takes, keeps or gives up the merge queue, and starts or stops its round.
    pub(super) fn run_queue(&mut self, items: &[AssignedItem], queue: &QueueState) {
        let (runner, queued) = (self.runner, self.line(items, |item| self.queued.contains(&item.key)));
        self.decision.can_move |= queued.iter().any(|key| !self.waiting_on_people.contains(key));
        let (is_ours, is_needed) =
            (queue.is_held_by(&runner.identity.token), !queued.is_empty() || runner.round.is_some());
        // Within this clone the lock decides, so only another clone's lease matters.
        let is_elsewhere = queue.lease().filter(|lease| lease.clone != Some(&runner.identity.clone));
        if queue.is_read_only {
            self.decision.is_queue_closed = is_needed;
        } else if !is_needed || runner.is_stopping {
            if is_ours {
                self.decision.claim_queue(queue.key, &runner.identity, 0);
            }
        } else if self.is_live(queue.key, is_elsewhere) {
            self.again_soon();
        } else if self.has_lock(queue.key) {
            self.decision.held.insert(queue.key);
            if !queue.has_protocol {
                self.decision.put_on_queue(queue.key, Protocol::CURRENT);
            }
            if !is_ours || !runner.leases.has(queue.key) {
                self.decision.claim_queue(queue.key, &runner.identity, self.target.rules.runner_lease_seconds);
            }
        }
        let has_queue = self.decision.held.contains(&queue.key);
        if let Some(round) = &runner.round {
            self.decision.stops_round = !has_queue || !round.iter().all(|key| queued.contains(key));
        } else if has_queue {
            let due = items.iter().filter(|item| queued.contains(&item.key));
            let due = Vec::from_iter(due.filter(|item| !self.holds_back(items, item)).map(|item| item.key));
            self.decision.round = self.line(items, |item| due.contains(&item.key));
            self.decision.wants_fetch |= !self.decision.round.is_empty() && !self.target.is_fresh;
        }
    }

    fn holds_back(&mut self, items: &[AssignedItem], item: &AssignedItem) -> bool {
        let is_just_ahead = |other: &AssignedItem| {
            place_in_line(other) < place_in_line(item) && self.is_bound_for_queue(other) && self.owns(other)
        };
        let courtesy = item.change.since.filter(|_| items.iter().any(is_just_ahead));
        self.waits(self.waits_of(item.key).not_before)
            || self.waits(courtesy.map(|since: Timestamp| since.plus_millis(COURTESY_MILLIS)))
    }

    /// Tests each of our changes that is on trial with those that will land before it, in the room that agents leave.
    pub(super) fn test_ahead(&mut self, items: &[AssignedItem], mut room: usize) {
        let (runner, checks) = (self.runner, &self.target.rules.checks);
        let line = self.line(items, |item| item.change.stage == Stage::Queued || self.is_bound_for_queue(item));
        let head = |key: Key| items.iter().find(|item| item.key == key)?.change.head();
        for (key, tested) in &runner.tests_ahead {
            room = room.saturating_sub(1);
            if runner.is_stopping || !line.contains(key) || head(*key) != Some(tested) {
                self.decision.stops_ahead.push(*key);
            }
        }
        // An exclusive check that ran on a guess would hold up those that count.
        if checks.is_empty() || checks.iter().any(|check| check.exclusive) || !self.may_start() {
            return;
        }
        for (at, key) in line.iter().copied().enumerate().take(MOST_AHEAD + 1) {
            let is_ours = self.decision.held.contains(&key) && !runner.tests_ahead.contains_key(&key);
            let untested = head(key).filter(|head| self.waits_of(key).tested_ahead.as_ref() != Some(head));
            if let Some(head) = untested.filter(|_| is_ours && room > 0) {
                self.decision.tests_ahead.push(TestAhead { key, head: head.clone(), line: line[..=at].to_vec() });
                room -= 1;
            }
        }
    }
}
