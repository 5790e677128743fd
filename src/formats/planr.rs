//! The package that Planr 1.7 exports: a map with its logs, contexts, plans and review artifacts.

use std::collections::HashMap;

use serde::Deserialize;
use time::OffsetDateTime;

use super::graph::{Duplicates, ParsedTask, TaskListBuilder};
use super::package::Template;
use super::values::{self, Text, nullable};
use super::{Format, ParseError, Reason, SkipKind, Skipped, Status, Task, TaskList};

/// All that a package holds beside its tasks. An `item_id` is the id of a task of the list.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Extras {
    pub template: Option<Template>,
    pub logs: Vec<Log>,
    pub contexts: Vec<Context>,
    pub artifacts: Vec<Artifact>,
    pub plans: Vec<Plan>,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Log {
    pub item_id: Option<String>,
    pub kind: String,
    pub summary: String,
    #[serde(deserialize_with = "nullable")]
    pub files: Vec<String>,
    #[serde(deserialize_with = "nullable")]
    pub commands: Vec<String>,
    #[serde(deserialize_with = "nullable")]
    pub tests: Vec<String>,
    #[serde(deserialize_with = "nullable")]
    pub review_findings: Vec<String>,
    #[serde(deserialize_with = "moment")]
    pub created_at: Option<OffsetDateTime>,
    pub id: String,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Context {
    pub id: String,
    pub item_id: Option<String>,
    pub kind: String,
    pub content: String,
    pub worker_id: Option<String>,
    #[serde(deserialize_with = "moment")]
    pub created_at: Option<OffsetDateTime>,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Artifact {
    pub id: String,
    pub item_id: Option<String>,
    pub kind: Option<String>,
    pub name: String,
    pub mime_type: Option<String>,
    pub path: Option<String>,
    pub content: Option<String>,
    #[serde(deserialize_with = "moment")]
    pub created_at: Option<OffsetDateTime>,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Plan {
    pub id: String,
    pub title: String,
    /// `product` or `build`.
    pub stage: String,
    pub archived: bool,
    path: String,
    /// Each file's name, without its folder, and its text.
    #[serde(skip)]
    pub files: Vec<(String, String)>,
    /// The tasks that were built from it.
    #[serde(skip)]
    pub tasks: Vec<String>,
}

#[derive(Deserialize)]
struct Export {
    map: Map,
    planr_template: Option<Template>,
    #[serde(default, deserialize_with = "nullable")]
    projects: Vec<Project>,
    #[serde(default, deserialize_with = "nullable")]
    logs: Vec<Log>,
    #[serde(default, deserialize_with = "nullable")]
    contexts: Vec<Context>,
    #[serde(default, deserialize_with = "nullable")]
    artifacts: Vec<Artifact>,
    #[serde(default, deserialize_with = "nullable")]
    review_artifacts: Vec<ReviewArtifact>,
    #[serde(default, deserialize_with = "nullable")]
    plans: Vec<Plan>,
    #[serde(default, deserialize_with = "nullable")]
    plan_files: Vec<PlanFile>,
}

#[derive(Deserialize)]
struct Project {
    id: String,
}

#[derive(Deserialize)]
struct Map {
    items: Vec<Item>,
    #[serde(default, deserialize_with = "nullable")]
    links: Vec<Link>,
}

#[derive(Deserialize)]
struct Item {
    id: String,
    title: String,
    description: Option<String>,
    status: String,
    priority: Option<i32>,
    work_type: Option<String>,
    parent_item_id: Option<String>,
    #[serde(default, deserialize_with = "moment")]
    updated_at: Option<OffsetDateTime>,
    plan_path: Option<String>,
}

#[derive(Deserialize)]
struct Link {
    from: String,
    to: String,
    kind: String,
}

#[derive(Deserialize)]
struct ReviewArtifact {
    artifact: Artifact,
    content: Option<String>,
}

#[derive(Deserialize)]
struct PlanFile {
    plan_id: String,
    path: String,
    content: String,
}

fn moment<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Option<OffsetDateTime>, D::Error> {
    Text::deserialize(deserializer).map(|text| values::moment(&text))
}

pub(super) fn read(file: &str, json: &str) -> Result<(TaskList, Extras), ParseError> {
    let Export {
        map,
        planr_template,
        projects,
        logs,
        contexts,
        mut artifacts,
        review_artifacts,
        mut plans,
        plan_files,
    } = serde_json::from_str(json).map_err(|error| ParseError::json(file, &error))?;
    let mut builder = TaskListBuilder::new(file, Format::Planr);

    for plan in &mut plans {
        let built = map.items.iter().filter(|item| item.plan_path.as_ref() == Some(&plan.path));
        plan.tasks = built.map(|item| item.id.clone()).collect();
    }
    for PlanFile { plan_id, path, content } in plan_files {
        let name = path.rsplit(['/', '\\']).next().unwrap_or_default();
        match plans.iter_mut().find(|plan| plan.id == plan_id) {
            Some(plan) => plan.files.push((name.to_owned(), content)),
            None => {
                let message = format!("{name} belongs to the plan {plan_id}, which is not in the package");
                builder.skipped.push(Skipped::new(SkipKind::File, name, Reason::MissingTarget, message).to(&plan_id));
            }
        }
    }
    // A review's artifact is listed twice, and only this entry has its text.
    let listed: HashMap<String, usize> = artifacts.iter().map(|artifact| artifact.id.clone()).zip(0..).collect();
    for ReviewArtifact { artifact, content } in review_artifacts {
        match listed.get(&artifact.id) {
            Some(place) => artifacts[*place].content = content.or(artifact.content),
            None => artifacts.push(Artifact { content, ..artifact }),
        }
    }

    add_map(&mut builder, map)?;
    let project = projects.first().map_or("", |project| &project.id);
    let list = builder.finish(Some(format!("planr:{project}")), Duplicates::Revisions)?;
    Ok((list, Extras { template: planr_template, logs, contexts, artifacts, plans }))
}

fn add_map(builder: &mut TaskListBuilder, Map { items, links }: Map) -> Result<(), ParseError> {
    let places: HashMap<String, usize> = items.iter().map(|item| item.id.clone()).zip(0..).collect();
    let mut tasks: Vec<ParsedTask> = items.into_iter().map(parsed_task).collect();
    for Link { from, to, kind } in links {
        let (owner, other) = if kind == "reviews" { (from, to) } else { (to, from) };
        let Some(task) = places.get(&owner).map(|place| &mut tasks[*place].task) else {
            let message = format!("{other} has a `{kind}` link with {owner}, which is not in the package");
            builder.skipped.push(Skipped::new(SkipKind::Dependency, &other, Reason::MissingTarget, message).to(&owner));
            continue;
        };
        match &*kind {
            "blocks" | "hands_to" => task.after.push(other),
            "reviews" if task.reviews.is_none() => task.reviews = Some(other),
            _ => task.related.push(other),
        }
    }
    tasks.into_iter().try_for_each(|parsed| builder.push(parsed))
}

fn parsed_task(item: Item) -> ParsedTask {
    let task = Task {
        name: Some(item.id.clone()),
        id: item.id,
        title: item.title,
        description: item.description.unwrap_or_default(),
        // Planr's `blocked` is an open parent gate, which follows from the children.
        status: if item.status == "blocked" { Status::Open } else { values::status(&item.status) },
        priority: item.priority.unwrap_or_default(),
        work_type: item.work_type,
        updated: item.updated_at,
        ..Task::default()
    };
    ParsedTask { parents: item.parent_item_id.into_iter().collect(), ..ParsedTask::of(task) }
}
