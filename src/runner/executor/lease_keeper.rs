//! Two threads that wait for nothing that the runner does: one renews its leases, and one stops the jobs of a lease
//! that could not be renewed.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::thread;
use std::time::Duration;

use super::write_confirmed;
use crate::error::Result;
use crate::model::Key;
use crate::model::schedule::{Identity, Leases};
use crate::ops::outcome::{snapshot_of, store_decision};
use crate::ops::{Session, Setting};
use crate::runner::process::Stop;
use crate::store::now;

/// The wall clock is read this often, since a laptop's timers stand still while it sleeps.
const POLL_INTERVAL: Duration = Duration::from_millis(100);
/// The least wait after a renewal that failed, or that found a lease gone.
const RETRY: Duration = Duration::from_millis(500);
/// A longer lease waits longer: this share of it.
pub const RETRIES_PER_LEASE: u32 = 36;

pub struct LeaseKeeper(Arc<Mutex<Shared>>);

#[derive(Default)]
pub struct Shared {
    pub leases: Leases,
    pub branch: String,
    pub lease_seconds: u64,
    /// What to raise when a change's lease is no longer safe. Nobody can take over on a map that is not shared.
    pub guarded: BTreeMap<Key, Stop>,
}

impl LeaseKeeper {
    /// The threads end with the value.
    pub fn start(setting: Setting, worker: String, runner: Identity) -> Self {
        let shared = Arc::new(Mutex::new(Shared::default()));
        repeat(Arc::downgrade(&shared), |shared| {
            let (shared, now) = (lock(shared), now());
            let unsafe_jobs =
                shared.guarded.iter().filter(|(key, _)| !shared.leases.is_safe(**key, shared.lease_seconds, now));
            unsafe_jobs.for_each(|(_, lost)| lost.raise());
        });
        repeat(Arc::downgrade(&shared), move |shared| {
            let is_due = || {
                let shared = lock(shared);
                shared.leases.need_renewal(shared.lease_seconds, now())
            };
            if is_due() {
                if let Err(error) = renew(shared, &setting, &worker, &runner) {
                    tracing::warn!("cannot renew the leases: {error}");
                }
                let retry = RETRY.max(Duration::from_secs(lock(shared).lease_seconds) / RETRIES_PER_LEASE);
                thread::sleep(if is_due() { retry } else { Duration::ZERO });
            }
        });
        Self(shared)
    }

    pub fn shared(&self) -> MutexGuard<'_, Shared> {
        lock(&self.0)
    }
}

fn repeat(shared: Weak<Mutex<Shared>>, work: impl Fn(&Mutex<Shared>) + Send + 'static) {
    thread::spawn(move || {
        while let Some(shared) = shared.upgrade() {
            work(&shared);
            thread::sleep(POLL_INTERVAL);
        }
    });
}

fn renew(shared: &Mutex<Shared>, setting: &Setting, worker: &str, runner: &Identity) -> Result<()> {
    let (leases, branch, seconds) = {
        let shared = lock(shared);
        (shared.leases.clone(), shared.branch.clone(), shared.lease_seconds)
    };
    let (began, keys) = (now(), Vec::from_iter(leases.keys()));
    let renewal = write_confirmed(&Session::open(setting)?.store, worker, &[], |tx| {
        let mut renewal = leases.renew(&snapshot_of(tx, &keys, &branch)?, runner, seconds, tx.now());
        store_decision(tx, &mut renewal).map(|_| renewal)
    })?;
    lock(shared).leases.note_renewal(&renewal, began);
    Ok(())
}

fn lock(shared: &Mutex<Shared>) -> MutexGuard<'_, Shared> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}
