//! Syncing and joining, and the ways in which a write could get lost.

use crate::helpers::*;
use crate::support::*;

#[test]
fn only_a_sync_or_a_push_first_publishes_a_map() {
    let ann = World::new().clone_as("ann");
    assert!(ann.run("init").ok().contains("goes to origin"));
    let item = ann.create("One");
    ann.json(&format!("pick {item}"));
    ann.json(&format!("item cancel {item} --confirm"));
    assert_eq!(ann.world.remote().refs("refs/planr"), [""; 0]);
    assert_eq!(ann.json("sync")["sent"], 4);
    assert!(ann.world.remote().stores("One"));
    assert_eq!(ann.run("sync").ok(), "Up to date with origin.\n");
}

#[test]
fn a_fresh_clone_joins_at_its_first_command() {
    let [ann] = team(["ann"]);
    ann.create("One");
    ann.json("sync");
    assert_eq!(ann.world.clone_as("bob").titles(), ["One"]);
    let joined = ann.world.clone_as("cat").json("init");
    assert_eq!((text(&joined["start"]), text(&joined["project"]["name"])), ("joined".into(), "ann".into()));
}

#[test]
fn a_clone_without_a_map_is_told_how_to_get_one() {
    let ann = World::new().clone_as("ann");
    ann.follow(&ann.offline().refused("item list", "unreachable"));
    ann.follow(&ann.refused("sync", "not_found"));
    ann.json("sync");
}

#[test]
fn two_maps_that_were_started_apart_merge() {
    let world = World::new();
    let [ann, bob] = ["ann", "bob"].map(|name| world.clone_as(name));
    let ids = [&ann, &bob].map(|place| {
        place.json("init");
        place.create("Same")
    });
    converge(&[&ann, &bob]);
    assert_ne!(ids[0], ids[1]);
    assert_eq!(ann.titles(), ["Same", "Same"]);
    assert_eq!(ann.tip(), bob.tip());
}

#[test]
fn a_clone_that_is_behind_changes_only_what_it_edited() {
    let [ann, bob] = team(["ann", "bob"]);
    let old = ann.create("Old");
    converge(&[&ann, &bob]);
    let new = ann.create("New");
    ann.json("sync");
    let before = ann.item(&new);
    bob.json(&format!("item update {old} --title Edited"));
    converge(&[&bob, &ann]);
    assert_eq!(ann.titles(), ["Edited", "New"]);
    assert_eq!(ann.item(&new), before);
}

#[test]
fn writes_and_syncs_at_once_lose_nothing() {
    let clones = team(["ann", "bob", "cat"]);
    std::thread::scope(|scope| {
        for (place, writer) in clones.iter().flat_map(|place| [(place, 0), (place, 1)]) {
            scope.spawn(move || {
                for round in 0..3 {
                    place.create(&format!("{}-{writer}-{round}", place.worker));
                    place.json("sync");
                }
            });
        }
    });
    let fresh = clones[0].world.clone_as("fresh");
    assert_eq!(fresh.titles().len(), 18);
    clones.iter().chain([&fresh.world.remote()]).for_each(|place| drop(place.git("fsck --strict --no-dangling")));
    assert_eq!(fresh.git("rev-list --merges refs/planr/map"), "");
}

#[test]
fn a_write_that_was_not_stored_is_an_error() {
    let [ann] = team(["ann"]);
    let item = ann.create("One");
    ann.write(".git/refs/planr/map.lock/blocked", "");
    assert_ne!(ann.run(&format!("done {item} --summary Done")).status, Some(0));
    assert_eq!(ann.status(&item), "ready");
    ann.sh("rm -r .git/refs/planr/map.lock");
    ann.json(&format!("done {item} --summary Done"));
    assert_eq!(ann.status(&item), "closed");
}

#[test]
fn a_remote_that_is_out_of_reach_or_read_only_changes_nothing() {
    let [ann] = team(["ann"]);
    ann.create("One");
    let tip = ann.tip();
    ann.follow(&ann.offline().refused("sync", "unreachable"));
    refuse(&ann.world, "refs/");
    assert!(text(&ann.refused("sync", "forbidden")["message"]).contains("not allowed here"));
    assert_eq!(ann.tip(), tip);
}

#[test]
fn a_map_that_a_mirror_push_deleted_is_restored() {
    let [ann] = team(["ann"]);
    ann.create("One");
    ann.json("sync");
    ann.git("fetch -q");
    ann.world.clone_as("plain").git("push -q --mirror");
    assert_eq!(ann.world.remote().refs("refs/planr"), [""; 0]);
    ann.git("fetch -q --prune");
    assert_eq!(ann.titles(), ["One"]);
    ann.json("sync");
    assert!(ann.world.remote().stores("One"));
}

#[test]
fn a_fetch_brings_the_map_and_pruning_takes_no_local_work() {
    let [ann, bob] = team(["ann", "bob"]);
    ann.create("Theirs");
    ann.json("sync");
    bob.create("Own");
    bob.git("fetch -q --prune --prune-tags");
    assert_eq!(bob.offline().titles(), ["Own", "Theirs"]);
}

#[test]
fn a_sync_leaves_the_users_fetch_and_push_alone() {
    let [ann, bob] = team(["ann", "bob"]);
    bob.git("fetch -q");
    bob.git("config push.followTags true");
    bob.git("config fetch.pruneTags true");
    bob.git("tag -a -m private private");
    let (fetched, tracking) = (bob.read(".git/FETCH_HEAD"), bob.git("for-each-ref refs/remotes refs/planr-remotes"));
    ann.commit("code", "new");
    ann.create("One");
    ann.git("push -q");
    bob.create("Two");
    bob.json("sync");
    assert_eq!(bob.read(".git/FETCH_HEAD"), fetched);
    assert_eq!(bob.git("for-each-ref refs/remotes refs/planr-remotes"), tracking);
    assert_eq!((bob.refs("refs/tags").len(), bob.world.remote().refs("refs/tags").len()), (1, 0));
    assert!(!bob.read(".git/config").contains("push ="));
}

#[test]
fn pulls_work_while_the_map_is_synced() {
    let [ann, bob] = team(["ann", "bob"]);
    for round in 0..4 {
        let commit = ann.commit("code", &round.to_string());
        ann.create("More");
        ann.git("push -q");
        bob.create("Own");
        std::thread::scope(|scope| {
            scope.spawn(|| bob.json("sync"));
            bob.git("pull -q");
        });
        assert_eq!(bob.git("rev-parse HEAD"), commit);
    }
}

#[test]
fn records_that_arrive_as_a_pack_are_seen_at_once() {
    let [ann, bob] = team(["ann", "bob"]);
    bob.git("config fetch.unpackLimit 1");
    ann.create("One");
    ann.json("sync");
    bob.create("Two");
    assert_eq!(bob.json("pick")["item"]["title"], "One");
}

#[test]
fn a_lock_that_a_dead_process_left_stops_no_sync() {
    let [ann, bob] = team(["ann", "bob"]);
    ann.create("One");
    ann.json("sync");
    bob.sh("touch -t 200001010000 .git/refs/planr/map.lock .git/refs/planr-seen/origin/map.lock");
    assert_eq!(bob.json("sync")["received"], 1);
}
