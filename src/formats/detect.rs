//! Telling a format from the content.

use std::collections::BTreeMap;

use serde::de::IgnoredAny;

use super::backlog::{self, Shelf};
use super::markdown::lines::{self, Kind};
use super::table::{self, Table};
use super::{Cause, Options, ParseError, TaskList, TextFile, beads, issues, markdown, package, planr, taskmaster};

#[derive(Debug, Clone, PartialEq)]
#[expect(clippy::large_enum_variant, reason = "a command reads one")]
pub enum Document {
    List(TaskList),
    Planr(TaskList, planr::Extras),
    Package(package::Package),
}

/// Reads a file of any known format.
pub fn read(file: &TextFile, options: &Options) -> Result<Document, ParseError> {
    if let Some(json) = package::embedded(&file.text).or_else(|| json_below_title(&file.text)) {
        // Blank lines in place of what came before keep the line numbers of errors right.
        return match file.line_of(json) - 1 {
            0 => read_json(&file.name, json, options),
            above => read_json(&file.name, &("\n".repeat(above) + json), options),
        };
    }
    if backlog::is_task(file) {
        return backlog::read(&file.name, vec![(Shelf::Tasks, Ok(file.clone()))], &options.statuses)
            .map(Document::List);
    }
    if let Some(table) = Table::find(file) {
        return table::read(file, &table, options).map(Document::List);
    } else if table::is_named_so(file) {
        return Err(Cause::NoHeadings.in_file(&file.name));
    }
    markdown::read(file, !options.parallel).map(Document::List).map_err(|error| match error.cause {
        Cause::NoTasks if file.text.trim() == "[]" => Cause::Syntax("the list is empty".into()).in_file(&file.name),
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

/// Below comments, or below one line of words.
fn json_below_title(text: &str) -> Option<&str> {
    fn below(text: &str) -> &str {
        let is_comment = |line: &&str| line.trim().is_empty() || line.starts_with('#') || line.starts_with("//");
        &text[text.split_inclusive('\n').take_while(is_comment).map(str::len).sum()..]
    }
    let json = below(text);
    let title =
        json.split_once('\n').filter(|(title, _)| title.starts_with(char::is_alphanumeric) && !title.contains('['));
    [Some(json), title.map(|(_, rest)| below(rest))].into_iter().flatten().find(|json| starts_as_json(json))
}

/// From the first brace on, if only the brackets of lists come before it.
fn first_object(text: &str) -> &str {
    text.trim_start_matches(|c: char| c == '[' || c.is_whitespace())
}

/// As an object or a list of them, and not as a template's `{{` or `{%`.
fn starts_as_json(text: &str) -> bool {
    first_object(text).strip_prefix('{').is_some_and(|object| !object.starts_with(['{', '%']))
}

fn read_json(name: &str, json: &str, options: &Options) -> Result<Document, ParseError> {
    let is_array = json.trim_start().starts_with('[');
    let start = if is_array { first_object(json) } else { json };
    let first = serde_json::Deserializer::from_str(start).into_iter::<BTreeMap<String, IgnoredAny>>().next();
    // In an array, the reader finds the fault again and knows its line.
    let first = first.filter(|first| first.is_ok() || !is_array);
    let keys = first.transpose().map_err(|error| ParseError::json(name, &error))?.unwrap_or_default();
    let has = |key| keys.contains_key(key);
    let is_issue = ["number", "url", "body", "state"].into_iter().any(has) && !has("status") && !has("tasks");
    if is_issue && (has("title") || has("number")) {
        return issues::read(name, json, options).map(Document::List);
    } else if is_array {
        return beads::read_array(name, json).map(Document::List);
    }
    if has(package::MARK) {
        package::read(name, json).map(Document::Package)
    } else if has("map") && (has("planr_template") || has("projects")) {
        planr::read(name, json).map(|(list, extras)| Document::Planr(list, extras))
    } else if has("tasks") {
        taskmaster::read_untagged(name, json).map(Document::List)
    } else if ["id", "title", "_type", "_schema"].into_iter().any(has) {
        beads::read_lines(name, json).map(Document::List)
    } else if json.contains("\"tasks\"") {
        taskmaster::read_tagged(name, json).map(Document::List)
    } else {
        Err(Cause::UnknownJson.in_file(name))
    }
}
