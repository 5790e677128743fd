use crate::support::*;

fn gate(here: &Place) -> (String, Vec<String>) {
    let gate = here.create("Gate");
    (gate.clone(), column(&here.json(&format!("item breakdown {gate} --into 'Build, Verify'"))["items"], "id"))
}

#[test]
fn each_line_is_a_child_also_when_there_are_several_values() {
    let here = solo();
    let reply =
        here.json(&["item breakdown", &here.create("Gate"), "--into 'Mix\nBake' --into 'Cool, slowly'"].join(" "));
    assert_eq!(column(&reply["items"], "title"), ["Mix", "Bake", "Cool, slowly"]);
}

#[test]
fn a_gate_closes_with_its_last_child_and_says_so() {
    let here = solo();
    let (gate, children) = gate(&here);
    let later = here.create(&format!("Later --after {gate}"));
    here.refused(&format!("pick {gate}"), "invalid_transition");
    here.refused(&format!("close {gate} --summary Early"), "invalid_transition");
    here.refused(&format!("done {} --summary Early", children[1]), "invalid_transition");
    here.json(&format!("done {} --summary Built", children[0]));
    assert_eq!(column(&here.json(&format!("map unlocks {}", children[1]))["would_unlock"], "id"), [&*later]);
    assert_eq!(column(&here.json(&format!("done {} --summary Verified", children[1]))["unlocked"], "id"), [&*later]);
    assert_eq!(here.status(&gate), "closed");
    assert!(text(&here.json(&format!("log list --item {gate}"))["logs"][0]["summary"]).contains("2 closed"));
}

#[test]
fn a_cancelled_child_rolls_up_as_partial_which_satisfies_a_link() {
    let here = solo();
    let (gate, children) = gate(&here);
    let later = here.create(&format!("Later --after {gate}"));
    here.json(&format!("done {} --summary Built", children[0]));
    here.json(&format!("item cancel {} --confirm", children[1]));
    assert_eq!([here.status(&gate), here.status(&later)], ["closed_partial", "ready"]);
}

#[test]
fn children_wait_for_what_their_parent_waits_for_and_show_why() {
    let here = solo();
    let first = here.create("First");
    let (gate, children) = gate(&here);
    here.json(&format!("link add {first} {gate}"));
    assert_eq!(column(&here.json(&format!("item show {}", children[0]))["waits_for"], "id"), [&*first]);
    assert!(text(&here.refused(&format!("pick {}", children[0]), "invalid_transition")["message"]).contains(&first));
    assert_eq!(column(&here.json(&format!("done {first} --summary Done"))["unlocked"], "id"), [&*children[0]]);
}

#[test]
fn cancelling_a_gate_takes_its_children_reviews_and_fixes() {
    let here = solo();
    let (gate, children) = gate(&here);
    here.json(&format!("done {} --summary Built --review", children[0]));
    here.json(&format!("review close {} --verdict not-complete --findings Wrong", children[0]));
    here.json(&format!("item cancel {gate} --confirm"));
    assert_eq!(here.json("pick")["reason"], "all_settled");
    assert_eq!(here.status(&gate), "cancelled");
}

#[test]
fn replan_replaces_unstarted_children_and_moves_their_links() {
    let here = solo();
    let (gate, children) = gate(&here);
    let later = here.create(&format!("Later --after {}", children[1]));
    here.json("pick");
    let new = column(&here.json(&format!("item replan {gate} --into 'Test, Ship' --confirm"))["items"], "id");
    assert_eq!([here.status(&children[0]), here.status(&children[1])], ["picked", "cancelled"]);
    assert_eq!(column(&here.json(&format!("item show {later}"))["waits_for"], "id"), [&*new[1]]);
}

#[test]
fn an_approval_holds_a_close_until_it_is_given() {
    let here = solo();
    let id = here.create("Release");
    here.refused(&format!("approval approve {id}"), "invalid_transition");
    here.json(&format!("approval request {id} --reason 'It goes to users'"));
    let before = here.tip();
    here.refused(&format!("done {id} --summary Early"), "invalid_transition");
    assert_eq!(here.tip(), before);
    let answer = text(&here.json("inbox")["inbox"][0]["command"]);
    here.json(&format!("approval deny {id} --by qa"));
    assert_eq!(here.json(&format!("map preview --close {id}"))["can_close"], false);
    here.sh(&answer);
    assert_eq!(here.json(&format!("map preview --close {id}"))["can_close"], true);
    assert_eq!(here.json(&format!("close {id} --summary Out"))["item"]["status"], "closed");
}

#[test]
fn an_approval_or_review_holds_a_gate_whose_children_are_done() {
    let here = solo();
    let (gate, children) = gate(&here);
    here.json(&format!("approval request {gate}"));
    let review = text(&here.json(&format!("review request {gate}"))["review"]["id"]);
    assert_eq!(here.status(&review), "pending");
    children.iter().for_each(|child| drop(here.json(&format!("done {child} --summary Done"))));
    assert_eq!(here.status(&gate), "in_review");
    here.json(&format!("review close {review} --verdict complete"));
    assert_eq!(here.status(&gate), "blocked");
    here.json(&format!("approval approve {gate}"));
    assert_eq!(here.status(&gate), "closed");
}

#[test]
fn an_approval_covers_no_commit_that_is_yet_to_be_logged() {
    use git_planr::ops::{Session, Setting, approval};

    let here = solo();
    let (id, approved) = (here.create("Release"), here.git("rev-parse HEAD"));
    for line in ["log add --item {} --summary Built", "approval request {}", "approval approve {}"] {
        here.json(&line.replace("{}", &id));
    }
    let session = Session::open(&Setting { dir: here.dir.clone(), ..Setting::default() }).unwrap();
    let covers = |commit: &str| session.read(|map| approval::ensure_covers(map, &map.find(&id)?, Some(commit)));
    covers(&approved).unwrap();
    let later = here.commit("later.txt", "Unseen\n");
    here.sh(&covers(&later).unwrap_err().hint.unwrap());
    here.sh(&text(&here.json("inbox")["inbox"][0]["command"]));
    covers(&later).unwrap();
}
