//! The runner's claims: a pick and a lock for each change that it works on, and one of each for the merge queue.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fs::File;
use std::sync::Arc;

use super::Runner;
use super::tick::Tick;
use crate::error::Result;
use crate::model::outcome::{Claim, Protocol, QueueClaim, Step};
use crate::model::record::{Activity, Beat, Pick, RecordId};
use crate::model::{Key, Timestamp};
use crate::ops::outcome::WorkItem;
use crate::runner::agent::Role;
use crate::store::{Map, Tx, now, random_key};

pub struct Claims {
    /// Tells this runner's claim on the queue from any other's.
    token: String,
    pub picks: HashMap<Key, RecordId>,
    pub has_queue: bool,
    /// No claim is older than this.
    pub renewed: Timestamp,
    /// A transaction takes them as it goes. Those that it does not end up needing are dropped after it.
    locks: RefCell<HashMap<Key, Arc<File>>>,
}

impl Claims {
    pub fn new() -> Result<Self> {
        let token = random_key()?.to_string();
        Ok(Self { token, picks: HashMap::new(), has_queue: false, renewed: now(), locks: RefCell::default() })
    }

    pub fn is_empty(&self) -> bool {
        self.picks.is_empty() && !self.has_queue
    }

    pub fn need_renewal(&self, lease_seconds: u64) -> bool {
        !self.is_empty() && now() >= self.renewed.plus_millis(lease_seconds * 1000 / 3)
    }

    /// When work must stop, with some of the lease left for a clock that runs ahead elsewhere.
    pub fn deadline(&self, lease_seconds: u64) -> Timestamp {
        self.renewed.plus_millis(lease_seconds * 1000 * 5 / 6)
    }

    pub fn lock(&self, key: Key) -> Option<Arc<File>> {
        self.locks.borrow().get(&key).cloned()
    }

    pub fn keep_locks(&self, is_needed: impl Fn(Key) -> bool) {
        self.locks.borrow_mut().retain(|key, _| is_needed(*key));
    }
}

impl Runner<'_> {
    pub(super) fn owns(&self, work_item: &WorkItem) -> bool {
        work_item.runners_hold().is_some_and(|hold| self.claims.picks.get(&work_item.key()) == Some(&hold.pick))
    }

    /// Whether another live runner has it. Our own lock proves nothing of a claim that is not ours.
    pub(super) fn is_anothers(&self, work_item: &WorkItem, now: Timestamp) -> bool {
        let is_local = work_item.change.claim.as_ref().is_some_and(|claim| claim.clone == self.config.state_dirs.clone);
        let is_ours = self.owns(work_item) || is_local && self.claims.lock(work_item.key()).is_some();
        !is_ours && work_item.is_claimed(&self.config.state_dirs, now)
    }

    /// `false` while a runner of this clone has it, or an agent that has outlived one.
    fn lock(&self, key: Key) -> Result<bool> {
        if self.claims.lock(key).is_none() {
            let Some(file) = self.config.state_dirs.lock(key).try_take()? else { return Ok(false) };
            self.claims.locks.borrow_mut().insert(key, Arc::new(file));
        }
        Ok(true)
    }

    pub(super) fn claim(&self, tx: &mut Tx, tick: &mut Tick, work_item: &mut WorkItem) -> Result<bool> {
        let key = work_item.key();
        if !self.lock(key)? {
            tick.again_soon();
            return Ok(false);
        }
        let lease_seconds = self.lease().try_into().unwrap_or(u32::MAX);
        let pick = Pick { confirmed: true, lease_seconds, head: Some(self.target.tip.to_string()) };
        let pick = tx.put_replacing(key, pick, work_item.history.claims())?;
        let name = |role| self.config.agent(role).map_or("an agent".to_owned(), |agent| agent.name().to_owned());
        let (clone, maker, reviewer) = (self.config.state_dirs.clone.clone(), name(Role::Maker), name(Role::Reviewer));
        work_item.put(tx, Step::Claimed(Claim { pick, clone, branch: work_item.branch(), maker, reviewer }))?;
        beat(tx, key, pick, Activity::Running)?;
        if !work_item.history.has::<Protocol>() {
            tx.put(key, Protocol::CURRENT)?;
        }
        tick.picks.insert(key, pick);
        Ok(true)
    }

    /// Holds on to a claim, and renews it along with all the others when that is due.
    pub(super) fn keep(&self, tx: &mut Tx, tick: &mut Tick, key: Key) -> Result<()> {
        let pick = self.claims.picks[&key];
        tick.picks.insert(key, pick);
        if tick.renews { beat(tx, key, pick, Activity::Running) } else { Ok(()) }
    }

    pub(super) fn park(&self, tx: &mut Tx, key: Key) -> Result<()> {
        beat(tx, key, self.claims.picks[&key], Activity::Paused)
    }

    pub(super) fn queue_key(&self) -> Key {
        QueueClaim::subject(&self.target.branch).key
    }

    pub(super) fn owns_queue(&self, map: &Map) -> Result<bool> {
        let history = map.history(QueueClaim::subject(&self.target.branch))?;
        Ok(QueueClaim::latest(&history).is_some_and(|claim| claim.token == self.claims.token))
    }

    /// Takes or keeps the queue, unless another live runner has it.
    pub(super) fn hold_queue(&self, tx: &mut Tx, tick: &mut Tick) -> Result<()> {
        let is_ours = self.owns_queue(tx)?;
        let history = tx.history(QueueClaim::subject(&self.target.branch))?;
        let live = QueueClaim::live(&history, tx.now(), |key, stated| tx.by_own_clock(key, stated));
        let is_elsewhere = live.is_some_and(|claim| claim.clone != self.config.state_dirs.clone);
        if is_elsewhere || !self.lock(self.queue_key())? {
            tick.again_soon();
            return Ok(());
        }
        tick.has_queue = true;
        if !history.has::<Protocol>() {
            tx.put(QueueClaim::subject(&self.target.branch), Protocol::CURRENT)?;
        }
        if !is_ours || !self.claims.has_queue || tick.renews { self.put_queue_claim(tx, self.lease()) } else { Ok(()) }
    }

    pub(super) fn put_queue_claim(&self, tx: &mut Tx, lease_seconds: u64) -> Result<()> {
        let claim =
            QueueClaim { token: self.claims.token.clone(), clone: self.config.state_dirs.clone.clone(), lease_seconds };
        tx.put(QueueClaim::subject(&self.target.branch), claim).map(drop)
    }
}

fn beat(tx: &mut Tx, key: Key, pick: RecordId, activity: Activity) -> Result<()> {
    tx.put(key, Beat { pick, activity, renewed: Some(tx.now()), ..Beat::default() }).map(drop)
}
