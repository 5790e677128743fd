//! The runner's log.

use crate::world::{Project, eventually};

/// As the manual says to find it.
pub const LOG: &str = r#"~/.local/state/git-planr/"$(cat .git/planr/state-folder)"/logs/runner.log"#;

#[test]
fn a_runner_keeps_a_log_that_a_redaction_reaches() {
    let project = Project::new("", "");
    project.assign_all(&["a"]);
    project.run();
    let log = project.sh(&format!("cat {LOG}"));
    assert!(log.contains(r#"started command="run""#) && log.contains("git{command="), "{log}");
    assert!(log.contains("kind=CheckAndReview") && log.contains("The reviewer found"), "{log}");

    project.json(&["context", "add", "It is hunter2-hunter2"]);
    project.sh(&format!("echo 'quoting hunter2-hunter2' >>{LOG}"));
    project.json(&["redact", "hunter2-hunter2", "--confirm"]);
    assert!(project.sh(&format!("cat {LOG}")).contains("quoting [redacted]"));
}

#[test]
fn a_detached_planner_writes_to_the_same_log() {
    let project = Project::new("", "planner() { exit 3; }");
    project.json(&["outcome", "new", "Goal", "--no-wait"]);
    eventually("the plan to fail", || project.outcome()["status"] == "failed");
    assert!(project.sh(&format!("cat {LOG}")).contains(r#"started command="outcome plan""#));
}
