//! The lock on `packed-refs`, which the user's own git takes too.
//!
//! Deleting any ref takes it, so a deletion that is killed blocks all later ones. Git's lock files name no owner, so
//! our deletions leave a note while they run, and only a lock that appeared under such a note is ever cleared.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::Repo;
use super::refs::{GLANCE, age};

/// Packing many refs takes a while.
const ABANDONED: Duration = Duration::from_secs(15);
/// No deletion of ours takes its lock later than this after its note.
const LONGEST_DELETION: Duration = Duration::from_secs(120);

impl Repo {
    /// Runs `work`, which may delete refs.
    pub(super) fn deleting_refs<T>(&self, work: impl FnOnce() -> T) -> T {
        let (lock, note) = (self.packed_refs("lock"), self.packed_refs("planr"));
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

    /// Waits for the lock while its owner may be alive, and then clears it if it is ours. Tells whether it has gone.
    pub(super) fn outwait_packed_refs(&self) -> bool {
        let [lock, draft, note] = ["lock", "new", "planr"].map(|ending| self.packed_refs(ending));
        let is_busy = || [&lock, &draft].iter().any(|path| age(path).is_some_and(|age| age < ABANDONED));
        let (was_locked, began) = (lock.exists(), Instant::now());
        while lock.exists() && (is_busy() || self.is_collecting()) && began.elapsed() < 2 * ABANDONED {
            std::thread::sleep(GLANCE);
        }
        let made = |path: &PathBuf| path.metadata().ok()?.modified().ok();
        let delay = made(&lock).zip(made(&note)).and_then(|(lock, note)| lock.duration_since(note).ok());
        if delay.is_some_and(|delay| delay <= LONGEST_DELETION) && !is_busy() && !self.is_collecting() {
            let _ = [&draft, &lock, &note].map(std::fs::remove_file);
        }
        was_locked && !lock.exists()
    }

    fn packed_refs(&self, ending: &str) -> PathBuf {
        self.common_dir().join("packed-refs").with_extension(ending)
    }
}
