//! Finding this program again, to start it or to hand it to an agent.

use std::path::{Path, PathBuf};

use crate::error::{Error, Result};

/// Ask anew for each use: an upgrade can replace or remove the file while a runner or a server is at work.
pub fn this_program() -> Result<PathBuf> {
    let started_from = std::env::current_exe().ok().map(|path| without_deletion_mark(&path));
    let found = started_from.filter(|path| path.is_file()).or_else(|| which::which("git-planr").ok());
    found.ok_or_else(|| Error::not_found("git-planr was removed while it ran, and there is no other on the PATH"))
}

/// Linux adds the mark to the path once the file there is no longer the one that is running.
fn without_deletion_mark(path: &Path) -> PathBuf {
    path.to_str().and_then(|path| path.strip_suffix(" (deleted)")).map_or(path, Path::new).to_owned()
}
