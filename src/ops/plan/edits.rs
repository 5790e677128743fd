//! Noticing, at the cost of a `stat` for each, that a working copy has been edited.

use std::fs::Metadata;
use std::path::Path;
use std::time::Duration;

use super::copies;
use crate::model::record::{PlanFile, RecordId};
use crate::ops::prelude::*;
use crate::ops::working_copy;

const FOLDER: &str = ".planr/plans";
/// The sizes and times of the copies when the map last had all their edits, as a hash.
const STAMP: &str = ".planr/plans/.saved";
/// A file this young can change again without its time changing, on the coarsest file systems.
const RACY: Duration = Duration::from_secs(2);

/// Every command does this first, since `git status` does not show the copies and `git clean -x` deletes them.
pub fn save_edited_copies(session: &Session) {
    let Some(folder) = working_copy::locate(session, FOLDER).ok().flatten() else { return };
    let files = markdown_in(&folder, FOLDER, true);
    if files.is_empty() {
        return;
    }
    let states: String = files.iter().map(|(path, file)| format!("{path} {}\n", state(file))).collect();
    let stamp = RecordId::of(states.as_bytes()).to_string();
    if copies::read(session, STAMP).is_ok_and(|last| last.as_ref() == Some(&stamp)) {
        return;
    }
    let is_young = |file: &Metadata| file.modified().is_ok_and(|time| time.elapsed().is_ok_and(|age| age < RACY));
    let is_racy = files.iter().any(|(_, file)| is_young(file));
    let is_edited = copies::any_edited(session, files.iter().map(|(path, _)| path.as_str()));
    if (!is_edited || copies::try_exchange(session)) && !is_racy {
        // Without it, the next command reads the copies again.
        let _ = working_copy::write(session, STAMP, &stamp);
    }
}

/// No link is followed. A product plan's files are one level down.
fn markdown_in(folder: &Path, relative: &str, is_top: bool) -> Vec<(String, Metadata)> {
    let mut found = Vec::new();
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        let (Ok(name), Ok(file)) = (entry.file_name().into_string(), entry.metadata()) else { continue };
        let path = format!("{relative}/{name}");
        if file.is_dir() && is_top {
            found.extend(markdown_in(&entry.path(), &path, false));
        } else if file.is_file() && PlanFile::is_name(&name) {
            found.push((path, file));
        }
    }
    found
}

fn state(file: &Metadata) -> String {
    // A copy that keeps the time of its source, as with `cp -p`, still changes this one.
    #[cfg(unix)]
    let changed = std::os::unix::fs::MetadataExt::ctime(file);
    #[cfg(not(unix))]
    let changed = 0;
    format!("{} {:?} {changed}", file.len(), file.modified().ok())
}
