//! Leaving room for Git LFS. It uploads only from its pre-push hook, and silently installs none where it finds one.

use std::path::{Path, PathBuf};

use super::script::{self, PRE_PUSH};
use super::{Layout, Store};
use crate::error::Result;
use crate::git::{Network, Oid, Repo};

/// Whether a push uploads the content of large files.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Lfs {
    Unused,
    Uploading,
    /// A hook of ours has kept it out, so the remote may lack content of commits that it has.
    Behind,
    /// No pre-push hook is seen to run it.
    NotRun,
}

/// The test that `hooks/lfs` makes.
fn has_content(repo: &Repo) -> bool {
    repo.config("filter.lfs.clean").is_some()
        && repo.lfs_objects().read_dir().into_iter().flatten().flatten().any(|entry| entry.file_name().len() == 2)
}

/// Whether it would have installed its hooks in this folder but for ours, and can be asked to.
pub(super) fn is_waiting(repo: &Repo, folder: &Path) -> bool {
    has_content(repo) && PRE_PUSH.is_vacant(folder) && which::which("git-lfs").is_ok()
}

/// The hooks of git-planr 0.1 did not run it in its place.
pub(super) fn is_kept_out(repo: &Repo, layout: &Layout) -> bool {
    let hook = script::read(&layout.active.join(PRE_PUSH.name));
    has_content(repo) && PRE_PUSH.is_vacant(&layout.theirs) && script::has_block(&hook) && !hook.contains("git lfs")
}

impl Store {
    pub fn lfs(&self) -> Result<Lfs> {
        let repo = self.repo.reopen()?;
        let layout = Layout::of(&repo);
        if self.is_lfs_behind() || (is_kept_out(&repo, &layout) && !self.are_hooks_off()) {
            return Ok(Lfs::Behind);
        }
        if !has_content(&repo) {
            return Ok(Lfs::Unused);
        }
        // Its own script is followed through pre-commit and husky, and lefthook runs it unasked.
        let folder = if PRE_PUSH.is_vacant(&layout.theirs) { &layout.active } else { &layout.theirs };
        let scripts = ["pre-push", "pre-push.legacy", "../pre-push"].map(|name| script::read(&folder.join(name)));
        let configured = repo.config_matching(r"^hook\..*\.command$")?.into_iter().flat_map(<[String; 2]>::from);
        let is_run =
            scripts.into_iter().chain(configured).any(|text| text.contains("lfs") || text.contains("lefthook"));
        Ok(if is_run { Lfs::Uploading } else { Lfs::NotRun })
    }

    /// After Git LFS was kept out, uploads the content of the commits that `remote` has, and of `pushing`.
    pub fn catch_up_lfs(&self, remote: &str, pushing: &[Oid]) -> Result<()> {
        let mut commits = self.repo.ref_names(&[&format!("refs/remotes/{remote}/")])?;
        commits.extend(pushing.iter().map(Oid::to_string));
        self.repo.push_all_lfs(remote, &commits, Network { deadline: None, ..self.network() })?;
        let _ = std::fs::remove_file(self.lfs_stamp());
        Ok(())
    }

    /// Whether hooks that kept it out have been mended, and [`Self::catch_up_lfs`] is still to do.
    pub fn is_lfs_behind(&self) -> bool {
        self.lfs_stamp().exists()
    }

    pub(super) fn lfs_stamp(&self) -> PathBuf {
        self.folder.join("lfs-behind")
    }
}
