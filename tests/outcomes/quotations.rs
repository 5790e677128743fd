//! What the map keeps of what agents and checks print.

use crate::world::Project;

const SCRIPT: &str = r#"
said() { echo "see $PWD/a.rs and $HOME/.rc at https://me:hunter2@example.invalid/"; }
maker() {
  case $name in crash*) said >&2; exit 3 ;; esac
  write draft
  result "{\"summary\": \"$(said)\", \"follow_ups\": [{\"title\": \"More\", \"body\": \"$(said)\"}]}"
}
check() { said; [ $name = target ]; }
"#;

#[test]
fn the_map_gets_no_folder_of_this_machine_and_no_password() {
    let project = Project::new("max_revisions = 0", SCRIPT);
    project.assign_all(&["crash", "fail"]);
    project.run();
    let kept = "see ./a.rs and ~/.rc at https://example.invalid/";
    project.assert_state("crash", "needs_you", kept);
    assert_eq!(project.json(&["item", "show", "more"])["item"]["description"], kept);
    let map = project.git(&["grep", "-h", "", "refs/planr/map"]);
    assert!(!map.contains("hunter2") && !map.contains(project.home().to_str().unwrap()), "{map}");
}

#[test]
fn secrets_that_are_printed_reach_neither_the_map_nor_a_commit() {
    let script = r#"said() { echo "$DEPLOY_KEY $(cat .env) ghp_$(echo a1B2c3 a1B2c3 a1B2c3 a1B2c3 a1B2c3 a1B2c3 | tr -d ' ')"; }
        maker() { write $turn; result "{\"summary\": \"$(said)\"}"; }
        check() { said; [ $name = target ] || grep -q 2 a.txt; }"#;
    let mut project = Project::new("copy = ['.env']", script).shared();
    project.variables.push(("DEPLOY_KEY".into(), "correct-horse-9".into()));
    project.write(".env", "DB_PASSWORD=battery-staple-7");
    project.assign_all(&["a"]);
    project.run();
    project.assert_landed(&["a"]);
    let shared = project.remote("cat-file --batch-all-objects --batch");
    assert!(shared.contains("[redacted] DB_PASSWORD=[redacted] [redacted]"));
    assert!(["correct-horse", "battery-staple", "a1B2c3"].iter().all(|secret| !shared.contains(secret)));
}

#[test]
fn a_makers_message_is_masked_before_it_is_pushed() {
    let script = r#"maker() { [ $name = b ] || git planr message ask b- "Is $DEPLOY_KEY right?" || exit 1; write; }"#;
    let mut project = Project::new("", script).shared();
    project.variables.push(("DEPLOY_KEY".into(), "correct-horse-9".into()));
    project.assign(&[("a", &[]), ("b", &[1])]);
    project.run();
    let message = project.json(&["message", "list"])["messages"][0].take();
    assert!(message["text"] == "Is [redacted] right?" && message["from"] == project.id("a"), "{message}");
    assert!(!project.remote("cat-file --batch-all-objects --batch").contains("correct-horse"));
}

#[test]
fn a_log_longer_than_one_piece_keeps_its_letters_whole() {
    let script = r#"planner() { yes 世界世界世界 | head -n 150000; cp "$WORLD/plan.json" "$PLANR_RESULT"; }"#;
    let project = Project::new("", script);
    let log = project.text(&["logs", &project.propose(&[("a", &[])])]);
    assert_eq!(log.matches("世界世界世界").count(), 150_000);
}
