//! This program's own refs, where a `git push --mirror` has left them on the remote. They outlive any redaction.

use std::path::PathBuf;

use super::{Home, MAP_REF, Store};
use crate::error::{Code, Error, Result};
use crate::git::RefUpdate;

impl Store {
    /// Has the next sync look for them.
    pub fn remember_strays(&self) -> Result<()> {
        Ok(std::fs::write(self.strays_stamp(), "")?)
    }

    /// Whether a redaction still has to look for them.
    pub fn may_have_strays(&self) -> bool {
        self.home.is_some() && self.strays_stamp().exists()
    }

    /// The names that they have on the remote now.
    pub fn strays(&self) -> Result<Vec<String>> {
        Ok(self.find_strays(self.require_home()?)?.into_iter().map(|stray| stray.name).collect())
    }

    /// Deletes them on the remote, and tells their names. Each clone still has its own.
    pub fn remove_strays(&self) -> Result<Vec<String>> {
        let (home, _turn) = self.turn()?;
        let strays = self.find_strays(home)?;
        // A command line has room for only so many.
        for some in strays.chunks(100) {
            let pushed = self.repo.push(&home.push_url.clone()?, some, false, self.network())?;
            if let Some(left) = some.iter().find(|stray| !pushed.accepted.contains(&stray.name)) {
                let cause = format!("{} did not delete {}: {}", home.remote, left.name, pushed.cause);
                return Err(Error::new(Code::Forbidden, cause).hint("sync"));
            }
        }
        let _ = std::fs::remove_file(self.strays_stamp());
        Ok(strays.into_iter().map(|stray| stray.name).collect())
    }

    fn find_strays(&self, home: &Home) -> Result<Vec<RefUpdate>> {
        const FOLDERS: [&str; 5] = ["seen", "remotes", "remotes-notes", "runner", "saved"];
        let branch = home.map_ref.strip_prefix("refs/heads/");
        let is_stray = |name: &str| {
            let folder = name.strip_prefix("refs/planr-").and_then(|rest| rest.split_once('/'));
            let tracked = name.strip_prefix("refs/remotes/").and_then(|rest| rest.split_once('/'));
            folder.is_some_and(|(folder, _)| FOLDERS.contains(&folder))
                || tracked.is_some_and(|(_, tracked)| Some(tracked) == branch)
                || name == MAP_REF
        };
        let listed = self.repo.refs_on(&home.remote, &["refs/planr*", "refs/remotes/*"], self.network())?;
        let strays = listed.into_iter().filter(|(name, _)| *name != home.map_ref && is_stray(name));
        Ok(strays.map(|(name, old)| RefUpdate { name, old: Some(old), new: None }).collect())
    }

    fn strays_stamp(&self) -> PathBuf {
        self.folder.join("strays")
    }
}
