//! Reading refs, and moving them by compare-and-swap.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use gix::refs::FullName;
use gix::refs::transaction::{Change, PreviousValue, RefEdit, RefLog};
use tempfile::TempPath;

use super::object_files::fsync_dir;
use super::{Oid, Repo, reftable};
use crate::error::{Error, Result};

/// Git holds a ref's lock for an instant, so one this old was left by a process that died.
const ABANDONED: Duration = Duration::from_secs(2);
/// How often a held lock is looked at.
pub(super) const POLL_INTERVAL: Duration = Duration::from_millis(10);

impl Repo {
    /// The object that the ref with the full name `name` points to.
    pub fn read_ref(&self, name: &str) -> Result<Option<Oid>> {
        if let Some(table) = &self.reftable {
            return table.read(self, name);
        }
        let mut found = self.inner.try_find_reference(name)?;
        // gix reads `packed-refs` first, and so gives an old value if git packs the ref just then.
        if found.is_some() && !self.common_dir().join(name).exists() {
            found = self.inner.try_find_reference(name)?;
        }
        // gix also tries the name under refs/heads/ and refs/tags/.
        let exact = found.filter(|reference| reference.name().as_bstr() == name);
        Ok(exact.and_then(|reference| reference.try_id().map(gix::Id::detach)))
    }

    /// The full name that a symbolic ref, such as `refs/remotes/origin/HEAD`, points at. That ref need not exist.
    pub fn symbolic_ref(&self, name: &str) -> Option<String> {
        if self.reftable.is_some() {
            return reftable::symbolic_ref(self.git(), name);
        }
        let found = self.inner.try_find_reference(name).ok()?.filter(|reference| reference.name().as_bstr() == name)?;
        found.target().try_name().map(|target| target.as_bstr().to_string())
    }

    /// Moves a ref of ours from `old` to `new`, durably. `false` if it was not at `old`.
    pub fn swap_ref(&self, name: &str, old: Option<Oid>, new: Oid) -> Result<bool> {
        full_name(name)?;
        if let Some(table) = &self.reftable {
            return table.write(self, name, Some(new), |current| current == old);
        }
        let moved = self.write_ref(name, new, |current| current == old)?;
        if let Some(folder) = self.common_dir().join(name).parent() {
            // A new ref may have brought its folder along.
            folder.ancestors().take(if old.is_none() { 2 } else { 1 }).try_for_each(fsync_dir)?;
        }
        Ok(moved)
    }

    /// Writes these refs, with all that they reach, to a bundle.
    pub fn create_bundle(&self, path: &Path, refs: &[&str]) -> Result<()> {
        self.git().args(["bundle", "create", "--quiet"]).arg(path).args(refs).run().map(drop)
    }

    /// Points a ref of ours at `new`, or deletes it, whatever it held.
    pub fn set_ref(&self, name: &str, new: Option<Oid>) -> Result<()> {
        let full_name = full_name(name)?;
        match (&self.reftable, new) {
            _ if self.read_ref(name)? == new => Ok(()),
            (Some(table), _) => table.write(self, name, new, |_| true).map(drop),
            (None, Some(id)) => self.write_ref(name, id, |_| true).map(drop),
            (None, None) => {
                let change = Change::Delete { expected: PreviousValue::Any, log: RefLog::AndReference };
                let edit = RefEdit { change, name: full_name, deref: false };
                let delete = || Ok(self.inner.edit_references_as([edit.clone()], None).map(drop)?);
                self.wait_for_packed_refs_lock();
                self.locking_all_refs(|| self.retry_while_locked(name, delete))
            }
        }
    }

    /// This writes `<ref>.lock` and renames it, as git does. gix would also lock `packed-refs`, which a killed writer
    /// would leave locked for the user's git too, and which `git gc` can hold for long.
    fn write_ref(&self, name: &str, new: Oid, may_replace: impl Fn(Option<Oid>) -> bool) -> Result<bool> {
        let path = self.common_dir().join(name);
        let share = self.permission_sharer();
        let (mut file, lock) = self.retry_while_locked(name, || {
            let missing: Vec<_> = path.ancestors().skip(1).take_while(|folder| !folder.exists()).collect();
            missing.iter().rev().try_for_each(|folder| std::fs::create_dir_all(folder).and_then(|()| share(folder)))?;
            Ok((File::create_new(self.lock_path(name))?, TempPath::try_from_path(self.lock_path(name))?))
        })?;
        let old = self.read_ref(name)?;
        if !may_replace(old) {
            return Ok(false);
        }
        let written = share(&lock).and_then(|()| file.write_all(format!("{new}\n").as_bytes()));
        let flushed = written.and_then(|()| file.sync_all());
        drop(file);
        let moved = flushed.and_then(|()| Ok(lock.persist(path)?));
        moved.map_err(|error| Error::from(error).during(format!("cannot update {name}")))?;
        self.extend_reflog(name, old.unwrap_or(new.kind().null()), new);
        Ok(true)
    }

    /// Only a ref that has a log gets an entry. The ref has moved, so a failure here fails nothing.
    fn extend_reflog(&self, name: &str, old: Oid, new: Oid) {
        if let Ok(mut log) = File::options().append(true).open(self.common_dir().join("logs").join(name)) {
            let seconds = gix::date::Time::now_utc().seconds;
            let _ = log.write_all(format!("{old} {new} git-planr <> {seconds} +0000\tgit-planr\n").as_bytes());
        }
    }

    fn retry_while_locked<T>(&self, name: &str, attempt: impl Fn() -> Result<T>) -> Result<T> {
        let (began, mut unexplained) = (Instant::now(), 0);
        loop {
            let error = match attempt() {
                Err(error) => error,
                done => return done,
            };
            // The lock may have gone since, or git may have removed an empty folder.
            unexplained += u32::from(!self.clear_abandoned_lock(name));
            if unexplained > 3 || began.elapsed() > 2 * ABANDONED {
                return Err(error.during(format!("cannot update {name}")));
            }
            std::thread::sleep(POLL_INTERVAL);
        }
    }

    /// Waits until no ref in the folder of `name` is locked, clearing abandoned locks. Returns whether any was.
    pub(super) fn wait_for_locks_in_dir_of(&self, name: &str) -> bool {
        let Some((folder, _)) = name.rsplit_once('/') else { return false };
        let files = self.common_dir().join(folder).read_dir().into_iter().flatten().flatten();
        let locked = files.filter_map(|file| Some(file.file_name().to_str()?.strip_suffix(".lock")?.to_owned()));
        let (locked, began) = (Vec::from_iter(locked), Instant::now());
        for name in &locked {
            while self.clear_abandoned_lock(&format!("{folder}/{name}")) && began.elapsed() < 2 * ABANDONED {
                std::thread::sleep(POLL_INTERVAL);
            }
        }
        !locked.is_empty()
    }

    fn lock_path(&self, name: &str) -> PathBuf {
        self.common_dir().join(format!("{name}.lock"))
    }

    /// Removes the lock that a dead process left on a ref of ours. Returns whether there was any lock.
    pub fn clear_abandoned_lock(&self, name: &str) -> bool {
        let lock = self.lock_path(name);
        let Some(age) = age(&lock) else { return false };
        if age > ABANDONED {
            let _ = std::fs::remove_file(lock);
        }
        true
    }
}

/// A clock that was set back makes a file look as if it came from the future.
pub(super) fn age(path: &Path) -> Option<Duration> {
    Some(path.metadata().ok()?.modified().ok()?.elapsed().unwrap_or_else(|ahead| ahead.duration()))
}

fn full_name(name: &str) -> Result<FullName> {
    let valid = name.try_into().ok().filter(|_| name.starts_with("refs/"));
    valid.ok_or_else(|| Error::bad_request(format!("{name} is no valid ref name")))
}
