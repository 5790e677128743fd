//! A runner that is interrupted or killed, and started again.

use std::fs;

use crate::world::{Project, eventually};

const GATED: &str = "maker() { echo $turn >>a.txt; gate maker; }
    check() { gate $name; }
    reviewer() { gate reviewer; approve; }";

#[test]
fn ctrl_c_ends_the_agents_and_saves_their_work() {
    let project = Project::new("", GATED);
    project.assign_all(&["a"]);
    let mut runner = project.start_runner();
    project.await_gate("maker");
    runner.press_ctrl_c();
    assert_eq!(runner.exit_code(), Some(130));
    assert!(!project.has_living_agents());
    project.assert_state("a", "waiting", "carry on");
    assert!(project.text(&["diff", "a-"]).contains("+1"));
}

#[test]
fn a_runner_killed_at_each_stage_is_carried_on_from() {
    let project = Project::new("", GATED);
    project.assign_all(&["a"]);
    for (gate, state) in [("maker", "working"), ("a", "checking"), ("reviewer", "reviewing"), ("queue", "queued")] {
        // Stages overlap, so the last runner may have reached this gate too.
        let _ = std::fs::remove_file(project.path(&format!("at-{gate}")));
        let runner = project.start_runner();
        project.await_gate(gate);
        project.await_state("a", state);
        drop(runner);
        eventually("the orphans to end", || !project.has_living_agents());
        project.commit("moved.txt", gate);
        project.open_gate(gate);
    }
    project.run();
    project.assert_landed(&["a"]);
    // The first turn's uncommitted line was still there for the second.
    assert_eq!(project.git(&["show", "main:a.txt"]), "1\n2");
    assert_eq!(project.turns("maker"), 2);
}

#[test]
fn no_second_agent_starts_beside_an_orphan() {
    let script = r#"maker() {
        [ $turn != 1 ] || { trap '' TERM; gate first; }
        case $(ps -o stat= -p "$(cat "$WORLD/first")") in '' | Z*) write ;; *) write overlap ;; esac
    }
    [ $role$turn != maker1 ] || echo $$ >"$WORLD/first""#;
    let project = Project::new("", script);
    project.assign_all(&["a"]);
    let runner = project.start_runner();
    project.await_gate("first");
    drop(runner);
    project.run();
    assert_eq!(project.git(&["show", "main:a.txt"]), "a");
}

/// Puts a git on the path that kills its caller, the runner, right after the call for which `condition` holds.
fn kill_after_git(project: &Project, condition: &str) {
    let real = which::which("git").unwrap();
    let script = format!(
        r#""{}" "$@"; status=$?
        if [ -e "$WORLD/armed" ]; then
          echo >>"$WORLD/calls"
          if {condition}; then rm -f "$WORLD/armed"; kill -9 $PPID; fi
        fi
        exit $status"#,
        real.display()
    );
    project.install(&project.path("bin/git"), &script);
    fs::write(project.path("armed"), "").unwrap();
}

#[test]
fn a_landing_that_was_not_recorded_is_finished_and_not_repeated() {
    let project = Project::new("", "");
    project.assign(&[("a", &[]), ("b", &[1])]);
    kill_after_git(&project, r#"echo "$*" | grep -q ff-only"#);
    assert_eq!(project.start_runner().exit_code(), None);
    assert_eq!(project.landed_on("main"), ["a"]);
    project.assert_state("a", "queued", "");
    project.commit("a.txt", "rewritten since");
    project.run();
    project.assert_landed(&["a", "b"]);
    assert_eq!(project.turns("maker a"), 1);
}

fn survives_a_kill_after_every_git_call(is_shared: bool) {
    for call in 1.. {
        let project = Project::new("", "");
        let project = if is_shared { project.shared() } else { project };
        let titles: &[&str] = if is_shared { &["a"] } else { &["a", "b"] };
        project.assign_all(titles);
        kill_after_git(&project, &format!(r#"[ $(wc -l <"$WORLD/calls") -ge {call} ]"#));
        if project.start_runner().exit_code() == Some(0) {
            return assert!(call > 15, "the runner made only {call} calls");
        }
        project.run();
        project.assert_landed(titles);
        assert_eq!(project.git(&["status", "--porcelain"]), "");
        eventually("the orphans to end", || !project.has_living_agents());
    }
}

#[test]
#[ignore = "slow"]
fn a_local_runner_survives_a_kill_after_every_git_call() {
    survives_a_kill_after_every_git_call(false);
}

#[test]
#[ignore = "slow"]
fn a_pushing_runner_survives_a_kill_after_every_git_call() {
    survives_a_kill_after_every_git_call(true);
}
