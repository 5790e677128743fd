//! beads: one issue a line, as in `.beads/issues.jsonl`.

use serde::Deserialize;

use super::graph::{Duplicates, ParsedTask, TaskListBuilder};
use super::text::sections;
use super::values::{self, Text, nullable};
use super::{Cause, Comment, Format, ParseError, Reason, Task, TaskList, Warning, WarningCode};

/// Records of agents and their mail, which nobody could pick and finish.
const NOT_WORK: [&str; 5] = ["event", "message", "agent", "role", "rig"];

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
    let mut issues = serde_json::Deserializer::from_str(json).into_iter();
    loop {
        let rest = &json[issues.byte_offset()..];
        match issues.next() {
            None => return finish(builder),
            Some(Ok(issue)) => add(&mut builder, issue)?,
            Some(Err(error)) if rest.trim_start().starts_with("<<<<<<<") => {
                return Err(Cause::MergeConflict.at(file, error.line()));
            }
            Some(Err(error)) => return Err(ParseError::json(file, &error)),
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
        comments: issue.comments.into_iter().map(comment).collect(),
        id,
        ..Task::default()
    });
    for edge in issue.dependencies {
        let target = edge.depends_on_id.trimmed();
        match &*edge.kind.trim().to_lowercase().replace('_', "-") {
            "" | "blocks" => parsed.task.after.push(target),
            "parent-child" => parsed.parents.push(target),
            kind @ ("blocked-by" | "waits-for") => {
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
    builder.push(ParsedTask { skip, updated: values::moment(&issue.updated_at), ..parsed })
}
