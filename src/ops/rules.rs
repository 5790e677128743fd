//! What a worker may do to an item, and the refusals that say why not.

use super::prelude::*;
use crate::model::record::Decision;

pub fn ensure_open(entry: &MapItem) -> Result<()> {
    if !entry.status.is_settled() {
        return Ok(());
    }
    let (id, state) = (entry.id(), if entry.status == Status::Cancelled { "cancelled" } else { "closed" });
    let can_reopen = entry.ending.is_some() && !entry.has_landed();
    let hint = if can_reopen { format!("item reopen {id}") } else { format!("trace item {id}") };
    Err(Error::new(Code::AlreadyClosed, format!("{id} is already {state}")).hint(hint))
}

/// Refuses while another worker is at work on it.
pub fn ensure_free_for(worker: &str, entry: &MapItem) -> Result<()> {
    if entry.status.is_held() && entry.worker() != Some(worker) { Err(held(entry)) } else { Ok(()) }
}

pub fn held(entry: &MapItem) -> Error {
    let (id, worker) = (entry.id(), entry.worker().unwrap_or_default());
    // It may be the caller's own name, on a worker in another worktree.
    let name = entry.worker_name().filter(|name| *name != worker);
    let holder = name.map_or(worker.to_owned(), |name| format!("{name} ({worker})"));
    Error::new(Code::Locked, format!("{id} is held by {holder}")).hint(format!("trace item {id}"))
}

/// Refuses an item that nobody could start now, saying what it waits for.
pub fn ensure_ready(map: &Map, entry: &MapItem) -> Result<()> {
    ensure_open(entry)?;
    let id = entry.id();
    if map.is_damaged(entry.key)? {
        return Err(Error::invalid(format!("a record of {id} was altered after it was written")).hint("sync"));
    }
    match entry.status {
        Status::Ready => Ok(()),
        Status::Picked | Status::Running => Err(held(entry)),
        Status::Failed => Err(Error::invalid(format!("{id} has failed")).hint(format!("item reopen {id}"))),
        Status::Pending => Err(match waits_for(map, entry)?.as_slice() {
            [] => Error::invalid(format!("{id} is on a loop of parents, or nested too deep")).hint("conflicts"),
            blockers => {
                let (first, more) = (map.id(blockers[0])?, blockers.len() - 1);
                let others = if more > 0 { format!(" and {more} more") } else { String::new() };
                Error::invalid(format!("{id} waits for {first}{others}")).hint(format!("item show {first}"))
            }
        }),
        _ => Err(open_gate(map, entry)?.unwrap_or_else(|| {
            Error::invalid(format!("{id} is reviewed, and only waits to be closed"))
                .hint(format!("close {id} --summary Reviewed"))
        })),
    }
}

/// The unmet blockers of an item and of its ancestors.
pub fn waits_for(map: &Map, entry: &MapItem) -> Result<Vec<Key>> {
    let lineage = if entry.waiting { map.lineage(entry)? } else { Vec::new() };
    Ok(lineage.iter().map(|it| map.unmet_blockers(it.key)).collect::<Result<Vec<_>>>()?.concat())
}

/// Why an item cannot close yet: a child, a review or an approval is open.
pub fn open_gate(map: &Map, entry: &MapItem) -> Result<Option<Error>> {
    let (id, key) = (entry.id(), Some(entry.key));
    let first = ItemFilter { limit: Some(1), ..ItemFilter::unsettled() };
    if let Some(child) = map.rows(&ItemFilter { parent: key, ..first.clone() })?.pop() {
        let cause = format!("{id} is a gate: it closes when its children have, and {} is {}", child.id, child.status);
        return Ok(Some(Error::invalid(cause).hint(format!("item list --parent {id}"))));
    }
    if let Some(review) = map.rows(&ItemFilter { reviews: key, ..first })?.pop() {
        let cause = format!("{id} waits for its review, {}", review.id);
        return Ok(Some(Error::invalid(cause).hint(format!("item show {}", review.id))));
    }
    let state = match entry.approval.as_ref().map(|approval| approval.status) {
        Some(Decision::Requested) => "waits for a person's approval",
        Some(Decision::Denied) => "was denied approval",
        Some(Decision::Approved) | None => return Ok(None),
    };
    Ok(Some(Error::invalid(format!("{id} {state}")).hint(format!("map preview --close {id}"))))
}

/// Refuses unless `worker` may hand in work on it: it is theirs, or anyone's to take.
pub fn ensure_workable(map: &Map, worker: &str, entry: &MapItem) -> Result<()> {
    ensure_free_for(worker, entry)?;
    if entry.status.is_held() || entry.status == Status::InReview { Ok(()) } else { ensure_ready(map, entry) }
}

pub fn ensure_closable(map: &Map, worker: &str, entry: &MapItem) -> Result<()> {
    ensure_workable(map, worker, entry)?;
    ensure_not_review(entry)?;
    open_gate(map, entry)?.map_or(Ok(()), Err)
}

pub fn ensure_not_review(entry: &MapItem) -> Result<()> {
    if entry.spec.reviews.is_none() {
        return Ok(());
    }
    Err(Error::invalid(format!("{} is a review, which a verdict closes", entry.id())).hint("review close -h"))
}

/// Refuses a change that has left `key` waiting for itself.
pub fn ensure_no_loop(map: &Map, key: Key) -> Result<()> {
    let Some(keys) = map.loop_through(key)? else { return Ok(()) };
    Err(Error::invalid(format!("that would make a loop: {}", spell_loop(map, &keys)?))
        .hint(format!("trace item {key}")))
}

/// Each item ahead of the one that waits for it, with the middle of a long loop left out.
pub fn spell_loop(map: &Map, keys: &[Key]) -> Result<String> {
    const SHOWN: usize = 12;
    let mut ids = keys.iter().take(SHOWN).map(|key| map.id(*key)).collect::<Result<Vec<_>>>()?;
    ids.extend((keys.len() > SHOWN).then(|| format!("({} more)", keys.len() - SHOWN)));
    ids.extend(ids.first().cloned());
    Ok(ids.join(" -> "))
}
