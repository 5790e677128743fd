//! Changing the shape of an outcome: dropping issues, and adding items once it runs.

use serde_json::json;

use crate::world::Project;

#[test]
fn dropping_the_middle_of_a_chain_keeps_its_ends_in_order() {
    let project = Project::new("", "");
    let id = project.propose(&[("a", &[]), ("b", &[1]), ("c", &[2])]);
    project.json(&["outcome", "apply", &id, "--keep", "1,3"]);
    assert_eq!(project.change("c")["blocked_by"], json!([project.id("a")]));
}

#[test]
fn a_shared_file_is_named_as_the_reason_and_a_readme_is_none() {
    let project = Project::new("", "");
    let issue = |title, file| json!({ "title": title, "body": "b", "done": "d", "files": [file, "README.md"] });
    let plan = json!({ "issues": [issue("a", "x.rs"), issue("b", "y.rs"), issue("c", "x.rs")] });
    std::fs::write(project.path("plan.json"), plan.to_string()).unwrap();
    let shown = project.text(&["outcome", "new", "Goal"]);
    assert!(shown.contains("2. b  starts at once") && shown.contains("3. c  after 1 (both change x.rs)"), "{shown}");
    project.json(&["outcome", "apply", "goal"]);
    let description = project.json(&["item", "show", &project.id("c")])["item"]["description"].to_string();
    assert!(description.contains("only because both change `x.rs`"), "{description}");
}

#[test]
fn items_that_join_a_running_outcome_are_assigned_like_their_neighbours() {
    let project = Project::new("", "");
    project.assign(&[("a", &[]), ("b", &[1]), ("c", &[2])]);
    project.json(&["item", "insert", "between", "--after", &project.id("a"), "--confirm"]);
    project.json(&["item", "breakdown", &project.id("b"), "--into", "old"]);
    project.json(&["item", "replan", &project.id("b"), "--into", "part", "--confirm"]);
    assert_eq!(project.json(&["inbox"])["inbox"], json!([]));
    project.run();
    assert_eq!(project.landed_on("main"), ["a", "between", "part", "c"]);
    project.assert_state("between", "landed", "");
}

#[test]
fn what_agents_wait_for_is_in_the_inbox_until_it_is_assigned() {
    let script = r#"maker() { write; [ $name != a ] || git planr item insert extra --after "$PLANR_ITEM" --confirm; }"#;
    let project = Project::new("", script);
    project.assign(&[("a", &[]), ("b", &[1])]);
    project.run();
    let inbox = project.json(&["inbox"])["inbox"].take();
    assert_eq!((&inbox[0]["kind"], &inbox[0]["title"]), (&json!("unassigned"), &json!("extra")), "{inbox}");
    project.obey(&inbox[0]["command"]);
    project.run();
    project.assert_landed(&["a", "b", "extra"]);
}

#[test]
fn an_inserted_item_is_verified_with_the_rest_against_the_edited_criteria() {
    let script = r#"verifier() { result '{"criteria": [{"statement": "Both exist.", "met": true, "run": "cat a.txt extra.txt"}]}'; }"#;
    let project = Project::with_rules(crate::world::CHECK, script);
    let id = project.propose(&[("a", &[])]);
    let text = project.text(&["outcome", "edit", &id, "--print"]) + "\n## Acceptance criteria\n- Both exist.\n";
    std::fs::write(project.path("plan.md"), text).unwrap();
    project.json(&["outcome", "edit", &id, "--file", "../plan.md"]);
    project.json(&["outcome", "apply", &id, "--assign"]);
    project.json(&["item", "insert", "extra", "--after", &project.id("a"), "--confirm"]);
    project.run();
    assert_eq!(project.task("verifier-plan-1")["acceptance"], json!(["Both exist."]));
    assert_eq!((&project.outcome()["result"], project.turns("verifier")), (&json!("met"), 1));
}
