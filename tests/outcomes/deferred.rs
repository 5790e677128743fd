//! Runners, deferred items, and the status of the morning after.

use crate::world::Project;

#[test]
fn a_runner_starts_a_deferred_item_only_once_its_deferral_is_over() {
    let project = Project::new("", r#"maker() { write; result '{"cost_usd": 0.75}'; }"#);
    project.assign_all(&["a", "b"]);
    project.json(&["edit", &project.id("a"), "--defer", "3d"]);
    // A runner of version 0.1 stops at this kind, and would otherwise start the item.
    assert!(project.json(&["event", "list", "--item", &project.id("a")]).to_string().contains(r#""kind":"runner""#));
    project.run();
    project.assert_landed(&["b"]);
    project.assert_state("a", "blocked", "deferred until");
    project.json(&["undo"]);
    project.run();
    project.assert_landed(&["a", "b"]);
    let status = project.json(&["status"]);
    assert_eq!((status["landed"]["total"].as_u64(), status["closed"]["total"].as_u64()), (Some(2), Some(0)));
    assert_eq!(status["cost_usd"], 1.5);
}
