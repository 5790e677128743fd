//! Task Master: `tasks.json`, with or without tags.

use std::collections::{BTreeMap, HashSet};

use serde::Deserialize;

use super::graph::{Duplicates, ParsedTask, TaskListBuilder};
use super::text::sections;
use super::values::{self, Text, nullable};
use super::{Cause, Format, ParseError, Task, TaskList};

/// Where Task Master puts the tasks of an untagged file when it upgrades it.
const DEFAULT_TAG: &str = "master";

#[derive(Deserialize)]
struct Tag {
    #[serde(default, deserialize_with = "nullable")]
    tasks: Vec<TaskJson>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TaskJson {
    id: Text,
    title: Text,
    #[serde(default)]
    description: Text,
    #[serde(default)]
    details: Text,
    #[serde(default)]
    test_strategy: Text,
    #[serde(default)]
    status: Text,
    #[serde(default)]
    priority: Text,
    #[serde(default)]
    assignee: Text,
    #[serde(default)]
    updated_at: Text,
    #[serde(default, deserialize_with = "nullable")]
    dependencies: Vec<Text>,
    #[serde(default, deserialize_with = "nullable")]
    subtasks: Vec<TaskJson>,
}

pub fn read_untagged(file: &str, json: &str) -> Result<TaskList, ParseError> {
    let tag = serde_json::from_str(json).map_err(|error| ParseError::json(file, &error))?;
    read(file, BTreeMap::from([(DEFAULT_TAG.to_owned(), tag)]))
}

pub fn read_tagged(file: &str, json: &str) -> Result<TaskList, ParseError> {
    read(file, serde_json::from_str(json).map_err(|error| ParseError::json(file, &error))?)
}

fn read(file: &str, tags: BTreeMap<String, Tag>) -> Result<TaskList, ParseError> {
    let mut builder = TaskListBuilder::new(file, Format::TaskMaster);
    for (tag, Tag { tasks }) in &tags {
        let tag = Some(tag).filter(|tag| *tag != DEFAULT_TAG);
        let in_tag = |number: &str| tag.map_or_else(|| number.to_owned(), |tag| format!("{tag}/{number}"));
        // Each level holds the entries left to read, their own numbers, and their parent's number and priority.
        let mut levels = vec![(tasks.iter(), HashSet::new(), None::<(String, i32)>)];
        while let Some((entries, siblings, parent)) = levels.last_mut() {
            let Some(entry) = entries.next() else {
                levels.pop();
                continue;
            };
            let within_parent = |number: &str| match &*parent {
                Some((parent, _)) if !number.contains('.') => format!("{parent}.{number}"),
                _ => number.to_owned(),
            };
            // In a subtask a bare number is a sibling, or else a task.
            let blocker = |number: &str| if siblings.contains(number) { within_parent(number) } else { number.into() };
            let number = within_parent(entry.id.trim());
            let id = in_tag(&number);
            let priority = match &*parent {
                Some((_, inherited)) if entry.priority.is_empty() => *inherited,
                _ => builder.priority(&id, &entry.priority),
            };
            let task = Task {
                name: Some(id.clone()),
                assignee: builder.assignee(&id, entry.assignee.some().into_iter()),
                updated: values::moment(&entry.updated_at),
                id,
                title: entry.title.trimmed(),
                description: sections(&[
                    ("", &entry.description),
                    ("Details", &entry.details),
                    ("Test Strategy", &entry.test_strategy),
                ]),
                status: values::status(&entry.status),
                priority,
                labels: tag.into_iter().cloned().collect(),
                after: entry.dependencies.iter().map(|number| in_tag(&blocker(number.trim()))).collect(),
                ..Task::default()
            };
            builder.push(ParsedTask {
                parents: parent.iter().map(|(number, _)| in_tag(number)).collect(),
                ..ParsedTask::of(task)
            })?;
            if !entry.subtasks.is_empty() {
                let numbers = entry.subtasks.iter().map(|subtask| subtask.id.trim()).collect();
                levels.push((entry.subtasks.iter(), numbers, Some((number, priority))));
            }
        }
    }
    if builder.is_empty() {
        return Err(Cause::Syntax("this Task Master file has no tasks".into()).in_file(file));
    }
    builder.finish(None, Duplicates::SeparateTasks)
}
