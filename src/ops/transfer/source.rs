//! Finding and reading what a user names: a file, a folder, or standard input.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::Origin;
use crate::formats::{self, Cause, Document, TextFile, limits};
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

pub struct Source {
    pub document: Document,
    /// Its place, as every clone would name it.
    pub origin: Origin,
}

impl Source {
    /// With `ordered`, Markdown tasks wait for those written before them.
    pub fn read(session: &Session, path: &Path, ordered: bool) -> Result<Self> {
        if path == Path::new("-") {
            let file = decode("standard input", io::stdin())?;
            return Ok(Self { document: formats::read(&file, ordered)?, origin: Origin::Place(file.name) });
        }
        let path = &USUAL_FILES.iter().map(|name| path.join(name)).find(|it| it.is_file()).unwrap_or(path.to_owned());
        let document = match path.is_dir() {
            true => Document::List(formats::read_folder(&path.to_string_lossy(), task_files(path)?)?),
            false => formats::read(&text_file(path)?, ordered)?,
        };
        Ok(Self { document, origin: Origin::Place(place(session, path)) })
    }
}

/// The path from the top of the checkout. Of a file elsewhere only the name, since the rest differs between machines.
fn place(session: &Session, path: &Path) -> String {
    let inside = || Some(dunce::canonicalize(path).ok()?.strip_prefix(session.checkout()?).ok()?.into());
    let relative: PathBuf = inside().unwrap_or_else(|| path.file_name().unwrap_or_default().into());
    relative.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/")
}

fn text_file(path: &Path) -> Result<TextFile> {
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

fn unreadable(name: &str, error: &io::Error) -> Error {
    let code = if error.kind() == io::ErrorKind::NotFound { Code::NotFound } else { Code::BadRequest };
    Error::new(code, format!("cannot read {name}: {error}"))
}

/// The Markdown files of a Backlog.md folder, which keeps finished tasks beside the others.
fn task_files(named: &Path) -> Result<Vec<Result<TextFile, formats::ParseError>>> {
    let backlog = [named.join("backlog"), named.to_owned()].into_iter().find(|it| it.join("tasks").is_dir());
    let folders = backlog.map_or(vec![named.to_owned()], |it| vec![it.join("tasks"), it.join("completed")]);
    let mut paths = Vec::new();
    for folder in folders.iter().filter(|folder| folder.is_dir()) {
        let listed =
            folder.read_dir().and_then(|entries| entries.map(|it| Ok(it?.path())).collect::<io::Result<Vec<_>>>());
        paths.extend(listed.map_err(|error| unreadable(&folder.to_string_lossy(), &error))?);
    }
    paths.retain(|path| path.is_file() && path.extension().is_some_and(|it| it.eq_ignore_ascii_case("md")));
    paths.sort();
    if paths.iter().filter_map(|path| path.metadata().ok()).map(|it| it.len()).sum::<u64>() > limits::BYTES as u64 {
        return Err(Cause::TooLarge.in_file(&named.to_string_lossy()).into());
    }
    let read = |path: &PathBuf| {
        let name = path.to_string_lossy();
        let bytes = std::fs::read(path).map_err(|error| Cause::Syntax(error.to_string()).in_file(&name))?;
        TextFile::decode(&name, bytes)
    };
    Ok(paths.iter().map(read).collect())
}
