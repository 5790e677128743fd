//! The terminal, JSON and the pages say the same of where a change stands.

use git_planr::model::Key;
use git_planr::model::record::{RecordFile, RecordId, Subject};
use git_planr::ops::{Session, Setting};

use crate::seen::{made, propose};
use crate::server::Server;
use crate::support::{solo, text};

#[test]
fn a_ready_change_is_not_called_picked() {
    let place = solo();
    let (id, commit) = made(&place, "echo 1 >work.txt");
    let later = place.create("Later");
    place.json(&format!("link add {id} {later}"));
    for line in [&format!("item show {id}"), &format!("trace item {id}"), &format!("item show {later}"), "item list"] {
        let shown = place.run(line).ok();
        assert!(shown.contains("ready to merge") && !shown.contains("picked") && !shown.contains("paused"), "{shown}");
    }
    assert!(place.run("map show").ok().contains("ready to merge"));
    let shown = place.run(&format!("item show {id}")).ok();
    assert!(shown.contains(&format!("found {commit:.8} complete")) && shown.contains(&format!("land {id}")), "{shown}");
    assert!(shown.contains("  branch ") && !shown.contains("  pull "), "{shown}");
    let item = place.item(&id);
    assert_eq!((text(&item["status"]), text(&item["change_state"])), ("picked".into(), "ready".into()));

    let page = Server::of(&place).person().get(&format!("/items/{id}")).page();
    assert!(page.contains("Ready to merge") && !page.contains("Picked<"), "{page}");
}

#[test]
fn both_commands_show_one_diff() {
    let place = solo();
    let (change, _) = made(&place, "echo by-agent >work.txt");
    let by_hand = place.create("Manual");
    place.json(&format!("pick {by_hand}"));
    place.commit("mine.txt", "by-hand\n");
    place.write("unclaimed.txt", "unrelated\n");
    place.json("log add --summary Made --files mine.txt");
    let server = Server::of(&place);
    for (id, line) in [(change, "+by-agent"), (by_hand, "+by-hand")] {
        let git = server.agent.get(&format!("/v1/review/changes?item={id}&diff=true")).ok()["git"].take();
        let diff = place.json(&format!("diff {id}"));
        assert!(text(&diff["diff"]).ends_with(line) && text(&diff["diff"]).ends_with(text(&git["diff"]).trim_end()));
        assert_eq!([&diff["base"], &diff["commit"], &diff["files"]], [&git["base"], &git["commit"], &git["files"]]);
    }
}

#[test]
fn a_runner_that_is_held_up_says_why_wherever_its_work_is_shown() {
    const WHY: &str = "The agent is signed out";
    let place = solo();
    propose(&place, "outcome new Goal", &["First"]);
    place.json("outcome apply goal --assign");
    let note = format!(r#"{{"why": "{WHY}", "hint": "agent login"}}"#);
    place.sh(&format!("for own in ~/.local/state/git-planr/solo*/; do echo '{note}' >\"$own/held-up.json\"; done"));

    let plan = place.json("outcome show goal")["plan"].take();
    assert_eq!((text(&plan["held_up"]["why"]), plan["totals"]["needs_you"].as_u64()), (WHY.into(), Some(1)));
    for line in ["outcome show goal", "assign first", "stop first", "retry first"] {
        let shown = place.run(line).ok();
        assert!(shown.contains(WHY) && shown.contains("agent login") && !shown.contains("--until-idle"), "{shown}");
    }
    let server = Server::of(&place);
    assert_eq!(server.agent.get("/v1/change/show?item=first").ok()["held_up"]["command"], "agent login");
    for path in ["/", "/?show=needs", "/plans/goal", "/items/first", "/review?item=first"] {
        let page = server.person().get(path).page();
        let main = page.split_once("<main").unwrap().1;
        assert!(main.contains(WHY) && main.contains("agent login") && !page.contains("No runner"), "{path}: {page}");
    }
}

#[test]
fn an_item_that_a_newer_version_wrote_to_gives_that_as_its_reason() {
    let place = solo();
    let id = place.create("Work");
    place.json(&format!("assign {id}"));
    let store = Session::open(&Setting { dir: place.dir.clone(), ..Setting::default() }).unwrap().store;
    let folder = Subject::from(Key::of_id(&id).unwrap()).folder();
    let novel = "format = 1\nseq = 9\nkind = 'novel'\n".to_owned();
    let path = format!("{folder}/009-novel-{}.toml", RecordId::of(novel.as_bytes()));
    store.write("ann", |tx| tx.put_files(vec![RecordFile { path: path.clone(), text: novel.clone() }])).unwrap();
    for line in [&format!("item show {id}"), "inbox"] {
        assert!(place.run(line).ok().contains("A newer git-planr has written to it"), "{line}");
    }
}
