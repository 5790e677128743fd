//! Mending this clone's refs, and taking the map out of it or off the remote.

use std::path::Path;

use super::merge::merger;
use super::{MAP_REF, NOTES_REF, Store};
use crate::error::{Code, Error, Result};
use crate::git::RefUpdate;

const REFS: [&str; 5] = [MAP_REF, NOTES_REF, "refs/planr-seen", "refs/planr-remotes", "refs/planr-remotes-notes"];

impl Store {
    /// The map, its notes, and the copies of the remote's.
    pub fn refs(&self) -> Result<Vec<String>> {
        self.repo.ref_names(&REFS)
    }

    /// Those that are empty or name a missing commit. Each also breaks the user's `git fetch` and `git gc`.
    pub fn broken_refs(&self) -> Vec<String> {
        let shared = self.home.iter().flat_map(|home| [home.map(), home.notes()]);
        let names = shared.flat_map(|it| [it.tracking, it.seen]).chain([MAP_REF, NOTES_REF].map(String::from));
        names.filter(|name| self.repo.read_ref(name).and_then(|commit| self.tree(commit)).is_err()).collect()
    }

    pub fn drop_ref(&self, name: &str) -> Result<()> {
        // One that cannot be read cannot be deleted in the usual way.
        let _ = std::fs::remove_file(self.repo.common_dir().join(name));
        let _ = std::fs::remove_file(self.folder.join("absorbed"));
        self.repo.set_ref(name, None)?;
        self.repo.drop_reflog(name)
    }

    /// Writes the map and its notes to a git bundle that needs nothing else, even from a shallow or partial clone.
    pub fn bundle(&self, path: &Path) -> Result<()> {
        let (_lock, mut names) = (self.write_lock()?, Vec::new());
        for name in [MAP_REF, NOTES_REF] {
            let Some(tree) = self.tree(self.repo.read_ref(name)?)? else { continue };
            let mut batch = self.repo.batch();
            let root = batch.commit(tree, &[], merger(), "backup")?;
            batch.set_ref(name, root)?;
            names.push(name);
        }
        self.repo.create_bundle(path, &names)?;
        Ok(std::fs::File::options().append(true).open(path)?.sync_all()?)
    }

    /// The names on the remote of what it was last seen to have.
    pub fn remote_refs(&self) -> Result<Vec<RefUpdate>> {
        let mut refs = Vec::new();
        for shared in self.home.iter().flat_map(|home| [home.map(), home.notes()]) {
            let old = self.repo.read_ref(&shared.seen)?;
            refs.extend(old.map(|_| RefUpdate { name: shared.remote, old, new: None }));
        }
        Ok(refs)
    }

    /// Deletes them there, unless another clone has pushed since.
    pub fn delete_remote(&self) -> Result<()> {
        let ((home, _turn), refs) = (self.turn()?, self.remote_refs()?);
        if refs.is_empty() {
            return Ok(());
        }
        let pushed = self.repo.push(&home.push_url.clone()?, &refs, true, self.network())?;
        if pushed.accepted.len() < refs.len() {
            return Err(Error::new(
                Code::Forbidden,
                format!("{} did not delete the map: {}", home.remote, pushed.cause),
            ));
        }
        Ok(())
    }
}
