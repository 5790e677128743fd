//! Ways around a review, an approval or a runner, each of which is shut.

use crate::support::*;

fn agent(here: &Place) -> Place {
    here.as_worker("agent").with_variable("PLANR_ROLE", "maker")
}

/// An item that a checker has rejected, its fix and its follow-up review.
fn rejected(here: &Place) -> [String; 3] {
    let id = here.create("Work");
    here.json(&format!("done {id} --summary Made --review"));
    let verdict = here.as_worker("checker").json(&format!("review close {id} --verdict not-complete --findings Wrong"));
    let created = column(&verdict["created"], "id");
    [id, created[0].clone(), created[1].clone()]
}

#[test]
fn a_review_is_withdrawn_only_by_whoever_asked_for_it() {
    let here = solo();
    let [_, _, follow_up] = rejected(&here);
    for place in [&here, &here.as_worker("checker")] {
        place.refused(&format!("item cancel {follow_up} --confirm"), "invalid_transition");
    }
    let other = here.create("Other");
    let review = text(&here.json(&format!("review request {other}"))["review"]["id"]);
    here.as_worker("maker").refused(&format!("item cancel {review} --confirm"), "invalid_transition");
    here.json(&format!("item cancel {review} --confirm"));
    assert_eq!(here.status(&other), "ready");
}

#[test]
fn findings_come_back_with_an_item_that_is_cancelled_and_reopened() {
    let here = solo();
    let [id, fix, follow_up] = rejected(&here);
    here.json(&format!("item cancel {id} --confirm"));
    here.json(&format!("item reopen {id}"));
    assert_eq!([&id, &fix, &follow_up].map(|it| here.status(it)), ["in_review", "ready", "pending"]);
    here.refused(&format!("done {id} --summary Anyway"), "invalid_transition");
}

#[test]
fn a_reopened_gate_gets_back_the_children_that_were_cancelled_with_it() {
    let here = solo();
    let gate = here.create("Gate");
    let children = column(&here.json(&format!("item breakdown {gate} --into 'Kept, Dropped'"))["items"], "id");
    let later = here.create(&format!("Later --after {gate}"));
    here.as_worker("other").json(&format!("item cancel {} --confirm", children[1]));
    here.json(&format!("item cancel {gate} --confirm"));
    here.json(&format!("item reopen {gate}"));
    let statuses = [&gate, &children[0], &children[1], &later].map(|it| here.status(it));
    assert_eq!(statuses, ["blocked", "ready", "cancelled", "pending"]);
}

#[test]
fn an_approval_does_not_outlive_the_close_that_it_was_for() {
    let here = solo();
    let id = here.create("Release");
    for line in ["approval request {}", "approval approve {}", "done {} --summary Out", "item reopen {}"] {
        here.json(&line.replace("{}", &id));
    }
    here.refused(&format!("done {id} --summary Changed"), "invalid_transition");
    here.sh(&text(&here.json("inbox")["inbox"][0]["command"]));
    here.json(&format!("done {id} --summary Changed"));
}

#[test]
fn only_a_person_takes_a_pending_decision_out_of_the_way() {
    for ask in ["approval request", "review request"] {
        let here = solo();
        let gate = here.create("Gate");
        let child = here.create(&format!("Child --parent {gate}"));
        let later = here.create(&format!("Later --after {gate}"));
        let step = here.create(&format!("Step --parent {later}"));
        here.json(&format!("{ask} {child}"));
        let detours = [
            format!("item cancel {child} --confirm"),
            format!("item cancel {gate} --confirm"),
            format!("item update {child} --parent ''"),
            format!("item update {step} --parent ''"),
            format!("link remove {gate} {later}"),
        ];
        let before = here.tip();
        for line in &detours {
            here.sh(&text(&agent(&here).refused(line, "forbidden")["hint"]));
        }
        assert_eq!(here.tip(), before);
        here.json(&detours[0]);
        assert_eq!(here.status(&step), "ready");
    }
}

#[test]
fn an_agent_replans_unless_that_drops_an_approval() {
    let here = solo();
    let gate = here.create("Gate");
    let replan = format!("item replan {gate} --into New --confirm");
    agent(&here).json(&format!("pick {gate}"));
    let replanned = agent(&here).json(&replan);
    assert!(replanned["item"]["worker_id"].is_null());
    here.json(&format!("approval request {}", text(&replanned["items"][0]["id"])));
    agent(&here).refused(&replan, "forbidden");
}

#[test]
fn assigned_work_is_left_to_the_runner_unless_a_person_names_it() {
    let here = solo();
    let (assigned, free) = (here.create("Assigned --priority 9"), here.create("Free"));
    here.json(&format!("assign {assigned}"));
    assert_eq!(column(&here.json("prime")["ready"], "id"), [&*free]);
    assert_eq!(here.json("pick")["item"]["id"], free);
    assert_eq!(here.json("pick")["reason"], "ready_items_excluded_by_filter");
    for line in ["pick {}", "done {} --summary Mine", "close {} --summary Mine", "item breakdown {} --into Part"] {
        agent(&here).refused(&line.replace("{}", &assigned), "forbidden");
    }
    assert_eq!(here.json(&format!("pick {assigned}"))["item"]["status"], "picked");
}

#[test]
fn whoever_made_the_fix_is_no_independent_reviewer_of_it() {
    let here = solo();
    let ([_, fix, follow_up], fixer) = (rejected(&here), here.as_worker("fixer"));
    assert!(fixer.json(&format!("done {fix} --summary Fixed --next"))["next"]["item"].is_null());
    assert_eq!(fixer.json(&format!("review close {follow_up} --verdict complete"))["review_mode"], "single_agent");
}

#[test]
fn a_complete_verdict_buries_no_finding() {
    let here = solo();
    let id = here.create("Work");
    here.json(&format!("done {id} --summary Made --review"));
    here.refused(&format!("review close {id} --verdict complete --findings Wrong --close-target"), "bad_request");
    let passed = here.run(&format!("review close {id} --verdict complete")).ok();
    here.sh(passed.lines().last().unwrap().strip_prefix("Next: ").unwrap());
    assert_eq!(here.status(&id), "closed");
}

#[test]
fn asking_for_a_review_of_work_in_hand_leaves_it_with_its_worker() {
    let here = solo();
    let (id, maker) = (here.create("Work"), here.as_worker("maker"));
    maker.json("pick");
    here.json(&format!("review request {id}"));
    here.json(&format!("review close {id} --verdict complete"));
    here.refused(&format!("close {id} --summary Early"), "locked");
    assert_eq!(maker.json("done --summary Made")["closed"], id);
}
