//! Status, which is never stored: it follows from an item's records and from the items around it.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use super::record::Activity;
use super::{Ending, Item, Key, words};

/// Items nested this deep, as those on a loop of parents endlessly are, are never ready and gate nothing.
pub const MAX_DEPTH: u32 = 64;

words! {
    Status {
        Pending = "pending",
        Ready = "ready",
        Picked = "picked",
        Running = "running",
        InReview = "in_review",
        Blocked = "blocked",
        Failed = "failed",
        Closed = "closed",
        ClosedPartial = "closed_partial",
        Cancelled = "cancelled",
    }
}

impl Status {
    /// Whether the items that wait for it may start.
    pub fn satisfies(self) -> bool {
        matches!(self, Self::Closed | Self::ClosedPartial)
    }

    pub fn is_settled(self) -> bool {
        self.satisfies() || self == Self::Cancelled
    }

    pub fn is_held(self) -> bool {
        matches!(self, Self::Picked | Self::Running)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Counts {
    pub counts: BTreeMap<Status, u64>,
    pub settled: u64,
    pub total: u64,
}

impl Counts {
    pub fn of(&self, status: Status) -> u64 {
        self.counts[&status]
    }
}

impl FromIterator<(Status, u64)> for Counts {
    fn from_iter<I: IntoIterator<Item = (Status, u64)>>(tally: I) -> Self {
        let mut counts: BTreeMap<_, _> = Status::ALL.iter().map(|status| (*status, 0)).collect();
        for (status, count) in tally {
            *counts.entry(status).or_default() += count;
        }
        let settled = counts.iter().filter(|(status, _)| status.is_settled()).map(|(_, count)| count).sum();
        Self { settled, total: counts.values().sum(), counts }
    }
}

/// What an item's children and reviews mean for it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Gates {
    pub has_children: bool,
    pub open_child: bool,
    /// A child was cancelled, or closed in part.
    pub partial_child: bool,
    pub open_review: bool,
}

impl Gates {
    pub fn note(&mut self, is_review: bool, status: Status) {
        if is_review {
            self.open_review |= !status.is_settled();
        } else {
            self.has_children = true;
            self.open_child |= !status.is_settled();
            self.partial_child |= matches!(status, Status::Cancelled | Status::ClosedPartial);
        }
    }

    pub fn any_open(self) -> bool {
        self.open_child || self.open_review
    }
}

/// The status of `item`. It is `waiting` while a blocker of its own or of an ancestor is unmet.
pub fn standing(item: &Item, gates: Gates, waiting: bool) -> Status {
    let closed = |partial: bool| if partial { Status::ClosedPartial } else { Status::Closed };
    let is_gated = gates.any_open() || item.awaits_approval();
    match item.ending {
        Some(Ending::Landed { .. }) => Status::Closed,
        Some(Ending::Closed { partial, imported: true }) => closed(partial),
        Some(Ending::Closed { partial, .. }) if !is_gated => closed(partial || gates.partial_child),
        Some(Ending::Cancelled { .. }) => Status::Cancelled,
        _ if gates.has_children && !is_gated => closed(gates.partial_child),
        _ if gates.open_child => Status::Blocked,
        Some(Ending::Failed { .. }) => Status::Failed,
        _ if gates.open_review => Status::InReview,
        _ if gates.has_children || item.ending.is_some() => Status::Blocked,
        _ if item.submitted => Status::InReview,
        _ => match &item.hold {
            Some(hold) if hold.activity == Activity::Running => Status::Running,
            Some(_) => Status::Picked,
            None if waiting => Status::Pending,
            None => Status::Ready,
        },
    }
}

/// Every status, from nothing but the items. The cache must always agree with this.
pub fn of_all(items: &BTreeMap<Key, Item>) -> BTreeMap<Key, Status> {
    let holder = |item: &Item| items.get(&item.spec.holder()?);
    let depth = |item| std::iter::successors(holder(item), |it| holder(it)).take(MAX_DEPTH as usize).count() as u32;
    let mut deepest_first: Vec<_> = items.values().map(|item| (depth(item), item)).collect();
    deepest_first.sort_by_key(|(depth, _)| std::cmp::Reverse(*depth));

    // Whether an item is settled never depends on its blockers, so that comes first.
    let (mut gates, mut statuses) = (BTreeMap::<Key, Gates>::new(), BTreeMap::new());
    for (depth, item) in &deepest_first {
        let own = gates.get(&item.key).filter(|_| *depth < MAX_DEPTH).copied().unwrap_or_default();
        let status = standing(item, own, false);
        statuses.insert(item.key, status);
        if let Some(holder) = holder(item) {
            gates.entry(holder.key).or_default().note(item.spec.reviews.is_some(), status);
        }
    }
    let mut waiting = BTreeMap::new();
    for (depth, item) in deepest_first.iter().rev() {
        let is_unmet = |key: &Key| statuses.get(key).is_some_and(|status| !status.satisfies());
        let inherits =
            item.spec.reviews.is_none() && item.spec.parent.is_some_and(|it| waiting.get(&it) == Some(&true));
        waiting.insert(item.key, *depth == MAX_DEPTH || inherits || item.spec.after.iter().any(is_unmet));
    }
    for (key, status) in &mut statuses {
        if *status == Status::Ready && waiting[key] {
            *status = Status::Pending;
        }
    }
    statuses
}
