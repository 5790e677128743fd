//! One owner for each item, across clones.

use crate::helpers::*;
use crate::support::*;

fn with_one_item<const N: usize>(names: [&str; N]) -> ([Place; N], String) {
    let clones = team(names);
    let item = clones[0].create("One");
    clones.iter().for_each(|place| drop(place.json("sync")));
    (clones, item)
}

#[test]
fn a_confirmed_pick_is_one_push_and_is_on_the_remote() {
    let ([ann, bob], item) = with_one_item(["ann", "bob"]);
    assert_eq!(ann.calls_during("git planr pick --json | grep -q '\"confirmed\":true'"), 1);
    let refusal = bob.refused(&format!("pick {item}"), "locked");
    assert!(text(&refusal["message"]).contains("ann"), "{refusal}");
    bob.follow(&refusal);
}

#[test]
fn a_clone_that_is_behind_is_offered_another_item_or_none() {
    let ([ann, bob, cat], best) = with_one_item(["ann", "bob", "cat"]);
    let other = ann.create("Two");
    assert_eq!(ann.json("pick")["item"]["id"], best);
    assert_eq!(bob.json("pick")["item"]["id"], other);
    assert_eq!(cat.json("pick")["reason"], "nothing_ready");
}

#[test]
fn of_many_who_pick_one_item_at_once_exactly_one_has_it() {
    let (clones, item) = with_one_item(["ann", "bob", "cat", "dan"]);
    let workers: Vec<_> = clones.iter().flat_map(|it| [it.clone(), it.as_worker(&format!("{}2", it.worker))]).collect();
    let (won, lost): (Vec<_>, Vec<_>) =
        at_once(&workers, &format!("pick {item}")).into_iter().partition(|reply| reply["error"].is_null());
    assert_eq!((won.len(), &won[0]["confirmed"]), (1, &true.into()), "{won:?}");
    let holder = text(&won[0]["item"]["worker_id"]);
    assert!(lost.iter().all(|reply| text(&reply["error"]["message"]).contains(&holder)), "{lost:?}");
}

#[test]
fn many_who_pick_at_once_each_get_another_item() {
    let (clones, _) = with_one_item(["ann", "bob", "cat", "dan"]);
    (0..3).for_each(|_| drop(clones[0].create("More")));
    clones[0].json("sync");
    let replies = at_once(&clones, "pick");
    assert!(replies.iter().all(|reply| reply["confirmed"] == true), "{replies:?}");
    assert_eq!(replies.iter().map(|it| text(&it["item"]["id"])).collect::<std::collections::HashSet<_>>().len(), 4);
}

#[test]
fn a_pick_is_provisional_offline_and_can_be_confirmed_later() {
    let ([ann], item) = with_one_item(["ann"]);
    let picked = ann.offline().json("pick");
    assert_eq!(picked["confirmed"], false);
    assert!(notices(&picked).contains("provisional") && notices(&picked).contains("cannot reach origin"), "{picked}");
    assert_eq!(ann.json(&format!("pick {item}"))["confirmed"], true);
    assert_eq!(ann.conflict_kinds(), [""; 0]);
}

#[test]
fn an_offline_pick_makes_no_call() {
    let ([ann], _) = with_one_item(["ann"]);
    assert_eq!(ann.calls_during("git planr pick --offline --json | grep -q '\"confirmed\":false'"), 0);
}

#[test]
fn a_pick_is_provisional_on_a_read_only_remote_and_says_why() {
    let ([ann], _) = with_one_item(["ann"]);
    refuse(&ann.world, "refs/");
    let picked = ann.json("pick");
    assert_eq!(picked["confirmed"], false);
    assert!(notices(&picked).contains("not allowed here"), "{picked}");
}

#[test]
fn a_pick_is_provisional_until_the_map_is_published() {
    let ann = World::new().clone_as("ann");
    ann.json("init");
    let item = ann.create("One");
    let picked = ann.json("pick");
    assert_eq!(picked["confirmed"], false);
    ann.sh(notices(&picked).split('`').nth(1).unwrap());
    assert_eq!(ann.json(&format!("pick {item}"))["confirmed"], true);
}

#[test]
fn a_refusal_that_passes_is_no_reason_for_a_provisional_pick() {
    let ([ann], _) = with_one_item(["ann"]);
    ann.world.remote().script("hooks/pre-receive", "#!/bin/sh\nrm \"$0\"\nexit 1\n");
    assert_eq!(ann.json("pick")["confirmed"], true);
}

#[test]
fn a_pick_whose_answer_is_lost_is_found_and_not_made_twice() {
    let ([ann], item) = with_one_item(["ann"]);
    ann.create("Two");
    // The remote's git dies once it has moved the ref, before it can report.
    let hook = "#!/bin/sh\nif [ \"$1\" = committed ]; then rm \"$0\"; kill -9 $PPID; fi\n";
    ann.world.remote().script("hooks/reference-transaction", hook);
    let picked = ann.json("pick");
    assert!(!ann.world.remote().has("hooks/reference-transaction"));
    assert_eq!((text(&picked["item"]["id"]), &picked["confirmed"]), (item, &true.into()));
    assert_eq!(ann.json("project show")["remaining"]["counts"]["picked"], 1);
}

#[test]
fn a_lease_is_renewed_on_the_remote_once_a_third_of_it_has_passed() {
    let ([ann, bob], item) = with_one_item(["ann", "bob"]);
    ann.json("pick");
    assert_eq!(ann.calls_during("git planr pick heartbeat"), 0);
    ann.json("pick release");
    ann.git("config planr.leaseSeconds 3");
    ann.json("pick");
    eventually("a renewal", || (ann.calls_during("git planr pick progress --percent 40") > 0).then_some(()));
    bob.json("sync");
    assert_eq!(bob.status(&item), "running");
}

#[test]
fn a_stale_pick_is_released_from_another_clone() {
    let ([ann, bob], item) = with_one_item(["ann", "bob"]);
    ann.git("config planr.leaseSeconds 0");
    ann.json("pick");
    bob.json("sync");
    bob.offline().refused("pick stale --release", "unreachable");
    bob.json("pick stale --release");
    assert_eq!(bob.json("pick")["item"]["id"], item);
    ann.json("sync");
    assert!(text(&ann.refused(&format!("pick heartbeat {item}"), "locked")["message"]).contains("bob"));
}

#[test]
fn a_pick_that_only_looks_stale_in_an_old_map_is_not_released() {
    let ([ann, bob], item) = with_one_item(["ann", "bob"]);
    ann.git("config planr.leaseSeconds 0");
    ann.json("pick");
    bob.json("sync");
    ann.json("pick pause");
    bob.json("pick stale --release");
    assert_eq!(bob.item(&item)["worker_id"], "ann");
}

#[test]
fn an_empty_pick_names_a_dead_workers_pick_and_what_frees_it() {
    let ([ann, bob], item) = with_one_item(["ann", "bob"]);
    ann.json("pick");
    assert!(bob.json("pick")["stale"].is_null());
    ann.json("pick release");
    ann.git("config planr.leaseSeconds 0");
    ann.json("pick");
    assert!(bob.run("pick").ok().contains("ann has been silent"));
    let empty = bob.json("pick");
    assert_eq!(empty["stale"][0]["item"]["id"], item);
    bob.follow(&empty);
    assert_eq!(bob.json("pick")["item"]["id"], item);
}

/// Ann's pick is released and Bob picks the item, while Ann, unaware, finishes it with these options.
fn overtaken(options: &str) -> (Place, Place, String) {
    let [ann, bob] = team(["ann", "bob"]);
    let item = ann.create("One");
    ann.json("pick");
    bob.json("sync");
    bob.json("pick stale --release --older-than-seconds 0");
    assert_eq!(bob.json("pick")["confirmed"], true);
    ann.offline().json(&format!("done --summary Late {options}"));
    ann.json("sync");
    (ann, bob, item)
}

#[test]
fn a_released_workers_close_is_listed_and_the_holder_is_told_and_keeps_their_summary() {
    for (options, finish) in [("", "done"), ("", "close one"), ("--review", "done --review")] {
        let (ann, bob, item) = overtaken(options);
        assert!(notices(&bob.json("sync")).contains("while bob held it"));
        assert_eq!([ann.conflict_kinds(), bob.conflict_kinds()], [["late_close"]; 2]);
        assert_eq!(column(&bob.json("inbox")["inbox"], "kind"), ["conflict"]);

        let finished = bob.json(&format!("{finish} --summary Mine"));
        assert!(notices(&finished).contains("summary is kept") && bob.stores("Mine"), "{finished}");
        assert_eq!(finished["closed"] == item, options.is_empty());
        assert_ne!(bob.run(&format!("done {item} --summary Again")).status, Some(0));
        bob.follow(&bob.json("conflicts")["conflicts"][0]);
        assert_eq!(bob.conflict_kinds(), [""; 0]);
    }
}

#[test]
fn an_earlier_worker_may_close_what_the_holder_has_handed_in() {
    let ann = solo();
    let (item, bob) = (ann.create("One"), ann.as_worker("bob"));
    ann.json("pick");
    ann.json("pick release");
    bob.json("pick");
    bob.json("done --summary Done --review");
    ann.json(&format!("review close {item} --verdict complete --close-target"));
    assert_eq!((ann.status(&item), ann.conflict_kinds().len()), ("closed".into(), 0));
}
