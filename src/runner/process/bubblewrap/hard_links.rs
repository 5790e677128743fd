//! A checkout's git objects are hard links to the user's own. A write through one would damage the user's repository.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::view::{Mount, View};
use crate::workspace::{self, StateDirs};

/// A smaller file is copied sooner than it is mounted at every start.
const LARGE_BYTES: u64 = 1 << 20;
const MOST_MOUNTS: usize = 200;

/// Mounts the largest links read-only, and makes copies of the rest. New objects can still be written beside them.
pub fn protect(checkout: &Path, state_dirs: &StateDirs, view: &mut View) -> io::Result<()> {
    let git_dir = checkout.join(".git");
    let mut links = links_in(&git_dir);
    links.sort_by_key(|(bytes, _)| std::cmp::Reverse(*bytes));
    let large = links.iter().take(MOST_MOUNTS).take_while(|(bytes, _)| *bytes >= LARGE_BYTES).count();
    if large > 0 {
        // Nothing can be renamed out of a mount, so the next command's look finds every link again.
        view.put(&git_dir, Mount::Write);
        view.put_all(links.drain(..large).map(|(_, link)| link), Mount::Read);
    }
    // A submodule's folder could be renamed, so it keeps no links at all.
    for submodule in workspace::submodule_folders(state_dirs, checkout) {
        links.extend(links_in(&submodule.join(".git")));
    }
    links.iter().try_for_each(|(_, link)| {
        let draft = tempfile::Builder::new().prefix("tmp_").tempfile_in(link.parent().unwrap_or(checkout))?;
        fs::copy(link, &draft)?;
        draft.persist(link).map(drop).map_err(|failure| failure.error)
    })
}

/// The files at or under `path` that have another name, with their sizes.
fn links_in(path: &Path) -> Vec<(u64, PathBuf)> {
    match path.symlink_metadata() {
        Ok(found) if found.is_dir() => {
            // A command may have closed a folder, to open it again once the links in it have been overlooked.
            if found.mode() & 0o700 != 0o700 {
                let _ = fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(found.mode() | 0o700));
            }
            path.read_dir().into_iter().flatten().flatten().flat_map(|entry| links_in(&entry.path())).collect()
        }
        Ok(found) if found.is_file() && found.nlink() > 1 => vec![(found.len(), path.to_owned())],
        _ => Vec::new(),
    }
}
