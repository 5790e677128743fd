//! Reading the map for the scheduler, and storing what it has decided.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};

use super::{Scope, WorkItem};
use crate::model::outcome::QueueClaim;
use crate::model::record::{ANNOTATION_TAG, Context};
use crate::model::schedule::{AssignedItem, Decision, QueueState, RunnerState, Snapshot, Stored, TargetState};
use crate::ops::prelude::*;

/// So many more items are read than could begin, since some may have to wait.
const SPARE_ITEMS: usize = 8;

/// All that a runner's next decision can depend on. Its cost follows the work in flight, not the size of the map.
pub fn snapshot(map: &Map, scope: &Scope, target: &TargetState, runner: &RunnerState) -> Result<Snapshot> {
    let (assigned, ours) =
        (map.assigned(None, None)?, HashSet::<_>::from_iter(scope.assigned(map)?.into_iter().map(|it| it.0)));
    let with =
        |wanted: fn(Status) -> bool| assigned.iter().filter(move |(_, status)| wanted(*status)).map(|(key, _)| *key);
    let mut keys: Vec<_> = with(|status| !matches!(status, Status::Ready | Status::Pending)).collect();
    let reported: BTreeSet<_> = runner.reported().into_iter().filter(|key| !keys.contains(key)).collect();
    keys.extend(&reported);
    let mut fresh: Vec<_> =
        with(|status| status == Status::Ready).filter(|key| ours.contains(key) && !reported.contains(key)).collect();
    let room = runner.most_room(target.rules.max_agents, with(|status| status == Status::Running).count());
    if (1..fresh.len()).contains(&room) {
        let chains = map.graph(None)?.chain_lengths();
        let priorities: HashMap<_, _> =
            map.entries(fresh.iter().copied())?.into_iter().map(|it| (it.key, it.spec.priority)).collect();
        fresh.sort_by_key(|key| Reverse((priorities.get(key).copied(), chains.get(key).copied())));
    }

    let mut snapshot = snapshot_of(map, &[], &target.branch)?;
    let mut read = |key: Key| -> Result<bool> {
        let Some((mut item, work_item)) = assigned_item(map, key)? else { return Ok(false) };
        item.is_in_scope = ours.contains(&key);
        item.blocks_scope = !item.is_in_scope && map.dependents(key)?.iter().any(|key| ours.contains(key));
        if item.is_in_scope && target.rules.max_cost_usd.is_some() && !snapshot.spent.contains_key(&item.budget) {
            snapshot.spent.insert(item.budget, work_item.budget_spent(map)?.unwrap_or_default());
        }
        let could_begin = item.change.halt.is_none() && !item.is_read_only;
        snapshot.items.push(item);
        Ok(could_begin)
    };
    keys.into_iter().try_for_each(|key| read(key).map(drop))?;
    let (mut fresh, mut wanted) = (fresh.into_iter(), room.saturating_add(SPARE_ITEMS));
    while wanted > 0
        && let Some(key) = fresh.next()
    {
        wanted -= usize::from(read(key)?);
    }
    Ok(Snapshot { has_more: fresh.next().is_some(), ..snapshot })
}

/// Only these items, and the queue of `branch`.
pub fn snapshot_of(map: &Map, keys: &[Key], branch: &str) -> Result<Snapshot> {
    let subject = QueueClaim::subject(branch);
    let mut queue =
        QueueState::new(subject.key, &map.history(subject)?, |stated| map.by_own_clock(subject.key, stated));
    queue.is_read_only = map.has_newer_records(subject)?;
    let items = keys.iter().filter_map(|key| assigned_item(map, *key).transpose()).map(|read| Ok(read?.0));
    Ok(Snapshot { items: items.collect::<Result<_>>()?, has_more: false, queue, spent: HashMap::new() })
}

fn assigned_item(map: &Map, key: Key) -> Result<Option<(AssignedItem, WorkItem)>> {
    let Some(entry) = map.entry(key)? else { return Ok(None) };
    let work_item = WorkItem::of(map, entry)?;
    let mut item = AssignedItem::new(&work_item.entry, work_item.entry.status, &work_item.history);
    (item.has_unmet_blocker, item.awaits_approval) = (work_item.entry.waiting, work_item.awaits_approval());
    if item.news.awaits_annotations() {
        let tag = Some(ANNOTATION_TAG.to_owned());
        item.news.add_annotations(&map.records(&RecordFilter { tag, ..RecordFilter::of::<Context>().on(key) })?);
    }
    item.is_read_only = map.has_newer_records(key.into())?;
    Ok(Some((item, work_item)))
}

pub fn store_decision(tx: &mut Tx, decision: &mut Decision) -> Result<Stored> {
    decision.store(|subject, body, replaces| tx.put_replacing(subject, body, replaces))
}
