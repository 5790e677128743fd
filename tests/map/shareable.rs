//! What belongs to this machine stays out of the map.

use serde_json::json;

use crate::support::*;

fn is_in_map(here: &Place, text: &str) -> bool {
    here.exec("git", &["grep", "-qF", text, "refs/planr/map"]).status == Some(0)
}

#[test]
fn files_are_named_from_the_top_of_the_checkout() {
    let here = solo();
    here.write("src/lib.rs", "");
    here.write("README.md", "");
    let (top, world) = (here.dir.display(), here.world.path().display());
    let id = here.create(&format!("Work --files '{top}/src/lib.rs'"));
    let files = format!("lib.rs,../README.md,src/new.rs,{top}/gone/old.rs,{top}/src/lib.rs,{world}/home/notes.txt");
    let log = here.within("src").json(&format!("log add --item {id} --summary Made --files '{files}'"));
    assert_eq!(log["log"]["files"], json!(["src/lib.rs", "README.md", "src/new.rs", "gone/old.rs", "~/notes.txt"]));
    here.json(&format!("review annotate {id} --message Odd --file '{top}/src/lib.rs'"));
    assert!(is_in_map(&here, "src/lib.rs") && !is_in_map(&here, &world.to_string()));
}

#[test]
fn urls_lose_their_credentials_and_nothing_else() {
    let here = solo();
    let urls = [
        ("https://me:hunter2@example.invalid/1", "https://example.invalid/1"),
        ("HTTPS://hunter2@example.invalid/a@b", "HTTPS://example.invalid/a@b"),
        ("postgres://app:hunter2@x@db.invalid/app", "postgres://app@db.invalid/app"),
        ("ssh://git@example.invalid:22/repo", "ssh://git@example.invalid:22/repo"),
        ("https://example.invalid:8080?to=a@b", "https://example.invalid:8080?to=a@b"),
    ];
    for (number, (given, kept)) in urls.into_iter().enumerate() {
        let made = here.json(&format!("item create Work{number} --ref '{given}'"));
        assert_eq!((&made["item"]["refs"][0], made["notices"].is_null()), (&json!(kept), given == kept));
        let id = text(&made["item"]["id"]);
        here.json(&format!("review evidence {id} --pr-url '{given}'"));
        let log = here.json(&format!("log add --item {id} --summary Made --cmd 'check {given} a@b'"));
        assert_eq!(log["log"]["commands"][0], format!("check {kept} a@b"));
    }
    assert!(is_in_map(&here, "db.invalid") && !is_in_map(&here, "hunter2"));
}

#[test]
fn every_text_that_a_runners_agent_writes_is_masked() {
    let here = solo().with_variable("MY_TOKEN", "Zx81hsQ0plmN77aa");
    here.commit(".planr/config.toml", "copy = ['.env']");
    here.write(".env", "DB_PASSWORD=battery-staple-7");
    let (id, agent) = (here.create("Work"), here.with_variable("PLANR_ROLE", "maker"));
    let (said, kept) = ("'with Zx81hsQ0plmN77aa or battery-staple-7'", "with [redacted] or [redacted]");

    let context = agent.json(&format!("context add {said}"))["context"].clone();
    assert_eq!((&context["content"], &context), (&json!(kept), &here.json("context list")["contexts"][0]));
    let made = agent.json(&format!("item create {said} --description {said}"))["item"].clone();
    assert!(made["title"] == kept && text(&made["id"]).starts_with("with-redacted-or-"), "{made}");
    agent.write("list.md", format!("- [ ] Imported {said}\n"));
    for line in [
        format!("note add {said} --item {id}"),
        format!("story add {said} --text {said}"),
        format!("artifact add {said} --text {said}"),
        format!("item update {id} --description {said}"),
        format!("pick {id}"),
        format!("log add --summary {said} --cmd {said} --tests {said}"),
        format!("done --summary {said} --review"),
        format!("plan new {said}"),
        "import list.md --confirm".to_owned(),
    ] {
        agent.json(&line);
    }
    agent.as_worker("reviewer").json(&format!("review close {id} --verdict not-complete --findings {said}"));
    assert_eq!(here.sh("git cat-file --batch-all-objects --batch | grep -aci -e Zx81hs -e battery-staple || :"), "0\n");

    // A person's words are stored as they are given.
    here.json(&format!("context add {said}"));
    assert!(is_in_map(&here, "Zx81hsQ0plmN77aa"));
}
