//! Items that are deferred, or are another person's. A gate's parts are so with it.

use std::collections::HashSet;

use crate::model::outcome::{Assign, Protocol};
use crate::ops::prelude::*;
use crate::store::{Taker, calendar};

/// A gate that has ended reserves nothing.
fn open_lineage(map: &Map, entry: &MapItem) -> Result<std::vec::IntoIter<MapItem>> {
    let mut lineage = map.lineage(entry)?;
    lineage.retain(|it| it.key == entry.key || !it.status.is_settled());
    Ok(lineage.into_iter())
}

/// The latest deferral of the item and its open ancestors. It may be over.
pub fn deferred_until(map: &Map, entry: &MapItem) -> Result<Option<Timestamp>> {
    if entry.spec.parent.is_none() {
        return Ok(entry.spec.deferred_until);
    }
    Ok(open_lineage(map, entry)?.filter_map(|it| it.item.spec.deferred_until).max())
}

/// Why `pick` does not offer the item to `taker`, as the words after its id.
pub fn why_reserved(map: &Map, entry: &MapItem, taker: &Taker) -> Result<Option<String>> {
    if let Some(until) = deferred_until(map, entry)?.filter(|until| *until > taker.now) {
        return Ok(Some(format!("is deferred until {}", calendar().spell(until))));
    }
    let assignee = open_lineage(map, entry)?.find_map(|it| it.item.spec.assignee);
    Ok(assignee.filter(|it| !taker.keys.contains(&it.key())).map(|it| format!("is assigned to {}", it.name())))
}

/// A runner of version 0.1 knows no deferral, so it must stop at each deferred part of this item that is assigned.
pub fn stop_older_runners(tx: &mut Tx, key: Key) -> Result<()> {
    let (mut left, mut seen) = (vec![key], HashSet::from([key]));
    while let Some(key) = left.pop() {
        let (entry, history) = (tx.get(key)?, tx.history(key)?);
        if entry.status.is_settled() || deferred_until(tx, &entry)? <= Some(tx.now()) {
            continue;
        }
        if history.has::<Assign>() && !history.has::<Protocol>() {
            tx.put(key, Protocol::CURRENT)?;
        }
        left.extend(tx.held_by(key)?.into_iter().filter(|key| seen.insert(*key)));
    }
    Ok(())
}
