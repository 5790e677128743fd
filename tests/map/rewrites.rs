//! An item's work follows `commit --amend` and `rebase`.

use serde_json::json;

use crate::support::*;

/// Ann has handed in an item, and it is approved at a commit that she has not pushed.
fn approved() -> (Place, Place, String) {
    let [ann, bob] = team(["ann", "bob"]);
    let id = ann.create("Work");
    ann.json("pick");
    ann.commit("mine.txt", "first\n");
    ann.json(&format!("approval request {id}"));
    ann.json("done --summary Made --files mine.txt --review");
    ann.json(&format!("approval approve {id}"));
    (ann, bob, id)
}

fn push_other_work(place: &Place) {
    place.commit("other.txt", "other\n");
    place.git("push -q");
}

#[test]
fn an_amend_needs_a_new_approval_and_is_what_the_reviewer_judges() {
    let (ann, bob, id) = approved();
    let old = ann.git("rev-parse HEAD");
    ann.sh("echo second >>mine.txt && git commit -qa --amend --no-edit && git push -q");
    bob.git("pull -q");
    let new = bob.git("rev-parse HEAD");

    let packet = bob.json("pick --work-type review");
    assert_eq!((&packet["missing_commits"], &packet["target"]["item"]["commit"]), (&json!([]), &json!(new)));
    assert!(bob.run(&format!("diff {id}")).ok().contains("+second"));
    assert_eq!(bob.json("approval list --open")["total"], 1);
    bob.refused(&format!("review close {id} --verdict complete --commit {old}"), "invalid_transition");
    bob.refused(&format!("review close {id} --verdict complete --close-target"), "invalid_transition");
    let passed = bob.run(&format!("review close {id} --verdict complete --commit {new}")).ok();
    assert!(passed.trim_end().ends_with("approval list --open"), "{passed}");
    assert_eq!(bob.json(&format!("approval approve {id}"))["commit"], new);
    assert_eq!(bob.json(&format!("close {id} --summary Reviewed"))["item"]["commit"], new);
}

#[test]
fn an_amend_counts_before_it_is_pushed_and_is_logged_once() {
    let (ann, _, id) = approved();
    ann.json(&format!("review close {id} --verdict complete"));
    ann.sh("for n in 2 3; do echo $n >>mine.txt && git commit -qa --amend --no-edit; done");
    let refusal = ann.refused(&format!("close {id} --summary Reviewed"), "invalid_transition");
    assert!(text(&refusal["message"]).ends_with(&ann.git("rev-parse --short=8 HEAD")), "{refusal}");
    assert_eq!(column(&ann.json(&format!("log list --item {id}"))["logs"], "kind"), ["rewrite", "completion"]);

    ann.json(&format!("approval approve {id}"));
    let verdicts = &ann.json(&format!("item show {id}"))["verdicts"];
    assert_eq!(column(verdicts, "kind"), ["review", "approval"]);
    assert_eq!((&verdicts[0]["is_current"], &verdicts[1]["is_current"]), (&json!(false), &json!(true)));
    ann.sh(&text(&ann.json("inbox")["inbox"][0]["command"]));
    ann.json(&format!("review close {id} --verdict complete --close-target"));
    assert_eq!(ann.status(&id), "closed");
}

#[test]
fn an_approval_survives_a_clean_rebase_in_every_clone() {
    if !has_git([2, 43]) {
        return;
    }
    let (ann, bob, id) = approved();
    let old = ann.git("rev-parse HEAD");
    push_other_work(&bob);
    ann.sh("git pull -q --rebase && git push -q");
    bob.git("pull -q");
    assert_eq!(bob.json("pick --work-type review")["missing_commits"], json!([]));
    let closed = bob.json(&format!("review close --verdict complete --close-target --commit {old}"));
    assert_eq!(closed["closed_target"]["commit"], bob.git("rev-parse HEAD"));
    ann.refused(&format!("log add --item {id} --summary Same --kind clean_replay"), "bad_request");
}

#[test]
fn nobody_is_told_to_fetch_a_closed_prerequisite_that_was_rebased() {
    let [ann, bob] = team(["ann", "bob"]);
    let (first, second) = (ann.create("First"), ann.create("Second"));
    ann.json(&format!("link add {first} {second}"));
    ann.json("pick");
    for file in ["one.txt", "two.txt"] {
        ann.commit(file, "text\n");
        ann.json("log add --summary Progress");
    }
    ann.json("done --summary Made");
    push_other_work(&bob);
    ann.sh("git pull -q --rebase && git push -q");
    bob.json("sync");
    assert_eq!(bob.json("pick --peek")["missing_commits"], json!([ann.git("rev-parse HEAD")]));
    bob.git("pull -q");
    assert_eq!(bob.json("pick")["missing_commits"], json!([]));
}
