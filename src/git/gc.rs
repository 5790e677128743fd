//! Keeping new objects out of the way of `git gc --prune=now`.
//!
//! It reads the refs and then deletes every loose object that they did not reach, however new. It spares
//! a pack that was made after it started, or that has a `.keep` file.

use super::{Batch, Oid, Repo};
use crate::error::Result;

/// `git gc` also deletes the temporary files of a write in progress, so a failure may be transient.
pub(super) fn retrying<T>(write: impl Fn() -> Result<T>, may_be_transient: impl Fn() -> bool) -> Result<T> {
    const TRIES: usize = 6;
    for _ in 1..TRIES {
        match write() {
            Err(_) if may_be_transient() => {}
            written => return written,
        }
    }
    write()
}

impl Repo {
    pub(super) fn is_gc_running(&self) -> bool {
        let Ok(owner) = std::fs::read_to_string(self.common_dir().join("gc.pid")) else { return false };
        owner.split(' ').next().and_then(|pid| pid.parse().ok()).is_none_or(is_alive)
    }
}

#[cfg(unix)]
fn is_alive(pid: i32) -> bool {
    let probe = rustix::process::Pid::from_raw(pid.max(0)).map(rustix::process::test_kill_process);
    probe.is_some_and(|answer| answer != Err(rustix::io::Errno::SRCH))
}

#[cfg(not(unix))]
fn is_alive(_: i32) -> bool {
    true
}

impl Batch<'_> {
    /// Flushes the objects, then moves a ref as [`Repo::swap_ref`] does.
    pub fn swap_ref(&self, name: &str, old: Option<Oid>, new: Oid) -> Result<bool> {
        self.write_and_move_ref(|| self.repo.swap_ref(name, old, new))
    }

    /// Flushes the objects, then points a ref at `new`.
    pub fn set_ref(&self, name: &str, new: Oid) -> Result<()> {
        self.write_and_move_ref(|| self.repo.set_ref(name, Some(new)))
    }

    /// A gc that starts after the ref has moved keeps the objects. The second flush restores what an earlier gc pruned.
    fn write_and_move_ref<T>(&self, move_ref: impl FnOnce() -> Result<T>) -> Result<T> {
        self.flush()?;
        let moved = move_ref()?;
        self.flush().map(|()| moved)
    }
}
