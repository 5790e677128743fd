//! Trouble with the remote: answers that get lost, and a map that is deleted or rewound.

use serde_json::json;

use crate::rig::{assert_sound, install, served_clone, titles};
use crate::support::{Place, World, converge, team};

/// The remote stores the next push, runs `also`, and dies before it answers.
fn lose_next_answer(world: &World, also: &str) {
    let script = format!("[ \"$1\" = committed ] || exit 0\nrm \"$0\"\n{also}\nkill -9 $PPID");
    install(&world.remote(), "hooks/reference-transaction", &script);
}

fn picks_on(remote: &Place) -> usize {
    remote.git("ls-tree -r refs/planr/map").matches("-pick-").count()
}

fn clone_with_two_items() -> (Place, String) {
    let ana = served_clone(&World::new(), "ana");
    let best = ana.create("Best --priority 1");
    ana.create("Other");
    ana.json("sync");
    (ana, best)
}

#[test]
fn a_pick_whose_answer_is_lost_is_found_and_made_once() {
    let (ana, best) = clone_with_two_items();
    lose_next_answer(&ana.world, "");
    let packet = ana.json("pick");
    assert_eq!((&packet["item"]["id"], &packet["confirmed"]), (&json!(best), &json!(true)));
    assert!(!ana.world.remote().dir.join("hooks/reference-transaction").exists());
    assert_eq!(picks_on(&ana.world.remote()), 1);
}

#[test]
fn a_pick_that_arrived_just_before_an_outage_is_provisional_and_then_one_pick() {
    let (ana, best) = clone_with_two_items();
    lose_next_answer(&ana.world, "touch ../down");
    let packet = ana.json("pick");
    assert_eq!((&packet["item"]["id"], &packet["confirmed"]), (&json!(best), &json!(false)));
    assert_eq!(picks_on(&ana.world.remote()), 1);
    ana.json("pick pause");

    ana.sh("rm ../down");
    assert_eq!(ana.json("sync")["conflicts"], 0);
    let ben = served_clone(&ana.world, "ben");
    assert_eq!(ben.json("pick stale --older-than-seconds 0")["stale"], json!([]), "the pause was lost");
    assert_eq!(ben.json("pick")["item"]["title"], "Other");
    ana.json("pick release");
    assert_eq!(ana.status(&best), "ready");
}

#[test]
fn a_sync_whose_answer_is_lost_succeeds() {
    let (ana, _) = clone_with_two_items();
    ana.create("Sent");
    lose_next_answer(&ana.world, "");
    assert_eq!(ana.json("sync")["sent"], 1);
    assert_eq!(titles(&ana.world.clone_as("ben")), ["Best", "Other", "Sent"]);
}

#[test]
fn a_deleted_or_rewound_remote_map_is_restored() {
    for damage in ["update-ref -d refs/planr/map", "update-ref refs/planr/map refs/planr/map~2"] {
        let [ana, ben] = team(["ana", "ben"]);
        for (place, title) in [(&ana, "One"), (&ben, "Two")] {
            place.create(title);
            place.json("sync");
        }
        let remote = ana.world.remote();
        remote.git(damage);
        remote.git("gc -q --prune=now");
        ben.git("fetch -q --prune");
        assert_eq!(titles(&ben), ["One", "Two"]);
        ana.json("pick");
        converge(&[&ana, &ben]);
        let late = ana.world.clone_as("late");
        assert_eq!(titles(&late), ["One", "Two"]);
        assert_eq!(late.item("one")["worker_id"], "ana");
        assert_sound(&remote);
    }
}

#[test]
fn two_picks_that_a_rewind_let_through_end_with_one_owner_and_a_conflict() {
    let [ana, ben] = team(["ana", "ben"]);
    let item = ana.create("Wanted");
    converge(&[&ana, &ben]);
    ana.json("pick");
    ana.world.remote().git("update-ref refs/planr/map refs/planr/map~");
    ben.json("pick");
    converge(&[&ana, &ben]);
    assert_eq!(ben.item(&item)["worker_id"], "ana");
    assert_eq!(ben.json("conflicts")["conflicts"][0]["kind"], "pick");
    ben.refused(&format!("done {item} --summary Mine"), "locked");
}
