//! Backlog.md: a folder with one Markdown file a task, its fields in YAML front matter.

use std::fmt;

use serde::Deserialize;
use serde::de::{self, Deserializer, SeqAccess, Visitor};

use super::graph::{Duplicates, ParsedTask, TaskListBuilder};
use super::text::strip_prefix_ignoring_case;
use super::{Cause, Format, ParseError, Reason, SkipKind, Skipped, Task, TaskList, TextFile, values};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Fields {
    id: Option<String>,
    title: Option<String>,
    status: Option<String>,
    priority: Option<String>,
    created_date: Option<String>,
    updated_date: Option<String>,
    milestone: Option<String>,
    parent_task_id: Option<String>,
    #[serde(deserialize_with = "one_or_many")]
    labels: Vec<String>,
    #[serde(deserialize_with = "one_or_many")]
    dependencies: Vec<String>,
    #[serde(deserialize_with = "one_or_many")]
    references: Vec<String>,
}

pub fn is_task(file: &TextFile) -> bool {
    let has = |yaml: &str, key| yaml.lines().any(|line| line.starts_with(key));
    file.front_matter().is_some_and(|(yaml, _)| ["id:", "title:", "status:"].into_iter().all(|key| has(yaml, key)))
}

pub fn read(folder: &str, files: Vec<Result<TextFile, ParseError>>) -> Result<TaskList, ParseError> {
    let mut builder = TaskListBuilder::new(folder, Format::BacklogMd);
    let mut first_error = None;
    for file in files {
        match file.and_then(|file| parsed_task(&file, &mut builder)) {
            Ok(Some(parsed)) => builder.push(parsed)?,
            Ok(None) => {}
            Err(error) => {
                builder.skipped.push(error.clone().into());
                first_error.get_or_insert(error);
            }
        }
    }
    if builder.is_empty() {
        return Err(first_error.unwrap_or_else(|| Cause::NoTaskFiles.in_file(folder)));
    }
    builder.finish(Some("backlog".into()), Duplicates::RevisionsIfTitledAlike)
}

fn parsed_task(file: &TextFile, builder: &mut TaskListBuilder) -> Result<Option<ParsedTask>, ParseError> {
    let refuse = |why: &str, line| Cause::Syntax(why.to_owned()).at(&file.name, line);
    let Some((yaml, body)) = file.front_matter() else {
        if file.text.trim_start().starts_with("---") {
            return Err(refuse("the front matter has no closing `---`", 1));
        }
        let message = format!("{} has no front matter, so it is no task", file.name);
        builder.skipped.push(Skipped::new(SkipKind::File, &file.name, Reason::NotATask, message));
        return Ok(None);
    };
    let fields: Fields = serde_saphyr::from_str(yaml).map_err(|error| {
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
    let task = Task {
        id: number(&name),
        title,
        description: strip_prefix_ignoring_case(description, "## Description\n").unwrap_or(description).trim().into(),
        status: values::status(&fields.status.unwrap_or_default()),
        priority: builder.priority(&name, &fields.priority.unwrap_or_default()),
        labels: fields.labels.into_iter().chain(fields.milestone).collect(),
        after: fields.dependencies.iter().map(|id| number(id)).collect(),
        refs: fields.references,
        created: fields.created_date.as_deref().and_then(values::moment),
        name: Some(name),
        ..Task::default()
    };
    Ok(Some(ParsedTask {
        parents: fields.parent_task_id.iter().filter(|id| !id.trim().is_empty()).map(|id| number(id)).collect(),
        updated: fields.updated_date.as_deref().and_then(values::moment).or(task.created),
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
