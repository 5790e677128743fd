//! Lists of trackers: their folders, their people and days, and exports of different ages.

use super::*;

fn dated(id: &str, title: &str, status: &str, month: u8) -> String {
    json!({"id": id, "title": title, "status": status, "updated_at": format!("2026-{month:02}-02T03:04:05Z")})
        .to_string()
        + "\n"
}

fn backlog_task(id: u8, status: &str, more: &str) -> String {
    format!("---\nid: task-{id}\ntitle: Task {id}\nstatus: {status}\n{more}\n---\n")
}

#[test]
fn an_older_export_undoes_nothing() {
    let place = solo();
    let old = dated("x-1", "Old", "open", 1) + &dated("x-2", "Dropped", "open", 1);
    import(&place, "a.jsonl", &old);
    import(&place, "a.jsonl", dated("x-1", "New", "closed", 6) + &dated("x-2", "Dropped", "tombstone", 6));
    let before = place.tip();
    assert_eq!(column(&import(&place, "a.jsonl", &old)["skipped"], "reason"), ["outdated"; 2]);
    import(&place, "a.jsonl", dated("x-1", "Old", "tombstone", 2));
    assert_eq!((statuses(&place), place.tip()), (vec!["New: closed".into(), "Dropped: cancelled".into()], before));
}

#[test]
fn of_two_exports_that_clones_import_at_once_the_newer_text_stands() {
    let [one, other] = team(["one", "other"]);
    let export = |title, month| (1..=8).map(|n| dated(&format!("x-{n}"), title, "open", month)).collect::<String>();
    import(&one, "a.jsonl", export("New", 6));
    import(&other, "a.jsonl", export("Old", 1));
    converge(&[&one, &other]);
    assert_eq!(statuses(&other), ["New: ready"; 8]);
}

#[test]
fn pick_leaves_what_a_list_gives_to_others_or_sets_aside() {
    let place = solo();
    let sheet =
        "ID;Title;Status;Assignee;Due\nA1;Theirs;To Do;Kim Park;25.03.2027\nA2;Iced;On hold;;\nA3;Free;To Do;;\n";
    assert_eq!(import(&place, "plan.csv", sheet)["format"], "csv");
    assert_eq!((&place.item("A1")["assignee"], &place.item("A1")["due"]), (&json!("Kim Park"), &json!("2027-03-25")));
    assert_eq!(place.json("pick")["item"]["title"], "Free");
    assert_eq!(place.as_worker("next").json("pick")["item"], Value::Null);
}

#[test]
fn an_ambiguous_date_needs_its_order_also_to_confirm() {
    let place = solo();
    place.write("plan.csv", "ID,Title,Due\nA1,Dig,03/04/2027\n");
    place.refused("import plan.csv --preview", "parse_error");
    place.sh(&text(&place.json("import plan.csv --preview --date-order dmy")["next"]));
    assert_eq!(place.item("A1")["due"], "2027-04-03");
}

#[test]
fn a_task_that_cannot_be_read_still_holds_up_its_dependents() {
    let place = solo();
    place.write("backlog/tasks/task-1.md", backlog_task(1, "To Do", "labels: [broken"));
    place.write("backlog/tasks/task-2.md", backlog_task(2, "To Do", "dependencies: [task-1]"));
    assert_eq!(column(&place.json("import backlog --confirm")["report"]["warnings"], "code"), ["placeholder"]);
    assert_eq!((place.status("task-2"), &place.json("pick")["item"]), ("pending".into(), &Value::Null));
    assert_eq!(place.json("import backlog --confirm")["changed"], false);

    place.write("backlog/tasks/task-1.md", backlog_task(1, "To Do", ""));
    place.json("import backlog --confirm");
    assert_eq!(place.json("import backlog/tasks/task-2.md --confirm")["changed"], false);
    assert_eq!(place.json("pick")["item"]["title"], "Task 1");
}

#[test]
fn a_backlog_is_read_by_its_own_config_wherever_it_is() {
    for (folder, config) in [(".backlog", ".backlog/config.yml"), ("docs/work", "backlog.config.yml")] {
        let place = solo();
        place.write(
            config,
            format!("backlog_directory: {folder}\nname: a: b\nstatuses:\n- Offen\n- Fertig\nlabels: []\n"),
        );
        place.write(&format!("{folder}/tasks/1.md"), backlog_task(1, "fertig", ""));
        place.write(&format!("{folder}/tasks/2.md"), backlog_task(2, "Offen", "dependencies: [task-1]"));
        place.write(&format!("{folder}/archive/tasks/3.md"), backlog_task(3, "Offen", ""));
        place.write(&format!("{folder}/drafts/4.md"), backlog_task(4, "Draft", ""));
        assert_eq!(column(&place.json("import . --confirm")["report"]["skipped"], "id"), ["task-4"]);
        assert_eq!(statuses(&place), ["Task 1: closed", "Task 2: ready", "Task 3: cancelled"]);
        for part in ["", "/tasks", "/tasks/1.md"] {
            assert_eq!(place.json(&format!("import {folder}{part} --confirm"))["changed"], false, "{folder}{part}");
        }
    }
}

#[test]
fn what_beads_remembers_becomes_context() {
    let place = solo();
    let lines =
        [json!({"_schema": "beads-jsonl/1"}), json!({"_type": "memory", "key": "oven", "value": "It runs hot"})];
    import(&place, "a.jsonl", format!("{}\n{}\n{}", lines[0], lines[1], issue("x-1", "open", &[])));
    assert_eq!(column(&place.json("context list")["contexts"], "content"), ["It runs hot"]);
    assert_eq!(place.json("import a.jsonl --confirm")["changed"], false);
}

#[test]
fn an_openspec_change_is_found_and_named() {
    let place = solo();
    place.write("openspec/changes/add-lid/tasks.md", "## 1. Lid\n\n- [x] 1.1 Press it\n- [ ] 1.2 Fit it\n");
    assert_eq!(place.json("import openspec --confirm")["report"]["format"], "openspec");
    assert_eq!(statuses(&place), ["Lid: blocked", "Press it: closed", "Fit it: ready"]);
    place.write("openspec/changes/add-spout/tasks.md", "- [ ] 1.1 Bend it\n");
    place.refused("import openspec --confirm", "bad_request");
}

#[test]
fn a_blocker_outside_a_list_of_issues_is_followed_until_it_closes() {
    let place = solo();
    let list = |state| {
        let blocker = json!({"number": 1, "title": "Order coils", "state": state});
        json!([{"number": 2, "title": "Fit the coil", "state": "OPEN", "blockedBy": {"nodes": [blocker]}}]).to_string()
    };
    import(&place, "issues.json", list("OPEN"));
    assert_eq!(place.status("'#2'"), "pending");
    import(&place, "issues.json", list("CLOSED"));
    assert_eq!(statuses(&place), ["Fit the coil: ready", "Order coils: closed"]);
}

#[test]
fn a_shared_heading_does_not_make_two_tasks_alike() {
    let place = solo();
    import(&place, "tasks.md", "## Garden\n- [ ] T1 Dig the bed\n- [ ] T2 Sow\n");
    place.json("done T1 --summary Dug");
    import(&place, "tasks.md", "## Garden\n- [ ] T1 Buy seeds\n- [ ] T2 Sow\n");
    assert_eq!(place.status("T1"), "ready");
}
