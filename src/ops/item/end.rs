//! Ending an item without closing it, and bringing one back.

use std::collections::HashSet;

use crate::model::record::{Cancel, Close, Fail, Reopen};
use crate::ops::input::{self, Intent, Mode};
use crate::ops::prelude::*;
use crate::ops::rules;
use crate::ops::view::{Brief, ItemReply, ItemView};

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
        session.write_if(mode == Mode::Apply, |tx| {
            let entry = session.find(tx, &self.item)?;
            rules::ensure_open(&entry)?;
            let keys = cancel(tx, &entry, self.reason.as_deref().unwrap_or_default())?;
            let waiting = keys.iter().map(|key| tx.dependents(*key)).collect::<Result<Vec<_>>>()?.concat();
            let waiting = tx.entries(std::collections::BTreeSet::from_iter(waiting))?;
            session.share_soon();
            Ok(Cancelled {
                mode,
                cancelled: (mode == Mode::Apply).then(|| entry.id()),
                item: if mode == Mode::Apply { ItemView::at(tx, entry.key)? } else { ItemView::of(tx, &entry)? },
                along: tx.entries(keys.into_iter().skip(1))?.iter().map(Brief::of).collect(),
                stranded: waiting.iter().filter(|it| !it.status.is_settled()).map(Brief::of).collect(),
            })
        })
    }
}

/// Cancels an item and the unfinished work that exists for its sake. Tells their keys, its own first.
pub fn cancel(tx: &mut Tx, entry: &Entry, reason: &str) -> Result<Vec<Key>> {
    let (mut doomed, mut seen) = (vec![entry.clone()], HashSet::from([entry.key]));
    let mut next = 0;
    while let Some(current) = doomed.get(next) {
        let mut along = tx.entries(tx.held_by(current.key)?)?;
        if let Some(target) = current.spec.reviews.filter(|target| seen.contains(target)) {
            let blockers = tx.entries(current.spec.after.iter().copied())?;
            along.extend(blockers.into_iter().filter(|blocker| blocker.spec.fixes == Some(target)));
        }
        doomed.extend(along.into_iter().filter(|it| !it.status.is_settled() && seen.insert(it.key)));
        next += 1;
    }
    for item in &doomed {
        let history = tx.history(item.key)?;
        let replaced = [history.live_ids::<Close>(), history.live_ids::<Fail>()].concat();
        tx.put_replacing(item.key, Cancel { reason: reason.trim().to_owned(), imported: false }, replaced)?;
    }
    Ok(doomed.iter().map(|item| item.key).collect())
}

/// Give an item up as failed; `recover sweep` retries it while it has retries left
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FailItem {
    /// The item that failed
    pub item: String,
    /// What went wrong
    #[arg(long)]
    pub reason: Option<String>,
}

impl Operation for FailItem {
    type Reply = ItemReply;

    fn run(self, session: &Session) -> Result<ItemReply> {
        session.write(|tx| {
            let entry = session.find(tx, &self.item)?;
            rules::ensure_workable(tx, tx.by(), &entry)?;
            fail(tx, entry.key, input::optional(self.reason.as_deref()).unwrap_or_default())?;
            Ok(ItemReply { item: ItemView::at(tx, entry.key)? })
        })
    }
}

pub fn fail(tx: &mut Tx, key: Key, reason: String) -> Result<()> {
    tx.put_replacing(key, Fail { reason }, tx.history(key)?.claims_and_endings()).map(drop)
}

/// Open a closed, cancelled or failed item again
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReopenItem {
    /// The item to reopen
    pub item: String,
    /// Why it needs more work
    #[arg(long)]
    pub reason: Option<String>,
}

impl Operation for ReopenItem {
    type Reply = ItemReply;

    fn run(self, session: &Session) -> Result<ItemReply> {
        session.write(|tx| {
            let entry = session.find(tx, &self.item)?;
            let (id, reason) = (entry.id(), input::optional(self.reason.as_deref()).unwrap_or_default());
            if entry.has_landed() {
                let follow_up = format!("item create 'Follow up' --after {id}");
                return Err(Error::invalid(format!("{id} has landed, which is final")).hint(follow_up));
            }
            if entry.ending.is_none() && entry.status.is_settled() {
                let cause = format!("{id} closed with its children; reopen or add one of those");
                return Err(Error::invalid(cause).hint(format!("item list --parent {id}")));
            }
            if entry.ending.is_none() {
                return Err(Error::invalid(format!("{id} is {}", entry.status)).hint(format!("item show {id}")));
            }
            reopen(tx, entry.key, Reopen { reason, retry: false })?;
            Ok(ItemReply { item: ItemView::at(tx, entry.key)? })
        })
    }
}

pub fn reopen(tx: &mut Tx, key: Key, why: Reopen) -> Result<()> {
    tx.put_replacing(key, why, tx.history(key)?.claims_and_endings()).map(drop)
}
