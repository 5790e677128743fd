//! This program's own refs, where a `git push --mirror` has left them on the remote. They outlive any redaction.

use std::path::PathBuf;

use super::{Home, MAP_REF, Store};
use crate::error::{Code, Error, Result};
use crate::git::RefUpdate;

impl Store {
    /// Has the next sync look for them.
    pub fn remember_mirrored_refs(&self) -> Result<()> {
        Ok(std::fs::write(self.mirrored_refs_stamp(), "")?)
    }

    /// Whether a redaction still has to look for them.
    pub fn may_have_mirrored_refs(&self) -> bool {
        self.home.is_some() && self.mirrored_refs_stamp().exists()
    }

    /// The names that they have on the remote now.
    pub fn mirrored_refs(&self) -> Result<Vec<String>> {
        Ok(self.find_mirrored_refs(self.require_home()?)?.into_iter().map(|it| it.name).collect())
    }

    /// Deletes them on the remote, and returns their names. Each clone still has its own.
    pub fn remove_mirrored_refs(&self) -> Result<Vec<String>> {
        let (home, _turn) = self.turn()?;
        let mirrored = self.find_mirrored_refs(home)?;
        // A command line has room for only so many.
        for some in mirrored.chunks(100) {
            let pushed = self.repo.push(&home.push_url.clone()?, some, false, self.network())?;
            if let Some(left) = some.iter().find(|it| !pushed.accepted.contains(&it.name)) {
                let cause = format!("{} did not delete {}: {}", home.remote, left.name, pushed.cause);
                return Err(Error::new(Code::Forbidden, cause).hint("sync"));
            }
        }
        let _ = std::fs::remove_file(self.mirrored_refs_stamp());
        Ok(mirrored.into_iter().map(|it| it.name).collect())
    }

    fn find_mirrored_refs(&self, home: &Home) -> Result<Vec<RefUpdate>> {
        const FOLDERS: [&str; 5] = ["seen", "remotes", "remotes-notes", "runner", "saved"];
        let branch = home.map_ref.strip_prefix("refs/heads/");
        let is_ours = |name: &str| {
            let folder = name.strip_prefix("refs/planr-").and_then(|rest| rest.split_once('/'));
            let tracked = name.strip_prefix("refs/remotes/").and_then(|rest| rest.split_once('/'));
            folder.is_some_and(|(folder, _)| FOLDERS.contains(&folder))
                || tracked.is_some_and(|(_, tracked)| Some(tracked) == branch)
                || name == MAP_REF
        };
        let listed = self.repo.refs_on(&home.remote, &["refs/planr*", "refs/remotes/*"], self.network())?;
        let mirrored = listed.into_iter().filter(|(name, _)| *name != home.map_ref && is_ours(name));
        Ok(mirrored.map(|(name, old)| RefUpdate { name, old: Some(old), new: None }).collect())
    }

    fn mirrored_refs_stamp(&self) -> PathBuf {
        self.folder.join("strays")
    }
}
