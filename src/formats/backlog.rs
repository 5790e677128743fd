//! Backlog.md: a folder with one Markdown file a task, its fields in YAML front matter.

use std::collections::HashSet;
use std::fmt;

use serde::Deserialize;
use serde::de::{self, Deserializer, SeqAccess, Visitor};

use super::graph::{Duplicates, ParsedTask, TaskListBuilder};
use super::text::strip_prefix_ignoring_case;
use super::{Cause, Format, ParseError, Reason, SkipKind, Skipped, Status, Task, TaskList, TextFile, values};

/// The folder that a task's file is in.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Shelf {
    Tasks,
    Completed,
    Archive,
    Drafts,
}

pub type TaskFile = (Shelf, Result<TextFile, ParseError>);

#[derive(Default, Deserialize)]
#[serde(default)]
struct Fields {
    id: Option<String>,
    title: Option<String>,
    status: Option<String>,
    priority: Option<String>,
    created_date: Option<String>,
    updated_date: Option<String>,
    due_date: Option<String>,
    milestone: Option<String>,
    parent_task_id: Option<String>,
    #[serde(deserialize_with = "one_or_many")]
    assignee: Vec<String>,
    #[serde(deserialize_with = "one_or_many")]
    labels: Vec<String>,
    #[serde(deserialize_with = "one_or_many")]
    dependencies: Vec<String>,
    #[serde(deserialize_with = "one_or_many")]
    references: Vec<String>,
}

pub(super) fn is_task(file: &TextFile) -> bool {
    let has = |yaml: &str, key| yaml.lines().any(|line| line.starts_with(key));
    file.front_matter().is_some_and(|(yaml, _)| ["id:", "title:", "status:"].into_iter().all(|key| has(yaml, key)))
}

/// The columns of the board, from the project's config.
pub fn statuses(config: &TextFile) -> Result<Vec<String>, ParseError> {
    Ok(setting(config, "statuses:")?.unwrap_or_default())
}

/// Where the config at the top of a project says that its tasks are.
pub fn directory(config: &TextFile) -> Result<Option<String>, ParseError> {
    setting(config, "backlog_directory:")
}

/// Backlog.md reads its config key by key, so the rest need not be YAML.
fn setting<T: de::DeserializeOwned>(config: &TextFile, key: &str) -> Result<Option<T>, ParseError> {
    let mut lines = config.text.lines().skip_while(|line| !line.starts_with(key));
    let Some(first) = lines.next() else { return Ok(None) };
    let rest = lines.take_while(|line| !line.starts_with(char::is_alphabetic));
    let yaml = std::iter::once(&first[key.len()..]).chain(rest).collect::<Vec<_>>().join("\n");
    let refuse =
        |_| Cause::Syntax(format!("the value of `{key}` is not valid")).at(&config.name, config.line_of(first));
    serde_saphyr::from_str(&yaml).map_err(refuse)
}

/// A file that is broken is reported, and the others load. `files` are in the order of their shelves.
pub fn read(folder: &str, files: Vec<TaskFile>, statuses: &[String]) -> Result<TaskList, ParseError> {
    let mut builder = TaskListBuilder::new(folder, Format::BacklogMd);
    let (mut first_error, mut active) = (None, HashSet::new());
    for (shelf, file) in files {
        let mut parsed = match file.and_then(|file| parsed_task(&file, statuses, &mut builder)) {
            Ok(Some(parsed)) => parsed,
            Ok(None) => continue,
            Err(error) => {
                builder.skipped.push(error.clone().into());
                first_error.get_or_insert(error);
                continue;
            }
        };
        let task = &mut parsed.task;
        let left_out = match shelf {
            Shelf::Drafts => Some((Reason::NotWork, "is a draft")),
            Shelf::Archive if active.contains(&task.id) => {
                Some((Reason::Duplicate, "is archived, and its id is in use again"))
            }
            _ => None,
        };
        if let Some((reason, why)) = left_out {
            builder.skipped.push(Skipped::new(SkipKind::File, task.shown(), reason, format!("{} {why}", task.shown())));
            continue;
        }
        match shelf {
            Shelf::Completed if !task.status.is_settled() => task.status = Status::Done,
            Shelf::Archive if !task.status.is_settled() => task.status = Status::Cancelled,
            _ => {}
        }
        active.extend((shelf != Shelf::Archive).then(|| task.id.clone()));
        builder.push(parsed)?;
    }
    if builder.is_empty() {
        return Err(first_error.unwrap_or_else(|| Cause::NoTaskFiles.in_file(folder)));
    }
    builder.finish(Some("backlog".into()), Duplicates::RevisionsIfTitledAlike)
}

/// The last column of the board is the finished one, whatever it is called.
fn status(word: &str, columns: &[String]) -> Status {
    let named = values::status(word);
    let mut columns = columns.iter().map(|column| values::status(column)).filter(|it| *it != Status::Cancelled);
    match (columns.next(), columns.next_back()) {
        _ if named.is_settled() => named,
        (_, Some(last)) if last == named => Status::Done,
        (Some(first), _) if first == named => Status::Open,
        _ => named,
    }
}

/// In YAML no plain value starts with `@`, but Backlog.md takes a handle without quotes.
fn quote_handles(line: &str) -> String {
    let quoted = |value: &str| match value.trim() {
        handle if handle.starts_with('@') => format!("'{}'", handle.replace('\'', "''")),
        _ => value.to_owned(),
    };
    let Some((key, value)) = line.split_once(if line.trim_start().starts_with("- ") { '-' } else { ':' }) else {
        return line.to_owned();
    };
    let start = &line[..=key.len()];
    match value.trim().strip_prefix('[').and_then(|list| list.strip_suffix(']')) {
        Some(list) => format!("{start} [{}]", list.split(',').map(quoted).collect::<Vec<_>>().join(",")),
        None if value.trim().starts_with('@') => format!("{start} {}", quoted(value)),
        None => line.to_owned(),
    }
}

fn parsed_task(
    file: &TextFile,
    statuses: &[String],
    builder: &mut TaskListBuilder,
) -> Result<Option<ParsedTask>, ParseError> {
    let refuse = |why: &str, line| Cause::Syntax(why.to_owned()).at(&file.name, line);
    let Some((yaml, body)) = file.front_matter() else {
        if file.text.trim_start().starts_with("---") {
            return Err(refuse("the front matter has no closing `---`", 1));
        }
        let message = format!("{} has no front matter, so it is no task", file.name);
        builder.skipped.push(Skipped::new(SkipKind::File, &file.name, Reason::NotATask, message));
        return Ok(None);
    };
    let valid: String = yaml.lines().map(|line| quote_handles(line) + "\n").collect();
    let fields: Fields = serde_saphyr::from_str(&valid).map_err(|error| {
        let line = error.location().map_or(0, |location| (location.line() as usize).saturating_sub(1));
        let why = error.without_snippet().to_string();
        let why = why.rsplit_once(" at line ").map_or(&*why, |(why, _)| why);
        refuse(&format!("the front matter is not valid YAML: {why}"), file.line_of(yaml) + line)
    })?;
    let (Some(name), Some(title)) = (fields.id.filter(|id| !id.trim().is_empty()), fields.title) else {
        return Err(refuse("the front matter needs an `id` and a `title`", 1));
    };
    let is_marker =
        |line: &&str| line.starts_with("<!--") && (line.ends_with(":BEGIN -->") || line.ends_with(":END -->"));
    let description = body.lines().filter(|line| !is_marker(&line.trim())).collect::<Vec<_>>().join("\n");
    let description = description.trim();
    // Backlog.md never counts a dependency that it cannot find as met.
    for blocker in &fields.dependencies {
        builder.may_be_absent(Task { id: number(blocker), name: Some(blocker.clone()), ..Task::default() });
    }
    let created = fields.created_date.as_deref().and_then(values::moment);
    let task = Task {
        id: number(&name),
        title,
        description: strip_prefix_ignoring_case(description, "## Description\n").unwrap_or(description).trim().into(),
        status: status(&fields.status.unwrap_or_default(), statuses),
        priority: builder.priority(&name, &fields.priority.unwrap_or_default()),
        labels: fields.labels.into_iter().chain(fields.milestone).collect(),
        after: fields.dependencies.iter().map(|id| number(id)).collect(),
        refs: fields.references,
        assignee: builder.assignee(&name, fields.assignee.into_iter()),
        due: builder.day(&name, &fields.due_date.unwrap_or_default()),
        created,
        updated: fields.updated_date.as_deref().and_then(values::moment).or(created),
        name: Some(name),
        ..Task::default()
    };
    Ok(Some(ParsedTask {
        parents: fields.parent_task_id.iter().filter(|id| !id.trim().is_empty()).map(|id| number(id)).collect(),
        ..ParsedTask::of(task)
    }))
}

/// An id without prefix or padding: a project can change both, and old links keep the old spelling.
fn number(id: &str) -> String {
    let id = id.trim();
    let digits = id.rsplit('-').next().unwrap_or(id);
    let parts: Result<Vec<String>, _> =
        digits.split('.').map(|part| part.parse::<u64>().map(|n| n.to_string())).collect();
    parts.map_or_else(|_| id.to_lowercase(), |parts| parts.join("."))
}

fn one_or_many<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    struct OneOrMany;

    impl<'de> Visitor<'de> for OneOrMany {
        type Value = Vec<String>;

        fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
            f.write_str("a list")
        }

        fn visit_unit<E: de::Error>(self) -> Result<Self::Value, E> {
            Ok(vec![])
        }

        fn visit_u64<E: de::Error>(self, number: u64) -> Result<Self::Value, E> {
            Ok(vec![number.to_string()])
        }

        fn visit_str<E: de::Error>(self, text: &str) -> Result<Self::Value, E> {
            Ok(text.split(',').map(str::trim).filter(|part| !part.is_empty()).map(str::to_owned).collect())
        }

        fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Self::Value, A::Error> {
            std::iter::from_fn(|| list.next_element().transpose()).collect()
        }
    }

    deserializer.deserialize_any(OneOrMany)
}
