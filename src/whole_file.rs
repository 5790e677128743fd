//! Replacing a file by a rename, so that a reader or a crash finds its old text or its new one, and never a part.

use std::fs::{File, Permissions};
use std::io::{self, Write};
use std::path::Path;

/// The file keeps its permissions, and is whole after a power cut too. Its folder must exist.
pub fn write(path: &Path, text: &str) -> io::Result<()> {
    replace(path, text, None, Fsync::Yes)
}

/// Like [`write`], but it fails if there is a file already.
pub fn write_new(path: &Path, text: &str) -> io::Result<()> {
    Ok(draft(path, text, None, Fsync::Yes)?.persist_noclobber(path)?)
}

/// Like [`write`], but a file that is new can be run.
pub fn write_script(path: &Path, text: &str) -> io::Result<()> {
    replace(path, text, permissions(0o755), Fsync::Yes)
}

/// Like [`write`], but only its owner can read a file that is new.
pub fn write_private(path: &Path, text: &str) -> io::Result<()> {
    replace(path, text, permissions(0o600), Fsync::Yes)
}

/// For a note that a daily command writes, and that a power cut may take. The caller holds a lock, so the temporary
/// file is always `<path>-draft`, where a redaction finds it after a crash.
pub fn write_unsynced(path: &Path, text: &str) -> io::Result<()> {
    replace(path, text, None, Fsync::No)
}

#[derive(PartialEq)]
enum Fsync {
    Yes,
    No,
}

#[cfg_attr(not(unix), expect(unused_variables))]
fn permissions(mode: u32) -> Option<Permissions> {
    #[cfg(unix)]
    return Some(std::os::unix::fs::PermissionsExt::from_mode(mode));
    #[cfg(not(unix))]
    None
}

fn replace(path: &Path, text: &str, if_new: Option<Permissions>, fsync: Fsync) -> io::Result<()> {
    Ok(draft(path, text, if_new, fsync)?.persist(path)?)
}

fn draft(path: &Path, text: &str, if_new: Option<Permissions>, fsync: Fsync) -> io::Result<tempfile::TempPath> {
    let folder = std::path::absolute(path)?.with_file_name("");
    let (mut name, mut options) = (tempfile::Builder::new(), File::options());
    match fsync {
        Fsync::Yes => options.create_new(true),
        Fsync::No => {
            name.prefix(path.file_name().unwrap_or_default()).rand_bytes(0).suffix("-draft");
            options.create(true).truncate(true)
        }
    };
    // The library's own way would make a file that only its owner can read.
    let mut draft = name.make_in(folder, |path| options.write(true).open(path))?;
    if let Some(permissions) = path.metadata().map(|old| old.permissions()).ok().or(if_new) {
        draft.as_file().set_permissions(permissions)?;
    }
    draft.write_all(text.as_bytes())?;
    if fsync == Fsync::Yes {
        draft.as_file().sync_all()?;
    }
    Ok(draft.into_temp_path())
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs;
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    fn a_file_keeps_its_permissions_and_no_draft_is_left() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("file");
        let mode = || path.metadata().unwrap().permissions().mode() & 0o777;
        write_script(&path, "first").unwrap();
        assert_eq!(mode(), 0o755);

        fs::set_permissions(&path, Permissions::from_mode(0o600)).unwrap();
        write(&path, "second").unwrap();
        assert_eq!((mode(), fs::read_to_string(&path).unwrap()), (0o600, "second".to_owned()));
        assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    }

    #[test]
    fn a_private_file_stays_private_when_a_link_to_it_is_replaced() {
        let folder = tempfile::tempdir().unwrap();
        let [file, link] = ["file", "link"].map(|name| folder.path().join(name));
        write_private(&file, "first").unwrap();
        std::os::unix::fs::symlink(&file, &link).unwrap();
        fs::write(folder.path().join("link-draft"), "left by a crash").unwrap();
        write_unsynced(&link, "second").unwrap();
        assert_eq!(link.symlink_metadata().unwrap().permissions().mode() & 0o777, 0o600);
        assert_eq!([file, link].map(|path| fs::read_to_string(path).unwrap()), ["first", "second"]);
        assert_eq!(folder.path().read_dir().unwrap().count(), 2);
    }
}
