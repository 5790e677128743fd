//! Reading the map for the scheduler, and storing what it has decided.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};

use super::stacks::{add_to_stacks, extend_stacks};
use super::{Scope, WorkItem};
use crate::model::outcome::{QueueClaim, Stacks, StartAfter};
use crate::model::schedule::{Decision, QueueState, RunnerState, Snapshot, Stored, TargetState};
use crate::ops::prelude::*;
use crate::ops::rules;

/// So many more items are read than could begin, since some may have to wait.
const SPARE_ITEMS: usize = 8;

/// All that a runner's next decision can depend on.
pub fn snapshot(map: &Map, scope: &Scope, target: &TargetState, runner: &RunnerState) -> Result<Snapshot> {
    let (assigned, ours) =
        (map.assigned(None, None)?, HashSet::<_>::from_iter(scope.assigned(map)?.into_iter().map(|it| it.0)));
    let mut reader = Reader {
        map,
        target,
        ours,
        snapshot: snapshot_of(map, &[], &target.branch)?,
        beneath: runner.reported_layers(),
    };
    let reported = runner.reported();
    let has_begun = |status: &Status| !matches!(status, Status::Ready | Status::Pending);
    let begun = assigned.iter().filter(|(_, status)| has_begun(status)).map(|(key, _)| *key);
    let mut keys: Vec<_> = begun.collect();
    keys.extend(Vec::from_iter(reported.iter().filter(|key| !keys.contains(key))));
    keys.iter().try_for_each(|key| reader.read(*key).map(drop))?;
    reader.complete_stacks()?;

    let stacked = reader.could_be_stacked(&keys, &reported)?;
    let could_begin = |(key, status): &&(Key, Status)| match status {
        _ if !reader.ours.contains(key) || reported.contains(key) => false,
        Status::Pending => stacked.contains(key),
        status => *status == Status::Ready,
    };
    let mut fresh: Vec<_> = assigned.iter().filter(could_begin).map(|(key, _)| *key).collect();
    let running = assigned.iter().filter(|(_, status)| *status == Status::Running).count();
    let room = runner.most_room(target.rules.max_agents, running);
    if (1..fresh.len()).contains(&room) {
        let chains = map.graph(None)?.chain_lengths();
        let priorities: HashMap<_, _> =
            map.entries(fresh.iter().copied())?.into_iter().map(|it| (it.key, it.spec.priority)).collect();
        fresh.sort_by_key(|key| Reverse((priorities.get(key).copied(), chains.get(key).copied())));
    }
    let (mut fresh, mut wanted) = (fresh.into_iter(), room.saturating_add(SPARE_ITEMS));
    while wanted > 0
        && let Some(key) = fresh.next()
    {
        wanted -= usize::from(reader.read(key)?);
    }
    reader.complete_stacks()?;
    Ok(Snapshot { has_more: fresh.next().is_some(), ..reader.snapshot })
}

struct Reader<'a, 'b> {
    map: &'a Map<'b>,
    target: &'a TargetState,
    /// The items in the runner's scope.
    ours: HashSet<Key>,
    snapshot: Snapshot,
    /// What bears on the items read so far, and may be missing from the snapshot's stacks.
    beneath: Vec<Key>,
}

impl Reader<'_, '_> {
    /// Tells whether work on it could begin.
    fn read(&mut self, key: Key) -> Result<bool> {
        let (map, snapshot) = (self.map, &mut self.snapshot);
        let Some(entry) = map.entry(key)? else { return Ok(false) };
        let work_item = WorkItem::of(map, entry)?;
        let mut item = work_item.as_assigned(map)?;
        item.is_in_scope = self.ours.contains(&key);
        item.blocks_scope = !item.is_in_scope && map.dependents(key)?.iter().any(|key| self.ours.contains(key));
        if item.is_in_scope && self.target.rules.max_cost_usd.is_some() && !snapshot.spent.contains_key(&item.budget) {
            snapshot.spent.insert(item.budget, work_item.budget_spent(map)?.unwrap_or_default());
        }
        let could_begin =
            item.change.halt.is_none() && !item.is_read_only && item.begins_at(crate::store::now()).is_none();
        self.beneath.extend(add_to_stacks(&item, &mut snapshot.stacks));
        snapshot.items.push(item);
        Ok(could_begin)
    }

    fn complete_stacks(&mut self) -> Result<()> {
        extend_stacks(self.map, &mut self.snapshot.stacks, std::mem::take(&mut self.beneath))
    }

    /// The items whose unmet blockers are all among those `begun`, and far enough. What is `reported` may bring that.
    fn could_be_stacked(&self, begun: &[Key], reported: &BTreeSet<Key>) -> Result<HashSet<Key>> {
        let (map, stacks, start_after) = (self.map, &self.snapshot.stacks, self.target.rules.start_after);
        let is_made = |key: &Key| stacks.has_commit(*key) || reported.contains(key);
        let mut dependents = BTreeSet::new();
        for key in begun.iter().filter(|key| is_made(key) && start_after != StartAfter::Landed) {
            dependents.extend(map.dependents(*key)?);
        }
        let (mut next, mut stacked) = (Vec::from_iter(dependents), HashSet::new());
        while let Some(key) = next.pop() {
            let Some(entry) = map.entry(key)? else { continue };
            // A child waits for what its parent does.
            next.extend(if entry.status == Status::Blocked { map.held_by(key)? } else { Vec::new() });
            let is_candidate = entry.status == Status::Pending && self.ours.contains(&key);
            let blockers = if is_candidate { rules::waits_for(map, &entry)? } else { continue };
            if stacks.have_reached(&blockers, start_after) || !reported.is_empty() && blockers.iter().all(is_made) {
                stacked.insert(key);
            }
        }
        Ok(stacked)
    }
}

/// Only these items, and the queue of `branch`.
pub fn snapshot_of(map: &Map, keys: &[Key], branch: &str) -> Result<Snapshot> {
    let subject = QueueClaim::subject(branch);
    let mut queue =
        QueueState::new(subject.key, &map.history(subject)?, |stated| map.by_own_clock(subject.key, stated));
    queue.is_read_only = map.has_newer_records(subject)?;
    let (mut items, mut stacks, mut beneath) = (Vec::new(), Stacks::default(), Vec::new());
    for entry in map.entries(keys.iter().copied())? {
        let item = WorkItem::of(map, entry)?.as_assigned(map)?;
        beneath.extend(add_to_stacks(&item, &mut stacks));
        items.push(item);
    }
    extend_stacks(map, &mut stacks, beneath)?;
    Ok(Snapshot { items, has_more: false, stacks, queue, spent: HashMap::new() })
}

pub fn store_decision(tx: &mut Tx, decision: &mut Decision) -> Result<Stored> {
    decision.store(|subject, body, replaces| tx.put_replacing(subject, body, replaces))
}
