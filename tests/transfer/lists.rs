//! A first import of each format, and input that is odd or broken.

use super::*;

#[test]
fn beads_gives_statuses_parents_links_and_comments() {
    let place = solo();
    let commented = json!({"id": "x-4", "title": "Talked about", "status": "open", "priority": 0,
        "comments": [{"author": "reporter", "text": "Seen on Tuesdays", "created_at": "2030-02-03T00:00:00Z"}]});
    let lines = [
        issue("x-1", "closed", &[]),
        issue("x-2", "open", &[("blocks", "x-1"), ("blocks", "x-4")]),
        issue("x-3", "open", &[("parent-child", "x-2")]),
        issue("x-5", "tombstone", &[]),
    ];
    let report = import(&place, "issues.jsonl", format!("{}{commented}\n", lines.concat()));
    assert_eq!((&report["created"]["items"], &report["created"]["links"]), (&json!(4), &json!(2)));
    assert_eq!(["x-1", "x-2", "x-3", "x-4"].map(|id| place.status(id)), ["closed", "blocked", "pending", "ready"]);
    assert_eq!(place.item("x-1")["created_at"], "2030-01-02T03:04:05.000Z");
    assert_eq!(column(&report["skipped"], "id"), ["x-5"]);
    let comment = &place.json("context list --item x-4")["contexts"][0];
    assert_eq!(
        (text(&comment["content"]), text(&comment["worker_id"])),
        ("Seen on Tuesdays".into(), "reporter".into())
    );
}

#[test]
fn a_preview_and_a_second_import_store_nothing() {
    let place = solo();
    place.write("my tasks.md", "- [ ] One\n- [x] Two\n");
    let before = place.tip();
    let preview = place.json("import 'my tasks.md' --preview");
    assert_eq!((&preview["report"]["would_create"]["items"], place.tip()), (&json!(2), before));
    place.sh(&text(&preview["next"]));
    let after = place.tip();
    let again = place.json("import './my tasks.md' --confirm");
    assert_eq!((&again["changed"], place.tip()), (&json!(false), after));
    assert_eq!(column(&again["report"]["skipped"], "reason"), ["already_imported"; 2]);
    assert_eq!(statuses(&place), ["One: ready", "Two: closed"]);
}

#[test]
fn the_order_of_a_file_does_not_change_the_graph() {
    let mut lines = [
        issue("x-1", "open", &[]),
        issue("x-2", "open", &[("blocks", "x-1")]),
        issue("x-3", "open", &[("parent-child", "x-2")]),
    ];
    let (forward, backward) = (solo(), solo());
    import(&forward, "a.jsonl", lines.concat());
    lines.reverse();
    import(&backward, "b.jsonl", lines.concat());
    assert_eq!(forward.json("map show"), backward.json("map show"));
    assert_eq!(derived_records(&forward), derived_records(&backward));
    assert_eq!(backward.item("x-3")["parent_item_id"], backward.item("x-2")["id"]);
}

#[test]
fn an_edge_to_an_absent_id_is_listed() {
    let place = solo();
    let report = import(&place, "a.jsonl", issue("x-1", "open", &[("blocks", "x-9")]));
    let skip = &report["skipped"][0];
    assert_eq!(
        ["type", "id", "target", "reason"].map(|key| text(&skip[key])),
        ["dependency", "x-1", "x-9", "missing_target"]
    );
    assert_eq!(place.status("x-1"), "ready");
}

#[test]
fn of_two_parents_the_first_holds_and_a_warning_names_the_item() {
    let place = solo();
    let child = issue("x-3", "open", &[("parent-child", "x-2"), ("parent-child", "x-1")]);
    let report = import(&place, "a.jsonl", [issue("x-1", "open", &[]), issue("x-2", "open", &[]), child].concat());
    assert_eq!(
        (text(&report["warnings"][0]["code"]), text(&report["warnings"][0]["id"])),
        ("several_parents".into(), "x-3".into())
    );
    assert_eq!(place.item("x-3")["parent_item_id"], place.item("x-2")["id"]);
}

#[test]
fn a_loop_in_a_list_is_broken_and_reported() {
    let place = solo();
    let report = import(
        &place,
        "a.jsonl",
        issue("x-1", "open", &[("blocks", "x-2")]) + &issue("x-2", "open", &[("blocks", "x-1")]),
    );
    assert_eq!(column(&report["skipped"], "reason"), ["cycle"]);
    assert_eq!(place.json("map status")["counts"]["ready"], 1);
}

#[test]
fn one_broken_file_of_a_folder_is_named_and_the_rest_load() {
    let place = solo();
    let task = |id: u8, more: &str| format!("---\nid: task-{id}\ntitle: Task {id}\nstatus: To Do\n{more}\n---\nText\n");
    place.write("backlog/tasks/task-2 - Broken.md", task(2, "assignee: [someone"));
    let error = place.refused("import backlog --confirm", "parse_error");
    assert!(text(&error["message"]).contains("task-2 - Broken.md"), "{error}");

    place.write("backlog/tasks/task-1.md", task(1, "dependencies: [task-3]"));
    place.write("backlog/completed/task-3.md", task(3, "").replace("To Do", "Done"));
    place.write("backlog/tasks/task-4.md", b"\xff\xfe");
    let report = &place.json("import . --confirm")["report"];
    assert_eq!(column(&report["skipped"], "reason"), ["unreadable"; 2]);
    assert!(text(&report["skipped"][0]["id"]).ends_with("task-2 - Broken.md"));
    assert_eq!((place.status("task-1"), place.status("task-3")), ("ready".into(), "closed".into()));
}

#[test]
fn task_master_is_found_in_its_folder() {
    let place = solo();
    let subtasks = json!([{"id": 1, "title": "Draw", "status": "done"}, {"id": 2, "title": "Paint", "status": "pending", "dependencies": [1]}]);
    let tasks = json!([{"id": 1, "title": "Picture", "status": "pending", "subtasks": subtasks}, {"id": 2, "title": "Hang", "status": "pending", "dependencies": [1]}]);
    place.write(".taskmaster/tasks/tasks.json", json!({"master": {"tasks": tasks}}).to_string());
    assert_eq!(place.json("import . --confirm")["report"]["format"], "task-master");
    assert_eq!(statuses(&place), ["Picture: blocked", "Draw: closed", "Paint: ready", "Hang: pending"]);
}

#[test]
fn a_list_reads_the_same_however_it_was_saved() {
    let clean = "- [x] T001 Dig\n- [ ] T002 [P] Sow\n- [ ] T003 [P] Water\n- [ ] T004 Reap\n";
    let saved = [
        clean.to_owned(),
        format!("\u{feff}{}", clean.replace('\n', "\r\n")),
        format!("# Garden\n\n\n{}", clean.replace('\n', "  \n\n")),
        clean.replace("- [x]", "* [X]").replace("- [", "+ [").replace("[P]", "[p]").trim_end().to_owned(),
    ];
    let place = solo();
    for (number, content) in saved.iter().enumerate() {
        place.write("tasks.md", content);
        assert_eq!(place.json("import tasks.md --confirm")["changed"], number == 0, "{content:?}");
    }
    assert_eq!(statuses(&place), ["Dig: closed", "Sow: ready", "Water: ready", "Reap: pending"]);
}

#[test]
fn an_undated_list_is_as_old_as_its_import() {
    let place = solo();
    place.create("Before");
    place.write("tasks.md", "- [ ] One\n- [ ] Two\n");
    place.json("import tasks.md --confirm --parallel");
    place.create("After");
    let first = text(&place.json("pick one")["item"]["id"]);
    place.json(&format!("pick release {first}"));
    assert_eq!(statuses(&place), ["Before: ready", "One: ready", "Two: ready", "After: ready"]);
}

#[test]
fn a_refused_import_changes_nothing() {
    let place = solo();
    let (before, good) = (place.tip(), issue("x-1", "open", &[]));
    let huge = json!({"id": "x-2", "title": "Huge", "description": "x".repeat(5 << 20)});
    for (content, code, cause) in [
        (format!("{good}{{\"id\": \"x-2\", \"tit"), "parse_error", "list:2"),
        (format!("{good}<<<<<<< HEAD\n"), "parse_error", "merge conflict"),
        ("Just prose.\n".to_owned(), "parse_error", "no tasks"),
        (format!("{good}{huge}\n"), "bad_request", "x-2"),
    ] {
        place.write("list", content);
        let error = place.refused("import list --confirm", code);
        assert!(text(&error["message"]).contains(cause), "{error}");
    }
    place.refused("import absent.md --confirm", "not_found");
    place.refused("import list", "bad_request");
    assert_eq!((place.tip(), statuses(&place)), (before, vec![]));
}

#[test]
fn two_clones_that_import_one_list_get_one_set_of_items() {
    let [one, other] = team(["one", "other"]);
    for place in [&one, &other] {
        import(place, "specs/tasks.md", "- [x] T1 Dig\n- [ ] T2 Sow\n");
    }
    assert_eq!(derived_records(&one), derived_records(&other));
    converge(&[&one, &other]);
    assert_eq!(statuses(&one), ["Dig: closed", "Sow: ready"]);
    assert_eq!(one.json("map show"), other.json("map show"));
}
