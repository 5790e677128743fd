use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::support::*;

fn small_map() -> Place {
    let here = solo();
    let flag = here.create("'Parse the flag'");
    let gate = here.create(&format!("Languages --after {flag}"));
    here.json(&format!("item breakdown {gate} --into 'Italian, Portuguese' --parallel"));
    here.create(&format!("'Say \"<b>\" [now] & \\N' --after {gate}"));
    here.json("pick");
    here
}

/// With each key, which is random, in place of a fixed one.
fn drawn(here: &Place, view: &str) -> String {
    let ids = column(&here.json("map show")["items"], "id");
    let keys = ids.iter().map(|id| id.rsplit('-').next().unwrap()).zip(1..);
    keys.fold(here.run(&format!("map show --view {view}")).ok(), |text, (key, n)| text.replace(key, &format!("key{n}")))
}

#[test]
fn each_view_draws_a_small_map_whole() {
    let here = small_map();
    insta::assert_snapshot!(["tree", "diagram", "mermaid", "dot"].map(|view| drawn(&here, view)).join("\n"));
}

#[test]
fn a_fix_is_drawn_under_the_item_that_it_fixes() {
    let here = solo();
    let id = here.create("Work");
    here.json(&format!("done {id} --summary Made --review"));
    here.json(&format!("review close {id} --verdict not-complete --findings Wrong"));
    let tree = drawn(&here, "tree");
    assert!(tree.contains("├─ ○ Fix: Work"), "{tree}");
}

#[test]
fn a_large_map_is_cut_to_the_work_at_hand_and_says_so() {
    let here = solo();
    let gate = here.create("Gate");
    let titles: Vec<_> = (0..120).map(|n| format!("Task {n}")).collect();
    here.json(&format!("item breakdown {gate} --into '{}'", titles.join(",")));
    here.json("pick");
    here.json("done --summary Done --next");
    for view in ["tree", "diagram", "mermaid", "dot"] {
        let cut = here.run(&format!("map show --view {view}")).ok();
        assert!(cut.contains("Not drawn: 40 open and 1 settled"), "{cut}");
        assert!(cut.contains("Task 1") && !cut.contains("Task 119"), "{cut}");
        assert!(here.run(&format!("map show --view {view} --all")).ok().contains("Task 119"));
    }
}

#[test]
fn lane_and_pressure_follow_the_open_work() {
    let here = small_map();
    assert_eq!(column(&here.json("map lane --critical")["critical"], "title")[..2], ["Parse the flag", "Italian"]);
    let first = here.json("map pressure")["pressure"][0].clone();
    assert_eq!(
        (&first["title"], &first["direct_blocks"], &first["transitive_blocks"]),
        (&"Parse the flag".into(), &1.into(), &4.into())
    );
}

#[test]
fn watch_prints_each_change_and_can_end_by_itself() {
    let here = solo();
    let id = here.create("Work");
    let mut command = here.command(PROGRAM);
    let mut watcher =
        command.args(["map", "watch", "--json", "--until-settled"]).stdout(Stdio::piped()).spawn().unwrap();
    let mut states = BufReader::new(watcher.stdout.take().unwrap()).lines();
    let mut status = || {
        serde_json::from_str::<serde_json::Value>(&states.next().unwrap().unwrap()).unwrap()["items"][0]["status"]
            .clone()
    };
    assert_eq!(status(), "ready");
    here.json(&format!("done {id} --summary Done"));
    assert_eq!(status(), "closed");
    assert!(watcher.wait().unwrap().success());
}
