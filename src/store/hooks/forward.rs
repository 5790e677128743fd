//! A hooks folder of this clone's own, for when the user's must not be written to. Each hook in it runs the user's.
//!
//! An included file points git at it. That leaves the user's `core.hooksPath` as it is, for husky to write again, and
//! it lapses by itself if the clone is moved or the folder deleted.

use std::path::{Path, PathBuf};

use super::script;
use crate::error::Result;
use crate::git::Repo;

const SCRIPT: &str = include_str!("../../../hooks/forward");
/// How that script ended in git-planr 0.1.
const EARLIER_END: &str = "[ -x \"$hook\" ] || exit 0\nexec \"$hook\" \"$@\"\n";
const INCLUDED: &str = "planr/hooks.config";
pub(super) const FOLDER: &str = "planr/hooks";

const USUAL: &str = "applypatch-msg pre-applypatch post-applypatch pre-commit pre-merge-commit prepare-commit-msg \
    commit-msg post-commit pre-rebase post-checkout post-merge pre-push pre-receive update post-receive post-update \
    pre-auto-gc post-rewrite sendemail-validate p4-changelist p4-prepare-changelist p4-post-changelist p4-pre-submit";
/// By being there at all, these change what git does or slow every command. They are forwarded only if the user has them.
const RARE: [&str; 4] = ["reference-transaction", "post-index-change", "push-to-checkout", "proc-receive"];
const OF_LFS: [&str; 4] = ["pre-push", "post-checkout", "post-commit", "post-merge"];

pub(super) fn folder(repo: &Repo) -> PathBuf {
    repo.common_dir().join(FOLDER)
}

pub(super) fn is_complete(repo: &Repo, theirs: &Path) -> bool {
    RARE.iter().all(|name| !theirs.join(name).exists() || folder(repo).join(name).exists())
}

pub(super) fn install(repo: &Repo, theirs: &Path) -> Result<()> {
    let folder = folder(repo);
    for name in USUAL.split(' ').chain(RARE.into_iter().filter(|name| theirs.join(name).exists())) {
        let (path, lfs) = (folder.join(name), if OF_LFS.contains(&name) { script::lfs_block() } else { "" });
        let is_current = script::read(&path).contains(SCRIPT.split_once('\n').unwrap_or_default().1);
        if let Some(added) = added_to(&path).filter(|_| !is_current) {
            script::write(&path, &format!("{SCRIPT}{lfs}{added}"))?;
        }
    }
    let included = repo.common_dir().join(INCLUDED);
    repo.set_config_in(&included, "core.hooksPath", &slashed(&folder))?;
    exclude(repo)?;
    let escaped = |c: char| "*?[".contains(c).then_some('\\').into_iter().chain([c]);
    let here: String = slashed(repo.common_dir()).chars().flat_map(escaped).collect();
    // The first is the main worktree's git directory, and the second those of the others.
    for pattern in [here.clone(), format!("{here}/")] {
        repo.set_config(&format!("includeIf.gitdir:{pattern}.path"), INCLUDED)?;
    }
    Ok(())
}

/// What another program has appended to a forwarding hook. `None` if it has put a hook of its own there.
fn added_to(path: &Path) -> Option<String> {
    if path.symlink_metadata().is_err() {
        return Some(String::new());
    }
    let text = script::without_blocks(&script::read(path));
    let earlier = || Some(text.split_once(EARLIER_END).filter(|(start, _)| start.contains("without git-planr"))?.1);
    text.strip_prefix(SCRIPT).or_else(earlier).map(str::to_owned)
}

/// The files in the folder that hold something of another program's, which took it for the user's.
pub(super) fn foreign(repo: &Repo) -> Vec<PathBuf> {
    let files = folder(repo).read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    files.filter(|path| added_to(path).is_none_or(|added| !added.is_empty())).collect()
}

pub(super) fn is_installed(repo: &Repo) -> bool {
    repo.common_dir().join(INCLUDED).exists()
}

/// What is foreign moves to `own`, the clone's own folder, and goes beside any hook of its name there.
pub(super) fn remove(repo: &Repo, own: &Path) -> Result<()> {
    if is_installed(repo) {
        for path in foreign(repo) {
            let name = own.join(path.file_name().unwrap_or_default());
            let to = if name.symlink_metadata().is_ok() { name.with_added_extension("saved") } else { name };
            match added_to(&path) {
                Some(added) => script::write(&to, &format!("#!/bin/sh\n{added}"))?,
                None => std::fs::create_dir_all(own).and_then(|()| std::fs::rename(&path, to))?,
            }
        }
        exclude(repo)?;
        std::fs::remove_file(repo.common_dir().join(INCLUDED))?;
        std::fs::remove_dir_all(folder(repo))
            .or_else(|error| if folder(repo).exists() { Err(error) } else { Ok(()) })?;
    }
    Ok(())
}

/// Drops the includes, also those made for a place that the clone has left.
fn exclude(repo: &Repo) -> Result<()> {
    for (key, _) in repo.local_config_matching(r"^includeif\.")?.iter().filter(|(_, file)| file == INCLUDED) {
        repo.remove_config(key, INCLUDED)?;
    }
    Ok(())
}

/// Git's own spelling of a path, which on Windows has forward slashes and no prefix.
fn slashed(path: &Path) -> String {
    let path = path.to_string_lossy();
    if cfg!(windows) { path.trim_start_matches(r"\\?\").replace('\\', "/") } else { path.into_owned() }
}
