use super::*;

#[test]
fn spec_kit_runs_in_order_with_parallel_neighbours() {
    let list = list(SPEC_KIT);
    assert_eq!(list.format, Format::SpecKit);
    assert_eq!(graph(&list), ["T001", "T002<T001", "T003<T001", "T004<T002,T003", "T005<T002,T003", "T006<T004,T005"]);
    let lid = &list.tasks[2];
    assert_eq!(
        (&*lid.title, &*lid.description),
        ("Press the lid", "- Use the small press\n- [ ] hinge fits\n\nSection: Phase 1: Setup")
    );
    assert_eq!(lid.labels, ["US1"]);
    assert_eq!((lid.priority, list.tasks[3].priority), (0, 1));
    assert_eq!((list.tally.done, list.tally.open, list.tally.blocking, list.tally.implied), (1, 5, 0, 8));
    assert_eq!(skips(&list), [(SkipKind::Checkbox, "list:21", Reason::NotATask)]);
}

#[test]
fn stated_dependencies_take_the_place_of_the_order() {
    let list = list(
        "- [ ] T-001 One\n- [ ] T-002 Two\n  - **Depends on**: (none, unlike T-001)\n\
         - [ ] T-003 Three (depends on T1 (not T-002), t-404) after T-002\n\
         - [ ] T-004 Four\n  - Depends on: T001-T003\n\
         - [ ] T-005 Five, which depends on Python 3\n\
         - [ ] T-006 [P] Six\n  - Depends on T-001, all prior tasks\n",
    );
    let expected = ["T-001", "T-002", "T-003<T-001", "T-004<T-001,T-002,T-003", "T-005<T-004", "T-006<T-001,T-005"];
    assert_eq!(graph(&list), expected);
    assert_eq!(list.skipped[0].target.as_deref(), Some("t-404"));
}

#[test]
fn a_dependency_on_a_later_task_overrules_the_order_without_a_warning() {
    let list = list("- [ ] T1 One (depends on T2)\n- [ ] T2 Two\n");
    assert_eq!(graph(&list), ["T1<T2", "T2"]);
    assert_eq!(warnings(&list), []);
}

#[test]
fn kiro_numbers_give_the_parent() {
    let list = list(
        "- [x] 1. Frame\n  - _Requirements: 2.1, 1.9_\n- [x] 1.9 Saw\n  - [-] 1.10 Nail\n\n\
         ## 2. Roof\n- [ ] 2.1 (P) Tile\n- [ ]* 2.2 (P) Paint\n- [ ] 2.3* Polish\n## 3. Notes\n",
    );
    assert_eq!(list.format, Format::Kiro);
    assert_eq!(graph(&list), ["1", "1.9^1", "1.10<1.9^1", "2<1,1.10", "2.1^2", "2.2^2", "2.3<2.1,2.2^2"]);
    assert_eq!([&list.tasks[5].labels, &list.tasks[6].labels], [&["optional"]; 2]);
    assert_eq!((list.tally.tasks, list.tally.groups, list.tally.other), (6, 1, 1));
    assert_eq!(warnings(&list), [WarningCode::OtherStatus, WarningCode::OpenUnderDoneParent]);
}

#[test]
fn a_plain_list_nests_by_indent_and_keeps_its_words() {
    let list = list(
        "- [ ] Pack\n\t- [x] (docs) Passport\n\t- [ ] 1.5 litres\n- [ ] [Map](https://example.com)\n- [x](link)\n",
    );
    assert_eq!(graph(&list), ["Pack", "Passport^Pack", "1.5 litres<Passport^Pack", "[Map](https://example.com)<Pack"]);
    assert_eq!(list.tasks[1].work_type.as_deref(), Some("docs"));
}

#[test]
fn any_mark_in_a_checkbox_is_a_task_and_a_link_is_none() {
    let list = list("- [?] A\n- [>] B\n- [!!] C\n- [✅] D\n- [WIP] E\n- [a](x)\n- [1][x]\n- [Docs] x\n\n[1] Note\n");
    let other = |word: &str| Status::Other(word.into());
    let statuses: Vec<_> = list.tasks.iter().map(|task| task.status.clone()).collect();
    assert_eq!(statuses, [other("[?]"), other("[>]"), other("[!!]"), Status::Done, other("in_progress")]);
}

#[test]
fn headings_come_along_and_the_title_does_not() {
    let said = |text| list(text).tasks.into_iter().map(|task| (task.description, task.labels)).collect::<Vec<_>>();
    let under = |description: &str, label: &str| (description.to_owned(), vec![label.to_owned()]);
    assert_eq!(
        said("# Shop\n## Billing\n- [ ] Test\n  Twice\n### **Tax**\n- [ ] Test\n"),
        [under("Twice\n\nSection: Billing", "Billing"), under("Section: Billing > Tax", "Tax")]
    );
    assert_eq!(
        said("# Shop\n- [ ] A\n# Blog\n- [ ] B\n"),
        [under("Section: Shop", "Shop"), under("Section: Blog", "Blog")]
    );
    assert_eq!(said("# Shop\n## Tasks\n- [ ] A\n"), [Default::default()]);
}

#[test]
fn a_task_without_an_id_is_the_same_after_ticking_reordering_and_inserting() {
    let id = |list: &TaskList, title| list.tasks.iter().find(|task| task.title == title).unwrap().id.clone();
    let before = list("- [ ] Wash\n- [ ] Dry\n");
    let after = list("# Chores\n* [ ] Sort\n* [x] Dry\n* [ ] [P] Wash\n");
    assert_eq!([id(&before, "Wash"), id(&before, "Dry")], [id(&after, "Wash"), id(&after, "Dry")]);
}

#[test]
fn tasks_with_one_title_or_one_id_all_stay() {
    assert_eq!(list("## A\n- [ ] Test\n- [ ] Test\n## B\n- [ ] Test\n").tasks.len(), 3);
    let list = list("- [ ] T1 One\n- [ ] T1 Other\n- [ ] T2 Two\n");
    assert_eq!(graph(&list), ["T1", "T1~2<T1", "T2<T1~2"]);
    assert_eq!(list.tally.duplicate_ids, 1);
}

#[test]
fn ids_and_markers_read_alike_however_they_are_dressed() {
    for line in [
        "T001 [P] Go",
        "**T001** [p] Go",
        "**T001: Go** [P]",
        "[T001] (P) Go",
        "[P] `t-1` - Go",
        "TASK-001 (parallel): Go",
    ] {
        let list = list(&format!("- [ ] {line}\n- [ ] T2 [P] Also\n"));
        assert_eq!((&*list.tasks[0].id, list.tasks[0].title.trim_end_matches('*')), ("T1", "Go"), "{line}");
        assert!(list.tasks[1].after.is_empty(), "{line}");
    }
}

#[test]
fn long_parallel_runs_meet_at_a_gate() {
    let phase = |phase: usize| {
        (0..1000).fold(format!("## Phase {phase}\n"), |text, n| text + &format!("- [ ] T{phase}{n:03} [P] Job\n"))
    };
    let list = list(&(1..=3).map(phase).collect::<String>());
    assert_eq!((list.tally.tasks, list.tally.groups, list.tally.implied), (3000, 2, 2000));
    let gate = list.tasks[0].parent.clone().unwrap();
    assert!(list.tasks[..1000].iter().all(|task| task.parent.as_ref() == Some(&gate)));
    assert!(list.tasks[1000..2000].iter().all(|task| task.after == [gate.clone()]));
}

#[test]
fn refusals_name_the_line_and_the_cause() {
    let refusal = |text: &str| try_list(text).unwrap_err();
    let deep: String = (0..100).map(|depth| format!("{}- [ ] Level\n", "  ".repeat(depth))).collect();
    assert_eq!(refusal(&deep), Cause::TooDeep.at("list", limits::DEPTH + 2));
    assert_eq!(refusal("- [ ] A\n<<<<<<< ours\n- [ ] B\n"), Cause::MergeConflict.at("list", 2));
    assert_eq!(refusal("# Nothing\n<!--\n- [ ] hidden\n-->\n"), Cause::NoTasks.in_file("list"));
    assert_eq!(refusal("Run:\n```sh\nls\n```\n"), Cause::NoTasks.in_file("list"));
    assert_eq!(refusal(&format!("Tasks:\n\n```json\n{TASK_MASTER}\n```\n")), Cause::FencedJson.at("list", 3));
    assert_eq!(refusal(&"- [ ] a\n".repeat(limits::TASKS + 1)).cause, Cause::TooManyTasks);
    let ranges: String = (1..3000).map(|n| format!("- [ ] T{n} Job, depends on T1-T2999\n")).collect();
    assert_eq!(refusal(&ranges).cause, Cause::TooManyLinks);
    let latin1 = TextFile::decode("list", b"- [ ] a\n- [ ] caf\xe9".to_vec());
    assert_eq!(latin1.unwrap_err().to_string(), "list:2: not UTF-8 text; save it as UTF-8");
}
