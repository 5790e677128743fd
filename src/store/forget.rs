//! What a clone does once it has a new marker: it drops every other trace of what was redacted.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::cache::Cache;
use super::{MAP_REF, Store};
use crate::error::Result;
use crate::git::Oid;
use crate::model::secret::Secrets;

impl Store {
    /// Under the write lock, and before the ref moves: after a crash, the secrets could not be worked out again.
    pub(super) fn begin_forgetting(&self, secrets: &Secrets) -> Result<()> {
        self.remember_to_forget()?;
        self.idle.take();
        Cache::remove_all(&self.folder);
        self.clear_abandoned_outbox()?;
        self.scrub_files(secrets)
    }

    pub(super) fn remember_to_forget(&self) -> Result<()> {
        self.remember_mirrored_refs()?;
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
        // While the home is missing, nothing shows that it has dropped the text.
        let is_missing = self.home.is_none() && self.is_shared();
        if !is_missing && self.remote_tip()?.is_none_or(|commit| !is_older(Some(commit))) {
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
