use serde_json::json;

use crate::support::*;

/// A maker with an item in review, and a checker.
fn handed_in() -> (Place, Place, String) {
    let maker = solo();
    let id = maker.create("Work");
    maker.json("pick");
    maker.commit("src/mine.rs", "fn mine() {}\n");
    maker.json("done --summary Made --files src/mine.rs,new.rs --review");
    (maker.clone(), maker.as_worker("checker"), id)
}

#[test]
fn findings_hold_the_item_until_a_fix_passes_its_own_review() {
    let (maker, checker, id) = handed_in();
    assert_eq!(maker.json("pick")["reason"], "ready_items_excluded_by_filter");
    assert_eq!(checker.json("pick")["target"]["item"]["id"], id);
    checker.refused("review close --verdict not-complete", "bad_request");
    checker.refused("done --summary 'No verdict'", "invalid_transition");
    let rejected = checker.json("review close --verdict not-complete --findings 'No test, and no doc' --close-target");
    assert_eq!(column(&rejected["created"], "status"), ["ready", "pending"]);
    maker.refused(&format!("close {id} --summary Anyway"), "invalid_transition");
    checker.refused(&format!("review close {id} --verdict complete"), "invalid_transition");

    let fix = maker.json("pick");
    assert_eq!(fix["upstream_handoffs"][0]["logs"][0]["review_findings"], json!(["No test, and no doc"]));
    maker.json("done --summary Fixed");
    let passed = checker.json(&format!("review close {id} --verdict complete --close-target"));
    assert_eq!((&passed["closed_target"]["status"], &passed["review_mode"]), (&json!("closed"), &json!("independent")));
}

#[test]
fn a_passed_review_leaves_the_close_to_be_made_and_the_inbox_says_so() {
    let (maker, _, id) = handed_in();
    assert_eq!(maker.json(&format!("review close {id} --verdict complete"))["review_mode"], "single_agent");
    assert_eq!(maker.status(&id), "in_review");
    maker.sh(&text(&maker.json("inbox")["inbox"][0]["command"]));
    assert_eq!(maker.status(&id), "closed");
}

#[test]
fn an_unclear_verdict_asks_for_another_look() {
    let (_, checker, id) = handed_in();
    let created = checker.json(&format!("review close {id} --verdict unclear"))["created"].clone();
    assert_eq!(
        (column(&created, "work_type"), column(&created, "status")),
        (vec!["review".into()], vec!["ready".into()])
    );
}

#[test]
fn a_review_closes_no_target_without_a_completion_log_and_changes_nothing() {
    let here = solo();
    let id = here.create("Work");
    here.json(&format!("review request {id}"));
    let (before, line) = (here.tip(), format!("review close {id} --verdict complete --close-target"));
    let refusal = here.refused(&line, "invalid_transition");
    assert_eq!(here.tip(), before);
    here.sh(&text(&refusal["hint"]));
    assert_eq!(here.json(&line)["closed_target"]["id"], id);
}

#[test]
fn the_artifact_has_the_findings_stays_out_of_git_status_and_comes_back() {
    let (maker, checker, id) = handed_in();
    checker.json(&format!("review annotate {id} --message Odd --severity warning --file src/mine.rs --line 1"));
    let closed = checker.json(&format!("review close {id} --verdict not-complete --findings 'No test'"));
    let path = text(&closed["artifact"]["path"]);
    let written = maker.read(&path);
    assert!(written.contains("- No test") && written.contains("warning at src/mine.rs:1: Odd"), "{written}");
    assert_eq!(maker.git("status --porcelain"), "");
    std::fs::remove_dir_all(maker.dir.join(".planr")).unwrap();
    maker.json(&format!("review artifact {}", text(&closed["closed"])));
    assert_eq!(maker.read(&path), written);
}

#[cfg(unix)]
#[test]
fn a_working_copy_follows_no_link_out_of_the_checkout() {
    let (maker, checker, id) = handed_in();
    let outside = maker.world.folder("outside");
    std::os::unix::fs::symlink(&outside.dir, maker.dir.join(".planr")).unwrap();
    assert_eq!(checker.json(&format!("review close {id} --verdict complete"))["artifact"]["path"], json!(null));
    assert_eq!(outside.dir.read_dir().unwrap().count(), 0);
}

#[test]
fn evidence_counts_only_the_files_that_the_item_claims() {
    let (maker, checker, id) = handed_in();
    maker.write("new.rs", "fn new() {}\n");
    maker.write("unrelated.txt", "scratch\n");
    let index = std::fs::read(maker.dir.join(".git/index")).unwrap();
    let evidence =
        checker.json(&format!("review evidence {id} --pr-url https://example.invalid/1"))["evidence"].clone();
    assert_eq!(evidence["git"]["scoped_files"], json!(["new.rs", "src/mine.rs"]));
    assert_eq!(evidence["git"]["unrelated_dirty_files"], json!(["unrelated.txt"]));
    let stat = text(&evidence["git"]["diff_stat"]);
    assert!(stat.contains("src/mine.rs") && stat.contains("new.rs") && !stat.contains("unrelated"), "{stat}");
    assert_eq!(evidence["provenance"]["pr_urls"], json!(["https://example.invalid/1"]));
    assert_eq!(std::fs::read(maker.dir.join(".git/index")).unwrap(), index);
}

#[test]
fn ingested_feedback_closes_nothing_and_reads_as_people_save_it() {
    let (maker, checker, id) = handed_in();
    let feedback = r#"{"verdict": "complete", "annotations": [{"message": "Fine", "severity": "WARNING"}]}"#;
    maker.write("feedback.json", format!("\u{feff}\r\n{feedback}\r\n"));
    assert_eq!(
        checker.json(&format!("review ingest {id} --from feedback.json"))["annotations"][0]["severity"],
        "warning"
    );
    assert_eq!(maker.json("map status")["settled"], 0);
    let before = maker.tip();
    maker.write("feedback.json", r#"{"annotations": [{"message": "Kept?"}, {"message": " "}]}"#);
    checker.refused(&format!("review ingest {id} --from feedback.json"), "bad_request");
    maker.write("feedback.json", "{\n\"verdict\": ");
    let broken = checker.refused(&format!("review ingest {id} --from feedback.json"), "parse_error");
    assert!(text(&broken["message"]).contains("feedback.json") && text(&broken["message"]).contains("line 2"));
    assert_eq!(maker.tip(), before);
}

#[test]
fn a_verdict_is_refused_once_the_work_has_moved_on() {
    let (maker, checker, id) = handed_in();
    let seen = maker.git("rev-parse HEAD");
    let now = maker.commit("new.rs", "fn unseen() {}\n");
    maker.json(&format!("done {id} --summary More --review"));
    for verdict in ["complete --close-target", "not-complete --findings Wrong"] {
        let line = format!("review close {id} --commit {seen} --verdict {verdict}");
        let refusal = checker.refused(&line, "invalid_transition");
        assert!(text(&refusal["message"]).ends_with("Changed since: new.rs (+1 -0)"), "{refusal}");
    }
    let passed = checker.json(&format!("review close {id} --commit {now} --verdict complete --close-target"));
    assert_eq!((text(&passed["commit"]), text(&passed["closed_target"]["commit"])), (now.clone(), now));
}

#[test]
fn an_approval_does_not_cover_a_later_fix() {
    let (maker, checker, id) = handed_in();
    maker.json(&format!("approval request {id}"));
    checker.refused(&format!("approval approve {id} --commit none"), "invalid_transition");
    checker.json(&format!("approval approve {id}"));
    checker.json(&format!("review close {id} --verdict not-complete --findings Wrong"));
    maker.json("pick");
    let fixed = maker.commit("new.rs", "fn fixed() {}\n");
    maker.json("done --summary Fixed");

    let pass = format!("review close {id} --verdict complete --close-target");
    checker.refused(&pass, "invalid_transition");
    checker.sh(&text(&checker.json("inbox")["inbox"][0]["command"]));
    assert_eq!(checker.json(&pass)["closed_target"]["commit"], fixed);
}

#[test]
fn a_verdict_names_its_real_caller() {
    let (maker, _, id) = handed_in();
    let agent = maker.with_variable("PLANR_ROLE", "maker");
    agent.refused(&format!("review close {id} --verdict complete --reviewer Ann"), "forbidden");
    for (caller, words, signature) in
        [(&agent, "unclear", "an agent as solo"), (&maker, "complete --reviewer Ann", "Ann (entered by solo)")]
    {
        let closed = caller.json(&format!("review close {id} --verdict {words}"));
        assert_eq!((&closed["caller"], &closed["review_mode"]), (&json!("solo"), &json!("single_agent")));
        let logs = maker.json(&format!("log list --item {}", text(&closed["closed"])));
        assert!(text(&logs["logs"][0]["summary"]).starts_with(signature), "{logs}");
    }
}

#[test]
fn whoever_made_an_earlier_fix_is_no_independent_reviewer() {
    let (maker, checker, id) = handed_in();
    for fixer in ["first", "second"].map(|name| maker.as_worker(name)) {
        checker.json(&format!("review close {id} --verdict not-complete --findings Wrong"));
        fixer.json("pick --work-type fix");
        fixer.json("done --summary Fixed");
    }
    let passed = maker.as_worker("first").json(&format!("review close {id} --verdict complete"));
    assert_eq!(passed["review_mode"], "single_agent");
}
