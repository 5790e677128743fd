//! Work that did not land. It is kept in files, since `git push --mirror` would publish a ref.

use std::fs;
use std::path::{Path, PathBuf};

use super::{StateDirs, folders};
use crate::error::{Error, Result};
use crate::git::{Oid, Repo};

/// Where version 0.1 kept such work.
const OLD_REFS: &str = "refs/planr-saved/";

/// The saved work of one change.
pub struct Saved {
    pub dir: PathBuf,
}

impl Saved {
    pub fn of(state_dirs: &StateDirs, word: &str) -> Self {
        Self { dir: Self::folder(state_dirs).join(word) }
    }

    pub fn all(state_dirs: &StateDirs) -> impl Iterator<Item = Self> {
        folders::entries(&Self::folder(state_dirs)).map(|entry| Self { dir: entry.path() })
    }

    /// It is beside the checkouts, so that saving is a rename.
    fn folder(state_dirs: &StateDirs) -> PathBuf {
        state_dirs.worktrees().join("saved")
    }

    /// Moves the file or folder at `path` out of `from`. It replaces nothing that was saved before.
    pub fn take(&self, from: &Path, path: &Path) -> Result<()> {
        let (mut kept, source) = (self.dir.join(path), from.join(path));
        while kept.symlink_metadata().is_ok() {
            kept.add_extension("again");
        }
        kept.parent().map_or(Ok(()), fs::create_dir_all)?;
        folders::despite_read_only(from, || fs::rename(&source, &kept))
            .map_err(|error| Error::from(error).during(format!("cannot save {}", source.display())))
    }

    /// Writes a bundle of the commits of `commit` that `target` lacks, which `git pull` can read.
    pub fn bundle(&self, repo: &Repo, commit: Oid, target: Oid) -> Result<()> {
        if repo.contains(target, commit)? {
            return Ok(());
        }
        fs::create_dir_all(&self.dir)?;
        repo.write_bundle(&self.dir.join(format!("{}.bundle", commit.to_hex_with_len(8))), commit, target)
    }

    /// Moves what version 0.1 saved in refs into bundles.
    pub fn adopt_refs(repo: &Repo, state_dirs: &StateDirs, target: Oid) -> Result<()> {
        for name in &repo.ref_names(&[OLD_REFS])? {
            let Some((word, _)) = name.strip_prefix(OLD_REFS).and_then(|rest| rest.split_once('/')) else { continue };
            if let Some(commit) = repo.read_ref(name)? {
                Self::of(state_dirs, word).bundle(repo, commit, target)?;
                repo.set_ref(name, None)?;
            }
        }
        Ok(())
    }
}
