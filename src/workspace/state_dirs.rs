//! What a clone keeps on this machine, outside the repository: worktrees, logs and locks.
//!
//! Inside `.git` many tools find no tests, and in a temporary folder work would not outlive a restart.

use std::fs;
use std::path::{Path, PathBuf};

use super::LockFile;
use crate::error::{Error, Result};
use crate::git::{Oid, Repo};
use crate::model::{Key, slug};
use crate::whole_file;

/// In the clone's git directory: the name of its folder.
const POINTER: &str = "planr/state-folder";
/// In that folder: the clone's git directory.
const OWNER: &str = "repository";

#[derive(Clone, Debug)]
pub struct StateDirs {
    machine: PathBuf,
    own: PathBuf,
    worktrees: PathBuf,
    /// The git directory of the clone.
    repository: PathBuf,
    /// Names this clone on this machine. Two runners with the same one share their locks.
    pub clone: String,
}

impl StateDirs {
    pub fn of(repo: &Repo) -> Result<Self> {
        let state = std::env::var_os("XDG_STATE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
        let state = state.or_else(dirs::state_dir).or_else(dirs::data_local_dir);
        let machine = state.ok_or_else(|| Error::bad_request("there is no home folder; set XDG_STATE_HOME"))?;
        let machine = machine.join("git-planr");

        let git_dir = repo.common_dir();
        let top = git_dir.parent().filter(|_| git_dir.ends_with(".git")).unwrap_or(git_dir);
        let name = folder_name(&machine, git_dir, top);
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
        Ok(Self { machine, own, worktrees, repository: git_dir.to_owned(), clone })
    }

    /// Ties the folder and the clone to each other, so that the work is still found after the clone has moved.
    pub fn settle(&self) -> Result<()> {
        let name = self.own.file_name().unwrap_or_default().to_string_lossy();
        let notes = [(self.repository.join(POINTER), name), (self.own.join(OWNER), self.repository.to_string_lossy())];
        for (file, text) in notes.iter().filter(|(file, text)| read(file).as_deref() != Some(text)) {
            file.parent().map_or(Ok(()), fs::create_dir_all)?;
            whole_file::write(file, text)?;
        }
        Ok(())
    }

    pub(super) fn repository(&self) -> &Path {
        &self.repository
    }

    /// What the runner knows of each checkout, out of the reach of what is done there.
    pub(super) fn checkouts(&self) -> PathBuf {
        self.own.join("checkouts")
    }

    pub(super) fn submodules(&self) -> PathBuf {
        self.own.join("submodules")
    }

    /// Holds the state of all clones on this machine.
    pub fn machine(&self) -> &Path {
        &self.machine
    }

    pub fn worktrees(&self) -> &Path {
        &self.worktrees
    }

    pub(super) fn last_tip(&self, branch: &str, is_remote: bool) -> PathBuf {
        self.own.join(format!("tip-{}", Key::derived(&[branch, &is_remote.to_string()])))
    }

    pub fn held_up(&self) -> PathBuf {
        self.own.join("held-up.json")
    }

    pub fn logs(&self) -> PathBuf {
        self.own.join("logs")
    }

    /// Everything that the agents and checks of an item or an outcome printed.
    pub fn log(&self, key: Key) -> PathBuf {
        self.logs().join(format!("{key}.log"))
    }

    /// The diagnostics of this clone's runners and detached planners.
    pub fn runner_log(&self) -> PathBuf {
        self.logs().join("runner.log")
    }

    pub fn scratch(&self, key: Key) -> PathBuf {
        self.own.join("turns").join(key.to_string())
    }

    /// Edits of proposals that have not been taken.
    pub fn drafts(&self) -> PathBuf {
        self.own.join("drafts")
    }

    /// The logs, the drafts, and the task, result and diff of each latest turn. A turn's other files set what its agent may do, so
    /// no redaction, which anyone who can push may send, is let near them.
    pub fn transcripts(&self) -> Vec<PathBuf> {
        let inside = |folder: PathBuf| folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        let of_turn = |scratch: PathBuf| {
            ["turn/task.json", "turn/result.json", "turn/change/change.diff"].map(|name| scratch.join(name))
        };
        inside(self.logs())
            .chain(inside(self.drafts()))
            .chain(inside(self.own.join("turns")).flat_map(of_turn))
            .collect()
    }

    /// What checks have found. Version 0.1 kept `passes`, which came from the makers' own folders and prove nothing.
    pub fn results(&self) -> PathBuf {
        self.own.join("results")
    }

    /// Whoever tests `tree` holds it, so that others wait for that result.
    pub fn tree_lock(&self, tree: Oid) -> LockFile {
        LockFile(self.results().join(format!("{tree}.lock")))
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

/// A clone that was moved keeps its folder. One that was copied, or made where another used to be, gets a new one.
fn folder_name(machine: &Path, git_dir: &Path, top: &Path) -> String {
    let owner = |name: &str| read(&machine.join(name).join(OWNER)).map(PathBuf::from).filter(|owner| owner != git_dir);
    let is_plain = |name: &String| Path::new(name).file_name().is_some_and(|last| *last == **name);
    let is_left = |name: &String| owner(name).is_none_or(|owner| read(&owner.join(POINTER)).as_ref() != Some(name));
    if let Some(name) = read(&git_dir.join(POINTER)).filter(is_plain).filter(is_left) {
        return name;
    }
    let (mut source, word) =
        (git_dir.to_string_lossy().into_owned(), slug(&top.file_name().unwrap_or_default().to_string_lossy()));
    loop {
        let name = Key::derived(&[&source]).id(&word);
        if owner(&name).is_none() {
            return name;
        }
        source.push('+');
    }
}

fn read(file: &Path) -> Option<String> {
    fs::read_to_string(file).ok()
}

/// Tells apart machines that were made from one image and given one name.
fn boot() -> String {
    fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default()
}
