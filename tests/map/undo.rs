//! Taking writes back.

use serde_json::{Value, json};

use crate::support::{Place, column, converge, solo, team, text};

/// All that the open map says, but for the times of changes and for picks, which do not come back.
fn state(place: &Place) -> Value {
    let mut map = place.json("list --all");
    let items = map["items"].as_array_mut().unwrap();
    items.retain(|item| item["title"] != "Mistake");
    for item in items.iter_mut() {
        let shown = place.json(&format!("show {}", text(&item["id"])));
        item["shown"] = json!([shown["links"], shown["comments"]]);
        item.as_object_mut().unwrap().retain(|key, _| key != "updated_at" && !key.starts_with("worker"));
    }
    json!(items)
}

#[test]
fn each_undo_goes_one_write_further_back() {
    let place = solo();
    _ = ["Parser -l core", "Printer", "Gate", "Part --parent gate"].map(|arguments| place.create(arguments));
    let writes = [
        "edit parser -t Lexer -d Text --assignee sam --due friday --defer 3d",
        "edit lexer printer --add-label bug -p 2",
        "edit lexer -p 3",
        "link add lexer printer",
        "link add lexer printer",
        "link remove lexer printer",
        "comment printer Oops",
        "done printer --summary Done",
        "item reopen printer",
        "item fail printer",
        "item cancel printer --confirm",
        "item cancel gate --confirm",
        "add Mistake --parent lexer",
    ];
    let states = writes.map(|write| (state(&place), place.json(write)).0);
    for (write, before) in writes.iter().zip(states).rev() {
        place.json("undo");
        assert_eq!(state(&place), before, "{write}");
    }
    assert_eq!(place.status("mistake"), "cancelled");
    assert_eq!(place.json("search oops")["results"], json!([]));
}

#[test]
fn a_named_event_is_taken_back_once_and_keeps_other_changes() {
    let place = solo();
    place.create("Parser");
    place.json("edit parser --add-label wrong");
    let event = text(&place.json("event list")["events"][0]["id"]);
    place.as_worker("sam").json("edit parser --add-label right -p 4");
    assert_eq!(column(&place.json(&format!("undo {}", &event[..8]))["undone"], "id"), [event.as_str()]);
    assert_eq!((&place.item("parser")["labels"], &place.item("parser")["priority"]), (&json!(["right"]), &json!(4)));
    place.refused(&format!("undo {event}"), "invalid_transition");
    place.as_worker("new").refused("undo", "not_found");
}

#[test]
fn nothing_is_taken_back_over_a_later_change() {
    for (mine, theirs) in [
        ("edit one -p 1", "edit one -p 2"),
        ("link add two one", "link remove two one"),
        ("close one", "item reopen one"),
        ("close one", "pick two"),
        ("add Three", "pick three"),
        ("add Three", "link add three two"),
    ] {
        let place = solo();
        place.create("One");
        place.create(if theirs == "pick two" { "Two --after one" } else { "Two" });
        place.json(mine);
        place.as_worker("sam").json(theirs);
        let tip = place.tip();
        assert!(text(&place.refused("undo", "invalid_transition")["message"]).contains("sam"), "{mine}");
        assert_eq!(place.tip(), tip);
    }
}

#[test]
fn a_later_change_in_another_clone_stands_whether_or_not_it_was_shared() {
    let [ann, sam] = team(["ann", "sam"]);
    _ = ["One", "Two"].map(|title| ann.create(title));
    ann.json("edit one -p 1");
    converge(&[&ann, &sam]);
    sam.json("edit one -p 2");
    ann.json("undo");
    converge(&[&ann, &sam]);
    assert_eq!(ann.item("one")["priority"], 2);

    ann.json("edit two -p 1");
    converge(&[&ann, &sam]);
    sam.json("edit two -p 2");
    sam.json("sync");
    ann.refused("undo", "invalid_transition");
}

#[test]
fn a_runners_agent_cannot_undo_and_a_pick_names_its_own_way_back() {
    let place = solo();
    let id = place.create("Parser");
    for role in ["maker", "reviewer"] {
        place.with_variable("PLANR_ROLE", role).with_variable("PLANR_ITEM", &id).refused("undo", "forbidden");
    }
    place.json("pick");
    place.sh(&text(&place.refused("undo", "invalid_transition")["hint"]));
    assert_eq!(place.status(&id), "ready");
}
