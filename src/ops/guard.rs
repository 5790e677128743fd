//! What only a person may do: take a pending decision out of the way, or take work from the runners.

use std::collections::HashSet;

use super::approval;
use super::prelude::*;
use crate::model::outcome::Assign;

/// The first part of `entry`, itself included, that waits for an approval or for a review that `counts`, and which.
pub fn undecided(
    map: &Map,
    entry: &MapItem,
    counts: impl Fn(&MapItem) -> bool,
) -> Result<Option<(MapItem, &'static str)>> {
    let (mut parts, mut seen) = (vec![entry.clone()], HashSet::from([entry.key]));
    while let Some(part) = parts.pop() {
        if !part.status.satisfies() && approval::current(map, &part)?.is_open() {
            return Ok(Some((part, "an approval")));
        }
        let open = map.entries(map.held_by(part.key)?)?.into_iter().filter(|it| !it.status.is_settled());
        let (reviews, children): (Vec<_>, Vec<_>) = open.partition(|it| it.spec.reviews.is_some());
        if reviews.iter().any(&counts) {
            return Ok(Some((part, "a verdict")));
        }
        parts.extend(children.into_iter().filter(|child| seen.insert(child.key)));
    }
    Ok(None)
}

/// Refuses an agent an `action` that would let later work start ahead of a decision that `entry` waits for.
pub fn ensure_decided(session: &Session, map: &Map, entry: &MapItem, action: &str) -> Result<()> {
    if session.is_person() || entry.status.satisfies() {
        return Ok(());
    }
    let Some((part, awaited)) = undecided(map, entry, |_| true)? else { return Ok(()) };
    let cause = format!("{} waits for {awaited}, so {action} needs a person", part.id());
    Err(Error::new(Code::Forbidden, cause).hint(format!("trace item {}", part.id())))
}

/// Refuses an agent an item that is to go through a runner's checks, review and merge queue.
pub fn ensure_unassigned(session: &Session, map: &Map, entry: &MapItem) -> Result<()> {
    // A person may have picked it under this worker's name, to have it done by hand.
    if session.is_person() || entry.worker() == Some(session.worker()) || !map.history(entry.key)?.has::<Assign>() {
        return Ok(());
    }
    let cause = format!("{} is assigned to a runner, so taking it over needs a person", entry.id());
    Err(Error::new(Code::Forbidden, cause).hint("pick"))
}
