//! Removing and mirroring folders that agents and builds have been in. No link in them is followed.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::Path;

/// Removes a file, a link or a folder, if it is there.
pub fn remove(path: &Path) -> io::Result<()> {
    match path.symlink_metadata() {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        Ok(found) if found.is_dir() => despite_read_only(path, || fs::remove_dir_all(path)),
        _ => fs::remove_file(path),
    }
}

/// Tries `work` once more with all folders under `dir` writable. Go's module cache, for one, is not.
pub fn despite_read_only<E>(dir: &Path, work: impl Fn() -> Result<(), E>) -> Result<(), E> {
    work().or_else(|_| {
        make_writable(dir);
        work()
    })
}

/// Files keep their modes, since some are hard links to the user's own.
fn make_writable(dir: &Path) {
    #[cfg(unix)]
    if let Ok(found) = dir.symlink_metadata() {
        use std::os::unix::fs::PermissionsExt;
        let _ = fs::set_permissions(dir, fs::Permissions::from_mode(found.permissions().mode() | 0o700));
    }
    entries(dir).filter(is_folder).for_each(|entry| make_writable(&entry.path()));
}

pub fn is_real_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|found| found.is_dir())
}

/// Makes `path` a folder, in place of whatever else it is.
pub fn ensure(path: &Path) -> io::Result<()> {
    if is_real_folder(path) { Ok(()) } else { remove(path).and_then(|()| fs::create_dir_all(path)) }
}

/// None if `dir` cannot be read.
pub fn entries(dir: &Path) -> impl Iterator<Item = fs::DirEntry> + use<> {
    dir.read_dir().into_iter().flatten().flatten()
}

pub fn is_folder(entry: &fs::DirEntry) -> bool {
    entry.file_type().is_ok_and(|kind| kind.is_dir())
}

/// Removes all that is in `dir` but the folders with these names.
pub fn clear_except(dir: &Path, kept: &[&str]) -> io::Result<()> {
    let is_kept = |entry: &fs::DirEntry| is_folder(entry) && kept.iter().any(|name| entry.file_name() == *name);
    entries(dir).filter(|entry| !is_kept(entry)).try_for_each(|entry| remove(&entry.path()))
}

/// Gives `to` each file under `from` that it lacks, by `put`. Tells whether none vanished meanwhile.
pub fn complete(from: &Path, to: &Path, put: &impl Fn(&Path, &Path) -> io::Result<()>) -> io::Result<bool> {
    let mut found: Vec<_> = entries(from).collect();
    // `git gc` moves objects into packs, so with `pack` last none is missed.
    found.sort_by_cached_key(fs::DirEntry::file_name);
    if !found.is_empty() {
        ensure(to)?;
    }
    let mut is_whole = true;
    for entry in found {
        let (source, copy) = (entry.path(), to.join(entry.file_name()));
        if is_folder(&entry) || entry.file_type()?.is_symlink() && source.is_dir() {
            is_whole &= complete(&source, &copy, put)?;
        } else if copy.symlink_metadata().is_err() {
            match put(&source, &copy) {
                Err(error) if error.kind() == ErrorKind::NotFound => is_whole = false,
                other => other?,
            }
        }
    }
    Ok(is_whole)
}

/// A hard link, or a copy across file systems. A copy that is cut short never has the final name.
pub fn link(from: &Path, to: &Path) -> io::Result<()> {
    fs::hard_link(from, to).or_else(|_| {
        let draft = to.with_file_name("tmp_copy");
        remove(&draft).and_then(|()| fs::copy(from, &draft)).and_then(|_| fs::rename(&draft, to))
    })
}

/// Removes from `copy` what `original` does not have.
pub fn prune(original: &Path, copy: &Path) -> io::Result<()> {
    entries(copy).try_for_each(|entry| match original.join(entry.file_name()) {
        counterpart if !counterpart.exists() => remove(&entry.path()),
        counterpart if is_folder(&entry) => prune(&counterpart, &entry.path()),
        _ => Ok(()),
    })
}
