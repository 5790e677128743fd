//! Checkouts outside the user's own: a worktree for each change, and benches for throwaway use.

mod bench;
mod tools;
mod worktree;

use std::fs;
use std::path::{Path, PathBuf};

pub use bench::{Bench, Purpose};
pub use tools::{Tools, Verdict};
pub use worktree::Worktree;

use crate::error::{Error, Result};
use crate::git::{Git, Oid, Repo, parse_oid};
use crate::workspace::Places;

/// A repository's hooks are code that a change can plant, and are written for people.
pub const UNATTENDED: [&str; 8] =
    ["-c", "core.hooksPath=/dev/null", "-c", "maintenance.auto=false", "-c", "gc.auto=0", "-c", "core.fsmonitor=false"];

/// In a checkout's git directory, once all of its files are there.
const COMPLETE: &str = "planr-complete";

/// A linked worktree of the repository. Whoever has this value holds a lock that keeps others out of it.
pub struct Checkout {
    pub dir: PathBuf,
    git_dir: PathBuf,
}

impl Checkout {
    /// `None` unless `dir` is a complete worktree of `repo`.
    fn find(repo: &Repo, dir: &Path) -> Option<Self> {
        Self::linked(repo, dir).filter(|checkout| checkout.git_dir.join(COMPLETE).exists())
    }

    fn linked(repo: &Repo, dir: &Path) -> Option<Self> {
        let link = fs::read_to_string(dir.join(".git")).ok()?;
        let git_dir = dunce::canonicalize(dir.join(link.strip_prefix("gitdir: ")?.trim_end())).ok()?;
        git_dir.starts_with(repo.common_dir()).then(|| Self { dir: dir.to_owned(), git_dir })
    }

    /// `at` is the name of a branch, or a commit to detach at.
    fn create(repo: &Repo, places: &Places, dir: &Path, at: &str) -> Result<Self> {
        let failed = |error: Error| error.during(format!("cannot make a worktree at {}", dir.display()));
        fs::create_dir_all(places.worktrees()).map_err(|error| failed(error.into()))?;
        {
            // Git trips over a worktree that another git is still registering.
            let _alone = places.lock("worktrees").take()?;
            let git = repo.git().args(UNATTENDED).args(["worktree", "add", "--quiet", "--no-checkout"]);
            // Twice, to reuse a path that git still lists after a crash.
            git.args(["--force", "--force"]).arg(dir).arg(at).run().map_err(failed)?;
        }
        let checkout = Self::linked(repo, dir).ok_or_else(|| failed(Error::internal("git did not link it")))?;
        checkout.git().args(["reset", "--quiet", "--hard"]).run().map_err(failed)?;
        checkout.mark(COMPLETE)?;
        Ok(checkout)
    }

    /// Names both folders, so that git never looks for a repository further up.
    pub fn git(&self) -> Git {
        Git::in_dir(&self.dir).env("GIT_DIR", &self.git_dir).env("GIT_WORK_TREE", &self.dir).args(UNATTENDED)
    }

    fn mark(&self, name: &str) -> Result<()> {
        Ok(fs::write(self.git_dir.join(name), "")?)
    }

    /// Removes what a git that was killed here left locked.
    fn unjam(&self) {
        for name in ["index.lock", "HEAD.lock", "ORIG_HEAD.lock"] {
            let _ = fs::remove_file(self.git_dir.join(name));
        }
    }

    fn remove(self, places: &Places) -> Result<()> {
        let _alone = places.lock("worktrees").take()?;
        let gone = fs::remove_dir_all(&self.dir).and_then(|()| fs::remove_dir_all(&self.git_dir));
        gone.map_err(|error| Error::from(error).during(format!("cannot remove {}", self.dir.display())))
    }
}

/// The object id that a git command printed.
pub fn printed_oid(git: Git) -> Result<Oid> {
    let text = git.run()?;
    parse_oid(&text).ok_or_else(|| Error::internal(format!("git printed {text:?} in place of an object id")))
}
