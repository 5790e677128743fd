//! Replacing a file so that a reader, a crash or a power cut finds its old text or its new one, and never a part.

use std::fs::{File, Permissions};
use std::io::{self, Write};
use std::path::Path;

/// The file keeps its permissions. Its folder must exist.
pub fn write(path: &Path, text: &str) -> io::Result<()> {
    replace(path, text, None)
}

/// Likewise, but a file that is new can be run.
pub fn write_script(path: &Path, text: &str) -> io::Result<()> {
    #[cfg(unix)]
    return replace(path, text, Some(std::os::unix::fs::PermissionsExt::from_mode(0o755)));
    #[cfg(not(unix))]
    write(path, text)
}

fn replace(path: &Path, text: &str, if_new: Option<Permissions>) -> io::Result<()> {
    let folder = std::path::absolute(path)?.with_file_name("");
    // The library's own way would make a file that only its owner can read.
    let mut draft = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    if let Some(permissions) = path.metadata().map(|old| old.permissions()).ok().or(if_new) {
        draft.as_file().set_permissions(permissions)?;
    }
    draft.write_all(text.as_bytes())?;
    draft.as_file().sync_all()?;
    Ok(draft.into_temp_path().persist(path)?)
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
}
