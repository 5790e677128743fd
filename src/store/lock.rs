//! Locks of the operating system, which die with their process.

use std::fs::{File, TryLockError};
use std::path::Path;

use crate::error::{Error, Result};

/// Held until dropped.
#[derive(Debug)]
pub struct Lock(File);

impl Lock {
    pub(super) fn wait(folder: &Path, name: &str) -> Result<Self> {
        let file = open(folder, name)?;
        file.lock()?;
        Ok(Self(file))
    }

    /// Any number may hold it this way at once.
    pub(super) fn share(folder: &Path, name: &str) -> Result<Self> {
        let file = open(folder, name)?;
        file.lock_shared()?;
        Ok(Self(file))
    }

    pub(super) fn try_take(folder: &Path, name: &str) -> Result<Option<Self>> {
        let file = open(folder, name)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Self(file))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error.into()),
        }
    }
}

impl Drop for Lock {
    /// Closing alone would leave it held by a child that another thread has forked and not yet started.
    fn drop(&mut self) {
        let _ = self.0.unlock();
    }
}

fn open(folder: &Path, name: &str) -> Result<File> {
    let open = || File::options().create(true).append(true).read(true).open(folder.join(format!("{name}.flock")));
    let opened = open().or_else(|_| std::fs::create_dir_all(folder).and_then(|()| open()));
    opened.map_err(|error| Error::from(error).during(format!("cannot write to {}", folder.display())))
}
