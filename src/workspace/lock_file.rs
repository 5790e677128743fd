//! Locks that outlive their taker in the processes that it starts.

use std::fs::{self, File, TryLockError};
use std::path::PathBuf;

use crate::error::{Error, Result};

/// Taking it gives a file, and it is held until every copy of that is closed. The store's locks end with their guard
/// instead, which would free an item beside an agent that is still ending.
pub struct LockFile(pub(super) PathBuf);

impl LockFile {
    /// `None` if it is held.
    pub fn try_take(&self) -> Result<Option<File>> {
        let file = self.open()?;
        match file.try_lock() {
            Ok(()) => Ok(Some(file)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(self.fault(error)),
        }
    }

    pub fn take(&self) -> Result<File> {
        let file = self.open()?;
        file.lock().map_err(|error| self.fault(error))?;
        Ok(file)
    }

    pub fn share(&self) -> Result<File> {
        let file = self.open()?;
        file.lock_shared().map_err(|error| self.fault(error))?;
        Ok(file)
    }

    /// Whether someone has taken it. Any number may ask at once.
    pub fn is_taken(&self) -> bool {
        File::open(&self.0).is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    pub fn is_shared(&self) -> bool {
        File::open(&self.0).is_ok_and(|file| matches!(file.try_lock(), Err(TryLockError::WouldBlock)))
    }

    /// Tells those who later find it free that its holder did not die.
    pub fn mark_finished(&self) -> Result<()> {
        self.open()?.set_len(1).map_err(|error| self.fault(error))
    }

    /// Whether it is free, and its holder never got as far as [`Self::mark_finished`].
    pub fn is_abandoned(&self) -> bool {
        !self.is_taken() && !self.0.metadata().is_ok_and(|file| file.len() > 0)
    }

    fn open(&self) -> Result<File> {
        let open = || {
            self.0.parent().map_or(Ok(()), fs::create_dir_all)?;
            File::options().create(true).truncate(false).read(true).write(true).open(&self.0)
        };
        open().map_err(|error| self.fault(error))
    }

    fn fault(&self, error: std::io::Error) -> Error {
        Error::from(error).during(format!("cannot lock {}", self.0.display()))
    }
}
