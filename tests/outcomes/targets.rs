//! A target that is rewritten, renamed, or moves from this clone to the remote.

use crate::world::{CHECK, Project};

#[test]
fn a_commit_that_was_force_pushed_away_stays_out() {
    for method in ["squash", "merge", "rebase"] {
        let project = Project::with_rules(&format!("merge_method = '{method}'\n{CHECK}"), "").shared();
        project.commit("leak.txt", "oops");
        project.git(&["push", "--quiet"]);
        project.assign_all(&["a"]);
        project.run();
        project.sh("git reset -q --hard HEAD~; git push -q --force");
        project.json(&["land", "a-"]);
        project.assert_landed(&["a"]);
        assert!(!project.remote("log --branches --name-only").contains("leak.txt"), "{method}");
        assert_eq!((project.turns("maker"), project.turns("reviewer")), (1, 1));
    }
}

#[test]
fn a_commit_that_is_dropped_during_a_turn_does_not_come_back_on_its_branch() {
    let project = Project::with_rules("", "maker() { gate make; write; }").shared();
    project.commit("leak.txt", "oops");
    project.git(&["push", "--quiet"]);
    project.assign_all(&["a"]);
    let runner = project.start_runner();
    project.await_gate("make");
    project.sh("git reset -q --hard HEAD~; git push -q --force");
    project.open_gate("make");
    runner.finish();
    let pushed = project.remote("log --branches --name-only");
    assert!(pushed.contains("a.txt") && !pushed.contains("leak.txt"), "{pushed}");
}

#[test]
fn a_renamed_target_is_followed() {
    for is_shared in [false, true] {
        let project = Project::with_rules(CHECK, "");
        let project = if is_shared { project.shared().clone_as("other", &[]) } else { project };
        project.assign_all(&["a"]);
        project.run();
        match is_shared {
            true => project.remote("branch -m main trunk"),
            false => project.sh("git branch -m main trunk; git switch -qc elsewhere"),
        };
        project.json(&["land", "a-"]);
        project.assert_state("a", "landed", "Landed on trunk");
    }
}

#[test]
fn a_target_that_is_gone_ends_the_run_with_the_reason() {
    let project = Project::new("branch = 'dev'", "reviewer() { gate review; approve; }").shared();
    project.remote("branch dev main");
    project.assign_all(&["a"]);
    let mut runner = project.start_runner();
    project.await_gate("review");
    project.remote("branch -D dev");
    project.open_gate("review");
    assert_eq!(runner.exit_code(), Some(1));
    assert!(runner.output().contains("origin has no branch dev"), "{}", runner.output());
}

fn with_unpublished_map(script: &str) -> Project {
    let project = Project::new("", script);
    project.sh(r#"git init -q --bare -b main "$WORLD/remote.git"; git push -q --no-verify "$WORLD/remote.git" main
        git remote add origin "$WORLD/remote.git""#);
    project
}

#[test]
fn a_runner_lands_on_the_remote_once_the_map_is_there() {
    let project = with_unpublished_map("maker() { gate make; write; }");
    project.assign_all(&["a"]);
    let runner = project.start_runner();
    project.await_gate("make");
    project.json(&["sync"]);
    project.open_gate("make");
    assert!(runner.finish().contains("What landed is on origin"));
    project.assert_landed(&["a"]);
}

#[test]
fn what_landed_in_one_clone_says_so_and_its_dependent_waits_for_the_push() {
    let project = with_unpublished_map("maker() { [ $name = a ] || cat a.txt && write; }");
    project.assign(&[("a", &[]), ("b", &[1])]);
    project.json(&["stop", "b-"]);
    project.run();
    project.json(&["sync"]);
    project.json(&["retry", "b-"]);
    assert!(!project.run().contains("What landed is on origin"));
    project.assert_state("a", "landed", "in one clone only");
    project.assert_state("b", "needs_you", "Push main");

    project.git(&["push", "--quiet", "origin", "main"]);
    project.run();
    project.assert_landed(&["a", "b"]);
}

#[test]
fn nobody_is_told_that_a_landing_under_way_was_held_back() {
    let project = Project::new("", "").shared();
    project.remote("config receive.advertiseAtomic false");
    let hold = r#"[ "$1" = refs/heads/main ] || exit 0; touch ../at-push; while [ -e ../at-push ] && [ ! -e ../go-push ]; do sleep 0.05; done"#;
    project.install(&project.path("remote.git/hooks/update"), hold);
    project.assign_all(&["a"]);
    let other = project.clone_as("other", &[]);
    let runner = project.start_runner();
    project.await_gate("push");
    for words in [&["item", "cancel", "a-", "--confirm"][..], &["stop", "a-"], &["outcome", "cancel", "goal"]] {
        assert!(other.error(words)["message"].as_str().unwrap().contains("landing right now"));
    }
    project.open_gate("push");
    runner.finish();
    assert_eq!(project.assert_state("a", "landed", "")["tested"], true);
}

#[test]
fn a_landing_that_is_force_pushed_away_is_said_to_be_and_its_dependents_wait() {
    let project = Project::new("", "").shared();
    project.propose(&[("a", &[]), ("b", &[1])]);
    project.json(&["outcome", "apply", "goal"]);
    project.json(&["assign", "a-"]);
    project.run();
    project.remote("update-ref refs/heads/main main~");
    project.json(&["assign", "b-"]);
    project.run();
    project.assert_state("a", "landed", "A force push later took it off main");
    project.assert_state("b", "needs_you", "no longer on main");
    assert_eq!(project.turns("maker b"), 0);
    project.sh("git pull -q ~/.local/state/git-planr/*/worktrees/saved/force-pushed/*.bundle; git push -q origin main");
    project.run();
    assert!(!project.assert_state("a", "landed", "").to_string().contains("force push"));
    project.assert_landed(&["a", "b"]);
}

#[test]
fn a_change_does_not_land_without_a_prerequisite_that_was_dropped_while_it_was_made() {
    let project = Project::new("", "maker() { [ $name = a ] || gate make; write; }").shared();
    project.assign(&[("a", &[]), ("b", &[1])]);
    let runner = project.start_runner();
    project.await_gate("make");
    assert_eq!(project.json(&["review", "evidence", "b-"])["log"]["commit"], serde_json::Value::Null);
    project.remote("update-ref refs/heads/main main~");
    project.open_gate("make");
    runner.finish();
    let asked = project.assert_state("b", "needs_you", "no longer on main");
    project.error(&["land", "b-"]);
    project.obey(&asked["command"]);
    project.run();
    assert_eq!(project.in_fresh_clone("git ls-files '*.txt'"), "b.txt\nshared.txt");
}

#[test]
fn a_retry_after_a_failure_on_the_target_waives_no_prerequisite() {
    let project = Project::new("start_after = 'landed'", r#"check() { [ ! -e "$WORLD/broken" ]; }"#).shared();
    project.propose(&[("a", &[]), ("b", &[1])]);
    project.json(&["outcome", "apply", "goal"]);
    project.json(&["assign", "a-"]);
    project.run();
    project.sh(r#"git pull -q; echo more >more.txt; git add .; git commit -qm 'Write more'; git push -q; touch "$WORLD/broken""#);
    project.json(&["assign", "b-"]);
    project.run();
    project.assert_state("b", "needs_you", "It fails on main too");
    project.json(&["retry", "b-"]);
    project.sh(r#"rm "$WORLD/broken""#);
    project.remote("update-ref refs/heads/main main~2");
    project.run();
    project.assert_state("b", "needs_you", "no longer on main");
    project.json(&["retry", "b-"]);
    project.run();
    project.assert_state("b", "landed", "");
}
