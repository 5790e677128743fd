//! The program is replaced while it runs.

use std::fs;
use std::io::Write;
use std::process::Stdio;

use crate::world::{BINARY, Project, eventually};

const PLAN: &str = r#"{"issues": [{"title": "a", "body": "Do it.", "done": "It is done."}]}"#;

/// A project, and the path of a copy of the program that is its own.
fn with_own_copy(script: &str) -> (Project, String) {
    let project = Project::new("", script);
    fs::write(project.path("plan.json"), PLAN).unwrap();
    let copy = project.path("installed").to_str().unwrap().to_owned();
    project.succeeds("cp", &[BINARY, &copy]);
    (project, copy)
}

#[test]
fn agents_get_the_program_that_is_there_now() {
    let script = format!(
        r#"planner() {{ ln -sf '{BINARY}' "$WORLD/installed"; cp "$WORLD/plan.json" "$PLANR_RESULT"; }}
        maker() {{ git planr item show "$PLANR_ITEM" && rm "$WORLD/installed" && write; }}
        reviewer() {{ git planr item show "$PLANR_ITEM" && approve; }}"#
    );
    let (project, copy) = with_own_copy(&script);
    project.succeeds(&copy, &["go", "--yes", "Goal"]);
    project.assert_landed(&["a"]);
}

#[test]
fn a_planner_is_still_detached() {
    let (project, copy) = with_own_copy("");
    let mut command = project.command(&copy);
    command.args(["outcome", "new", "--no-wait", "--file", "-"]).stdin(Stdio::piped()).stdout(Stdio::null());
    let mut asking = command.spawn().unwrap();
    project.succeeds("ln", &["-sf", BINARY, &copy]);
    asking.stdin.take().unwrap().write_all(b"Goal").unwrap();
    assert!(asking.wait().unwrap().success());
    eventually("the plan", || project.outcome()["status"] == "ready");
}
