//! Items that say the same.

use super::cancel::{Cancelled, cancel, ensure_withdrawable, stranded_by};
use crate::model::are_nearly_alike;
use crate::model::record::Relation;
use crate::ops::input::Mode;
use crate::ops::prelude::*;
use crate::ops::view::{Brief, ItemView, clip};
use crate::ops::{guard, link, rules, seen};

const MAX_NAMED: usize = 3;

/// Close an item as a duplicate; what waited for it waits for the other
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CloseDuplicate {
    /// The item to close
    pub item: String,
    /// The item that stays
    pub of: String,
}

impl Operation for CloseDuplicate {
    type Reply = Cancelled;

    fn run(self, session: &Session) -> Result<Cancelled> {
        seen::decide(session, |tx: &mut Tx| {
            let (entry, original) = (session.find(tx, &self.item)?, tx.find(&self.of)?);
            rules::ensure_open(&entry)?;
            ensure_withdrawable(tx, &entry)?;
            guard::ensure_decided(session, tx, &entry, "closing it as a duplicate")?;
            // No work was done on it, so it must satisfy no link and pass no audit.
            let keys = cancel(tx, &entry, &format!("a duplicate of {}", original.id()))?;
            if tx.status(original.key)? == Some(Status::Cancelled) {
                let cause = format!("{} would not stay: it is cancelled, or goes with {}", original.id(), entry.id());
                return Err(Error::invalid(cause).hint(format!("item show {}", original.id())));
            }
            link::add(tx, original.key, Relation::Related, entry.key)?;
            for waiting in tx.entries(tx.dependents(entry.key)?)?.iter().filter(|it| !it.status.is_settled()) {
                link::remove(tx, entry.key, Relation::Blocks, waiting.key)?;
                if waiting.key != original.key {
                    link::add(tx, original.key, Relation::Blocks, waiting.key)?;
                    session.notice(format!("{} now waits for {}", waiting.id(), original.id()));
                }
            }
            Ok(Cancelled {
                mode: Mode::Apply,
                cancelled: Some(entry.id()),
                item: ItemView::at(tx, entry.key)?,
                along: tx.entries(keys[1..].iter().copied())?.iter().map(Brief::of).collect(),
                stranded: stranded_by(tx, &keys)?,
            })
        })
    }
}

/// Tells the caller of open items whose titles are nearly this one's.
pub(super) fn tell_of_lookalikes(session: &Session, map: &Map, entry: &MapItem) -> Result<()> {
    let mut others = map.open_items_like(entry)?;
    others.retain(|(_, title)| are_nearly_alike(&entry.spec.title, title));
    for (other, title) in others.iter().take(MAX_NAMED) {
        let close = command(format!("close {} --duplicate-of {other}", entry.id()));
        session.notice(format!("\"{}\" is open too; if it is the same, run `{close}`", clip(title, 160)));
    }
    Ok(())
}
