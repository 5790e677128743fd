//! Changes that are built on prerequisites which have yet to land.

use serde_json::json;

use crate::world::{CHECK, Project};

const CHAIN: &[(&str, &[usize])] = &[("a", &[]), ("b", &[1]), ("c", &[2])];
/// Each maker lists the files that it finds.
const LISTING: &str = r#"maker() { seen=$(echo ?.txt); write "$seen"; }"#;

/// Under the default rules, where only a person lands.
fn unattended(rules: &str, script: &str) -> Project {
    Project::with_rules(&format!("{rules}\n{CHECK}"), script)
}

fn patch(project: &Project, name: &str) -> Vec<String> {
    let files = project.json(&["diff", name])["files"].take();
    files.as_array().unwrap().iter().map(|file| file["path"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn an_unattended_run_makes_every_level_and_one_command_lands_them() {
    for (method, is_shared) in [("squash", false), ("merge", true)] {
        let project = unattended(&format!("merge_method = '{method}'"), LISTING);
        let project = if is_shared { project.shared() } else { project };
        project.assign(&[("a", &[]), ("b", &[1]), ("c", &[1]), ("d", &[2, 3])]);
        let before = project.git(&["rev-parse", "main"]);
        assert!(project.run().contains("git planr outcome land goal-"));
        assert_eq!(project.git(&["rev-parse", "main"]), before);
        let last = project.assert_state("d", "ready", "It is built on b-");
        assert_eq!(last["built_on"], json!([project.id("a"), project.id("b"), project.id("c")]));
        assert_eq!(patch(&project, &project.id("d")), ["d.txt"]);
        assert_eq!(patch(&project, "goal"), ["a.txt", "b.txt", "c.txt", "d.txt"]);

        project.obey(&last["command"]);
        project.assert_landed(&["a", "b", "c", "d"]);
        let target = if is_shared { "origin/main" } else { "main" };
        assert_eq!(project.git(&["show", &format!("{target}:d.txt")]), "a.txt b.txt c.txt");
        assert!(!project.git(&["log", "--format=%s", target]).contains("prerequisites"));
        assert_eq!((project.turns("maker"), project.turns("reviewer")), (4, 4));
        // Only the tree with both b and c was new to the queue.
        assert_eq!(project.turns("check"), 5);
        assert_eq!(patch(&project, "goal").len(), 4);
    }
}

#[test]
fn start_after_says_when_a_dependent_begins() {
    let project = unattended("start_after = 'landed'", "");
    project.assign(CHAIN);
    project.run();
    project.assert_state("b", "blocked", "Waits for a-");

    let script = r#"reviewer() { [ "$name" != a ] || gate review; approve; }"#;
    let project = Project::new("start_after = 'made'", script);
    project.assign(CHAIN);
    let runner = project.start_runner();
    crate::world::eventually("the last review", || project.turns("reviewer c") == 1);
    project.await_state("c", "blocked");
    assert!(project.landed_on("main").is_empty());
    project.open_gate("review");
    runner.finish();
    assert_eq!(project.landed_on("main"), ["a", "b", "c"]);
}

#[test]
fn landing_a_dependent_names_its_prerequisites_and_lands_none() {
    let project = unattended("", "");
    project.assign(CHAIN);
    project.run();
    let refusal = project.error(&["land", &project.id("c")])["message"].take();
    assert!(refusal.as_str().unwrap().contains(&format!("{}, {}", project.id("a"), project.id("b"))), "{refusal}");
    project.run();
    assert!(project.landed_on("main").is_empty());

    project.json(&["land", &project.id("a"), "--no-wait"]);
    project.json(&["land", &project.id("b")]);
    assert_eq!(project.landed_on("main"), ["a", "b"]);
    project.assert_state("c", "ready", "passed");
}

#[test]
fn outcome_land_takes_only_what_was_seen_and_is_ready() {
    let project = unattended("", "");
    project.assign(CHAIN);
    project.run();
    let seen = project.change("a")["commit"].take();
    let refusal = project.error(&["outcome", "land", "goal", "--commit", seen.as_str().unwrap()]);
    assert!(refusal["message"].as_str().unwrap().contains("new since you looked"), "{refusal}");
    project.assert_state("a", "ready", "");

    project.json(&["stop", &project.id("b")]);
    project.json(&["outcome", "land", "goal"]);
    assert_eq!(project.landed_on("main"), ["a"]);
    project.assert_state("c", "blocked", "Waits for b-");
}

#[test]
fn a_revised_prerequisite_costs_a_turn_only_where_a_dependent_breaks() {
    let script = r#"
        maker() {
          case $name in a) write "version $turn" ;; b) write ;; c) write "$(cat a.txt)" ;; esac
          result '{"cost_usd": 1}'
        }
        check() { [ ! -e c.txt ] || cmp a.txt c.txt; }"#;
    let project = unattended("", script);
    project.assign(CHAIN);
    project.run();
    project.json(&["revise", &project.id("a"), "--message", "Again."]);
    project.assert_state("c", "blocked", "Waits for b-");
    project.error(&["outcome", "land", "goal"]);
    project.run();

    assert_eq!(["maker b", "reviewer b", "maker c", "reviewer c"].map(|turn| project.turns(turn)), [1, 1, 2, 2]);
    assert_eq!(project.change("b")["rework"], json!(null));
    assert_eq!(project.outcome()["totals"]["rework"], json!({ "turns": 1, "cost_usd": 1.0 }));
    assert!(project.text(&["outcome", "show", "goal"]).contains("Made again 1 turn, $1.00"));
    project.json(&["outcome", "land", "goal"]);
    assert_eq!(project.git(&["show", "main:c.txt"]), "version 2");
}

#[test]
fn a_cancelled_prerequisites_code_lands_in_no_other_change() {
    let project = unattended("", "").shared();
    project.assign(CHAIN);
    project.run();
    project.json(&["item", "cancel", &project.id("a"), "--confirm"]);
    project.error(&["outcome", "land", "goal"]);
    project.obey(&project.assert_state("b", "needs_you", "was cancelled")["command"]);
    project.error(&["outcome", "land", "goal"]);
    project.run();
    project.json(&["outcome", "land", "goal"]);
    project.assert_landed(&["b", "c"]);
    assert_eq!(project.git(&["log", "--format=%s", "origin/main", "--", "a.txt"]), "");
    assert_eq!(project.turns("maker"), 3);
}

#[test]
fn dependents_follow_a_prerequisite_that_is_taken_over() {
    let project = unattended("", "");
    project.assign(CHAIN);
    project.run();
    let folder = project.json(&["takeover", &project.id("a")])["path"].take();
    std::fs::write(format!("{}/a.txt", folder.as_str().unwrap()), "by hand\n").unwrap();
    project.json(&["retry", &project.id("a")]);
    project.run();
    let head = project.change("c")["commit"].take();
    assert_eq!(project.git(&["show", &format!("{}:a.txt", head.as_str().unwrap())]), "by hand");
    project.json(&["outcome", "land", "goal"]);
    assert_eq!((project.landed_on("main").len(), project.turns("maker")), (3, 3));
}

#[test]
fn a_takeover_of_a_dependent_keeps_its_prerequisites_out_of_its_diff() {
    let project = unattended("", "");
    project.assign(CHAIN);
    project.run();
    let folder = project.json(&["takeover", &project.id("b")])["path"].take();
    project.sh(&format!("cd {folder}; test -e a.txt; echo more >more.txt; git add .; git commit -qm More"));
    project.json(&["retry", &project.id("b")]);
    project.run();
    assert_eq!(patch(&project, &project.id("b")), ["b.txt", "more.txt"]);
    project.assert_state("c", "ready", "");
}

#[test]
fn what_is_merged_by_hand_brings_its_prerequisites_and_leaves_the_rest_right() {
    let project = unattended("", "");
    project.assign(CHAIN);
    project.run();
    project.git(&["merge", "--quiet", "--no-ff", "--no-edit", &format!("planr/{}", project.id("b"))]);
    project.run();
    ["a", "b"].iter().for_each(|title| drop(project.assert_state(title, "landed", "did not come through")));
    project.json(&["outcome", "land", "goal"]);
    assert_eq!(project.git(&["show", "--format=", "--name-only", "main"]), "c.txt");
}

#[test]
fn of_two_prerequisites_that_do_not_go_together_one_is_made_on_the_other() {
    let conflicting = r#"maker() {
          case $name.$reason in c.*) cp shared.txt c.txt ;; *.start) echo "$name" >shared.txt ;; *) echo both >shared.txt ;; esac
        }"#;
    let failing_together = r#"
        maker() { case $name.$reason in c.*) cp shared.txt c.txt ;; *.start) write ;; *) echo both >shared.txt ;; esac; }
        check() { [ ! -e a.txt ] || [ ! -e b.txt ] || grep both shared.txt; }"#;
    for script in [conflicting, failing_together] {
        let project = unattended("", script);
        project.assign(&[("a", &[]), ("b", &[]), ("c", &[1, 2])]);
        project.run();
        project.assert_state("c", "ready", "");
        assert_eq!(project.turns("maker"), 4);
        project.json(&["outcome", "land", "goal"]);
        project.assert_landed(&["a", "b", "c"]);
        assert_eq!(project.git(&["show", "main:shared.txt"]), "both");
        // It was not begun before it could have both.
        assert_eq!(project.git(&["show", "main:c.txt"]), if script == conflicting { "both" } else { "start" });
    }
}

#[test]
fn a_prerequisite_from_another_machine_is_built_on() {
    let project = unattended("", LISTING).shared();
    project.assign(&[("a", &[])]);
    project.run();
    let other = project.clone_as("other", &["--depth=1"]);
    let id = other.json(&["item", "create", "b", "--after", &project.id("a")])["item"]["id"].take();
    other.json(&["assign", id.as_str().unwrap()]);
    other.run();
    project.json(&["sync"]);
    project.json(&["outcome", "land", "goal"]);
    project.json(&["land", id.as_str().unwrap()]);
    assert_eq!(project.remote("show main:b.txt"), "a.txt");
}

#[test]
fn a_dependent_is_not_blamed_for_a_prerequisite_that_has_yet_to_pass() {
    let script = r#"
        maker() { case $name.$turn in a.1) write broken ;; *) write ;; esac; }
        reviewer() { [ "$name.$turn" != a.1 ] || gate review; approve; }
        check() { ! grep broken a.txt; }"#;
    let project = Project::new("start_after = 'made'", script);
    project.assign(&CHAIN[..2]);
    let runner = project.start_runner();
    crate::world::eventually("the dependent's checks", || project.turns("check b") == 1);
    project.await_state("b", "blocked");
    project.open_gate("review");
    runner.finish();
    project.assert_landed(&["a", "b"]);
    assert_eq!((project.turns("maker b"), project.turns("reviewer b")), (1, 1));
}

#[test]
fn a_commit_that_was_force_pushed_away_stays_on_no_branch_of_a_stack() {
    let project = unattended("", "").shared();
    project.commit("leak.txt", "oops");
    project.git(&["push", "--quiet"]);
    project.assign(CHAIN);
    project.run();
    project.sh("git reset -q --hard HEAD~; git push -q --force");
    project.run();
    project.assert_state("c", "ready", "");
    assert!(!project.remote("log --branches --name-only").contains("leak.txt"));
    assert_eq!((project.turns("maker"), project.turns("reviewer")), (3, 3));
    let inbox = project.text(&["inbox"]);
    assert_eq!(inbox.matches("git planr outcome land").count(), 1, "{inbox}");
    assert!(!inbox.contains("Conflict"), "{inbox}");
}

#[test]
fn going_on_without_the_middle_of_a_chain_keeps_its_ends_together() {
    let project = unattended("", "");
    project.assign(CHAIN);
    project.run();
    project.json(&["item", "cancel", &project.id("b"), "--confirm"]);
    let inbox = project.text(&["inbox"]);
    assert_eq!(inbox.matches("git planr link remove").count(), 1, "{inbox}");
    project.obey(&project.assert_state("c", "needs_you", "was cancelled")["command"]);
    project.run();
    assert_eq!(project.assert_state("c", "ready", "")["built_on"], json!([project.id("a")]));
    assert!(project.text(&["outcome", "land", "goal"]).contains("Landed 2 of 3"));
}

#[test]
fn a_prerequisite_that_lands_during_its_dependents_turn_calls_for_no_replay() {
    let script = r#"maker() { [ "$name" = a ] || gate make; write; }"#;
    let project = unattended("", script);
    project.assign(&CHAIN[..2]);
    let runner = project.start_runner();
    project.await_gate("make");
    project.json(&["land", &project.id("a"), "--no-wait"]);
    project.await_state("a", "landed");
    project.open_gate("make");
    runner.finish();
    assert_eq!(project.assert_state("b", "ready", "")["built_on"], json!([]));
    assert!(!project.outcome()["events"].to_string().contains("fell_behind"));
}
