//! What was written in a folder and is in no commit, because git ignores it or it is private.

use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::Checkout;
use crate::error::Result;
use crate::git::Untracked;
use crate::workspace::folders;

/// Folders that a tool fills again by itself, and that do not say so with a `CACHEDIR.TAG`.
const CACHES: [&str; 8] = ["node_modules", "__pycache__", ".gradle", ".tox", ".next", ".turbo", ".cache", ".git"];

impl Checkout {
    /// The untracked files and folders in which something was written at `since` or later. Call it after a read.
    pub fn leftovers(&self, since: SystemTime) -> Result<Vec<PathBuf>> {
        let others = self.files().untracked(Untracked::FoldedWithIgnored)?.into_iter();
        // The working copies of plans are made from the map.
        let is_work = |path: &PathBuf| !path.starts_with(".planr") && has_news(&self.dir.join(path), since);
        Ok(others.filter(is_work).collect())
    }

    /// Removes all that is untracked, but for the caches of tools that check for themselves what is out of date.
    pub(super) fn remove_build_output(&self) -> Result<()> {
        let output = self.leftovers(SystemTime::UNIX_EPOCH)?;
        Ok(output.iter().try_for_each(|path| folders::remove(&self.dir.join(path)))?)
    }
}

pub fn is_in_cache(path: &Path) -> bool {
    path.iter().any(|name| CACHES.iter().any(|cache| name == *cache))
}

fn has_news(path: &Path, since: SystemTime) -> bool {
    match path.symlink_metadata() {
        Ok(found) if found.is_dir() => {
            let is_cache = path.file_name().is_some_and(|name| is_in_cache(Path::new(name)))
                || ["CACHEDIR.TAG", "pyvenv.cfg"].iter().any(|mark| path.join(mark).exists());
            !is_cache && folders::entries(path).any(|entry| has_news(&entry.path(), since))
        }
        Ok(found) => (found.is_file() || found.is_symlink()) && changed_at(&found) >= since,
        Err(_) => false,
    }
}

/// A file that was moved or unpacked here keeps its old modification time.
#[cfg(unix)]
fn changed_at(file: &Metadata) -> SystemTime {
    use std::os::unix::fs::MetadataExt;
    let since_1970 = std::time::Duration::new(file.ctime().max(0).cast_unsigned(), file.ctime_nsec() as u32);
    SystemTime::UNIX_EPOCH + since_1970
}

#[cfg(not(unix))]
fn changed_at(file: &Metadata) -> SystemTime {
    file.modified().unwrap_or_else(|_| SystemTime::now())
}
