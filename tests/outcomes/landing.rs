//! The merge queue, and landing on a branch that a person has checked out.

use crate::world::{CHECK, Project};

/// Everything is ready before anything is queued.
fn queued_together(rules: &str, script: &str, titles: &[&str]) -> Project {
    let project = Project::with_rules(&format!("{rules}\n{CHECK}"), script);
    project.assign_all(titles);
    project.run();
    for title in titles {
        project.assert_state(title, "ready", "");
        project.json(&["land", "--no-wait", &project.id(title)]);
    }
    project
}

#[test]
fn a_dependent_builds_on_what_landed_and_nothing_is_left_behind() {
    let project =
        Project::new("", r#"maker() { [ $name = a ] || cat a.txt; write; result '{"summary": "Planr-Item: x"}'; }"#);
    project.assign(&[("a", &[]), ("b", &[1])]);
    let printed = project.run();
    assert_eq!(project.landed_on("main"), ["a", "b"]);
    assert!(printed.contains("Landed on main") && !printed.contains('\x1b'), "{printed}");
    assert!(project.text(&["logs", "b-"]).contains("\na\n"));
    assert_eq!(project.git(&["status", "--porcelain"]), "");
    assert_eq!(project.git(&["branch", "--format=%(refname:short)"]), "main");
    assert_eq!(project.json(&["item", "show", "b-"])["item"]["status"], "closed");
    assert!(project.git(&["notes", "--ref=planr", "show", "main"]).contains(project.id("b").trim_start_matches("b-")));
    assert!(project.text(&["diff", "b-"]).contains("+b"));
    // Each passed on the very tree that landed, so the queue had nothing to run.
    assert_eq!(project.turns("check"), 2);
}

#[test]
fn of_changes_that_pass_alone_and_fail_together_only_the_culprit_is_ejected() {
    let script =
        r#"check() { [ ! -e a.txt ] || [ ! -e b.txt ] || return 1; git rev-parse 'HEAD^{tree}' >>"$WORLD/passed"; }"#;
    let project = queued_together("max_revisions = 0", script, &["a", "b", "c"]);
    project.run();
    assert_eq!(project.landed_on("main"), ["a", "c"]);
    project.assert_state("b", "needs_you", "On top of main");
    let passed = std::fs::read_to_string(project.path("passed")).unwrap();
    assert!(project.git(&["log", "-2", "--format=%T"]).lines().all(|tree| passed.contains(tree)));
}

#[test]
fn a_real_conflict_goes_to_the_maker_and_is_reviewed_again() {
    let script = r#"maker() { case $reason:$turn in
        start:*) echo $name >shared.txt ;;
        catch_up:2) ;;
        *) gate merging; printf 'a\nb\n' >shared.txt ;;
    esac; }"#;
    let project = queued_together("", script, &["a", "b"]);
    let runner = project.start_runner();
    project.await_gate("merging");
    project.assert_state("b", "catching_up", "");
    project.open_gate("merging");
    runner.finish();
    assert!(project.task("maker-b-3")["feedback"].to_string().contains("shared.txt holds conflict markers"));
    assert_eq!(project.turns("reviewer b"), 2);
    project.obey(&project.assert_state("b", "ready", "")["command"]);
    project.assert_landed(&["a", "b"]);
    assert_eq!(project.git(&["show", "main:shared.txt"]), "a\nb");
}

#[test]
fn a_target_that_moves_during_the_queue_is_tested_again() {
    for is_shared in [false, true] {
        let project = Project::new("", "maker() { gate make; write; }\ncheck() { [ $name != queue ] || gate queue; }");
        let project = if is_shared { project.shared() } else { project };
        let advance = |file: &str| {
            project.commit(file, "by hand");
            is_shared.then(|| project.git(&["push", "--quiet"]));
        };
        project.assign_all(&["a"]);
        let runner = project.start_runner();
        project.await_gate("make");
        advance("first.txt");
        project.open_gate("make");
        project.await_gate("queue");
        project.await_state("a", "queued");
        advance("second.txt");
        project.open_gate("queue");
        runner.finish();
        project.assert_landed(&["a"]);
        let files = project.git(&["ls-tree", "--name-only", if is_shared { "origin/main" } else { "main" }]);
        assert!(files.contains("second.txt") && files.contains("a.txt"), "{files}");
        assert_eq!((project.turns("check queue"), project.turns("maker")), (2, 1));
    }
}

#[test]
fn a_change_that_is_cancelled_in_the_queue_does_not_land() {
    let project = queued_together("", "check() { [ $name != queue ] || gate queue; }", &["a", "b"]);
    let runner = project.start_runner();
    project.await_gate("queue");
    project.json(&["item", "cancel", "a-", "--confirm"]);
    project.open_gate("queue");
    runner.finish();
    project.assert_landed(&["b"]);
    assert!(!project.dir.join("a.txt").exists());
}

#[test]
fn a_dirty_checkout_is_never_harmed() {
    let project = Project::new("", "");
    project.assign_all(&["a", "b"]);
    project.write("a.txt", "mine");
    project.write("shared.txt", "staged");
    project.git(&["add", "shared.txt"]);
    project.run();
    let change = project.assert_state("a", "needs_you", "a.txt");
    project.assert_landed(&["b"]);
    assert_eq!(project.git(&["status", "--porcelain"]), "M  shared.txt\n?? a.txt");
    assert_eq!(std::fs::read_to_string(project.dir.join("a.txt")).unwrap(), "mine");

    std::fs::remove_file(project.dir.join("a.txt")).unwrap();
    project.obey(&change["command"]);
    project.assert_landed(&["a", "b"]);
    assert_eq!(project.git(&["status", "--porcelain"]), "M  shared.txt");
}

#[test]
fn landing_waits_for_a_rebase_of_the_target_but_not_for_another_branch() {
    let project = Project::new("", "");
    project.commit("other.txt", "x");
    project.assign_all(&["a"]);
    project.git(&["-c", "sequence.editor=echo break >", "rebase", "--interactive", "HEAD~"]);
    project.run();
    project.assert_state("a", "needs_you", "rebase");
    project.git(&["rebase", "--abort"]);
    project.git(&["switch", "--quiet", "--create", "elsewhere"]);
    project.run();
    project.assert_landed(&["a"]);
    assert!(!project.dir.join("a.txt").exists());
}

#[test]
fn the_target_is_the_branch_at_init_unless_the_rules_name_another() {
    let project = Project::empty("");
    project.git(&["init", "--quiet", "--initial-branch=trunk"]);
    project.commit(".planr/config.toml", "auto_merge = true");
    project.json(&["init"]);
    project.git(&["switch", "--quiet", "--create", "main"]);
    project.assign_all(&["a", "b"]);
    project.json(&["stop", "b-"]);
    project.run();
    project.git(&["switch", "--quiet", "trunk"]);
    project.commit(".planr/config.toml", "branch = 'main'");
    project.json(&["retry", "b-"]);
    project.run();
    assert_eq!((project.landed_on("trunk"), project.landed_on("main")), (vec!["a".into()], vec!["b".into()]));
}

#[test]
fn each_merge_method_gives_its_history() {
    let script = "maker() { write 1; git add .; git commit -qm \"Begin $name\"; write 2; }";
    for (method, subjects, merges) in [("squash", "b\na", ""), ("merge", "b\na", "b\na"), ("rebase", "b\na", "")] {
        let project = queued_together(&format!("merge_method = '{method}'"), script, &["a", "b"]);
        let start = project.git(&["rev-parse", "main"]);
        project.run();
        project.assert_landed(&["a", "b"]);
        assert_eq!(project.git(&["log", "--first-parent", "--format=%s", &format!("{start}..")]), subjects);
        assert_eq!(project.git(&["log", "--merges", "--format=%s"]), merges);
    }
}

#[test]
fn a_protected_target_is_named_as_the_cause() {
    let project = Project::new("", "").shared();
    project.install(&project.path("remote.git/hooks/update"), r#"[ "$1" != refs/heads/main ]"#);
    project.assign_all(&["a"]);
    project.run();
    project.assert_state("a", "needs_you", "pull-request");
    project.assert_landed(&[]);
}

#[test]
fn a_landed_commit_closes_the_issues_that_its_item_names() {
    let project = Project::new("", "");
    project.assign_all(&["a"]);
    let id = project.id("a");
    assert_eq!(project.error(&["item", "update", &id, "--closes", "JIRA-1"])["code"], "bad_request");
    let item = project.json(&["item", "update", &id, "--closes", "12,#12,https://forge.example/a/b/issues/3"]);
    assert_eq!(item["item"]["closes"], serde_json::json!(["#12", "a/b#3"]));
    project.run();
    project.assert_landed(&["a"]);
    assert_eq!(
        project.git(&["log", "-1", "--format=%(trailers:key=Closes,valueonly,separator=%x20)", "main"]),
        "#12 a/b#3"
    );
}
