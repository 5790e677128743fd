//! Exports with fewer columns, blockers that lead nowhere, and everyday commands on what was imported.

use super::*;

fn ready(place: &Place) -> Vec<String> {
    let list = place.json("list --status ready");
    assert_eq!(list["total"], list["items"].as_array().unwrap().len());
    column(&list["items"], "title")
}

fn issues() -> Value {
    json!([
        {"number": 1, "title": "Curry", "state": "OPEN", "body": "Text", "assignees": [{"login": "kim"}],
         "labels": [{"name": "Bug"}, {"name": "a, b"}], "milestone": {"title": "v1", "dueOn": "2030-01-31T00:00:00Z"},
         "comments": [{"author": {"login": "kim"}, "body": "Seen twice", "createdAt": "2020-01-01T00:00:00Z"}]},
        {"number": 2, "title": "Dropped", "state": "CLOSED", "stateReason": "NOT_PLANNED"},
    ])
}

#[test]
fn fewer_fields_erase_nothing_but_an_empty_field_does() {
    let place = solo();
    import(&place, "a.json", issues().to_string());
    let before = place.tip();
    for second in
        [json!({"number": 2, "title": "Dropped"}), json!({"number": 2, "title": "Dropped", "state": "CLOSED"})]
    {
        import(&place, "a.json", json!([{"number": 1, "title": "Curry"}, second]).to_string());
        assert_eq!(place.tip(), before);
    }
    import(&place, "a.json", json!([{"number": 1, "title": "Curry", "assignees": []}]).to_string());
    let item = place.item("1");
    assert_eq!(json!([item["assignee"], item["description"], item["due"]]), json!([null, "Text", "2030-01-31"]));
}

#[test]
fn fewer_columns_erase_nothing() {
    let place = solo();
    let full = "Summary,Issue key,Issue id,Status,Resolution,Priority,Parent,Inward issue link (Blocks)\n\
        Bake,B-1,101,To Do,,,,\nKnead,B-2,102,In Progress,,High,101,B-9\nMix,B-3,103,Shipped,Done,,,\n";
    import(&place, "a.csv", full);
    let before = place.tip();
    for fewer in [
        "Summary,Issue key\nKnead,B-2\nMix,B-3\n",
        "Summary,Issue key,Status,Parent\nKnead,B-2,In Progress,101\n",
        full,
    ] {
        import(&place, "a.csv", fewer);
        assert_eq!(place.tip(), before, "{fewer}");
    }
    import(&place, "a.csv", "Summary,Issue key,Status\nMix,B-3,Shipped\n");
    assert_eq!(place.status("B-3"), "closed");
}

#[test]
fn a_sheet_makes_nothing_ready_that_it_does_not_understand() {
    let place = solo();
    let sheet = |fourth: &str| {
        format!(
            "ID,Task,Status,Depends on\n2,Dig,Done,\n3,Rake,Done,\n{fourth}5,Sow,,3 4\n6,Water,,2 and 3\n\
             7,Sell,,99\n8,Ship,,Legal approval\n9,Old,Dropped,\n10,Ask,Waiting,\n11,Odd,Parked by Kim,\n"
        )
    };
    import(&place, "a.csv", sheet("4,Weed,In progress,\n"));
    assert_eq!(ready(&place), ["Weed", "Water"]);
    import(&place, "a.csv", sheet(""));
    assert_eq!((ready(&place), place.status("4")), (vec!["Water".into()], "cancelled".into()));
    assert_eq!(column(&place.json("show 5")["waits_for"], "title"), ["Weed"]);
    place.json("close 99");
    assert_eq!(place.json("import a.csv --confirm")["changed"], false);
    assert_eq!(ready(&place), ["Water", "Sell"]);
}

#[test]
fn a_child_is_reserved_only_while_its_parent_is() {
    let place = solo();
    import(
        &place,
        "a.csv",
        "ID,Task,Status,Owner,Parent\n1,Iced,On hold,,\n2,Part,,,1\n3,Over,Done,Kim,\n4,Rest,,,3\n",
    );
    assert_eq!(place.json("pick")["item"]["title"], "Rest");
    assert!(ready(&place).is_empty());
    place.json("edit 1 --defer ''");
    assert_eq!(ready(&place), ["Part"]);
}

#[test]
fn an_issue_answers_to_its_number_with_its_comments_and_labels() {
    let place = solo();
    import(&place, "a.json", issues().to_string());
    place.json("comment 1 Mine");
    let shown = place.json("show 1");
    assert_eq!(column(&shown["comments"], "content"), ["Mine", "Seen twice"]);
    assert_eq!((&shown["comments_total"], &place.item("2")["title"]), (&json!(2), &json!("Dropped")));
    for labels in ["bug,v1", "'a, b'"] {
        assert_eq!(column(&place.json(&format!("list -l {labels}"))["items"], "title"), ["Curry"]);
    }
    assert_eq!(place.json("edit 1 --remove-label 'a, b' --remove-label bug")["item"]["labels"], json!(["v1"]));
}
