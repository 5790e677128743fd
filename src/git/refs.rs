//! Reading refs, and moving them by compare-and-swap.

use std::time::Duration;

use gix::refs::Target;
use gix::refs::transaction::{Change, LogChange, PreviousValue, RefEdit, RefLog};

use super::durable::flush_folder;
use super::{Oid, Repo};
use crate::error::{Error, Result};

/// Git holds a ref's lock for an instant, so one this old was left by a process that died.
const ABANDONED: Duration = Duration::from_secs(2);
/// gix waits 100 ms for a lock, so this many tries outlast [`ABANDONED`].
const TRIES: u32 = 30;

impl Repo {
    /// The object that the ref with the full name `name` points to.
    pub fn read_ref(&self, name: &str) -> Result<Option<Oid>> {
        let found = self.inner.try_find_reference(name)?;
        // gix also tries the name under refs/heads/ and refs/tags/.
        let exact = found.filter(|reference| reference.name().as_bstr() == name);
        Ok(exact.and_then(|reference| reference.try_id().map(gix::Id::detach)))
    }

    /// Moves a ref of ours from `old` to `new`, durably. `false` if it was not at `old`.
    pub fn swap_ref(&self, name: &str, old: Option<Oid>, new: Oid) -> Result<bool> {
        let expected = old.map_or(PreviousValue::MustNotExist, |id| PreviousValue::MustExistAndMatch(id.into()));
        let change = Change::Update { log: LogChange::default(), expected, new: Target::Object(new) };
        let moved = self.edit_ref(name, change, || Ok(self.read_ref(name)? == old))?;
        if let Some(folder) = self.common_dir().join(name).parent() {
            // A new ref may have brought its folder along.
            folder.ancestors().take(if old.is_none() { 2 } else { 1 }).try_for_each(flush_folder)?;
        }
        Ok(moved)
    }

    /// Points a ref of ours at `new`, or deletes it, whatever it held.
    pub fn set_ref(&self, name: &str, new: Option<Oid>) -> Result<()> {
        let expected = PreviousValue::Any;
        let change = match new {
            _ if self.read_ref(name)? == new => return Ok(()),
            Some(id) => Change::Update { log: LogChange::default(), expected, new: Target::Object(id) },
            None => Change::Delete { expected, log: RefLog::AndReference },
        };
        self.edit_ref(name, change, || Ok(true)).map(drop)
    }

    fn edit_ref(&self, name: &str, change: Change, is_still_wanted: impl Fn() -> Result<bool>) -> Result<bool> {
        let full = name.try_into().map_err(|_| Error::bad_request(format!("{name} is no valid ref name")))?;
        let edit = RefEdit { change, name: full, deref: false };
        let logger = gix::actor::SignatureRef { name: "git-planr".into(), email: "".into(), time: "0 +0000" };
        let mut tries = 0;
        loop {
            let Err(error) = self.inner.edit_references_as([edit.clone()], Some(logger)) else { return Ok(true) };
            if !is_still_wanted()? {
                return Ok(false);
            }
            tries += 1;
            let was_locked = self.clear_abandoned_lock(name);
            if tries == TRIES || (!was_locked && tries > 1) {
                return Err(Error::from(error).during(format!("cannot update {name}")));
            }
        }
    }

    /// Removes the lock that a dead process left on a ref of ours. Tells whether there was any lock.
    pub fn clear_abandoned_lock(&self, name: &str) -> bool {
        let lock = self.common_dir().join(format!("{name}.lock"));
        let Ok(made) = lock.metadata().and_then(|it| it.modified()) else { return false };
        // A clock that was set back makes a lock look as if it came from the future.
        if made.elapsed().unwrap_or_else(|ahead| ahead.duration()) > ABANDONED {
            let _ = std::fs::remove_file(lock);
        }
        true
    }
}
