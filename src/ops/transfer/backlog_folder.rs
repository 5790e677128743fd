//! Finding a Backlog.md project's folder, its config and its files.

use std::io;
use std::path::{Component, Path, PathBuf};

use super::source::{text_file, unreadable};
use crate::formats::backlog::{self, Shelf, TaskFile};
use crate::formats::{Cause, TextFile, limits};
use crate::ops::prelude::*;

const ROOT_CONFIG: &str = "backlog.config.yml";
const SHELVES: [(&str, Shelf); 4] = [
    ("tasks", Shelf::Tasks),
    ("completed", Shelf::Completed),
    ("archive/tasks", Shelf::Archive),
    ("drafts", Shelf::Drafts),
];

pub(super) struct BacklogFolder {
    path: PathBuf,
    config: Option<TextFile>,
}

impl BacklogFolder {
    /// From the project's folder, its own, or its `tasks/`.
    pub fn find(named: &Path) -> Result<Option<Self>> {
        let root_config = config_at(&[named.join(ROOT_CONFIG)])?;
        let chosen = root_config.as_ref().map(backlog::directory).transpose()?.flatten().map(PathBuf::from);
        let chosen =
            chosen.filter(|path| path.components().all(|it| matches!(it, Component::Normal(_) | Component::CurDir)));
        let below = chosen.into_iter().chain(["backlog", ".backlog", ""].map(PathBuf::from)).map(|it| named.join(it));
        let mut found = Vec::new();
        for path in below.filter(|path| path.join("tasks").is_dir() || path.join("completed").is_dir()) {
            let mut own = vec![path.join("config.yml"), path.join("config.yaml")];
            own.extend(dunce::canonicalize(&path).unwrap_or_default().ancestors().map(|it| it.join(ROOT_CONFIG)));
            found.push(Self { config: root_config.clone().or(config_at(&own)?), path });
        }
        if found.is_empty() && named.ends_with("tasks") {
            let above = named.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(Path::new("."));
            return Ok(Self::find(above)?.filter(|it| it.path.join("tasks") == above.join("tasks")));
        }
        Ok(found.into_iter().min_by_key(|folder| folder.config.is_none()))
    }

    /// That of a file on one of its shelves.
    pub fn around(file: &Path) -> Result<Option<Self>> {
        let file = dunce::canonicalize(file).unwrap_or_default();
        let shelf = file.parent().filter(|it| it.ends_with("tasks") || it.ends_with("completed"));
        shelf.and_then(Path::parent).filter(|_| is_markdown(&file)).map_or(Ok(None), Self::find)
    }

    pub fn statuses(&self) -> Result<Vec<String>> {
        Ok(self.config.as_ref().map(backlog::statuses).transpose()?.unwrap_or_default())
    }

    pub fn shelves(&self) -> Vec<(PathBuf, Shelf)> {
        SHELVES.iter().map(|(name, shelf)| (self.path.join(name), *shelf)).collect()
    }
}

fn config_at(paths: &[PathBuf]) -> Result<Option<TextFile>> {
    paths.iter().find(|path| path.is_file()).map(|path| text_file(path)).transpose()
}

fn is_markdown(path: &Path) -> bool {
    path.is_file() && path.extension().is_some_and(|it| it.eq_ignore_ascii_case("md"))
}

/// The Markdown files on `shelves`, which are within the folder that the user `named`.
pub(super) fn task_files(named: &Path, shelves: &[(PathBuf, Shelf)]) -> Result<Vec<TaskFile>> {
    let mut paths = Vec::new();
    for (folder, shelf) in shelves.iter().filter(|(folder, _)| folder.is_dir()) {
        let listed =
            folder.read_dir().and_then(|entries| entries.map(|it| Ok(it?.path())).collect::<io::Result<Vec<_>>>());
        let listed = listed.map_err(|error| unreadable(&folder.to_string_lossy(), &error))?;
        paths.extend(listed.into_iter().filter(|path| is_markdown(path)).map(|path| (*shelf, path)));
    }
    paths.sort();
    if paths.iter().filter_map(|(_, path)| path.metadata().ok()).map(|it| it.len()).sum::<u64>() > limits::BYTES as u64
    {
        return Err(Cause::TooLarge.in_file(&named.to_string_lossy()).into());
    }
    let read = |path: &PathBuf| {
        let name = path.to_string_lossy();
        let bytes = std::fs::read(path).map_err(|error| Cause::Syntax(error.to_string()).in_file(&name))?;
        TextFile::decode(&name, bytes)
    };
    Ok(paths.iter().map(|(shelf, path)| (*shelf, read(path))).collect())
}
