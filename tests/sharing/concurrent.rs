//! Transitions that race on two clones, merged in both orders.

use git_planr::git::Repo;
use git_planr::model::Key;
use git_planr::model::record::Land;
use git_planr::store::Store;

use crate::helpers::*;
use crate::support::*;

/// `prepare` runs on the first clone and is shared; `race` runs with both offline; `check` runs on each once they
/// have merged.
fn raced<T>(prepare: impl Fn(&Place) -> T, race: impl Fn(&Place, &Place, &T), check: impl Fn(&Place, &T)) {
    for is_reversed in [false, true] {
        let [ann, bob] = team(["ann", "bob"]);
        let shared = prepare(&ann);
        ann.json("sync");
        bob.json("sync");
        race(&ann.offline(), &bob.offline(), &shared);
        let order = if is_reversed { [&bob, &ann, &bob] } else { [&ann, &bob, &ann] };
        order.iter().for_each(|place| drop(place.json("sync")));
        assert_eq!(ann.json("map show"), bob.json("map show"));
        [&ann, &bob].into_iter().for_each(|place| check(place, &shared));
    }
}

fn one(place: &Place) -> String {
    place.create("One")
}

fn picked(place: &Place) -> String {
    let item = one(place);
    place.json("pick");
    item
}

/// Each runs one command, in which `{}` stands for the item.
fn each(first: &str, second: &str) -> impl Fn(&Place, &Place, &String) {
    move |ann, bob, item| {
        ann.json(&first.replace("{}", item));
        bob.json(&second.replace("{}", item));
    }
}

/// Runs the hint of the only conflict, which must settle it.
fn settle(place: &Place, kind: &str) {
    assert_eq!(place.conflict_kinds(), [kind]);
    place.offline().follow(&place.json("conflicts")["conflicts"][0]);
    assert_eq!(place.conflict_kinds(), [""; 0]);
}

#[test]
fn of_two_provisional_picks_the_earlier_stands_and_the_losers_logs_stay() {
    let race = |ann: &Place, bob: &Place, item: &String| {
        each("pick {}", "pick {}")(ann, bob, item);
        bob.json("log add --summary 'Half way'");
    };
    raced(one, race, |place, item| {
        let shown = place.json(&format!("item show {item}"));
        assert_eq!(shown["item"]["worker_id"], "ann");
        assert_eq!(notices(&shown).contains("ann has it"), place.worker == "bob");
        assert_eq!(column(&place.json("log list")["logs"], "summary"), ["Half way"]);
        settle(place, "pick");
    });
}

#[test]
fn a_confirmed_pick_beats_an_earlier_provisional_one() {
    let race = |ann: &Place, bob: &Place, _: &String| {
        ann.json("pick");
        assert_eq!(bob.with_variable("GIT_ALLOW_PROTOCOL", "file").json("pick")["confirmed"], true);
    };
    raced(one, race, |place, item| assert_eq!(place.item(item)["worker_id"], "bob"));
}

#[test]
fn edits_of_different_fields_both_apply() {
    raced(one, each("item update {} --title New", "item update {} --priority 7"), |place, item| {
        let item = place.item(item);
        assert_eq!((&item["title"], &item["priority"]), (&"New".into(), &7.into()));
        assert_eq!(place.conflict_kinds(), [""; 0]);
    });
}

#[test]
fn of_two_edits_of_one_field_the_other_is_shown_until_the_next() {
    raced(one, each("item update {} --title Left", "item update {} --title Right"), |place, item| {
        assert_eq!(place.item(item)["title"], "Right");
        assert!(text(&place.json("conflicts")["conflicts"][0]["message"]).contains("Left"));
        place.json(&format!("item update {item} --title Both"));
        assert_eq!(place.conflict_kinds(), [""; 0]);
    });
}

#[test]
fn a_close_beats_a_cancel() {
    raced(picked, each("done --summary Done", "item cancel {} --confirm"), |place, item| {
        assert_eq!(place.status(item), "closed");
        settle(place, "close_and_cancel");
    });
}

#[test]
fn a_close_beats_a_release_of_its_pick() {
    raced(picked, each("done --summary Done", "pick release {} --force"), |place, item| {
        assert_eq!(place.status(item), "closed");
    });
}

/// Opens a gate on `{}`; the status that it holds the item in; what clears it.
const GATES: [(&str, &str, &str); 3] = [
    ("review request {}", "in_review", "review close {} --verdict complete"),
    ("item create Child --parent {}", "blocked", "done child --summary Done"),
    ("approval request {}", "blocked", "approval approve {} --by Cat"),
];

#[test]
fn a_gate_that_a_close_never_saw_holds_it_until_it_clears() {
    for (open, held, clear) in GATES {
        raced(one, each("done {} --summary Done", open), |place, item| {
            assert_eq!(place.status(item), held, "{open}");
            assert_eq!(place.conflict_kinds(), ["held_close"], "{open}");
            place.offline().json(&clear.replace("{}", item));
            assert_eq!((place.status(item), place.conflict_kinds()), ("closed".into(), vec![]), "{open}");
        });
    }
}

#[test]
fn a_landing_is_final_and_a_late_gate_is_listed() {
    let gates = GATES.map(|(open, ..)| (open, "late_gate"));
    for (open, kind) in gates.into_iter().chain([("item cancel {} --confirm", "close_and_cancel")]) {
        let race = |ann: &Place, bob: &Place, item: &String| {
            let land = Land { commit: ann.git("rev-parse HEAD"), branch: "main".to_owned() };
            let store = Store::new(Repo::open(&ann.dir).unwrap());
            store.write("ann", |tx| tx.put(Key::of_id(item).unwrap(), land.clone())).unwrap();
            bob.json(&open.replace("{}", item));
        };
        raced(one, race, |place, item| {
            assert_eq!(place.status(item), "closed", "{open}");
            settle(place, kind);
        });
    }
}

#[test]
fn a_pick_stands_against_a_new_blocker_and_its_owner_is_told() {
    let race = |ann: &Place, bob: &Place, item: &String| {
        ann.json("pick");
        bob.json(&format!("link add {} {item}", bob.create("Blocker")));
    };
    raced(one, race, |place, item| {
        let shown = place.json(&format!("item show {item}"));
        assert_eq!(shown["item"]["status"], "picked");
        assert_eq!(notices(&shown).contains("now waits for blocker"), place.worker == "ann");
        settle(place, "new_blocker");
    });
}

#[test]
fn a_denial_beats_an_approval() {
    let requested = |place: &Place| {
        let item = picked(place);
        place.json(&format!("approval request {item}"));
        item
    };
    raced(requested, each("approval deny {} --by Ann --comment No", "approval approve {} --by Bob"), |place, item| {
        place.as_worker("ann").refused(&format!("done {item} --summary Done"), "invalid_transition");
        settle(place, "approval");
    });
}

#[test]
fn of_two_verdicts_the_stricter_stands() {
    let in_review = |place: &Place| {
        let item = picked(place);
        place.as_worker("ann").json("done --summary Done --review");
        item
    };
    let (reject, pass) =
        ("review close {} --verdict not-complete --findings Bad", "review close {} --verdict complete --close-target");
    raced(in_review, each(reject, pass), |place, item| {
        assert_eq!(place.status(item), "in_review");
        assert!(place.titles().contains(&"Fix: One".to_owned()));
        assert!(place.conflict_kinds().contains(&"verdict".to_owned()));
    });
    raced(in_review, each(reject, reject), |place, _| {
        assert_eq!(place.titles(), ["Fix: One", "One", "Review: One", "Review: One"]);
    });
}

#[test]
fn an_unlink_removes_only_the_links_that_it_saw() {
    let linked = |place: &Place| {
        let (first, item) = (place.create("First"), one(place));
        place.json(&format!("link add {first} {item}"));
        item
    };
    let race = |ann: &Place, bob: &Place, item: &String| {
        each("link remove first {}", "link remove first {}")(ann, bob, item);
        ann.json(&format!("link add first {item}"));
    };
    raced(linked, race, |place, item| assert_eq!(place.status(item), "pending"));
}

#[test]
fn links_that_form_a_loop_only_together_are_reported_with_what_breaks_it() {
    let two = |place: &Place| [place.create("Other"), one(place)][1].clone();
    raced(two, each("link add other {}", "link add {} other"), |place, _| {
        assert_eq!(place.offline().json("pick")["reason"], "nothing_ready");
        settle(place, "cycle");
        assert!(place.json("pick --peek")["item"].is_object());
    });
}

#[test]
fn two_items_that_became_each_others_parent_are_reported_too() {
    let two = |place: &Place| [place.create("Other"), one(place)][1].clone();
    raced(two, each("item update {} --parent other", "item update other --parent {}"), |place, _| {
        assert_eq!(place.offline().json("pick")["reason"], "nothing_ready");
        settle(place, "cycle");
    });
}
