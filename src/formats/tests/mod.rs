mod issues;
mod markdown;
mod order;
mod plans;
mod properties;
mod tables;
mod trackers;

use super::*;

fn try_list(text: &str) -> Result<TaskList, ParseError> {
    match read(&TextFile::new("list", text), &Options::default())? {
        Document::List(list) | Document::Planr(list, _) => Ok(list),
        Document::Package(_) => panic!("a package is no list"),
    }
}

fn list(text: &str) -> TaskList {
    try_list(text).unwrap()
}

/// Each task as `name<blockers^parent`.
fn graph(list: &TaskList) -> Vec<String> {
    let name = |id: &String| list.tasks.iter().find(|task| task.id == *id).unwrap().shown();
    let spell = |task: &Task| {
        let mut after: Vec<&str> = task.after.iter().map(name).collect();
        after.sort_unstable();
        let after = if after.is_empty() { String::new() } else { format!("<{}", after.join(",")) };
        let parent = task.parent.as_ref().map(|parent| format!("^{}", name(parent))).unwrap_or_default();
        format!("{}{after}{parent}", task.shown())
    };
    list.tasks.iter().map(spell).collect()
}

fn skips(list: &TaskList) -> Vec<(SkipKind, &str, Reason)> {
    list.skipped.iter().map(|skipped| (skipped.kind, &*skipped.id, skipped.reason)).collect()
}

fn warnings(list: &TaskList) -> Vec<WarningCode> {
    list.warnings.iter().map(|warning| warning.code).collect()
}

/// A beads line with `(type, target)` edges.
fn issue(id: &str, status: &str, edges: &[(&str, &str)]) -> String {
    let edges: Vec<_> = edges.iter().map(|(kind, to)| serde_json::json!({"depends_on_id": to, "type": kind})).collect();
    serde_json::json!({"id": id, "title": format!("Do {id}"), "status": status, "dependencies": edges}).to_string()
        + "\n"
}

const SPEC_KIT: &str = "# Tasks: Kettle

## Phase 1: Setup
- [x] T001 Order parts
- [ ] T002 [P] Wind the coil
- [ ] T003 [P] [US1] Press the lid
  - Use the small press
  - [ ] hinge fits

## Phase 2: Boil (Priority: P1)
- [ ] T004 [P] Fill it
- [ ] T005 [P] Plug it in
- [ ] T006 Switch it on

```sh
# not a heading
- [ ] T099 not a task
```

## Review checklist
- [ ] Every task names a part
";

const TASK_MASTER: &str = r#"{"master": {"tasks": [
  {"id": 1, "title": "Dig", "status": "completed", "priority": "high", "details": "Deep.", "subtasks": [
    {"id": 1, "title": "Mark", "status": "done", "dependencies": null},
    {"id": 2, "title": "Lift", "status": "pending", "dependencies": [1]}]},
  {"id": "7", "title": "Plant", "status": "pending", "dependencies": ["1.2"], "subtasks": [
    {"id": 2, "title": "Water", "status": "in-progress", "dependencies": [1]}]}]},
 "pond": {"tasks": [{"id": 1, "title": "Line", "status": "cancelled"}, {"id": 2, "title": "Fill", "dependencies": [1]}]}}"#;

const PLANR: &str = r#"{"projects": [{"id": "p-1"}], "planr_template": {"name": null, "tags": []},
 "map": {"items": [
   {"id": "i-a", "title": "A", "status": "closed", "work_type": "code", "plan_path": "/x/a.plan.md"},
   {"id": "i-r", "title": "Review A", "status": "ready", "work_type": "review", "priority": 3},
   {"id": "i-b", "title": "B", "status": "closed_partial"}],
  "links": [{"from": "i-a", "to": "i-b", "kind": "blocks"}, {"from": "i-r", "to": "i-a", "kind": "reviews"}]},
 "logs": [{"id": "l", "item_id": "i-a", "kind": "completion", "summary": "Done", "created_at": "2026-03-04 05:06:07"}],
 "contexts": null, "artifacts": [{"id": "art", "item_id": "i-r", "name": "r.md", "content": null}],
 "review_artifacts": [{"artifact": {"id": "art"}, "content": "Fine"}],
 "plans": [{"id": "pln", "title": "Plan", "stage": "build", "path": "/x/a.plan.md"}],
 "plan_files": [{"plan_id": "pln", "path": "/x/a.plan.md", "content": "Text"}]}"#;

const BACKLOG_TASK: &str = "---
id: SHED-2.10
title: >-
  Hang the
  door
status: In Progress
priority: High
labels: wood
created_date: '2026-03-04 05:06'
dependencies: [task-01, task-9]
parent_task_id: 2
---

## Description

<!-- SECTION:DESCRIPTION:BEGIN -->
Two hinges.
<!-- SECTION:DESCRIPTION:END -->
";
