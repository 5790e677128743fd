//! A person's word reaches a maker that is at work.

use serde_json::json;

use crate::world::Project;

/// No turn before the fifth ends by itself.
const SCRIPT: &str = r#"maker() { echo $turn >>a.txt; [ $turn = 5 ] || gate $turn; }"#;

#[test]
fn a_working_maker_is_interrupted_keeps_its_work_and_spends_no_try() {
    let project = Project::new("max_revisions = 0", SCRIPT);
    project.assign_all(&["a"]);
    let runner = project.start_runner();
    for turn in ["1", "2", "3"] {
        project.await_gate(turn);
        let reply = project.json(&["revise", "a-", "--message", &format!("Word {turn}")]);
        assert!(reply["notices"][0].as_str().unwrap().contains("interrupts the work now"), "{reply}");
    }
    project.await_gate("4");
    project.json(&["item", "update", "a-", "--description", "Something else."]);
    runner.finish();

    project.assert_landed(&["a"]);
    assert_eq!(project.git(&["show", "main:a.txt"]), "1\n2\n3\n4\n5");
    assert_eq!(project.task("maker-a-4")["feedback"], json!(["Word 1", "Word 2", "Word 3"]));
    assert!(project.task("maker-a-5")["feedback"][3].as_str().unwrap().contains("reworded"));
    assert!(!project.has_living_agents());
}

#[test]
fn a_maker_on_another_machine_is_interrupted_too() {
    let project = Project::new("", r#"maker() { write; [ $turn = 2 ] || gate work; }"#).shared();
    project.assign_all(&["a"]);
    let runner = project.start_runner();
    project.await_gate("work");
    let reply = project.clone_as("other", &[]).json(&["revise", "a-", "--message", "Faster"]);
    assert!(reply["notices"].to_string().contains("in about 5 seconds"), "{reply}");
    runner.finish();
    project.assert_landed(&["a"]);
    assert_eq!(project.task("maker-a-2")["feedback"], json!(["Faster"]));
}

#[test]
fn a_maker_that_rewords_its_own_item_is_not_interrupted_and_the_reviewer_sees_it() {
    let project =
        Project::new("", r#"maker() { git planr item update "$PLANR_ITEM" --description "Turn $turn"; write; }"#);
    project.assign_all(&["a"]);
    project.run();
    project.assert_landed(&["a"]);
    assert_eq!(project.turns("maker"), 1);
    assert!(project.task("reviewer-a-1")["conversation"][0]["text"].as_str().unwrap().contains("Do it."));
}
