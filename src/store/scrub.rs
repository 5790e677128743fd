//! Taking redacted text out of the plain files that hold copies of the map's.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::Store;
use crate::error::{Error, Result};
use crate::git::Worktree;
use crate::model::secret::Secrets;

/// Lists files that the store does not know of. It is called only for a redaction.
pub(super) type FileLister = Box<dyn Fn() -> Vec<PathBuf>>;

impl Store {
    /// Has each redaction, made here or received, reach the files that `list` then names.
    pub fn also_scrubbing(self, list: impl Fn() -> Vec<PathBuf> + 'static) -> Self {
        Self { more_to_scrub: Box::new(list), ..self }
    }

    /// Scrubs the working copies in every checkout, the store's own notes, and the files of [`Self::also_scrubbing`].
    pub fn scrub_files(&self, secrets: &Secrets) -> Result<()> {
        if secrets.is_empty() {
            return Ok(());
        }
        Worktree::all(&self.repo).iter().try_for_each(|worktree| scrub_working_copies(&worktree.dir, secrets))?;
        // These name workers, and quote the remote.
        let own = entries(&self.folder.join("clocks")).into_iter().chain([self.folder.join("refused")]);
        let mut files = own.chain((self.more_to_scrub)()).filter(|file| !file.is_symlink());
        files.try_for_each(|file| scrub_file(&file, secrets).map_err(cannot_scrub(&file)))
    }
}

/// Scrubs the texts and names of the files under `.planr/`, in the folders that git-planr keeps out of git.
pub fn scrub_working_copies(checkout: &Path, secrets: &Secrets) -> Result<()> {
    let is_ours = |folder: &PathBuf| fs::read(folder.join(".gitignore")).is_ok_and(|rules| rules == b"*\n");
    let mut folders = entries(&checkout.join(".planr")).into_iter().filter(is_ours);
    folders.try_for_each(|folder| scrub_folder(&folder, secrets).map_err(cannot_scrub(&folder)))
}

fn cannot_scrub(path: &Path) -> impl Fn(io::Error) -> Error {
    move |error| Error::from(error).during(format!("cannot scrub {}", path.display()))
}

fn scrub_folder(folder: &Path, secrets: &Secrets) -> io::Result<()> {
    for path in entries(folder) {
        if path.is_dir() {
            scrub_folder(&path, secrets)?;
        } else {
            scrub_file(&path, secrets)?;
        }
        let renamed = folder.join(secrets.scrub(&path.file_name().unwrap_or_default().to_string_lossy()));
        if !renamed.exists() {
            fs::rename(path, renamed)?;
        }
    }
    Ok(())
}

/// In place, since a running agent may have its log open. A log need not be UTF-8 throughout.
fn scrub_file(path: &Path, secrets: &Secrets) -> io::Result<()> {
    let Ok(bytes) = fs::read(path) else { return Ok(()) };
    let mut scrubbed = Vec::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        scrubbed.extend(secrets.scrub(chunk.valid()).as_bytes());
        scrubbed.extend(chunk.invalid());
    }
    if scrubbed == bytes { Ok(()) } else { fs::write(path, scrubbed) }
}

/// No link is followed, since one may lead out of the checkout.
fn entries(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().ok().filter(|_| !folder.is_symlink()).into_iter().flatten().flatten();
    entries.map(|entry| entry.path()).filter(|path| !path.is_symlink()).collect()
}
