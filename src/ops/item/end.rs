//! Giving an item up as failed, and bringing one back.

use super::cancel::cancelled_together;
use crate::model::record::{Approval, Decision, Fail, Reopen};
use crate::ops::prelude::*;
use crate::ops::view::{ItemReply, ItemView};
use crate::ops::{input, rules};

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
        session.write_and_push(|tx| {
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
        session.write_and_push(|tx| {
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
            // Without them a gate would close at once, and findings would be forgotten.
            for key in cancelled_together(tx, &entry)? {
                reopen(tx, key, Reopen { reason: reason.clone(), retry: false })?;
            }
            if entry.status.satisfies() && entry.approval.is_some() {
                ask_approval_again(tx, entry.key)?;
            }
            Ok(ItemReply { item: ItemView::at(tx, entry.key)? })
        })
    }
}

/// An approval was for the work as it closed.
fn ask_approval_again(tx: &mut Tx, key: Key) -> Result<()> {
    let request =
        Approval { status: Decision::Requested, comment: Some("it was reopened".to_owned()), ..Approval::default() };
    tx.put_replacing(key, request, tx.history(key)?.live_ids::<Approval>()).map(drop)
}

pub fn reopen(tx: &mut Tx, key: Key, why: Reopen) -> Result<()> {
    tx.put_replacing(key, why, tx.history(key)?.claims_and_endings()).map(drop)
}
