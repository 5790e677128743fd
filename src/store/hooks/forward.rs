//! A hooks folder of this clone's own, for when the user's must not be written to. Each hook in it runs the user's.
//!
//! An included file points git at it. That leaves the user's `core.hooksPath` as it is, for husky to write again, and
//! it lapses by itself if the clone is moved or the folder deleted.

use std::path::{Path, PathBuf};

use super::script;
use crate::error::Result;
use crate::git::Repo;

const SCRIPT: &str = include_str!("../../../hooks/forward");
const INCLUDED: &str = "planr/hooks.config";
pub(super) const FOLDER: &str = "planr/hooks";

const USUAL: &str = "applypatch-msg pre-applypatch post-applypatch pre-commit pre-merge-commit prepare-commit-msg \
    commit-msg post-commit pre-rebase post-checkout post-merge pre-push pre-receive update post-receive post-update \
    pre-auto-gc post-rewrite sendemail-validate p4-changelist p4-prepare-changelist p4-post-changelist p4-pre-submit";
/// By being there at all, these change what git does or slow every command. They are forwarded only if the user has them.
const RARE: [&str; 4] = ["reference-transaction", "post-index-change", "push-to-checkout", "proc-receive"];

pub(super) fn folder(repo: &Repo) -> PathBuf {
    repo.common_dir().join(FOLDER)
}

pub(super) fn is_complete(repo: &Repo, theirs: &Path) -> bool {
    RARE.iter().all(|name| !theirs.join(name).exists() || folder(repo).join(name).exists())
}

pub(super) fn install(repo: &Repo, theirs: &Path) -> Result<()> {
    let folder = folder(repo);
    for name in USUAL.split(' ').chain(RARE.into_iter().filter(|name| theirs.join(name).exists())) {
        if !folder.join(name).exists() {
            script::write(&folder.join(name), SCRIPT)?;
        }
    }
    let included = repo.common_dir().join(INCLUDED);
    repo.git().args(["config", "--file"]).arg(included).arg("core.hooksPath").arg(slashed(&folder)).run()?;
    exclude(repo)?;
    let escaped = |c: char| "*?[".contains(c).then_some('\\').into_iter().chain([c]);
    let here: String = slashed(repo.common_dir()).chars().flat_map(escaped).collect();
    // The first is the main worktree's git directory, and the second those of the others.
    for pattern in [here.clone(), format!("{here}/")] {
        repo.git().args(["config", &format!("includeIf.gitdir:{pattern}.path"), INCLUDED]).run()?;
    }
    Ok(())
}

pub(super) fn is_installed(repo: &Repo) -> bool {
    repo.common_dir().join(INCLUDED).exists()
}

pub(super) fn remove(repo: &Repo) -> Result<()> {
    if is_installed(repo) {
        exclude(repo)?;
        std::fs::remove_file(repo.common_dir().join(INCLUDED))?;
        std::fs::remove_dir_all(folder(repo))
            .or_else(|error| if folder(repo).exists() { Err(error) } else { Ok(()) })?;
    }
    Ok(())
}

/// Drops the includes, also those made for a place that the clone has left.
fn exclude(repo: &Repo) -> Result<()> {
    let asked = repo.git().args(["config", "--local", "--null", "--name-only", "--fixed-value", "--get-regexp"]);
    for key in asked.args([r"^includeif\.", INCLUDED]).output()?.text().split_terminator('\0') {
        repo.remove_config(key, INCLUDED)?;
    }
    Ok(())
}

/// Git's own spelling of a path, which on Windows has forward slashes and no prefix.
fn slashed(path: &Path) -> String {
    let path = path.to_string_lossy();
    if cfg!(windows) { path.trim_start_matches(r"\\?\").replace('\\', "/") } else { path.into_owned() }
}
