use serde_json::json;

use crate::support::*;

#[test]
fn contexts_and_notes_list_by_item_and_tag() {
    let here = solo();
    let id = here.create("Work");
    here.json("context add Everywhere --tag Decision");
    here.json(&format!("note add Nearby --item {id}"));
    let contents = |line: &str| column(&here.json(line)["contexts"], "content");
    assert_eq!(contents("context list"), ["Nearby", "Everywhere"]);
    assert_eq!(contents("context list --tag decision"), ["Everywhere"]);
    assert_eq!(contents(&format!("context list --item {id}")), ["Nearby"]);
    assert_eq!(contents("note list"), ["Nearby"]);
}

#[test]
fn stories_and_artifacts_come_back_whole() {
    let (here, body) = (solo(), "# Why\n\n'''quotes''' and \"\"\" and \\ stay\n");
    here.write("story.md", body);
    let story = text(&here.json("story add Saga --file story.md")["story"]["id"]);
    assert_eq!(here.json(&format!("story show {}", &story[..6]))["story"]["text"], body.trim());
    let artifact = text(&here.json("artifact add report --file story.md")["artifact"]["id"]);
    assert_eq!(here.json(&format!("artifact show {artifact}"))["artifact"]["content"], body);
    assert_eq!(here.json("artifact list")["artifacts"][0]["size_bytes"], body.len());
    here.sh(&text(&here.refused(&format!("story show {artifact}"), "not_found")["hint"]));
    here.refused("story add Lost --file missing.md", "not_found");
    here.write("huge.txt", "x".repeat(5 << 20));
    assert!(text(&here.refused("artifact add huge --file huge.txt", "bad_request")["message"]).contains("4 MiB"));
}

#[test]
fn search_ranks_titles_first_and_finds_stems_accents_and_beginnings() {
    let here = solo();
    let mention = here.create("Cleanup --description 'Also touches the parser'");
    let titled = here.create("'Rewrite the parser'");
    here.json(&format!("log add --item {mention} --summary 'Greeted the café owner'"));
    assert_eq!(column(&here.json("search parser")["results"], "id"), [&*titled, &mention]);
    for query in ["greeting", "CAFE", "'owner caf'"] {
        assert_eq!(column(&here.json(&format!("search {query}"))["results"], "type"), ["log"], "{query}");
    }
}

#[test]
fn a_query_is_words_and_never_syntax() {
    let here = solo();
    here.create("'NOT this OR that'");
    for query in ["NOT", "OR that", "\"this", "this*", "(that)", "^this", "-this"] {
        let ran = here.exec(PROGRAM, &["search", "--json", "--", query]);
        assert_eq!(ran.json()["results"][0]["type"], "item", "{query}");
    }
    for query in ["title:this", "'); DROP TABLE items; --", "***"] {
        assert_eq!(here.exec(PROGRAM, &["search", "--json", "--", query]).json()["results"], json!([]), "{query}");
    }
}

#[test]
fn events_tell_an_items_life_newest_first() {
    let here = solo();
    let id = here.create("Work");
    here.json("pick");
    here.json("done --summary Finished");
    assert_eq!(
        column(&here.json(&format!("event list --item {id}"))["events"], "kind"),
        ["close", "log", "pick", "item"]
    );
    assert_eq!(here.json("event list --since 9000-01-01T00:00:00Z")["events"], json!([]));
}
