//! What only a person may do: take a pending decision out of the way, or take work from the runners.

use super::prelude::*;
use crate::model::outcome::Assign;

/// Refuses an agent an `action` that would let later work start ahead of an approval or a verdict
/// that `entry`, or a part of it, still waits for.
pub fn ensure_decided(session: &Session, map: &Map, entry: &Entry, action: &str) -> Result<()> {
    if session.is_person() {
        return Ok(());
    }
    let (mut parts, mut seen) = (vec![entry.clone()], std::collections::HashSet::from([entry.key]));
    while let Some(part) = parts.pop() {
        let awaited = match () {
            () if part.status.satisfies() => continue,
            () if part.awaits_approval() => Some("an approval"),
            () => map.gates(part.key)?.open_review.then_some("a verdict"),
        };
        if let Some(awaited) = awaited {
            let cause = format!("{} waits for {awaited}, so {action} needs a person", part.id());
            return Err(Error::new(Code::Forbidden, cause).hint(format!("trace item {}", part.id())));
        }
        let children = map.list(&ItemFilter { parent: Some(part.key), ..ItemFilter::unsettled() })?;
        parts.extend(children.into_iter().filter(|child| seen.insert(child.key)));
    }
    Ok(())
}

/// Refuses an agent an item that is to go through a runner's checks, review and merge queue.
pub fn ensure_unassigned(session: &Session, map: &Map, entry: &Entry) -> Result<()> {
    // A person may have picked it under this worker's name, to have it done by hand.
    if session.is_person() || entry.worker() == Some(session.worker()) || !map.history(entry.key)?.has::<Assign>() {
        return Ok(());
    }
    let cause = format!("{} is assigned to a runner, so taking it over needs a person", entry.id());
    Err(Error::new(Code::Forbidden, cause).hint("pick"))
}
