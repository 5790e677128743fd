//! Stages that overlap: the checks beside the review, and the queue's tests ahead of both.

use crate::world::{Project, eventually};

#[test]
fn the_checks_and_the_review_run_at_once_and_go_back_in_one_revision() {
    let script = r#"
        maker() { write "$turn"; }
        reviewer() {
          if [ "$turn" = 1 ]; then gate review; echo "I have read it."; result '{"verdict": "not-complete", "findings": ["Rename it."]}'; else approve; fi
        }
        check() { [ "$(cat a.txt)" != 1 ] || { gate check; echo "It is broken."; false; }; }"#;
    let project = Project::new("", script);
    project.assign_all(&["a"]);
    let runner = project.start_runner();
    ["review", "check"].iter().for_each(|gate| project.await_gate(gate));
    ["review", "check"].iter().for_each(|gate| project.open_gate(gate));
    runner.finish();
    project.assert_landed(&["a"]);
    let feedback = project.task("maker-a-2")["feedback"].to_string();
    assert!(feedback.contains("It is broken.") && feedback.contains("Rename it."), "{feedback}");
    assert_eq!(project.turns("maker"), 2);
    let log = project.text(&["logs", &project.id("a")]);
    for (words, heading) in [("It is broken.", "check test"), ("I have read it.", "reviewer")] {
        let part = log.split("== ").find(|part| part.contains(words)).unwrap();
        assert!(part.starts_with(heading), "{log}");
    }
}

#[test]
fn a_person_who_lands_during_the_checks_overrules_the_review_beside_them() {
    let script =
        r#"reviewer() { result '{"verdict": "not-complete", "findings": ["No."]}'; }; check() { gate check; }"#;
    let project = Project::new("", script);
    project.assign_all(&["a"]);
    let runner = project.start_runner();
    project.await_gate("check");
    project.json(&["land", &project.id("a"), "--no-wait"]);
    project.open_gate("check");
    runner.finish();
    project.assert_landed(&["a"]);
    assert_eq!(project.turns("maker"), 1);
}

#[test]
fn the_queue_tests_ahead_during_reviews_and_no_tree_twice() {
    let script = r#"
        maker() { [ "$name" = a ] || gate make; write; }
        reviewer() { gate "review-$name"; approve; }
        check() { echo ?.txt >>"$WORLD/trees"; }"#;
    for (rules, is_ahead) in [("", true), ("max_agents = 2", false)] {
        let project = Project::new(rules, script);
        project.assign_all(&["a", "b"]);
        let runner = project.start_runner();
        project.await_state("a", "reviewing");
        project.open_gate("make");
        project.await_state("b", "reviewing");
        eventually("the test ahead", || project.turns("check queue") == usize::from(is_ahead));
        project.open_gate("review-a");
        project.await_state("a", "landed");
        project.open_gate("review-b");
        runner.finish();
        project.assert_landed(&["a", "b"]);
        assert_eq!(project.sh(r#"sort "$WORLD/trees""#), "a.txt\na.txt b.txt\nb.txt");
    }
}
