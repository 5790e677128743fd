//! A folder of code outside the user's own checkout, with a repository of its own for whoever works there.
//!
//! The runner writes and reads the files through the user's repository and an index that it keeps elsewhere. So the
//! user's filters apply, and nothing runs that was configured in the folder.

mod leftovers;
mod reading;
mod repository;
mod submodules;

use std::fs;
use std::path::{Path, PathBuf};

pub use self::leftovers::is_in_cache;
pub use self::repository::{Refs, made_from};
pub use self::submodules::{is_published, submodule_folders};
use super::{Origin, StateDirs, folders};
use crate::error::{Error, Result};
use crate::git::{Folder, Oid, Repo, UntrustedRepo};

/// Whoever has this value holds a lock that keeps others out of it.
pub struct Checkout {
    pub dir: PathBuf,
    /// The runner's own files about it.
    pub side: PathBuf,
    /// The repository that the code comes from.
    source: Repo,
    /// What the URLs of its submodules are relative to.
    url: String,
    state_dirs: StateDirs,
}

/// What happens to all that is in a folder besides its commit.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Keep {
    Nothing,
    /// Ignored files stay as far as they cannot be out of date, so that builds are quick.
    Caches,
    /// It may be someone's work.
    Everything,
}

impl Checkout {
    /// Neither of its folders need exist yet.
    pub fn named(repo: &Repo, state_dirs: &StateDirs, name: &str) -> Self {
        let (dir, side) = (state_dirs.worktrees().join(name), state_dirs.checkouts().join(name));
        Self { dir, side, source: repo.clone(), url: url_of(repo), state_dirs: state_dirs.clone() }
    }

    pub fn exists(&self) -> bool {
        folders::is_real_folder(&self.dir)
    }

    fn files(&self) -> Folder<'_> {
        Folder { repo: &self.source, dir: &self.dir, index: self.index() }
    }

    fn own_repo(&self) -> UntrustedRepo<'_> {
        UntrustedRepo { trusted: &self.source, dir: &self.dir }
    }

    fn index(&self) -> PathBuf {
        self.side.join("index")
    }

    /// Puts the files of `commit` in the folder, with those of its submodules.
    pub fn fill(&self, commit: Oid, keep: Keep) -> Result<()> {
        let fill = || {
            folders::ensure(&self.dir)?;
            self.unjam()?;
            // What a build made of a file that is gone now could stand in for it, and let a broken commit pass.
            if keep == Keep::Caches && self.index().exists() && self.files().has_files_beyond(commit)? {
                self.remove_build_output()?;
            }
            folders::despite_read_only(&self.dir, || {
                self.files().check_out(commit)?;
                if keep == Keep::Everything { Ok(()) } else { self.files().clean(keep == Keep::Nothing, &[]) }
            })?;
            self.fill_submodules(commit, keep)
        };
        fill().map_err(|error: Error| error.during(format!("cannot check out into {}", self.dir.display())))
    }

    /// Removes the untracked files at these paths, ignored or not.
    pub fn clean_at(&self, paths: &[String]) -> Result<()> {
        if paths.is_empty() {
            Ok(())
        } else {
            folders::despite_read_only(&self.dir, || self.files().clean(true, paths))
        }
    }

    /// Has the runner's index hold `commit`, and leaves the files as they are.
    pub fn expect(&self, commit: Oid) -> Result<()> {
        self.unjam()?;
        self.files().read_tree(commit)
    }

    /// Removes the lock of a git that was killed here.
    fn unjam(&self) -> Result<()> {
        fs::create_dir_all(&self.side)?;
        Ok(folders::remove(&self.side.join("index.lock"))?)
    }

    pub fn remove(&self) -> Result<()> {
        let gone = self.unlink().and_then(|()| folders::remove(&self.side)).and_then(|()| folders::remove(&self.dir));
        gone.map_err(|error| Error::from(error).during(format!("cannot remove {}", self.dir.display())))
    }
}

fn url_of(repo: &Repo) -> String {
    let own = || repo.workdir().unwrap_or(repo.common_dir()).to_string_lossy().into_owned();
    Origin::of(repo).map_or_else(own, |origin| origin.url)
}

/// Whether `path` is in `dir` itself, and not beyond a link.
fn is_inside(dir: &Path, path: &Path) -> bool {
    path.ancestors().skip(1).all(|folder| folders::is_real_folder(&dir.join(folder)))
}
