//! What a clone keeps on this machine, outside the repository: worktrees, logs and locks.
//!
//! Inside `.git` many tools find no tests, and in a temporary folder work would not outlive a restart.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::git::Repo;
use crate::model::{Key, slug};

#[derive(Clone, Debug)]
pub struct Places {
    machine: PathBuf,
    own: PathBuf,
    worktrees: PathBuf,
    /// Names this clone on this machine. Two runners with the same one share their locks.
    pub clone: String,
}

impl Places {
    pub fn of(repo: &Repo) -> Result<Self> {
        let state = std::env::var_os("XDG_STATE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
        let state = state.or_else(dirs::state_dir).or_else(dirs::data_local_dir);
        let machine = state.ok_or_else(|| Error::bad_request("there is no home folder; set XDG_STATE_HOME"))?;
        let machine = machine.join("git-planr");

        let git_dir = repo.common_dir();
        let top = git_dir.parent().filter(|_| git_dir.ends_with(".git")).unwrap_or(git_dir);
        let key = Key::derived(&[&git_dir.to_string_lossy()]);
        let name = key.id(&slug(&top.file_name().unwrap_or_default().to_string_lossy()));
        let own = machine.join(&name);
        let worktrees = match repo.config("planr.worktrees") {
            Some(folder) => match (folder.strip_prefix("~/"), dirs::home_dir()) {
                (Some(rest), Some(home)) => home.join(rest).join(&name),
                _ => top.join(folder).join(&name),
            },
            None => own.join("worktrees"),
        };
        let host = gethostname::gethostname();
        let clone = Key::derived(&[&host.to_string_lossy(), &own.to_string_lossy(), &boot()]).to_string();
        Ok(Self { machine, own, worktrees, clone })
    }

    pub fn worktrees(&self) -> &Path {
        &self.worktrees
    }

    pub fn logs(&self) -> PathBuf {
        self.own.join("logs")
    }

    /// Everything that the agents and checks of an item or an outcome printed.
    pub fn log(&self, key: Key) -> PathBuf {
        self.logs().join(format!("{key}.log"))
    }

    pub fn scratch(&self, key: Key) -> PathBuf {
        self.own.join("turns").join(key.to_string())
    }

    pub fn passes(&self) -> PathBuf {
        self.own.join("passes")
    }

    /// The lock of an item, a plan's attempt or the like. `name` is ours, never text from the map.
    pub fn lock(&self, name: impl std::fmt::Display) -> Lock {
        Lock(self.own.join("locks").join(name.to_string()))
    }

    /// A lock that all clones on this machine share.
    pub fn machine_lock(&self, name: impl std::fmt::Display) -> Lock {
        Lock(self.machine.join("locks").join(name.to_string()))
    }

    /// Every runner of this clone holds it, shared.
    pub fn runner_lock(&self) -> Lock {
        self.lock("runner")
    }

    pub fn planner_lock(&self, token: &str) -> Lock {
        self.lock(format!("plan-{}", Key::derived(&[token])))
    }
}

/// Tells apart machines that were made from one image and given one name.
fn boot() -> String {
    fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default()
}

/// A lock of the operating system's. It is held until every copy of its file is closed, as at a process's death.
pub struct Lock(PathBuf);

impl Lock {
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
