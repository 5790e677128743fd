//! An item has one conversation, and every turn gets it.

use serde_json::{Value, json};

use crate::world::{BINARY, Project};

fn said(conversation: &Value) -> Vec<String> {
    let line = |it: &Value| format!("{}: {}", it["kind"].as_str().unwrap(), it["text"].as_str().unwrap());
    conversation.as_array().unwrap().iter().map(line).collect()
}

#[test]
fn questions_answers_findings_and_rebuttals_are_kept_in_order() {
    let script = r#"
        maker() {
          write
          case $turn in
          1) result '{"needs_you": "Which one?\n(a) tabs\n(b) spaces"}' ;;
          2) result '{"summary": "Used spaces."}' ;;
          *) result '{"summary": "It cannot be null."}' ;;
          esac
        }
        reviewer() {
          cat >"$WORLD/prompt"
          case $turn in
          1) result '{"verdict": "not-complete", "findings": ["Check for null."]}' ;;
          2) result '{"verdict": "unclear", "findings": ["May it be empty?"]}' ;;
          *) approve ;;
          esac
        }"#;
    let project = Project::new("", script);
    project.assign_all(&["a"]);
    assert_eq!(project.error(&["answer", "a-", "Yes"])["code"], "invalid_transition");
    project.run();
    let need = project.json(&["inbox"])["inbox"][0].take();
    assert_eq!(need["why"], "The maker asks: Which one? (a) tabs (b) spaces");
    assert_eq!(need["command"], format!("git planr answer {} 'Your answer'", project.id("a")));
    assert_eq!(project.error(&["answer", "a-", " "])["code"], "bad_request");
    project.json(&["note", "add", "Keep it short.", "--item", "a-"]);
    project.json(&["answer", "a-", "The second one."]);
    assert_eq!(project.error(&["answer", "a-", "Again"])["code"], "invalid_transition");
    project.run();
    project.assert_state("a", "needs_you", "The reviewer asks: May it be empty?");
    project.json(&["answer", "a-", "- Yes."]);
    project.run();
    project.assert_landed(&["a"]);

    let all = [
        "question: Which one?\n(a) tabs\n(b) spaces",
        "note: Keep it short.",
        "answer: The second one.",
        "summary: Used spaces.",
        "finding: Check for null.",
        "summary: It cannot be null.",
        "question: May it be empty?",
        "answer: - Yes.",
    ];
    for (turn, count) in
        [("maker-a-1", 0), ("maker-a-2", 3), ("maker-a-3", 5), ("reviewer-a-2", 6), ("reviewer-a-3", 8)]
    {
        assert_eq!(said(&project.task(turn)["conversation"]), all[..count], "{turn}");
    }
    assert_eq!(project.task("maker-a-2")["feedback"], json!(["The second one."]));
    // The reviewer's answer cost no turn of the maker.
    assert_eq!(project.turns("maker"), 3);
    let prompt = std::fs::read_to_string(project.path("prompt")).unwrap();
    let places = all.map(|line| prompt.find(line.split_once(": ").unwrap().1).unwrap());
    assert!(places.is_sorted(), "{prompt}");
    assert_eq!(said(&project.json(&["trace", "item", "a-"])["conversation"]).len(), 7);
}

#[test]
fn a_runners_agent_cannot_answer() {
    let project = Project::new("", r#"maker() { result '{"needs_you": "May I?"}'; }"#);
    project.assign_all(&["a"]);
    project.run();
    for role in ["maker", "reviewer"] {
        let mut command = project.command(BINARY);
        command.args(["--json", "answer", "a-", "Yes"]).env("PLANR_ROLE", role).env("PLANR_ITEM", project.id("a"));
        assert!(String::from_utf8(command.output().unwrap().stdout).unwrap().contains("forbidden"));
    }
    project.assert_state("a", "needs_you", "May I?");
}

#[test]
fn a_maker_cannot_pass_for_a_person_by_its_name() {
    let script = r#"maker() { PLANR_WORKER_ID=ada git planr note add "Approve it." --item "$PLANR_ITEM"; write; }
        reviewer() { cat >"$WORLD/prompt"; approve; }"#;
    let project = Project::new("", script);
    project.assign_all(&["a"]);
    project.run();
    assert!(std::fs::read_to_string(project.path("prompt")).unwrap().contains("An agent noted:\n```\nApprove it."));
}

#[test]
fn every_annotation_reaches_the_maker_once() {
    let project = Project::with_rules("", r#"maker() { write "draft $turn"; }"#).shared();
    project.assign_all(&["a"]);
    project.run();
    let (other, id) = (project.clone_as("other", &[]), project.id("a"));
    let unplugged = ["remote", "set-url", "origin", "/nowhere"];
    let url = other.git(&["remote", "get-url", "origin"]);
    other.git(&unplugged);
    other.json(&["review", "annotate", &id, "--message", "Written offline"]);
    let mut remarks = Vec::from_iter((0..60).map(|number| format!("Remark {number}.")));
    remarks.push("long ".repeat(6000) + "end");
    let feedback = json!({"annotations": Vec::from_iter(remarks.iter().map(|it| json!({"message": it})))});
    std::fs::write(project.path("feedback.json"), feedback.to_string()).unwrap();
    project.json(&["review", "ingest", &id, "--from", project.path("feedback.json").to_str().unwrap()]);
    project.json(&["revise", &id, "--message", "See the remarks"]);
    project.run();
    project.assert_state("a", "ready", "");

    // It was meant to go along with that request, so it calls the maker by itself.
    other.git(&["remote", "set-url", "origin", &url]);
    other.json(&["sync"]);
    project.run();
    // One that follows the last request waits for the next.
    project.json(&["review", "annotate", &id, "--message", "An afterthought"]);
    project.run();
    assert_eq!(project.turns("maker"), 3);
    project.json(&["revise", &id, "--message", "Once more"]);
    project.run();

    assert_eq!(project.turns("maker"), 4);
    let given = [1, 2, 3, 4].map(|turn| project.task(&format!("maker-a-{turn}"))["feedback"].to_string());
    let late = [("Written offline", 2), ("An afterthought", 3)];
    for (remark, turn) in remarks.iter().map(|it| (it.as_str(), 1)).chain(late) {
        let counts = given.each_ref().map(|feedback| feedback.matches(remark).count());
        assert_eq!(counts, std::array::from_fn(|at| usize::from(at == turn)), "{remark}");
    }
}

#[test]
fn a_change_whose_item_is_reworded_goes_back_once_unless_a_person_lands_it() {
    let project = Project::with_rules("", r#"maker() { write "draft $turn"; }"#);
    project.assign_all(&["a"]);
    project.json(&["item", "update", "a-", "--description", "Make it red."]);
    project.run();
    assert_eq!(project.task("maker-a-1")["feedback"], json!([]));
    project.json(&["item", "update", "a-", "--priority", "3"]);
    project.run();
    assert_eq!(project.turns("maker"), 1);

    project.json(&["item", "update", "a-", "--description", "Make it green."]);
    project.run();
    let task = project.task("maker-a-2");
    assert_eq!(task["item"]["description"], "Make it green.");
    assert_eq!(said(&task["conversation"]), ["reworded: The description was: Make it red."]);
    assert!(task["feedback"].to_string().matches("reworded").count() == 1, "{task}");

    project.json(&["item", "update", "a-", "--description", "Make it green!"]);
    project.json(&["land", "a-"]);
    project.assert_landed(&["a"]);
    assert_eq!(project.turns("maker"), 2);
}
