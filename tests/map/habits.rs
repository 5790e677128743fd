//! What people type out of habit from other trackers.

use serde_json::json;

use crate::support::{column, converge, solo, team, text};

#[test]
fn a_short_start_of_a_key_names_nothing() {
    let place = solo();
    let key = place.create("日本語");
    for length in 1..4 {
        place.refused(&format!("show {}", &key[..length]), "not_found");
    }
    assert_eq!(place.item(&key[..4])["id"], key);
}

#[test]
fn an_option_is_never_stored_as_a_comment() {
    let place = solo().with_variable("GIT_EDITOR", "echo Edited >");
    place.json("add Old");
    for words in ["--edit", "-e", "--body=hello", "-m there", "-- --flag"] {
        place.json(&format!("comment old {words}"));
    }
    for words in ["--file=x", "-x", "-m"] {
        place.refused(&format!("comment old {words}"), "bad_request");
    }
    assert_eq!(
        column(&place.json("show old")["comments"], "content"),
        ["--flag", "there", "hello", "Edited", "Edited"]
    );
}

#[test]
fn the_usual_spellings_work() {
    let place = solo();
    let item = &place.json("new Curry --body 'Lost kwargs' -p P0")["item"];
    assert_eq!((&item["description"], &item["priority"]), (&json!("Lost kwargs"), &json!(2)));
    let item = &place.json("create Old -p high --due 'next week'")["item"];
    assert_eq!((&item["priority"], &item["due"]), (&json!(1), &place.json("edit old --due 7d")["item"]["due"]));
    assert!(text(&place.refused("edit old --due 1m", "bad_request")["message"]).contains("1mo or 1min"));
    place.json("add 'Later kwargs' --defer 1mo -l x");
    for (line, expected) in [
        ("ls --status open", &["Curry", "Old", "Later kwargs"][..]),
        ("ls -n 1", &["Curry"]),
        ("ls --status ready", &["Curry", "Old"]),
        ("ls --status ready kwargs", &["Curry"]),
        ("ls --status ready -l x", &[]),
    ] {
        assert_eq!(column(&place.json(line)["items"], "title"), expected, "{line}");
    }
    assert_eq!(column(&place.json("search curry kwargs")["results"], "title"), ["Curry"]);
    assert_eq!(place.refused("assign old bob", "not_found")["hint"], "git planr edit old --assignee bob");

    place.json("close later -m Moot");
    place.refused("close curry later", "already_closed");
    assert_eq!(column(&place.json("close curry old --reason Shipped")["also"], "status"), ["closed"]);
    assert_eq!(place.json("reopen curry")["item"]["status"], "ready");
}

#[test]
fn history_and_conflicts_tell_who_did_what() {
    let [ann, bob] = team(["ann", "bob"]);
    let [ann, bob] = [(ann, "Ann Lee"), (bob, "Bob Li")]
        .map(|(place, name)| place.as_worker("").with_variable("GIT_AUTHOR_NAME", name));
    ann.json("add Old -l x");
    converge(&[&ann, &bob]);
    bob.json("edit old --add-label b -p 1");
    ann.json("edit old -p 2");
    ann.json("edit old --add-label a --remove-label x");
    converge(&[&ann, &bob]);
    let told = column(&ann.json("event list --item old")["events"], "summary");
    assert!(told.contains(&"edited its labels: added a; removed x".to_owned()), "{told:?}");
    let message = text(&ann.json("conflicts")["conflicts"][0]["message"]);
    assert!(["Ann Lee set", "Bob Li set"].iter().any(|it| message.starts_with(it)), "{message}");
}
