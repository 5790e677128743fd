use serde_json::json;

use crate::world::{BINARY, Project, eventually};

#[test]
fn a_plan_is_applied_once_without_what_was_dropped() {
    let project = Project::new("", r#"planner() { echo junk >shared.txt; cp "$WORLD/plan.json" "$PLANR_RESULT"; }"#);
    let id = project.propose(&[("a", &[]), ("b", &[1]), ("c", &[1, 2])]);
    assert_eq!(project.outcome()["status"], "ready");
    assert_eq!(project.git(&["status", "--porcelain"]), "");
    assert_eq!(project.json(&["item", "list"])["items"], json!([]));
    assert_eq!(project.error(&["outcome", "apply", &id, "--keep", "4"])["code"], "bad_request");

    let plan = &project.json(&["outcome", "apply", &id, "--keep", "1,3"])["plan"];
    assert_eq!((&plan["status"], &plan["issues"][1]["number"]), (&json!("applied"), &json!(null)));
    assert_eq!(project.assert_state("c", "blocked", "")["blocked_by"], json!([project.id("a")]));
    let item = &project.json(&["item", "show", &project.id("c")])["item"];
    assert_eq!(item["description"], "Do it.\n\n## Definition of done\n\n- It is done.");
    assert_eq!(project.error(&["outcome", "apply", &id])["code"], "invalid_transition");

    project.run();
    assert_eq!(project.turns("maker"), 0);
    project.obey(&project.assert_state("a", "open", "")["command"]);
    project.run();
    project.assert_landed(&["a"]);
    project.assert_state("c", "open", "");
}

#[test]
fn an_invalid_proposal_is_sent_back_once_and_the_plan_can_be_retried() {
    let script = r#"planner() {
        after=1; [ $turn -lt 4 ] || after=
        result "{\"cost_usd\": 0.5, \"issues\": [{\"title\": \"a\", \"body\": \"b\", \"done\": \"d\", \"depends_on\": [$after]}]}"
    }"#;
    let project = Project::new("", script);
    let error = project.error(&["outcome", "new", "Goal"]);
    assert!(project.task("planner-plan-2")["feedback"].to_string().contains("not an earlier issue"));
    assert_eq!((project.turns("planner"), &project.outcome()["status"]), (2, &json!("failed")));
    assert!(project.outcome()["error"].as_str().unwrap().contains("invalid twice"));

    project.obey(&error["hint"]);
    assert_eq!(project.json(&["outcome", "apply", "goal"])["plan"]["totals"]["cost_usd"], 2.0);
}

#[test]
fn a_replan_gets_the_note_and_the_last_plan() {
    let project = Project::new("", "");
    project.propose(&[("a", &[])]);
    project.json(&["outcome", "replan", "goal", "--note", "Split it in two"]);
    let feedback = &project.task("planner-plan-2")["feedback"];
    assert!(feedback[0] == "Split it in two" && feedback[1].as_str().unwrap().contains("Do it."), "{feedback}");
}

#[test]
fn a_brief_has_1_to_8000_characters() {
    let project = Project::new("", "");
    project.propose(&[("a", &[])]);
    for brief in [" ".to_owned(), "é".repeat(8001)] {
        assert_eq!(project.error(&["outcome", "new", &brief])["code"], "bad_request");
    }
    project.write("brief.txt", &"é".repeat(8000));
    assert_eq!(project.json(&["outcome", "new", "--file", "brief.txt"])["plan"]["status"], "ready");
}

#[test]
fn a_plan_fails_when_its_planner_hangs_or_its_process_dies() {
    let project = Project::new("planner_timeout_seconds = 1", "planner() { gate plan; }");
    project.error(&["outcome", "new", "Goal"]);
    assert!(project.outcome()["error"].as_str().unwrap().contains("within 1 s"));

    let project = Project::new("", "planner() { gate plan; }");
    let planning = project.start(&["outcome", "new", "Goal"]);
    project.await_gate("plan");
    assert_eq!(project.outcome()["status"], "planning");
    drop(planning);
    eventually("the plan to fail", || project.outcome()["status"] == "failed");
    eventually("the planner to end", || !project.has_living_agents());
}

#[test]
fn a_planner_that_finishes_while_the_map_is_read_has_not_failed() {
    let project = Project::new("", r#"planner() { gate plan; result '{"error": "No."}'; }"#);
    let mut planning = project.start(&["outcome", "new", "Goal"]);
    project.await_gate("plan");
    let as_read = project.git(&["rev-parse", "refs/planr/map"]);
    project.open_gate("plan");
    planning.exit_code();

    // Such a reader has the map from before the planner's last write, and finds its lock free.
    project.git(&["update-ref", "refs/planr/map", &as_read]);
    project.sh("rm .git/planr/tip");
    assert_eq!(project.json(&["outcome", "list"])["plans"][0]["status"], "planning");
    assert_eq!(project.json(&["inbox"])["inbox"], json!([]));
}

#[test]
fn a_plan_that_nobody_waits_for_goes_on_alone_until_it_is_cancelled() {
    let project = Project::new("", "planner() { gate plan; }");
    assert_eq!(project.json(&["outcome", "new", "Goal", "--no-wait"])["plan"]["status"], "planning");
    project.await_gate("plan");
    assert_eq!(project.outcome()["status"], "planning");
    assert_eq!(project.json(&["outcome", "cancel", "goal"])["plan"]["status"], "cancelled");
    eventually("the planner to end", || !project.has_living_agents());
}

#[test]
fn nothing_starts_without_an_agent_or_with_unreadable_rules() {
    let project = Project::new("", "");
    project.assign_all(&["a"]);
    project.git(&["config", "planr.agent", "no-such-agent"]);
    assert!(project.error(&["run", "--until-idle"])["message"].as_str().unwrap().contains("no-such-agent"));
    project.git(&["config", "--unset", "planr.agent"]);
    project.git(&["config", "planr.land", "push"]);
    project.obey(&project.error(&["run", "--until-idle"])["hint"]);
    project.commit(".planr/config.toml", "[[checks]]");
    assert_eq!(project.error(&["run", "--until-idle"])["code"], "parse_error");
    assert_eq!(project.turns("maker"), 0);
}

#[test]
fn the_greeter_example_misses_part_of_its_brief_and_meets_it_in_a_second_round() {
    let mut project = Project::empty("");
    project.git(&["config", "--global", "--unset", "planr.agent"]);
    project.variables = vec![("GIT_PLANR".into(), BINARY.into()), ("GREETER_PAUSE".into(), "0".into())];
    let printed = project.succeeds(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/greeter/demo.sh"), &["it's here"]);
    for expected in ["SCRIPTED", "Ciao, Ada!", "Olá, Ada!", "ok   pt", "Document the new languages"] {
        assert!(printed.contains(expected), "{expected} in {printed}");
    }
    let story = ["1 of 3 criteria is unmet: ./greet --list", "Opened 1 further issue", "Result: met", "en\nfr\nit\npt"];
    let places = story.map(|part| printed.find(part));
    assert!(places[0].is_some() && places.is_sorted(), "{printed}");
}

#[test]
fn every_try_of_a_planner_spends_from_one_budget() {
    let project = Project::new("max_cost_usd = 1", r#"planner() { result '{"cost_usd": 0.6, "issues": []}'; }"#);
    project.error(&["outcome", "new", "Goal"]);
    assert_eq!(project.turns("planner"), 2);
    assert!(project.error(&["outcome", "retry", "goal"]).to_string().contains("max_cost_usd"));
    assert_eq!(project.turns("planner"), 2);
}
