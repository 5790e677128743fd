use super::*;

#[test]
fn a_beads_issue_waits_for_what_it_depends_on() {
    let list = list(
        &[
            issue("b", "open", &[("blocks", "a"), ("parent-child", "e"), ("parent-child", "a"), ("tracks", "e")]),
            issue("a", "closed", &[("blocks", "gone"), ("blocks", "external:x:1")]),
            issue("e", "hooked", &[]),
            issue("gone", "tombstone", &[]),
        ]
        .concat(),
    );
    assert_eq!(graph(&list), ["b<a^e", "a", "e"]);
    assert_eq!(list.tasks[0].related, ["a", "e"]);
    let (link, item) = (SkipKind::Dependency, SkipKind::Item);
    let expected =
        [(link, "a", Reason::SkippedTask), (link, "a", Reason::MissingTarget), (item, "gone", Reason::Deleted)];
    assert_eq!(skips(&list), expected);
    assert_eq!(warnings(&list), [WarningCode::SeveralParents, WarningCode::OtherStatus]);
    let tally = Tally { tasks: 4, done: 1, open: 1, other: 2, blocking: 3, parent: 2, missing: 1, ..Tally::default() };
    assert_eq!(list.tally, tally);
}

#[test]
fn beads_fields_carry_over() {
    let line = r#"{"id":"x-1","title":"Fix\nit","description":"Why","design":"How","priority":0,"issue_type":"bug",
        "labels":null,"created_at":"2026-01-02T03:04:05.5+01:00","comments":[{"author":"kim","text":"Soon"}]}"#;
    let task = &list(&format!("[{line}]")).tasks[0];
    assert_eq!((&*task.title, &*task.description, task.priority), ("Fix it", "Why\n\n## Design\n\nHow", 2));
    assert_eq!((&*task.labels[0], &*task.comments[0].text), ("bug", "Soon"));
    assert_eq!(task.created, Some(time::macros::datetime!(2026-01-02 02:04:05.5 UTC)));
}

#[test]
fn a_broken_line_refuses_the_file() {
    let error = try_list(&format!("# Export\n\n{}{{\"id\": \"b\"}}\n", issue("a", "open", &[]))).unwrap_err();
    assert_eq!(error.to_string(), "list:4: missing field `title` (column 11)");
    let conflicted = try_list(&format!("{}<<<<<<< HEAD\n", issue("a", "open", &[])));
    assert_eq!(conflicted.unwrap_err(), Cause::MergeConflict.at("list", 2));
    assert_eq!(try_list(r#"{"name": "other"}"#).unwrap_err().cause, Cause::UnknownJson);
    let nested = r#"{"id":1,"title":"t","subtasks":["#.repeat(100_000);
    assert!(try_list(&format!(r#"{{"tasks":[{nested}{}]}}"#, "]}".repeat(100_000))).is_err());
}

#[test]
fn each_cycle_loses_one_link_and_is_spelled_out() {
    let ring =
        list(&[("a", "b"), ("b", "c"), ("c", "a")].map(|(id, on)| issue(id, "open", &[("blocks", on)])).concat());
    assert_eq!(graph(&ring), ["a<b", "b<c", "c"]);
    assert_eq!(ring.warnings[0].message, "a → b → c → a is a cycle; the link from c to a is left out");

    let parents = list(&[("a", "b"), ("b", "a")].map(|(id, of)| issue(id, "open", &[("parent-child", of)])).concat());
    assert_eq!(graph(&parents), ["a^b", "b"]);

    let own_parent = list(
        &(issue("a", "open", &[("parent-child", "p"), ("blocks", "p")]) + &issue("p", "open", &[("blocks", "p")])),
    );
    assert_eq!((graph(&own_parent), own_parent.tally.cycles), (vec!["a^p".into(), "p".into()], 2));
}

#[test]
fn a_long_ring_needs_no_deep_stack_and_a_long_line_of_parents_is_refused() {
    let ring = |kind| {
        (0..20_000)
            .map(|n| issue(&n.to_string(), "open", &[(kind, &((n + 1) % 20_000).to_string())]))
            .collect::<String>()
    };
    let list = list(&ring("blocks"));
    assert_eq!(list.tally.cycles, 1);
    assert!(list.warnings[0].message.len() < 200);
    assert_eq!(try_list(&ring("parent-child")).unwrap_err().cause, Cause::TooDeep);
}

#[test]
fn task_master_numbers_count_within_their_parent_and_tag() {
    let list = list(TASK_MASTER);
    assert_eq!(graph(&list), ["1", "1.1^1", "1.2<1.1^1", "7<1.2", "7.2<1^7", "pond/1", "pond/2<pond/1"]);
    assert_eq!((list.tasks[2].priority, &list.tasks[0].status), (1, &Status::Done));
    assert_eq!(list.tasks[5].status, Status::Cancelled);
    assert_eq!(super::list(r#"{"tasks": [{"id": 1, "title": "Dig"}]}"#).tasks[0].id, list.tasks[0].id);
}

#[test]
fn a_backlog_folder_loads_around_a_broken_file() {
    let file = |name: &str, yaml: &str| Ok(TextFile::new(name, format!("---\n{yaml}\n---\n")));
    let read_folder =
        |files: Vec<_>| backlog::read("tasks", files.into_iter().map(|it| (backlog::Shelf::Tasks, it)).collect(), &[]);
    let broken = || file("broken.md", "id: SHED-3\ntitle: Paint\nassignee: [kim");
    let files = vec![
        Ok(TextFile::new("door.md", BACKLOG_TASK)),
        file("new.md", "id: SHED-1\ntitle: Floor\nstatus: Done\nupdated_date: 2026-03-05\nlabels:"),
        file("old.md", "id: task-1\ntitle: Floor\nstatus: To Do\ncreated_date: 2026-03-04"),
        file("walls.md", "id: SHED-2\ntitle: Walls\nstatus: To Do"),
        broken(),
        Ok(TextFile::new("readme.md", "# Tasks\n```\n---\nid: x\n---\n```\n")),
    ];
    let list = read_folder(files).unwrap();
    assert_eq!(graph(&list), ["SHED-2.10<SHED-1,task-9^SHED-2", "SHED-1", "SHED-2", "task-9"]);
    let door = &list.tasks[0];
    assert_eq!(
        (&*door.id, &*door.title, &*door.description, door.priority),
        ("2.10", "Hang the door", "Two hinges.", 1)
    );
    assert_eq!(door.created, Some(time::macros::datetime!(2026-03-04 05:06 UTC)));
    let reasons: Vec<Reason> = list.skipped.iter().map(|skipped| skipped.reason).collect();
    assert_eq!(reasons, [Reason::Unreadable, Reason::NotATask, Reason::Duplicate]);
    assert!(list.skipped[0].message.starts_with("broken.md:4: the front matter"), "{}", list.skipped[0].message);
    assert_eq!(read_folder(vec![broken()]).unwrap_err().file, "broken.md");
}

#[test]
fn a_backlog_handle_needs_no_quotes() {
    for field in
        ["assignee: @kim", "assignee: [@kim, '@lee']", "assignee:\n  - @kim", "reporter: @lee\nassignee: '@kim'"]
    {
        let list =
            list(&format!("---\nid: task-1\ntitle: Mail a@b\nstatus: To Do\ndue_date: 2027-02-03\n{field}\n---\n"));
        let task = &list.tasks[0];
        assert_eq!((&*task.title, task.assignee.as_deref()), ("Mail a@b", Some("@kim")), "{field}");
        assert_eq!(task.due, Some(time::macros::date!(2027 - 02 - 03)));
    }
}

#[test]
fn what_beads_would_not_offer_is_deferred() {
    let with = |line: String, field: &str| line.replacen('{', &format!("{{{field},"), 1);
    let lines = [
        with(issue("gate", "open", &[]), r#""issue_type":"gate""#),
        with(issue("molecule", "open", &[]), r#""issue_type":"molecule""#),
        issue("step", "open", &[("parent-child", "molecule"), ("conditional-blocks", "gate")]),
        with(issue("flagged", "open", &[]), r#""pinned":true"#),
        issue("pinned", "pinned", &[]),
        issue("iced", "deferred", &[]),
        issue("part", "open", &[("parent-child", "iced")]),
        with(issue("mail", "open", &[]), r#""issue_type":"message""#),
        issue("reply", "blocked", &[("blocks", "mail")]),
        with(issue("later", "open", &[]), r#""defer_until":"2030-05-06T07:00:00Z""#),
    ];
    let list = list(&lines.concat());
    let parked: Vec<_> =
        list.tasks.iter().filter(|task| task.deferred == Some(INDEFINITELY)).map(Task::shown).collect();
    assert_eq!(parked, ["gate", "flagged", "pinned", "iced", "mail"]);
    assert_eq!([&graph(&list)[2], &graph(&list)[8]], ["step<gate^molecule", "reply<mail"]);
    assert_eq!(list.tasks[9].deferred, Some(time::macros::date!(2030 - 05 - 06)));
}

#[test]
fn a_planr_package_brings_its_memory_and_plans() {
    let Ok(Document::Planr(list, extras)) = read(&TextFile::new("package", PLANR), &Options::default()) else {
        panic!("not read")
    };
    assert_eq!(graph(&list), ["i-a", "i-r", "i-b<i-a"]);
    assert_eq!((list.namespace.as_deref(), list.tasks[1].reviews.as_deref()), (Some("planr:p-1"), Some("i-a")));
    assert_eq!(extras.logs[0].created_at, Some(time::macros::datetime!(2026-03-04 05:06:07 UTC)));
    assert_eq!(extras.artifacts.iter().map(|artifact| artifact.content.as_deref()).collect::<Vec<_>>(), [Some("Fine")]);
    assert_eq!(extras.plans[0].files, [("a.plan.md".to_owned(), "Text".to_owned())]);
    assert_eq!(extras.plans[0].tasks, ["i-a"]);
}

#[test]
fn our_package_reads_back_from_json_and_from_markdown() {
    let text = "a\r\n```\n```json git-planr-package\n{}".to_owned();
    let records = vec![package::PackedRecord { path: "p".into(), text: text.clone() }];
    let mut package = package::Package { version: 1, template: Default::default(), map: Default::default(), records };
    for written in [package.to_json(), package.to_markdown(&text)] {
        assert_eq!(
            read(&TextFile::new("p", written.unwrap()), &Options::default()),
            Ok(Document::Package(package.clone()))
        );
    }
    package.version = 2;
    assert_eq!(try_list(&package.to_json().unwrap()).unwrap_err().cause, Cause::NewerPackage(2));
}
