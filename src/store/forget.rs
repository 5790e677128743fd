//! What a clone does once it has a new marker: it drops every other trace of what was redacted.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::cache::Cache;
use super::{MAP_REF, Store};
use crate::error::{Error, Result};
use crate::git::{Oid, Seat};
use crate::model::secret::Secrets;

impl Store {
    /// Under the write lock, and before the ref moves: after a crash, the secrets could not be worked out again.
    pub(super) fn begin_forgetting(&self, secrets: &Secrets) -> Result<()> {
        self.remember_to_forget()?;
        self.idle.take();
        Cache::remove(&self.folder);
        if secrets.is_empty() {
            return Ok(());
        }
        Seat::all(&self.repo).iter().try_for_each(|seat| scrub_working_copies(&seat.dir, secrets))
    }

    pub(super) fn remember_to_forget(&self) -> Result<()> {
        Ok(std::fs::write(self.forgetting_stamp(), "")?)
    }

    /// Whether a ref of this clone, or the remote's map, may still reach something that was redacted.
    pub fn is_forgetting(&self) -> bool {
        self.forgetting_stamp().exists()
    }

    /// Drops the refs and reflogs from before a marker. What the remote was last seen to have stays until a push
    /// replaces it, since the lease of that push names it.
    pub(super) fn finish_forgetting(&self) -> Result<()> {
        if !self.is_forgetting() {
            return Ok(());
        }
        // Another process may be between its two steps.
        let _lock = self.write_lock()?;
        let markers = self.marker_paths(self.tip()?)?;
        let is_older = |commit| !self.marker_paths(commit).is_ok_and(|theirs| theirs.is_superset(&markers));
        let seen = self.home.as_ref().map(|home| home.map().seen);
        let mut copies = self.repo.ref_names(&["refs/planr-remotes/**/map", "refs/planr-seen/**/map"])?;
        copies.extend(self.home.as_ref().and_then(|home| home.branch_tracking()));
        for name in copies.iter().map(String::as_str).chain([MAP_REF]) {
            let commit = self.repo.read_ref(name)?;
            if name != MAP_REF && Some(name) != seen.as_deref() && is_older(commit) {
                self.repo.set_ref(name, None)?;
            }
            self.repo.drop_reflog(name)?;
        }
        if self.remote_tip()?.is_none_or(|commit| !is_older(Some(commit))) {
            let _ = std::fs::remove_file(self.forgetting_stamp());
        }
        Ok(())
    }

    fn marker_paths(&self, commit: Option<Oid>) -> Result<BTreeSet<String>> {
        Ok(self.markers(self.tree(commit)?)?.into_iter().map(|change| change.path).collect())
    }

    fn forgetting_stamp(&self) -> PathBuf {
        self.folder.join("forgetting")
    }
}

/// Scrubs the texts and names of the files under `.planr/`, in the folders that git-planr keeps out of git.
pub fn scrub_working_copies(checkout: &Path, secrets: &Secrets) -> Result<()> {
    let is_ours = |folder: &PathBuf| std::fs::read(folder.join(".gitignore")).is_ok_and(|rules| rules == b"*\n");
    entries(&checkout.join(".planr")).into_iter().filter(is_ours).try_for_each(|folder| {
        scrub(&folder, secrets).map_err(|error| Error::from(error).during(format!("cannot scrub {}", folder.display())))
    })
}

fn scrub(folder: &Path, secrets: &Secrets) -> std::io::Result<()> {
    for path in entries(folder) {
        if path.is_dir() {
            scrub(&path, secrets)?;
        } else if let Ok(text) = std::fs::read_to_string(&path)
            && secrets.scrub(&text) != text
        {
            std::fs::write(&path, secrets.scrub(&text))?;
        }
        let renamed = folder.join(secrets.scrub(&path.file_name().unwrap_or_default().to_string_lossy()));
        if !renamed.exists() {
            std::fs::rename(path, renamed)?;
        }
    }
    Ok(())
}

/// No link is followed, since one may lead out of the checkout.
fn entries(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().ok().filter(|_| !folder.is_symlink()).into_iter().flatten().flatten();
    entries.map(|entry| entry.path()).filter(|path| !path.is_symlink()).collect()
}
