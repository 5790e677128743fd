//! What a person can say to a change.

use std::fs;
use std::io::Write;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::world::{CHECK, Project, eventually};

#[test]
fn a_ready_change_is_read_revised_and_landed() {
    let project = Project::with_rules(CHECK, r#"maker() { [ $turn = 1 ] || gate revise; write "draft $turn"; }"#);
    project.git(&["config", "planr.notify", r#"cat >>"$WORLD/notified""#]);
    project.assign_all(&["a"]);
    assert_eq!(project.error(&["land", "a-"])["code"], "invalid_transition");
    project.run();
    assert!(project.text(&["diff", "a-"]).contains("+draft 1"));
    assert_eq!(project.json(&["pick"])["item"], json!(null));

    project.json(&["revise", "a-", "--message", "Shorter"]);
    let runner = project.start_runner();
    project.await_gate("revise");
    project.assert_state("a", "revising", "Shorter");
    project.open_gate("revise");
    runner.finish();
    project.git(&["config", "planr.agent", "no-such-agent"]);
    project.obey(&project.assert_state("a", "ready", "")["command"]);
    assert_eq!(project.git(&["show", "main:a.txt"]), "draft 2");
    assert_eq!(project.error(&["land", "a-"])["code"], "already_closed");

    let notified = fs::read_to_string(project.path("notified")).unwrap();
    let events: Vec<_> =
        notified.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()["event"].take()).collect();
    assert_eq!(events, ["needs_you", "ready", "ready", "landed"]);
}

#[test]
fn a_person_can_overrule_the_reviewer_but_not_the_checks() {
    let script = r#"reviewer() { result '{"verdict": "unclear"}'; }; check() { [ ! -e broken.txt ]; }"#;
    let project = Project::new("max_revisions = 0", script);
    project.assign_all(&["broken", "doubted"]);
    project.run();
    project.json(&["land", "doubted"]);
    project.error(&["land", "broken"]);
    project.assert_landed(&["doubted"]);
}

#[test]
fn a_stopped_change_keeps_its_work_and_a_cancelled_one_strands_its_dependent() {
    let project = Project::new("", "maker() { write; [ $turn = 2 ] || gate $name; }");
    project.assign(&[("a", &[]), ("b", &[]), ("c", &[2])]);
    let runner = project.start_runner();
    project.await_gate("a");
    project.await_gate("b");
    project.json(&["stop", "a-"]);
    project.json(&["item", "cancel", "b-", "--confirm"]);
    runner.finish();
    assert!(!project.has_living_agents());
    assert!(project.text(&["diff", "a-"]).contains("+a"));
    assert_eq!(project.git(&["show", &format!("planr/{}:b.txt", project.id("b"))]), "b");
    project.assert_state("b", "closed", "Cancelled");

    project.open_gate("c");
    project.obey(&project.assert_state("a", "needs_you", "stopped")["command"]);
    project.obey(&project.assert_state("c", "needs_you", "cancelled")["command"]);
    project.run();
    project.assert_landed(&["a", "c"]);
}

#[test]
fn a_runner_takes_only_what_its_user_assigned() {
    let project = Project::new("", "");
    project.assign_all(&["a"]);
    project.git(&["config", "user.email", "grace@example.invalid"]);
    assert!(project.run().contains("--any"));
    assert_eq!(project.turns("maker"), 0);
    project.text(&["run", "--until-idle", "--plan", "goal"]);
    project.assert_landed(&["a"]);
}

#[test]
fn an_approval_holds_a_landing_and_a_merge_by_hand_is_noticed() {
    let project = Project::new("", "");
    project.assign_all(&["a", "b"]);
    for item in ["a-", "b-"] {
        project.json(&["approval", "request", item]);
    }
    project.run();
    project.assert_landed(&[]);
    project.git(&["merge", "--quiet", &format!("planr/{}", project.id("b"))]);
    project.obey(&project.assert_state("a", "needs_you", "approval")["command"]);
    project.run();
    assert_eq!(project.landed_on("main"), ["a"]);
    assert_eq!(project.assert_state("b", "landed", "this result was not tested")["tested"], false);
    assert_eq!(project.change("a")["tested"], true);
}

#[test]
fn watching_prints_plain_lines_until_nothing_moves() {
    let project = Project::new("", r#"maker() { gate make; write; result '{"summary": "\u001b[2Jwiped"}'; }"#);
    project.assign_all(&["a"]);
    let (watch, runner) = (project.start(&["outcome", "show", "goal", "--watch"]), project.start_runner());
    eventually("the first line", || watch.output().contains("took it up"));
    project.open_gate("make");
    runner.finish();
    let printed = watch.finish();
    assert!(printed.contains("wiped") && printed.contains("Landed 1 of 1") && !printed.contains('\x1b'), "{printed}");
}

#[test]
#[ignore = "needs util-linux's script"]
fn a_terminal_gets_a_live_picture_and_a_question() {
    let project = Project::new("", "maker() { gate make; write; }");
    project.propose(&[("a", &[]), ("b", &[1]), ("c", &[])]);
    let screen = project.path("screen");
    let mut terminal = project.command("script");
    terminal.args(["-qfec", "git planr go Another"]).arg(&screen).env("TERM", "xterm");
    let mut terminal = terminal.stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
    let shows = |text: &str| String::from_utf8_lossy(&fs::read(&screen).unwrap_or_default()).contains(text);
    eventually("the question", || shows("Open these and start?"));
    terminal.stdin.as_ref().unwrap().write_all(b"1,2\n").unwrap();
    eventually("the picture", || ["Agent working", "Step 2", "0 of 2", "\x1b[2K"].into_iter().all(shows));
    project.open_gate("make");
    eventually("the end", || terminal.try_wait().unwrap().is_some());
    assert!(terminal.wait().unwrap().success());
    assert_eq!(project.landed_on("main"), ["a", "b"]);
}
