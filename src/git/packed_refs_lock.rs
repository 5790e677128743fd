//! The lock on `packed-refs`, or on a reftable's list of tables, which the user's own git takes too.
//!
//! Deleting any ref takes it, and in a reftable so does moving one, so such a change that is killed blocks all later
//! ones. Git's lock files name no owner, so our changes leave a note while they run, and only a lock that appeared
//! under such a note is ever cleared.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::Repo;
use super::refs::{POLL_INTERVAL, age};

/// Packing many refs takes a while.
const ABANDONED: Duration = Duration::from_secs(15);
/// No change of ours takes its lock later than this after its note.
const LONGEST_CHANGE: Duration = Duration::from_secs(120);

impl Repo {
    /// Runs `work`, which may take the lock.
    pub(super) fn locking_all_refs<T>(&self, work: impl FnOnce() -> T) -> T {
        let [lock, _, note] = self.packed_refs_lock_files();
        if lock.exists() {
            return work();
        }
        let _ = std::fs::write(&note, "");
        let done = work();
        // A git that was ended for its time may have left the lock.
        if !lock.exists() {
            let _ = std::fs::remove_file(note);
        }
        done
    }

    /// Waits for the lock while its owner may be alive, and then clears it if it is ours. Returns whether it has gone.
    pub(super) fn wait_for_packed_refs_lock(&self) -> bool {
        let [lock, draft, note] = self.packed_refs_lock_files();
        let is_busy = || [&lock, &draft].iter().any(|path| age(path).is_some_and(|age| age < ABANDONED));
        let (was_locked, began) = (lock.exists(), Instant::now());
        while lock.exists() && (is_busy() || self.is_gc_running()) && began.elapsed() < 2 * ABANDONED {
            std::thread::sleep(POLL_INTERVAL);
        }
        let made = |path: &PathBuf| path.metadata().ok()?.modified().ok();
        let delay = made(&lock).zip(made(&note)).and_then(|(lock, note)| lock.duration_since(note).ok());
        if delay.is_some_and(|delay| delay <= LONGEST_CHANGE) && !is_busy() && !self.is_gc_running() {
            let _ = [&draft, &lock, &note].map(std::fs::remove_file);
        }
        was_locked && !lock.exists()
    }

    pub(super) fn has_stale_packed_refs_lock(&self) -> bool {
        let [lock, ..] = self.packed_refs_lock_files();
        age(&lock).is_some_and(|age| age >= ABANDONED)
    }

    /// The lock, any draft that git writes under it, and our note.
    fn packed_refs_lock_files(&self) -> [PathBuf; 3] {
        let names = match self.reftable {
            Some(_) => ["reftable/tables.list.lock", "reftable/tables.list.new", "reftable.planr"],
            None => ["packed-refs.lock", "packed-refs.new", "packed-refs.planr"],
        };
        names.map(|name| self.common_dir().join(name))
    }
}
