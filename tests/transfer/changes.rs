//! Importing a list that has changed since.

use super::*;

#[test]
fn changes_come_in_under_the_edits_made_here() {
    let place = solo();
    import(&place, "tasks.md", "- [ ] T1 Dig\n- [ ] T2 Sow\n- [ ] T3 Reap\n");
    place.json("item update T2 --title 'Sow by hand'");
    place.json("link remove T2 T3");
    let report =
        import(&place, "tasks.md", "- [x] T1 Dig\n- [ ] T2 Sow seeds\n  In rows.\n- [ ] T3 Reap it\n- [ ] T4 Eat\n");
    assert_eq!((&report["created"]["items"], report["updated"].as_array().unwrap().len()), (&json!(1), 3));
    assert_eq!(statuses(&place), ["Dig: closed", "Sow by hand: ready", "Reap it: ready", "Eat: pending"]);
    assert_eq!(place.item("T2")["description"], "In rows.");
}

#[test]
fn a_status_follows_its_list_back_and_forth() {
    let place = solo();
    for (listed, status) in [
        ("closed", "closed"),
        ("open", "ready"),
        ("closed", "closed"),
        ("open", "ready"),
        ("tombstone", "cancelled"),
        ("open", "ready"),
    ] {
        import(&place, "a.jsonl", issue("x-1", listed, &[]) + &issue("x-2", "open", &[]));
        assert_eq!(place.status("x-1"), status, "{listed}");
    }
}

#[test]
fn no_work_done_here_is_undone() {
    let place = solo();
    let list = |statuses: [&str; 4]| {
        statuses.iter().zip(1..).map(|(it, n)| issue(&format!("x-{n}"), it, &[])).collect::<String>()
    };
    import(&place, "a.jsonl", list(["open", "open", "closed", "open"]));
    place.json("done x-1 --summary Done");
    place.json("pick x-2");
    place.json("item reopen x-3");
    place.json("pick x-4");
    let report = import(&place, "a.jsonl", list(["open", "closed", "closed", "tombstone"]));
    assert_eq!(["x-1", "x-2", "x-3", "x-4"].map(|id| place.status(id)), ["closed", "picked", "ready", "picked"]);
    assert_eq!(column(&report["warnings"], "code"), ["work_kept"; 2]);
}

#[test]
fn a_list_passes_no_approval_and_no_review() {
    let place = solo();
    import(&place, "tasks.md", "- [ ] T1 Dig\n- [ ] T2 Sow\n- [ ] T3 Tend\n  - [ ] T4 Weed\n- [ ] T5 Reap\n");
    for line in ["approval request T1", "review request T2", "approval request T4", "approval request T5"] {
        place.json(line);
    }
    let ticked = "- [x] T1 Dig\n- [x] T2 Sow\n- [x] T3 Tend\n  - [x] T4 Weed\n";
    assert_eq!(column(&import(&place, "tasks.md", ticked)["warnings"], "code"), ["work_kept"; 5]);
    assert_eq!(place.json("map status")["settled"], 0);
    place.json("approval approve T1");
    import(&place, "tasks.md", ticked);
    assert_eq!(place.status("T1"), "closed");
}

#[test]
fn finished_work_follows_its_task_through_a_renumbering() {
    let place = solo();
    import(&place, "tasks.md", "- [ ] T1 Dig the bed\n- [ ] T2 Sow\n- [ ] T3 Weed\n");
    place.json("done T1 --summary Dug");
    let report = import(&place, "tasks.md", "- [ ] T1 Buy a spade\n- [ ] T2 Dig the bed\n- [ ] T3 Sow\n");
    assert_eq!(statuses(&place), ["Dig the bed: closed", "Sow: ready", "Weed: cancelled", "Buy a spade: ready"]);
    assert_eq!((report["removed"].as_array().unwrap().len(), place.status("T2")), (1, "closed".into()));
    assert_eq!(place.item("T3")["title"], "Sow");
    assert_eq!(place.json("import tasks.md --confirm")["changed"], false);
}

#[test]
fn a_number_that_passes_to_another_task_is_not_done() {
    let place = solo();
    import(&place, "tasks.md", "- [ ] T1 Dig the bed\n- [ ] T2 Sow\n");
    place.json("done T1 --summary Dug");
    import(&place, "tasks.md", "- [ ] T1 Buy seeds\n- [ ] T2 Sow\n");
    assert_eq!(statuses(&place), ["Dig the bed: closed", "Sow: pending", "Buy seeds: ready"]);
    assert_eq!(place.json("import tasks.md --confirm")["changed"], false);
}

#[test]
fn lists_are_told_apart_and_followed_when_they_move() {
    let place = solo();
    let (garden, house) = ("- [ ] T1 Dig\n- [ ] T2 Sow\n", "- [ ] T1 Sweep\n- [ ] T2 Mop\n");
    import(&place, "a/tasks.md", garden);
    assert_eq!(import(&place, "b/tasks.md", garden)["created"]["items"], 2);
    let replaced = import(&place, "b/tasks.md", house);
    assert_eq!(
        (column(&replaced["warnings"], "code"), &replaced["removed"]),
        (vec!["other_list".to_owned()], &json!([]))
    );
    assert_eq!(place.json("import b --confirm")["changed"], false);

    std::fs::rename(place.dir.join("a"), place.dir.join("c")).unwrap();
    let moved = place.json("import c/tasks.md --confirm");
    assert_eq!((&moved["changed"], &moved["report"]["list"]), (&json!(false), &json!("a/tasks.md")));
    assert_eq!(place.json("import c/tasks.md --confirm --as 'next year'")["remaining"]["total"], 8);
}

#[test]
fn part_of_a_tracker_keeps_its_links_to_the_rest() {
    let place = solo();
    let second = issue("x-2", "open", &[("blocks", "x-1")]);
    import(&place, "a.jsonl", issue("x-1", "open", &[]) + &second);
    import(&place, "b.jsonl", second + &issue("x-3", "open", &[("blocks", "x-1")]));
    assert_eq!(["x-1", "x-2", "x-3"].map(|id| place.status(id)), ["ready", "pending", "pending"]);
}

#[test]
fn a_loop_with_a_link_made_here_is_reported() {
    let place = solo();
    import(&place, "a.jsonl", issue("x-1", "open", &[]) + &issue("x-2", "open", &[]));
    place.json("link add x-1 x-2");
    let report = import(&place, "a.jsonl", issue("x-1", "open", &[("blocks", "x-2")]) + &issue("x-2", "open", &[]));
    assert_eq!(column(&report["warnings"], "code"), ["cycle"]);
}

#[test]
fn clones_that_did_different_work_derive_the_same_change() {
    let [one, other] = team(["one", "other"]);
    import(&one, "tasks.md", "- [ ] T1 Dig\n- [ ] T2 Sow\n");
    converge(&[&one, &other]);
    one.json("note add Stony --item T2");
    let added = [&one, &other].map(|place| {
        let before = derived_records(place);
        import(place, "tasks.md", "- [ ] T1 Dig\n- [x] T2 Sow seeds\n");
        derived_records(place).into_iter().filter(|path| !before.contains(path)).collect::<Vec<_>>()
    });
    assert_eq!((added[0].len(), &added[0]), (2, &added[1]));
}

#[test]
fn an_import_brings_no_redacted_text_back() {
    let place = solo();
    import(&place, "tasks.md", "- [ ] T1 hunter2-secret\n");
    place.json("done T1 --summary Rotated");
    place.json("export --out before.json");
    place.json("redact hunter2-secret --confirm");
    let report = import(&place, "tasks.md", "- [ ] T0 Log in\n- [ ] T1 hunter2-secret\n");
    assert_eq!(column(&report["skipped"], "reason"), ["redacted"]);
    place.json("import before.json --confirm --restore");
    assert_eq!(statuses(&place), ["[redacted]: closed", "Log in: ready"]);
    assert_eq!(place.exec("git", &["grep", "-q", "hunter2", "refs/planr/map"]).status, Some(1));
}
