//! What closing an item would do.

use std::collections::{BTreeSet, VecDeque};

use crate::model::status::MAX_DEPTH;
use crate::ops::approval;
use crate::ops::input::{DEFAULT_LIMIT, Mode};
use crate::ops::prelude::*;
use crate::ops::view::{ItemDetails, ItemView};
use crate::ops::{guard, rules};

/// The first `most` items that would turn ready if `entry` closed, along with the gates that only it holds open.
pub fn would_unlock(map: &Map, entry: &MapItem, most: usize) -> Result<Vec<MapItem>> {
    let mut closing = Vec::from_iter((!entry.status.satisfies()).then(|| entry.clone()));
    while let Some(last) = closing.last().filter(|_| closing.len() < MAX_DEPTH as usize) {
        let Some(holder) = map.entries(last.spec.holder())?.pop() else { break };
        if holder.status.is_settled() || holder.awaits_approval() || map.holds_open_beside(holder.key, last.key)? {
            break;
        }
        closing.push(holder);
    }
    let closing: BTreeSet<_> = closing.iter().map(|it| it.key).collect();
    let mut waiting = VecDeque::new();
    closing.iter().try_for_each(|key| map.dependents(*key).map(|keys| waiting.extend(keys)))?;

    let (mut unlocked, mut seen) = (Vec::new(), BTreeSet::new());
    while let Some(key) = waiting.pop_front().filter(|_| unlocked.len() < most) {
        let Some(next) = map.entry(key)?.filter(|_| seen.insert(key)) else { continue };
        let may_start = matches!(next.status, Status::Pending | Status::Blocked);
        if may_start && !map.waits_beyond(&next, &closing)? {
            if next.status == Status::Pending { unlocked.push(next) } else { waiting.extend(map.held_by(key)?) }
        }
    }
    Ok(unlocked)
}

/// Show what would turn ready if an item closed
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Unlocks {
    /// The item
    pub item: String,
    /// Show at most this many [default: 50]
    #[arg(long, value_name = "N")]
    pub limit: Option<usize>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct WouldUnlock {
    pub item_id: String,
    pub would_unlock: Vec<ItemView>,
    /// There are more than the limit.
    pub truncated: bool,
}

impl Operation for Unlocks {
    type Reply = WouldUnlock;

    fn run(self, session: &Session) -> Result<WouldUnlock> {
        session.read(|map| {
            let (entry, most) = (session.find(map, &self.item)?, self.limit.unwrap_or(DEFAULT_LIMIT));
            let mut entries = would_unlock(map, &entry, most.saturating_add(1))?;
            let truncated = entries.len() > most;
            entries.truncate(most);
            Ok(WouldUnlock { item_id: entry.id(), would_unlock: ItemView::list(map, entries)?, truncated })
        })
    }
}

/// Show whether you could close an item, and what that would unlock
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PreviewClose {
    /// The item to try closing
    #[arg(long, value_name = "ITEM")]
    pub close: String,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct ClosePreview {
    pub mode: Mode,
    pub action: &'static str,
    pub item: ItemView,
    pub can_close: bool,
    /// What `close` would answer.
    pub refusal: Option<Error>,
    pub status_blocks_close: bool,
    pub approval_blocks_close: bool,
    pub post_condition_unverified: bool,
    /// The first fifty.
    pub would_unlock: Vec<ItemView>,
    #[serde(flatten)]
    pub state: ItemDetails,
}

impl Operation for PreviewClose {
    type Reply = ClosePreview;

    fn run(self, session: &Session) -> Result<ClosePreview> {
        session.read(|map| {
            let entry = session.find(map, &self.close)?;
            let closable = rules::ensure_closable(map, session.worker(), &entry);
            let closable = closable.and_then(|()| approval::ensure_covers(map, &entry, None));
            let refusal = match closable.and_then(|()| guard::ensure_unassigned(session, map, &entry)) {
                Err(error) if error.from_cache => return Err(error),
                checked => checked.err(),
            };
            let is_workable = rules::ensure_workable(map, session.worker(), &entry).is_ok();
            Ok(ClosePreview {
                mode: Mode::Preview,
                action: "close",
                item: ItemView::of(map, &entry)?,
                can_close: refusal.is_none(),
                refusal,
                status_blocks_close: !is_workable || map.gates(entry.key)?.any_open(),
                approval_blocks_close: approval::current(map, &entry)?.is_open(),
                post_condition_unverified: entry.spec.post.is_some() && !entry.status.is_settled(),
                would_unlock: ItemView::list(map, would_unlock(map, &entry, DEFAULT_LIMIT)?)?,
                state: ItemDetails::of(map, &entry)?,
            })
        })
    }
}
