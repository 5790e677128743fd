//! What a clone keeps on this machine, outside the repository: worktrees, logs and locks.
//!
//! Inside `.git` many tools find no tests, and in a temporary folder work would not outlive a restart.

use std::fs;
use std::path::{Path, PathBuf};

use super::LockFile;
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

    /// The logs, and the task, result and diff of each latest turn. A turn's other files set what its agent may do, so
    /// no redaction, which anyone who can push may send, is let near them.
    pub fn transcripts(&self) -> Vec<PathBuf> {
        let inside = |folder: PathBuf| folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        let of_turn = |scratch: PathBuf| {
            ["turn/task.json", "turn/result.json", "turn/change/change.diff"].map(|name| scratch.join(name))
        };
        inside(self.logs()).chain(inside(self.own.join("turns")).flat_map(of_turn)).collect()
    }

    pub fn passes(&self) -> PathBuf {
        self.own.join("passes")
    }

    /// The lock of an item, a plan's attempt or the like. `name` is ours, never text from the map.
    pub fn lock(&self, name: impl std::fmt::Display) -> LockFile {
        LockFile(self.own.join("locks").join(name.to_string()))
    }

    /// A lock that all clones on this machine share.
    pub fn machine_lock(&self, name: impl std::fmt::Display) -> LockFile {
        LockFile(self.machine.join("locks").join(name.to_string()))
    }

    /// Every runner of this clone holds it, shared.
    pub fn runner_lock(&self) -> LockFile {
        self.lock("runner")
    }

    pub fn planner_lock(&self, token: &str) -> LockFile {
        self.lock(format!("plan-{}", Key::derived(&[token])))
    }
}

/// Tells apart machines that were made from one image and given one name.
fn boot() -> String {
    fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default()
}
