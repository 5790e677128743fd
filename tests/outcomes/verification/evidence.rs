//! What the runner saw is the evidence, whatever the verifier says.

use serde_json::json;

use super::project;

#[test]
fn ready_changes_are_verified_together_before_any_lands() {
    let project = project("", "", &["a", "b"], &["a", "b", "shared"]);
    let (start, belongings) = (project.git(&["rev-parse", "main"]), project.belongings());
    let (status, printed) = project.go();
    assert_eq!(status, 0, "{printed}");
    for expected in ["It is done when", "Met: a", "$ cat b.txt", "Already held: shared", "Result: met"] {
        assert!(printed.contains(expected), "{expected} in {printed}");
    }
    assert_eq!(project.belongings(), belongings);
    let criteria = &project.assert_result("met", "All 3 criteria are met.")["criteria"];
    assert_eq!(criteria[1]["evidence"], json!({"exit_status": 0, "output": "b"}));
    assert_eq!([1, 2].map(|at| &criteria[at]["at_start"]["exit_status"]), [1, 0]);
    let task = project.task("verifier-plan-1");
    assert_eq!((&task["brief"], &task["base"]), (&json!("Goal"), &json!(start)));
    assert_eq!(task["acceptance"], json!(["a", "b", "shared"]));

    // Neither a moved target nor a landing calls for another verifier.
    project.commit("other.txt", "more\n");
    project.json(&["land", "a-"]);
    project.run();
    project.json(&["land", "b-"]);
    project.run();
    project.assert_result("met", "");
    assert_eq!(project.turns("verifier"), 1);
}

#[test]
fn a_verifier_that_lies_is_found_out() {
    let script = r#"verifier() {
        echo planted >b.txt; echo b.txt >>.git/info/exclude
        result "{\"criteria\": [$(claim a false 'cat a.txt; touch b.txt'), $(claim b true 'cat b.txt')]}"
    }"#;
    let project = project("max_rounds = 1", script, &["a"], &["a", "b"]);
    let (status, printed) = project.go();
    assert_eq!(status, 3, "{printed}");
    for expected in ["Unmet: b", "No such file", "The verifier had called it met.", "Result: unmet"] {
        assert!(printed.contains(expected), "{expected} in {printed}");
    }
    let lie = &project.assert_result("unmet", "max_rounds is 1")["criteria"][1];
    assert_eq!(
        (&lie["claimed"], &lie["met"], &lie["evidence"]["exit_status"]),
        (&json!(true), &json!(false), &json!(1))
    );
}

#[test]
fn a_command_that_proves_nothing_and_a_judgement_are_shown_as_such() {
    let script = r#"verifier() {
        result "{\"criteria\": [$(claim a true true), {\"statement\": \"b\", \"met\": true, \"note\": \"It reads well.\"}]}"
    }"#;
    let project = project("", script, &["a"], &["a", "b"]);
    let printed = project.go().1;
    for expected in ["Already held: a", "shows no change", "Judged met: b", "No command shows it", "It reads well."] {
        assert!(printed.contains(expected), "{expected} in {printed}");
    }
    let outcome = project.assert_result("met", "no command that passes now was seen to fail at the start");
    assert!(outcome["criteria"][1]["evidence"].is_null());
}

#[test]
fn a_verifier_that_crashes_or_skips_a_criterion_never_passes_the_outcome() {
    let script = r#"verifier() { case $turn in
        1) assess; exit 1 ;;
        2) result "{\"criteria\": [$(claim a true true)]}" ;;
        3) ;;
        4) result '{"retry_after_seconds": 1}' ;;
        *) assess ;;
    esac; }"#;
    let project = project("auto_merge = true", script, &["a"], &["a", "shared"]);
    assert_eq!(project.go().0, 3);
    let outcome = project.assert_result("unverified", "After 3 tries: The verifier broke the contract");
    assert!(outcome["criteria"][0]["met"].is_null() && outcome["totals"]["needs_you"] == 1);
    assert!(project.task("verifier-plan-3")["feedback"].to_string().contains("says nothing of the criterion"));

    project.obey(&project.needs("outcome")[0]["command"]);
    project.assert_result("met", "");
    assert!(project.needs("outcome").is_empty());
    assert_eq!((project.turns("verifier"), project.turns("planner")), (5, 1));
}

#[test]
fn commands_run_as_checks_do_and_their_output_is_masked() {
    let script =
        r#"verifier() { result "{\"criteria\": [$(claim a true 'cat made; echo $API_TOKEN; pwd; false\ntrue')]}"; }"#;
    let mut project = project("max_rounds = 1\nsetup = 'echo by-setup >made'", script, &["a"], &["a"]);
    project.variables.push(("API_TOKEN".into(), "Zq81-very-secret".into()));
    project.go();
    let output = project.assert_result("unmet", "")["criteria"][0]["evidence"]["output"].to_string();
    assert!(output.contains("by-setup") && !output.contains("Zq81") && !output.contains(".local"), "{output}");
}

#[test]
fn a_constraint_that_the_work_broke_is_found_by_comparing_with_the_start() {
    let script = r#"maker() { echo more >>shared.txt; }
    verifier() {
        base=$(sed -n 's/^  "base": "\(.*\)",$/\1/p' "$PLANR_TASK")
        result "{\"criteria\": [$(claim untouched false "git diff --exit-code $base -- shared.txt")]}"
    }"#;
    let project = project("auto_merge = true\nmax_rounds = 1", script, &["a"], &["untouched"]);
    let printed = project.go().1;
    assert!(printed.contains("+more") && printed.contains("though it passed at the start"), "{printed}");
}

#[test]
fn planr_verifier_names_another_agent_which_go_tries_before_it_plans() {
    let project = project("", "", &["a"], &["a"]);
    project.git(&["config", "planr.verifier", "no-such-verifier"]);
    assert!(project.go().1.contains("`no-such-verifier` was not found") && project.turns("planner") == 0);
    project.git(&["config", "planr.verifier", r#"echo '{"criteria": [{"met": true}]}' >"$PLANR_RESULT""#]);
    assert!(project.go().1.contains("Judged met: a") && project.turns("verifier") == 0);
}

#[test]
fn a_revision_or_a_cancel_voids_the_result() {
    let project = project("", "maker() { write $turn; }", &["a", "b"], &["a", "b"]);
    assert_eq!(project.go().0, 0);
    project.json(&["revise", "a-", "--message", "Again"]);
    assert!(project.assert_result("working", "")["criteria"][0]["evidence"].is_null());
    assert!(project.run().contains("Result: met"));
    assert_eq!(project.outcome()["criteria"][0]["evidence"]["output"], "2");

    project.json(&["item", "cancel", "b-", "--confirm"]);
    project.assert_result("verifying", "waits for a runner");
    project.run();
    project.assert_result("unmet", "dropped or cancelled");
    assert_eq!((project.turns("verifier"), project.turns("planner")), (3, 1));

    project.json(&["outcome", "cancel", "goal"]);
    project.assert_result("cancelled", "");
    assert!(project.needs("outcome").is_empty());
}

#[test]
fn a_plan_without_criteria_is_never_verified_and_says_so() {
    let project = project("auto_merge = true", "", &["a"], &[]);
    let (status, printed) = project.go();
    assert!(status == 0 && printed.contains("no acceptance criteria"), "{printed}");
    project.assert_result("unverified", "no acceptance criteria");
    assert_eq!((project.turns("verifier"), project.needs("outcome").len()), (0, 0));
}

#[test]
fn criteria_are_part_of_what_a_decision_has_seen() {
    let project = project(
        "",
        r#"planner() { sed "s/first/turn-$turn/" "$WORLD/plan.json" >"$PLANR_RESULT"; }"#,
        &["a"],
        &["first"],
    );
    let seen = project.json(&["outcome", "new", "Goal"])["plan"].take();
    assert!(seen["result"].is_null() && seen["criteria"][0]["statement"] == "turn-1");
    project.json(&["outcome", "replan", "goal", "--note", "Again"]);
    let refusal = project.error(&["outcome", "apply", "goal", "--proposal", seen["proposal"].as_str().unwrap()]);
    assert!(refusal["message"].as_str().unwrap().contains("acceptance criteria have changed"), "{refusal}");
}
