//! beads: one issue a line, as `bd export` writes them.

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::graph::{Duplicates, ParsedTask, TaskListBuilder};
use super::text::sections;
use super::values::{self, Text, nullable};
use super::{Cause, Comment, Format, ParseError, Reason, SkipKind, Skipped, Task, TaskList, Warning, WarningCode};

/// Records of agents and their mail, which nobody could pick and finish.
const NOT_WORK: [&str; 5] = ["event", "message", "agent", "role", "rig"];
/// These order other work, and `bd ready` never offers them.
const NEVER_READY: [&str; 3] = ["gate", "molecule", "merge-request"];

/// Enough of a line to tell what it is.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Line {
    #[serde(rename = "_type")]
    kind: Text,
    #[serde(rename = "_schema")]
    schema: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct Memory {
    key: Text,
    value: Text,
}

#[derive(Deserialize)]
struct Issue {
    id: Text,
    title: Text,
    #[serde(default)]
    description: Text,
    #[serde(default)]
    design: Text,
    #[serde(default)]
    acceptance_criteria: Text,
    #[serde(default)]
    notes: Text,
    #[serde(default)]
    close_reason: Text,
    #[serde(default)]
    status: Text,
    #[serde(default)]
    priority: Text,
    #[serde(default)]
    issue_type: Text,
    #[serde(default)]
    external_ref: Text,
    #[serde(default)]
    parent: Text,
    #[serde(default)]
    created_at: Text,
    #[serde(default)]
    updated_at: Text,
    #[serde(default)]
    deleted_at: Text,
    #[serde(default)]
    due_at: Text,
    #[serde(default)]
    defer_until: Text,
    #[serde(default)]
    assignee: Text,
    pinned: Option<bool>,
    ephemeral: Option<bool>,
    is_template: Option<bool>,
    #[serde(default, deserialize_with = "nullable")]
    labels: Vec<Text>,
    #[serde(default, deserialize_with = "nullable")]
    dependencies: Vec<Edge>,
    #[serde(default, deserialize_with = "nullable")]
    comments: Vec<Remark>,
}

#[derive(Deserialize)]
struct Edge {
    depends_on_id: Text,
    #[serde(default, rename = "type")]
    kind: Text,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Remark {
    author: Text,
    text: Text,
    created_at: Text,
}

pub fn read_lines(file: &str, json: &str) -> Result<TaskList, ParseError> {
    let mut builder = TaskListBuilder::new(file, Format::Beads);
    let (mut lines, mut memories) = (serde_json::Deserializer::from_str(json).into_iter::<Line>(), Vec::new());
    loop {
        let (above, rest) = json.split_at(lines.byte_offset());
        let line = match lines.next() {
            None => return Ok(TaskList { memories, ..finish(builder)? }),
            Some(Ok(line)) => line,
            Some(Err(error)) if rest.trim_start().starts_with("<<<<<<<") => {
                return Err(Cause::MergeConflict.at(file, error.line()));
            }
            Some(Err(error)) => return Err(ParseError::json(file, &error)),
        };
        let text = &json[above.len()..lines.byte_offset()];
        let refuse = |error: serde_json::Error| {
            ParseError::json(file, &error).cause.at(file, above.matches('\n').count() + error.line())
        };
        match &*line.kind {
            _ if line.schema.is_some() => {}
            "" | "issue" => add(&mut builder, serde_json::from_str(text).map_err(refuse)?)?,
            "memory" => {
                let Memory { key, value } = serde_json::from_str(text).map_err(refuse)?;
                memories.extend(value.some().map(|value| (key.trimmed(), value)));
            }
            kind => {
                let message = format!("a line of the type `{kind}` is no issue");
                builder.skipped.push(Skipped::new(SkipKind::Record, kind, Reason::NotATask, message));
            }
        }
    }
}

pub fn read_array(file: &str, json: &str) -> Result<TaskList, ParseError> {
    let issues: Vec<Issue> = serde_json::from_str(json).map_err(|error| ParseError::json(file, &error))?;
    let mut builder = TaskListBuilder::new(file, Format::Beads);
    issues.into_iter().try_for_each(|issue| add(&mut builder, issue))?;
    finish(builder)
}

/// An id carries its project's prefix, so all files share a namespace and a later export meets an earlier one.
fn finish(builder: TaskListBuilder) -> Result<TaskList, ParseError> {
    builder.finish(Some("beads".into()), Duplicates::Revisions)
}

fn add(builder: &mut TaskListBuilder, issue: Issue) -> Result<(), ParseError> {
    let id = issue.id.trimmed();
    let kind = issue.issue_type.trim().to_lowercase();
    let skip = match issue.status.trim().eq_ignore_ascii_case("tombstone") {
        true => Some((Reason::Deleted, format!("{id} was deleted in beads"))),
        false => NOT_WORK.contains(&&*kind).then(|| (Reason::NotWork, format!("{id} is of type {kind}, not work"))),
    };
    let is_not_work = NEVER_READY.contains(&&*kind)
        || issue.status.trim().eq_ignore_ascii_case("pinned")
        || [issue.pinned, issue.ephemeral, issue.is_template].contains(&Some(true));
    let mut labels = values::texts(&issue.labels);
    labels.extend(Some(kind).filter(|kind| !matches!(&**kind, "" | "task")));
    let comment = |remark: Remark| Comment {
        author: remark.author.0,
        text: remark.text.0,
        at: values::moment(&remark.created_at),
    };
    let mut parsed = ParsedTask::of(Task {
        name: Some(id.clone()),
        title: issue.title.0,
        description: sections(&[
            ("", &issue.description),
            ("Design", &issue.design),
            ("Acceptance Criteria", &issue.acceptance_criteria),
            ("Notes", &issue.notes),
            ("Close reason", &issue.close_reason),
        ]),
        status: values::status(&issue.status),
        priority: builder.priority(&id, &issue.priority),
        labels,
        refs: issue.external_ref.some().into_iter().collect(),
        created: values::moment(&issue.created_at),
        updated: values::moment(&issue.updated_at).max(values::moment(&issue.deleted_at)),
        assignee: builder.assignee(&id, issue.assignee.some().into_iter()),
        due: builder.day(&id, &issue.due_at),
        deferred: builder.day(&id, &issue.defer_until),
        comments: issue.comments.into_iter().map(comment).collect(),
        id,
        ..Task::default()
    });
    for edge in issue.dependencies {
        let target = edge.depends_on_id.trimmed();
        match &*edge.kind.trim().to_lowercase().replace('_', "-") {
            "" | "blocks" => parsed.task.after.push(target),
            "parent-child" => parsed.parents.push(target),
            kind @ ("blocked-by" | "waits-for" | "conditional-blocks") => {
                let message = format!("{} has a `{kind}` link to {target}, read as a dependency", parsed.task.id);
                builder.warnings.push(Warning::about(&parsed.task.id, WarningCode::ReadAsBlocking, message));
                parsed.task.after.push(target);
            }
            _ => parsed.task.related.push(target),
        }
    }
    if let Some(parent) = issue.parent.some() {
        parsed.parents.retain(|other| *other != parent);
        parsed.parents.insert(0, parent);
    }
    builder.push(ParsedTask { skip, is_not_work, ..parsed })
}
