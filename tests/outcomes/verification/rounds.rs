//! Further rounds, their limits, and what a person is left with.

use serde_json::json;

use super::project;

#[test]
fn a_second_round_builds_on_what_has_yet_to_land() {
    let script = r#"maker() { [ "$name" = a ] && write || cp a.txt b.txt; }"#;
    let project = project("", script, &["a"], &["a", "b"]);
    let (status, printed) = project.go();
    assert_eq!(status, 0, "{printed}");
    let outcome = project.assert_result("met", "");
    assert_eq!((&outcome["status"], &outcome["rounds"]), (&json!("applied"), &json!(2)));
    assert_eq!((&outcome["issues"][1]["round"], &outcome["issues"][1]["position"]), (&json!(2), &json!(2)));
    assert_eq!(project.change("b")["depends_on"], json!([project.id("a")]));
    assert!(project.landed_on("main").is_empty());

    let task = project.task("planner-plan-2");
    assert_eq!((&task["issues"][0]["title"], &task["criteria"][1]["met"]), (&json!("a"), &json!(false)));
    assert!(task["criteria"][1]["evidence"]["output"].as_str().unwrap().contains("No such file"));
}

#[test]
fn after_its_rounds_an_outcome_needs_a_person_who_can_allow_one_more() {
    let project = project("auto_merge = true", "", &["a"], &["a", "c"]);
    project.git(&["config", "planr.notify", r#"cat >>"$WORLD/notified""#]);
    assert_eq!(project.go().0, 3);
    project.assert_result("unmet", "max_rounds is 2");
    assert_eq!(project.sh(r#"grep -c 'max_rounds.*outcome continue' "$WORLD/notified""#), "1");
    project.run();
    assert_eq!((project.turns("planner"), project.turns("verifier")), (2, 2));
    assert_eq!(project.json(&["outcome", "list"])["plans"][0]["result"], "unmet");

    assert!(project.obey(&project.needs("outcome")[0]["command"]).contains("Result: met"));
    project.assert_landed(&["a", "b", "c"]);
}

#[test]
fn verifiers_spend_from_the_outcomes_budget() {
    let project = project("auto_merge = true\nmax_cost_usd = 1", "verifier() { assess 1.5; }", &["a"], &["b"]);
    assert_eq!(project.go().0, 3);
    assert_eq!(project.assert_result("unmet", "cost $1.50, and max_cost_usd is 1")["totals"]["cost_usd"], 1.5);
    assert_eq!(project.ending(&["outcome", "continue", "goal", "--note", "Go on"]).0, 3);
    assert_eq!((project.turns("planner"), project.turns("verifier")), (1, 1));

    project.sh("sed -i.old 's/usd = 1/usd = 9/' .planr/config.toml && git commit -qam 'Write more'");
    project.text(&["outcome", "continue", "goal"]);
    assert_eq!(project.assert_result("met", "")["totals"]["cost_usd"], 3.0);
    assert!(project.task("planner-plan-2")["feedback"].to_string().contains("Go on"));
}

#[test]
fn no_verifier_is_called_once_the_budget_is_spent() {
    let script = r#"reviewer() { result '{"verdict": "complete", "cost_usd": 2}'; }"#;
    let project = project("max_cost_usd = 1", script, &["a"], &["a"]);
    assert_eq!(project.go().0, 3);
    project.assert_result("unverified", "max_cost_usd");
    assert_eq!(project.turns("verifier"), 0);
}

#[test]
fn what_a_person_dropped_is_not_planned_again_unasked() {
    let project = project("auto_merge = true", "", &["a", "b"], &["a", "b"]);
    project.open(&["--keep", "1"]);
    assert_eq!(project.ending(&["run", "--until-idle", "--check"]).0, 3);
    project.assert_result("unmet", "dropped or cancelled");
    assert_eq!(project.turns("planner"), 1);

    // The person does it by hand, which a new verification finds.
    project.commit("b.txt", "b\n");
    project.text(&["outcome", "continue", "goal"]);
    project.assert_result("met", "");
    assert_eq!(project.turns("planner"), 1);
}

#[test]
fn a_person_can_ask_for_more_of_an_outcome_that_is_met_and_an_agent_cannot() {
    let mut project = project("auto_merge = true", "", &["a"], &["a"]);
    project.open(&[]);
    assert!(project.error(&["outcome", "continue", "goal"]).to_string().contains("not ready yet"));
    project.run();
    let asked = project.json(&["outcome", "continue", "goal", "--note", "Also b", "--no-wait"]);
    assert_eq!(asked["plan"]["result"], "working");
    project.run();
    project.assert_landed(&["a", "b"]);
    project.assert_result("met", "");
    for turn in ["planner-plan-2", "verifier-plan-2"] {
        assert!(project.task(turn)["feedback"][0].as_str().unwrap().ends_with("Also b"));
    }
    project.variables.push(("PLANR_ROLE".into(), "verifier".into()));
    assert_eq!(project.error(&["outcome", "continue", "goal", "--note", "More"])["code"], "forbidden");
}

#[test]
fn a_planner_that_errs_asks_or_finds_nothing_leaves_the_outcome_to_a_person() {
    let script = r#"planner() { case $turn in
        1) cp "$WORLD/plan.json" "$PLANR_RESULT" ;;
        2) result '{"issues": [{"title": "b"}]}' ;;
        3) result '{"error": "The command is wrong."}' ;;
        4) result '{"needs_you": "Which b?"}' ;;
        *) extend b ;;
    esac; }"#;
    let project = project("auto_merge = true", script, &["a"], &["b"]);
    assert_eq!(project.go().0, 3);
    project.assert_result("unmet", "found nothing to plan: The command is wrong.");
    assert!(project.task("planner-plan-3")["feedback"].to_string().contains("`body` must be text"));

    assert_eq!(project.ending(&["outcome", "continue", "goal", "--note", "It is right."]).0, 3);
    project.assert_result("unmet", "The planner asks: Which b?");
    project.obey(&project.needs("outcome")[0]["command"]);
    project.run();
    project.assert_result("met", "");
    let heard = project.task("planner-plan-5")["feedback"][1].to_string();
    assert!(heard.contains("Which b?") && heard.contains("Your answer"), "{heard}");
}

#[test]
fn of_ready_changes_that_conflict_one_is_built_on_the_other() {
    let script = r#"maker() { write; echo "$name $reason" >shared.txt; }"#;
    let project = project("", script, &["a", "b"], &["a", "b", "shared"]);
    let (status, printed) = project.go();
    assert!(status == 0 && printed.contains("There is no combined result yet"), "{printed}");
    assert_eq!(project.assert_result("met", "")["criteria"][2]["evidence"]["output"], "b catch_up");
    assert_eq!((project.turns("verifier"), project.landed_on("main").len()), (1, 0));
}

#[test]
fn a_conflict_that_its_maker_cannot_resolve_ends_with_a_person() {
    let script = r#"maker() { if [ $reason = start ]; then echo $name >shared.txt; else result '{"needs_you": "Which?"}'; fi; }"#;
    let project = project("", script, &["a", "b"], &["shared"]);
    assert_eq!(project.go().0, 3);
    project.assert_state("b", "needs_you", "");
    project.assert_result("working", "once every issue is ready");
}

#[test]
fn follow_ups_show_on_the_outcome_and_in_the_inbox_until_they_are_dealt_with() {
    let script = r#"maker() { write; result '{"follow_ups": [{"title": "Tidy up"}, {"title": "Speed up"}]}'; }"#;
    let project = project("auto_merge = true", script, &["a"], &["a"]);
    let printed = project.go().1;
    assert!(printed.contains("Makers also found") && printed.contains("git planr assign tidy-up-"), "{printed}");
    assert_eq!(project.outcome()["follow_ups"][0]["found_by"], project.id("a"));
    assert_eq!(project.needs("follow_up").len(), 2);

    project.json(&["item", "cancel", "speed-up", "--confirm"]);
    project.obey(&project.needs("follow_up")[0]["command"]);
    assert!(project.needs("follow_up").is_empty());
    project.assert_result("met", "");
}

#[test]
fn one_unattended_go_verifies_twelve_changes_in_four_levels_and_one_command_lands_them() {
    let titles = ["a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k", "l"];
    let project = project("", "", &[], &["a", "l"]);
    let issue = |(at, title): (usize, &&str)| {
        let after = Vec::from_iter((1..=at / 3 * 3).rev().take(3));
        serde_json::json!({"title": title, "body": "Do it.", "done": "It is done.", "depends_on": after})
    };
    let issues = Vec::from_iter(titles.iter().enumerate().map(issue));
    let plan = serde_json::json!({"issues": issues, "acceptance": ["a", "l"]});
    std::fs::write(project.path("plan.json"), plan.to_string()).unwrap();
    assert_eq!(project.go().0, 0);
    project.assert_result("met", "");
    titles.iter().for_each(|title| drop(project.assert_state(title, "ready", "")));
    assert!(project.landed_on("main").is_empty());

    assert!(project.text(&["outcome", "land", "goal"]).contains("Result: met"));
    project.assert_landed(&titles);
    assert_eq!(["maker", "reviewer", "verifier"].map(|role| project.turns(role)), [12, 12, 1]);
}
