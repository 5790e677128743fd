//! One runner verifies an outcome at a time, and another carries on when it is gone.

use super::project;
use crate::world::eventually;

const GATED: &str = r#"verifier() { gate "verifier-$turn"; assess 1; }"#;

#[test]
fn a_runner_that_is_killed_or_interrupted_while_verifying_spends_no_try() {
    let project = project("auto_merge = true", GATED, &["a"], &["a"]);
    project.open(&[]);
    for turn in 1..=4 {
        let mut runner = project.start_runner();
        project.await_gate(&format!("verifier-{turn}"));
        project.assert_result("verifying", "A verifier is testing");
        if turn == 2 {
            runner.press_ctrl_c();
            assert_eq!(runner.exit_code(), Some(130));
        }
        drop(runner);
        eventually("the verifier to end", || !project.has_living_agents());
        eventually("its lock to be free", || project.outcome()["detail"] == "It waits for a runner to verify it.");
    }
    project.open_gate("verifier-5");
    assert!(project.run().contains("Result: met"));
}

#[test]
fn a_runner_that_is_killed_while_planning_opens_the_round_once() {
    let script =
        r#"planner() { [ $turn = 1 ] && cp "$WORLD/plan.json" "$PLANR_RESULT" && return; extend b; gate $turn; }"#;
    let project = project("auto_merge = true", script, &["a"], &["b"]);
    project.open(&[]);
    let runner = project.start_runner();
    project.await_gate("2");
    drop(runner);
    project.open_gate("3");
    project.run();
    assert_eq!((&project.assert_result("met", "")["rounds"], project.turns("verifier")), (&2.into(), 2));
    project.assert_landed(&["a", "b"]);
}

#[test]
fn a_revision_stops_the_verifier() {
    let project = project("", &format!("{GATED}; maker() {{ write $turn; }}"), &["a"], &["a"]);
    project.open(&[]);
    let runner = project.start_runner();
    project.await_gate("verifier-1");
    project.json(&["revise", "a-", "--message", "Again"]);
    project.open_gate("verifier-2");
    runner.finish();
    assert_eq!(project.assert_result("met", "")["criteria"][0]["evidence"]["output"], "2");
}

#[test]
fn two_runners_of_one_clone_call_one_verifier() {
    let project = project("", GATED, &["a"], &["a"]);
    project.open(&[]);
    let runners = [project.start_runner(), project.start_runner()];
    project.await_gate("verifier-1");
    project.open_gate("verifier-1");
    runners.into_iter().for_each(|runner| drop(runner.finish()));
    assert_eq!(project.assert_result("met", "")["totals"]["cost_usd"], 1.0);
}

#[test]
#[ignore = "slow"]
fn another_clone_waits_while_the_lease_is_renewed_and_takes_over_after_a_kill() {
    let project = project("runner_lease_seconds = 6", GATED, &["a", "b"], &["a", "b"]).shared();
    project.open(&[]);
    let doomed = project.start_runner();
    project.await_gate("verifier-1");
    let other = project.clone_as("other", &[]);
    let mut waiting = other.start_runner();
    // Five renewals outlast the first lease.
    eventually("renewals", || project.remote("ls-tree -r refs/planr/map outcomes").matches("-queue-").count() > 5);
    assert!(project.turns("verifier") == 1 && !waiting.has_ended());

    drop(doomed);
    project.open_gate("verifier-2");
    waiting.finish();
    other.assert_result("met", "");
    assert_eq!(project.turns("verifier"), 2);
}
