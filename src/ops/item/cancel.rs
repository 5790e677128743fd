//! Cancelling an item, along with the work that exists for its sake.

use std::collections::{BTreeSet, HashSet};

use crate::model::record::{Cancel, Close, Fail, Spec};
use crate::ops::input::{Intent, Mode};
use crate::ops::outcome::WorkItem;
use crate::ops::prelude::*;
use crate::ops::view::{Brief, ItemView};
use crate::ops::{guard, rules, seen};

/// Cancel an item, with its unfinished children and reviews
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CancelItem {
    /// The item to cancel
    pub item: String,
    /// Why it is no longer wanted
    #[arg(long)]
    pub reason: Option<String>,
    #[command(flatten)]
    #[serde(flatten)]
    pub intent: Intent,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Cancelled {
    pub mode: Mode,
    /// The item's id, once it is cancelled.
    pub cancelled: Option<String>,
    pub item: ItemView,
    /// What is cancelled with it.
    pub along: Vec<Brief>,
    /// Items that wait for these, and so cannot start until their links are removed.
    pub stranded: Vec<Brief>,
}

impl Operation for CancelItem {
    type Reply = Cancelled;

    fn run(self, session: &Session) -> Result<Cancelled> {
        let mode = self.intent.mode()?;
        let write = |tx: &mut Tx| {
            let entry = session.find(tx, &self.item)?;
            rules::ensure_open(&entry)?;
            ensure_withdrawable(tx, &entry)?;
            guard::ensure_decided(session, tx, &entry, "cancelling it")?;
            let keys = cancel(tx, &entry, self.reason.as_deref().unwrap_or_default())?;
            let stranded = stranded_by(tx, &keys)?;
            Ok(Cancelled {
                mode,
                cancelled: (mode == Mode::Apply).then(|| entry.id()),
                item: if mode == Mode::Apply { ItemView::at(tx, entry.key)? } else { ItemView::of(tx, &entry)? },
                along: tx.entries(keys.into_iter().skip(1))?.iter().map(Brief::of).collect(),
                stranded,
            })
        };
        if mode == Mode::Apply { seen::decide(session, write) } else { session.write_if(false, write) }
    }
}

pub(super) fn stranded_by(map: &Map, cancelled: &[Key]) -> Result<Vec<Brief>> {
    let waiting = cancelled.iter().map(|key| map.dependents(*key)).collect::<Result<Vec<_>>>()?.concat();
    let waiting = map.entries(BTreeSet::from_iter(waiting))?;
    Ok(waiting.iter().filter(|it| !it.status.is_settled()).map(Brief::of).collect())
}

/// Only whoever asked for a review may withdraw it. Nobody asked for the one that follows findings.
pub(super) fn ensure_withdrawable(tx: &Tx, entry: &MapItem) -> Result<()> {
    // A review of what is settled, or of another review, holds nothing that a verdict could clear.
    let target = tx.entries(entry.spec.reviews)?.pop();
    let is_gate = target.is_some_and(|target| !target.status.is_settled() && target.spec.reviews.is_none());
    if !is_gate || tx.history(entry.key)?.all::<Spec>().any(|(record, _)| record.by() == tx.by()) {
        return Ok(());
    }
    let cause =
        format!("{} is a review that you did not ask for; it ends with a verdict, or with its item", entry.id());
    Err(Error::invalid(cause).hint("review close -h"))
}

/// Cancels an item and the unfinished work that exists for its sake. Tells their keys, its own first.
pub fn cancel(tx: &mut Tx, entry: &MapItem, reason: &str) -> Result<Vec<Key>> {
    let doomed = with_its_work(tx, entry, |item| Ok(!item.status.is_settled()))?;
    for key in &doomed {
        let work_item = WorkItem::load(tx, *key)?;
        work_item.require_not_landing(tx.now())?;
        let history = work_item.history;
        let replaced = [history.live_ids::<Close>(), history.live_ids::<Fail>()].concat();
        tx.put_replacing(*key, Cancel { reason: reason.trim().to_owned(), imported: false }, replaced)?;
    }
    Ok(doomed)
}

/// An item and what was cancelled in the same stroke, its own key first.
pub(super) fn cancelled_together(map: &Map, entry: &MapItem) -> Result<Vec<Key>> {
    let stroke = |item: &MapItem| -> Result<Option<(String, Timestamp)>> {
        let history = map.history(item.key)?;
        let cancel = history.latest::<Cancel>().filter(|(_, it)| item.status == Status::Cancelled && !it.imported);
        Ok(cancel.map(|(record, _)| (record.by().to_owned(), record.at())))
    };
    let own = stroke(entry)?;
    with_its_work(map, entry, |item| Ok(own.is_some() && stroke(item)? == own))
}

/// An item, then those of its children, reviews and fixes that are `wanted`, then theirs.
fn with_its_work(map: &Map, entry: &MapItem, wanted: impl Fn(&MapItem) -> Result<bool>) -> Result<Vec<Key>> {
    let (mut found, mut seen) = (vec![entry.clone()], HashSet::from([entry.key]));
    let mut next = 0;
    while let Some(current) = found.get(next) {
        let mut along = map.entries(map.held_by(current.key)?)?;
        if let Some(target) = current.spec.reviews.filter(|target| seen.contains(target)) {
            let blockers = map.entries(current.spec.after.iter().copied())?;
            along.extend(blockers.into_iter().filter(|blocker| blocker.spec.fixes == Some(target)));
        }
        for item in along {
            if wanted(&item)? && seen.insert(item.key) {
                found.push(item);
            }
        }
        next += 1;
    }
    Ok(found.iter().map(|item| item.key).collect())
}
