//! What a planner is told, and what it may ask.

use std::fs;

use serde_json::json;

use crate::world::Project;

/// It asks twice, and then plans.
const ASKING: &str = r#"planner() {
    case $turn in
    1) result '{"needs_you": "Red (a) or blue (b)?"}' ;;
    2) result '{"needs_you": "How dark?", "issues": []}' ;;
    *) result '{"issues": [{"title": "a", "body": "b", "done": "d"}], "needs_you": null}' ;;
    esac
}"#;

#[test]
fn each_question_and_its_answer_reach_the_next_turn() {
    let mut project = Project::new("", ASKING);
    let error = project.error(&["go", "--yes", "Goal"]);
    assert!(error["message"].as_str().unwrap().contains("Red (a) or blue (b)?"), "{error}");
    assert_eq!(project.outcome()["question"], "Red (a) or blue (b)?");
    assert!(project.text(&["outcome", "show", "goal"]).contains("The planner asks:\n  Red (a)"));
    assert_eq!(project.json(&["inbox"])["inbox"][0]["command"], error["hint"]);

    project.variables.push(("PLANR_ROLE".into(), "planner".into()));
    assert_eq!(project.error(&["answer", "goal", "Mine"])["code"], "forbidden");
    project.variables.clear();
    assert_eq!(project.error(&["answer", "goal", " "])["code"], "bad_request");

    project.create_item("Goalkeeper");
    project.error(&["answer", "goal", "The second one."]);
    let plan = project.json(&["answer", "goal", "Navy."])["plan"].take();
    assert_eq!((&plan["status"], &plan["question"], &plan["error"]), (&json!("ready"), &json!(null), &json!(null)));
    let said = [
        "The planner asked: Red (a) or blue (b)?\n\nThe person answered: The second one.",
        "The planner asked: How dark?\n\nThe person answered: Navy.",
    ];
    assert_eq!(project.task("planner-plan-3")["feedback"], json!(said));
    assert_eq!(project.error(&["answer", plan["id"].as_str().unwrap(), "More"])["code"], "invalid_transition");
}

#[test]
fn a_retry_tells_the_planner_that_nobody_answered() {
    let project = Project::new("", ASKING);
    project.error(&["outcome", "new", "Goal"]);
    project.error(&["outcome", "retry", "goal"]);
    assert!(project.task("planner-plan-2")["feedback"][0].as_str().unwrap().contains("gave no direct answer"));
    project.json(&["outcome", "cancel", "goal"]);
    assert_eq!(project.error(&["answer", "goal", "Late"])["code"], "invalid_transition");
}

#[test]
#[ignore = "needs script"]
fn go_takes_the_answers_at_its_prompt() {
    let project = Project::new("", ASKING);
    let shown = project.at_terminal("git planr go Goal", "Blue\nNavy\ny\n");
    assert!(shown.contains("How dark?"), "{shown}");
    assert!(project.task("planner-plan-3")["feedback"].to_string().contains("answered: Navy"));
    project.assert_landed(&["a"]);
}

#[test]
fn a_planner_sees_the_backlog_that_bears_on_its_brief_and_how_much_more_there_is() {
    let project = Project::new("", r#"planner() { cat >"$WORLD/prompt"; cp "$WORLD/plan.json" "$PLANR_RESULT"; }"#);
    project.assign_all(&["a"]);
    assert_eq!(project.task("planner-plan-1")["backlog"], json!(null));
    project.run();
    let chores = Vec::from_iter((0..70).map(|number| format!("Chore {number} {}", "long ".repeat(150))));
    let gate = project.create_item("Chores");
    project.json(&["item", "breakdown", &gate, "--parallel", "--into", &chores.join(",")]);
    project.create_item("Greet in Dutch");
    project.json(&["assign", &project.create_item("Count in Dutch")]);

    project.json(&["outcome", "new", "The greeter speaks Dutch."]);
    let backlog = project.task("planner-plan-2")["backlog"].take();
    assert_eq!(
        (&backlog["items"][0]["title"], backlog["items"].as_array().unwrap().len()),
        (&json!("Greet in Dutch"), 60)
    );
    assert_eq!(backlog["outcomes"][0]["issues"], json!(["a (landed)"]));
    let prompt = fs::read_to_string(project.path("prompt")).unwrap();
    assert!(
        ["(open): Greet in Dutch", "(taken): Count", "a (landed)", "Left out: 13 open items"]
            .iter()
            .all(|it| prompt.contains(it))
    );
    assert!(prompt.len() < 25_000, "{}", prompt.len());
}

impl Project {
    fn create_item(&self, title: &str) -> String {
        self.json(&["item", "create", title])["item"]["id"].as_str().unwrap().to_owned()
    }
}
