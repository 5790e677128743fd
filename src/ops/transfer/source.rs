//! Finding and reading what a user names: a file, a folder, or standard input.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::Origin;
use super::backlog_folder::{BacklogFolder, task_files};
use crate::error::quoted;
use crate::formats::backlog::{self, Shelf};
use crate::formats::{self, Document, Format, Options, TextFile, limits};
use crate::ops::prelude::*;

/// Where other tools keep their list, below a project's folder or their own.
const USUAL_FILES: [&str; 6] = [
    ".beads/issues.jsonl",
    "issues.jsonl",
    ".taskmaster/tasks/tasks.json",
    "tasks/tasks.json",
    "tasks.json",
    "tasks.md",
];

const OPENSPEC_CHANGES: &str = "openspec/changes";

pub struct Source {
    pub document: Document,
    /// Its place, as every clone would name it.
    pub origin: Origin,
}

impl Source {
    pub fn read(session: &Session, path: &Path, mut options: Options) -> Result<Self> {
        if let Some(repo) = session.users_repo() {
            options.home_urls =
                repo.home_remote().map(|it| it.url).into_iter().chain(repo.config("planr.forgeUrl")).collect();
        }
        if path == Path::new("-") {
            let file = decode("standard input", io::stdin())?;
            return Ok(Self { document: formats::read(&file, &options)?, origin: Origin::Place(file.name) });
        }
        let path = &list_within(path)?;
        let backlog = if path.is_dir() { BacklogFolder::find(path)? } else { BacklogFolder::around(path)? };
        options.statuses = backlog.as_ref().map(BacklogFolder::statuses).transpose()?.unwrap_or_default();
        let mut document = if path.is_dir() {
            let shelves = backlog.map_or_else(|| vec![(path.clone(), Shelf::Tasks)], |it| it.shelves());
            Document::List(backlog::read(&path.to_string_lossy(), task_files(path, &shelves)?, &options.statuses)?)
        } else {
            formats::read(&text_file(path)?, &options)?
        };
        // Only its place tells OpenSpec's list from others of the same shape.
        if let Document::List(list) = &mut document
            && matches!(list.format, Format::Kiro | Format::Markdown | Format::SpecKit)
            && dunce::canonicalize(path).is_ok_and(|path| path.ancestors().any(|it| it.ends_with(OPENSPEC_CHANGES)))
        {
            list.format = Format::OpenSpec;
        }
        Ok(Self { document, origin: Origin::Place(place(session, path)) })
    }
}

/// The one list in a tool's folder, or else `named` itself.
fn list_within(named: &Path) -> Result<PathBuf> {
    if let Some(file) = USUAL_FILES.iter().map(|name| named.join(name)).find(|it| it.is_file()) {
        return Ok(file);
    }
    let folders = [named.join(OPENSPEC_CHANGES), named.join("changes"), named.to_owned()];
    let changes = folders.iter().filter(|it| it.ends_with(OPENSPEC_CHANGES)).find_map(|it| it.read_dir().ok());
    let mut lists: Vec<_> = changes.into_iter().flatten().flatten().map(|it| it.path().join("tasks.md")).collect();
    lists.retain(|list| list.is_file());
    lists.sort();
    match &lists[..] {
        [] => Ok(named.to_owned()),
        _ if BacklogFolder::find(named)?.is_some() => Ok(named.to_owned()),
        [only] => Ok(only.clone()),
        [first, ..] => Err(Error::bad_request(format!("OpenSpec has {} changes here; name one of them", lists.len()))
            .hint(format!("import --preview -- {}", quoted(&first.to_string_lossy())))),
    }
}

/// The path from the top of the checkout. Of a file elsewhere only the name, since the rest differs between machines.
fn place(session: &Session, path: &Path) -> String {
    let inside = || Some(dunce::canonicalize(path).ok()?.strip_prefix(session.checkout()?).ok()?.into());
    let relative: PathBuf = inside().unwrap_or_else(|| path.file_name().unwrap_or_default().into());
    relative.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/")
}

pub(super) fn text_file(path: &Path) -> Result<TextFile> {
    let name = path.to_string_lossy();
    let file = File::open(path).map_err(|error| unreadable(&name, &error))?;
    match path.extension().is_some_and(|extension| extension == "gz") {
        true => decode(&name, flate2::read::MultiGzDecoder::new(file)),
        false => decode(&name, file),
    }
}

fn decode(name: &str, reader: impl Read) -> Result<TextFile> {
    let mut bytes = Vec::new();
    reader.take(limits::BYTES as u64 + 1).read_to_end(&mut bytes).map_err(|error| unreadable(name, &error))?;
    Ok(TextFile::decode(name, bytes)?)
}

pub(super) fn unreadable(name: &str, error: &io::Error) -> Error {
    let code = if error.kind() == io::ErrorKind::NotFound { Code::NotFound } else { Code::BadRequest };
    Error::new(code, format!("cannot read {name}: {error}"))
}
