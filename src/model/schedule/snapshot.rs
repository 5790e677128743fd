//! What the scheduler is told of the map and of the target.

use std::collections::HashMap;

use super::news::News;
use crate::model::outcome::{Branch, Change, Commit, Landing, Mailbox, Protocol, QueueClaim, Rules, Stacks, Standing};
use crate::model::record::RecordId;
use crate::model::{History, Hold, Item, Key, Lease, Status, Timestamp};

pub struct Snapshot {
    /// The assigned items that have begun, then some that could, in the order of picking.
    pub items: Vec<AssignedItem>,
    /// More could begin than are listed.
    pub has_more: bool,
    /// It has the listed items and all that they are built on.
    pub stacks: Stacks,
    pub queue: QueueState,
    /// What has been spent of each budget, if the rules set a limit.
    pub spent: HashMap<Key, f64>,
}

#[derive(Clone)]
pub struct AssignedItem {
    pub key: Key,
    pub status: Status,
    pub change: Change,
    pub mailbox: Mailbox,
    pub news: News,
    pub hold: Option<Hold>,
    pub branch: Branch,
    /// Its outcome, or else the item itself.
    pub budget: Key,
    pub has_landed: bool,
    /// Those that are unmet.
    pub blockers: Vec<Key>,
    pub awaits_approval: bool,
    /// Work on it does not begin before then.
    pub deferred_until: Option<Timestamp>,
    /// A newer version has written to it, so this one must not.
    pub is_read_only: bool,
    /// This runner is to work on it.
    pub is_in_scope: bool,
    /// An item in this runner's scope waits for it.
    pub blocks_scope: bool,
    /// The picks that a new claim replaces.
    pub(super) picks: Vec<RecordId>,
    pub(super) has_protocol: bool,
}

pub struct QueueState {
    pub key: Key,
    /// The latest claim, unless it was given up, and when it was written by this clone's clock.
    pub claim: Option<(QueueClaim, Timestamp)>,
    pub is_read_only: bool,
    pub(super) has_protocol: bool,
}

#[derive(Clone)]
pub struct TargetState {
    pub branch: String,
    pub tip: Commit,
    pub landing: Landing,
    pub rules: Rules,
    /// It was fetched a moment ago, or is local.
    pub is_fresh: bool,
    /// If not, its rules cannot be read or followed, and nothing new may start.
    pub is_usable: bool,
}

impl AssignedItem {
    pub fn new(item: &Item, status: Status, history: &History) -> Self {
        let change = Change::fold(history);
        Self {
            key: item.key,
            status,
            mailbox: Mailbox::fold(history),
            news: News::of(item.key, history),
            hold: item.hold.clone(),
            branch: change.branch(item),
            budget: item.spec.plan.unwrap_or(item.key),
            has_landed: item.has_landed(),
            blockers: Vec::new(),
            awaits_approval: item.awaits_approval(),
            deferred_until: item.spec.deferred_until,
            is_read_only: false,
            is_in_scope: true,
            blocks_scope: false,
            picks: history.claims(),
            has_protocol: history.has::<Protocol>(),
            change,
        }
    }

    /// The pick that stands, if it is a runner's.
    pub(super) fn runners_pick(&self) -> Option<RecordId> {
        self.change.runners_hold(self.hold.as_ref()).map(|hold| hold.pick)
    }

    /// The lease of the runner that is at work on it.
    pub fn lease(&self) -> Option<Lease<'_>> {
        self.change.lease(self.hold.as_ref())
    }

    /// Whether nothing else in the map keeps a runner from it.
    pub(super) fn is_workable(&self) -> bool {
        let is_picked_by_hand = self.hold.is_some() && self.runners_pick().is_none();
        matches!(self.status, Status::Pending | Status::Ready | Status::Picked | Status::Running)
            && !is_picked_by_hand
            && !self.is_read_only
    }

    /// When work on it may begin, if it has not and that lies ahead.
    pub fn begins_at(&self, now: Timestamp) -> Option<Timestamp> {
        self.deferred_until.filter(|until| *until > now && self.change.claim.is_none() && self.change.made.is_none())
    }

    pub fn standing(&self) -> Standing {
        match self.is_workable() {
            _ if self.has_landed => Standing::Landed,
            true => Standing::InFlight,
            false => Standing::Other,
        }
    }

    /// Whether nothing but its prerequisites could keep it from landing.
    pub(super) fn may_land(&self) -> bool {
        let is_gated = self.awaits_approval || self.mailbox.calls_for_a_turn();
        self.is_workable() && !is_gated && self.change.halt.is_none()
    }
}

impl QueueState {
    /// `by_own_clock` puts the time that a record states on this clone's clock.
    pub fn new(key: Key, history: &History, by_own_clock: impl Fn(Timestamp) -> Timestamp) -> Self {
        let claim = history.latest::<QueueClaim>().filter(|(_, claim)| claim.lease_seconds > 0);
        let claim = claim.map(|(record, claim)| (claim.clone(), by_own_clock(record.at())));
        Self { key, claim, is_read_only: false, has_protocol: history.has::<Protocol>() }
    }

    pub(super) fn is_held_by(&self, token: &str) -> bool {
        self.claim.as_ref().is_some_and(|(claim, _)| claim.token == token)
    }

    pub(super) fn lease(&self) -> Option<Lease<'_>> {
        let (claim, renewed) = self.claim.as_ref()?;
        Some(Lease { clone: Some(&claim.clone), ..Lease::new(*renewed, claim.lease_seconds) })
    }
}
