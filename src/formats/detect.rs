//! Telling a format from the content.

use std::collections::BTreeMap;

use serde::de::IgnoredAny;

use super::markdown::lines::{self, Kind};
use super::{Cause, ParseError, TaskList, TextFile, backlog, beads, markdown, package, planr, taskmaster};

#[derive(Debug, Clone, PartialEq)]
pub enum Document {
    List(TaskList),
    Planr(TaskList, planr::Extras),
    Package(package::Package),
}

/// Reads a file of any known format. With `ordered`, Markdown tasks wait for those written before them.
pub fn read(file: &TextFile, ordered: bool) -> Result<Document, ParseError> {
    if let Some(json) = package::embedded(&file.text).or_else(|| json_below_title(&file.text)) {
        // Blank lines in place of what came before keep the line numbers of errors right.
        return match file.line_of(json) - 1 {
            0 => read_json(&file.name, json),
            above => read_json(&file.name, &("\n".repeat(above) + json)),
        };
    }
    if backlog::is_task(file) {
        return read_folder(&file.name, vec![Ok(file.clone())]).map(Document::List);
    }
    markdown::read(file, ordered).map(Document::List).map_err(|error| match error.cause {
        Cause::NoTasks => fenced_json(file).map_or(error, |line| Cause::FencedJson.at(&file.name, line)),
        _ => error,
    })
}

/// The line where the first code block that holds JSON begins.
fn fenced_json(file: &TextFile) -> Option<usize> {
    let lines = lines::scan(file);
    lines.chunk_by(|one, next| one.kind == next.kind).filter(|run| run[0].kind == Kind::Code).find_map(|block| {
        let inside: String = block[1..].iter().map(|line| line.raw).collect();
        starts_as_json(&inside).then_some(block[0].number)
    })
}

/// Reads the files of a Backlog.md folder. One that is broken is reported, and the others load.
pub fn read_folder(name: &str, files: Vec<Result<TextFile, ParseError>>) -> Result<TaskList, ParseError> {
    backlog::read(name, files)
}

fn json_below_title(text: &str) -> Option<&str> {
    let is_title = |line: &&str| line.trim().is_empty() || line.starts_with('#') || line.starts_with("//");
    let json = &text[text.split_inclusive('\n').take_while(is_title).map(str::len).sum()..];
    starts_as_json(json).then_some(json)
}

/// As an object or a list of them, and not as a template's `{{` or `{%`.
fn starts_as_json(text: &str) -> bool {
    let start = text.trim_start();
    let object = start.strip_prefix('[').map_or(start, str::trim_start).strip_prefix('{');
    object.is_some_and(|object| !object.starts_with(['{', '%']))
}

fn read_json(name: &str, json: &str) -> Result<Document, ParseError> {
    if json.trim_start().starts_with('[') {
        return beads::read_array(name, json).map(Document::List);
    }
    let first = serde_json::Deserializer::from_str(json).into_iter::<BTreeMap<String, IgnoredAny>>().next();
    let keys = first.transpose().map_err(|error| ParseError::json(name, &error))?.unwrap_or_default();
    let has = |key| keys.contains_key(key);
    if has(package::MARK) {
        package::read(name, json).map(Document::Package)
    } else if has("map") && (has("planr_template") || has("projects")) {
        planr::read(name, json).map(|(list, extras)| Document::Planr(list, extras))
    } else if has("tasks") {
        taskmaster::read_untagged(name, json).map(Document::List)
    } else if has("id") || has("title") {
        beads::read_lines(name, json).map(Document::List)
    } else if json.contains("\"tasks\"") {
        taskmaster::read_tagged(name, json).map(Document::List)
    } else {
        Err(Cause::UnknownJson.in_file(name))
    }
}
