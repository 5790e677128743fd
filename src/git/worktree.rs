//! Which of the repository's checkouts, the user's included, is on a branch.

use std::fs;
use std::path::{Path, PathBuf};

use super::{Git, Repo, reftable};

/// A checkout, which is only looked at.
pub struct Worktree {
    pub dir: PathBuf,
    git_dir: PathBuf,
}

impl Worktree {
    /// They are read from git's files, since `git worktree list` tells nothing of a rebase.
    pub fn all(repo: &Repo) -> Vec<Self> {
        let common = repo.common_dir();
        let main = if repo.git_dir() == common { repo.workdir().map(Path::to_owned) } else { main_checkout(common) };
        let main = main.map(|dir| Self { dir, git_dir: common.to_owned() });
        let linked = common.join("worktrees").read_dir().into_iter().flatten().flatten();
        main.into_iter().chain(linked.filter_map(|entry| Self::linked(entry.path()))).collect()
    }

    fn linked(git_dir: PathBuf) -> Option<Self> {
        let link = git_dir.join(fs::read_to_string(git_dir.join("gitdir")).ok()?.trim_end());
        Some(Self { dir: link.parent()?.to_owned(), git_dir })
    }

    /// `branch` is the full name of its ref.
    pub fn is_on(&self, branch: &str) -> bool {
        let head = match self.read("HEAD").strip_prefix("ref: ") {
            // The file is only a placeholder where HEAD is in a reftable.
            Some("refs/heads/.invalid") => {
                reftable::symbolic_ref(Git::in_dir(&self.git_dir).arg("--git-dir=."), "HEAD")
            }
            named => named.map(str::to_owned),
        };
        head.as_deref() == Some(branch) && self.dir.exists()
    }

    /// During a rebase the checkout's HEAD is detached.
    pub fn is_rebasing(&self, branch: &str) -> bool {
        ["rebase-merge/head-name", "rebase-apply/head-name"].iter().any(|file| self.read(file) == branch)
    }

    fn read(&self, file: &str) -> String {
        fs::read_to_string(self.git_dir.join(file)).unwrap_or_default().trim().to_owned()
    }
}

fn main_checkout(common: &Path) -> Option<PathBuf> {
    Repo::open(common).ok()?.workdir().map(Path::to_owned)
}
