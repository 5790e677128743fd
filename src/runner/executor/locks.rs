//! The file locks by which the runners of one clone keep out of each other's changes.

use std::collections::BTreeMap;
use std::fs::File;
use std::sync::Arc;

use crate::error::Result;
use crate::model::Key;
use crate::model::schedule::{Leases, Lock, Snapshot};
use crate::workspace::StateDirs;

pub struct Locks {
    state_dirs: StateDirs,
    held: BTreeMap<Key, Arc<File>>,
}

impl Locks {
    pub fn new(state_dirs: &StateDirs) -> Self {
        Self { state_dirs: state_dirs.clone(), held: BTreeMap::new() }
    }

    pub fn get(&self, key: Key) -> Option<Arc<File>> {
        self.held.get(&key).cloned()
    }

    /// Those that we hold, and those of the claims that were made in this clone.
    pub fn look(&self, snapshot: &Snapshot) -> BTreeMap<Key, Lock> {
        let is_local = |clone: Option<&str>| clone == Some(&self.state_dirs.clone);
        let local = snapshot.items.iter().filter(|item| item.lease().is_some_and(|lease| is_local(lease.clone)));
        let state = |key: Key| (key, if self.state_dirs.lock(key).is_taken() { Lock::Taken } else { Lock::Free });
        local.map(|item| state(item.key)).chain(self.held.keys().map(|key| (*key, Lock::Ours))).collect()
    }

    pub fn try_take(&mut self, key: Key) -> Result<Lock> {
        let Some(file) = self.state_dirs.lock(key).try_take()? else { return Ok(Lock::Taken) };
        self.held.insert(key, Arc::new(file));
        Ok(Lock::Ours)
    }

    /// A job that is still ending has its own handle on its lock.
    pub fn keep_only(&mut self, leases: &Leases) {
        self.held.retain(|key, _| leases.has(*key));
    }
}
