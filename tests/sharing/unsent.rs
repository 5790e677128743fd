//! What a person does reaches the team, and what has not is shown.

use crate::support::*;

#[test]
fn a_reopening_a_failure_and_a_persons_note_travel_as_a_cancel_does() {
    let [ann] = team(["ann"]);
    let item = ann.create("One");
    for line in ["item cancel {} --confirm", "item reopen {}", "item fail {}", "note add Careful --item {}"] {
        ann.json(&line.replace("{}", &item));
        assert_eq!(ann.world.remote().tip(), ann.tip(), "{line}");
    }
    assert_eq!(ann.with_variable("PLANR_ROLE", "maker").calls_during("git planr note add Aside"), 0);
}

#[test]
fn what_is_unsent_is_counted_until_it_is_sent() {
    let [ann, bob] = team(["ann", "bob"]);
    for count in 1..=3 {
        ann.create("Own");
        assert_eq!(ann.json("map status")["unsent"], count);
    }
    bob.create("Theirs");
    bob.json("sync");
    ann.git("fetch -q");
    assert_eq!(ann.json("project show")["unsent"], 3);
    let said = ann.run("map status").ok();
    ann.sh(said.split_once("3 records not shared yet: ").unwrap().1);
    assert_eq!(ann.json("map status")["unsent"], 0);
    assert_eq!(solo().json("map status")["unsent"], 0);
}

#[cfg(target_os = "linux")]
#[test]
fn all_that_a_person_writes_at_a_terminal_is_sent_or_else_shown() {
    let at_terminal = |place: &Place, line: &str| {
        place.exec("script", &["-qec", &format!("git planr --no-color {line}"), "/dev/null"]).ok()
    };
    let [ann] = team(["ann"]);
    assert!(!at_terminal(&ann, "item create One").contains("not shared"));
    eventually("the push", || {
        (ann.world.remote().stores("One") && ann.json("map status")["unsent"] == 0).then_some(())
    });

    at_terminal(&ann.offline(), "item update one --title Two");
    eventually("the sign", || at_terminal(&ann, "item list").contains("1 record not shared yet").then_some(()));
    assert_eq!(at_terminal(&ann, "map status").matches("not shared yet").count(), 1);
    assert!(!at_terminal(&ann, "sync").contains("not shared"));
}
