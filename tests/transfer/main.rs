//! Importing and exporting, through the real program.

#[path = "../support/mod.rs"]
mod support;

mod again;
mod changes;
mod lists;
mod packages;
mod trackers;

use serde_json::{Value, json};
use support::*;

/// One line of a beads file. `edges` are pairs of a type and the other issue.
fn issue(id: &str, status: &str, edges: &[(&str, &str)]) -> String {
    let edges: Vec<_> =
        edges.iter().map(|(kind, to)| json!({"issue_id": id, "depends_on_id": to, "type": kind})).collect();
    let created = "2030-01-02T03:04:05Z";
    json!({"id": id, "title": format!("Issue {id}"), "status": status, "created_at": created, "dependencies": edges})
        .to_string()
        + "\n"
}

/// Writes a list and imports it. Tells the report.
#[track_caller]
fn import(place: &Place, name: &str, content: impl AsRef<[u8]>) -> Value {
    place.write(name, content);
    place.json(&format!("import {name} --confirm"))["report"].clone()
}

/// Each item's title and status, in the order of picking.
fn statuses(place: &Place) -> Vec<String> {
    let items = &place.json("map show")["items"];
    column(items, "title")
        .iter()
        .zip(column(items, "status"))
        .map(|(title, status)| format!("{title}: {status}"))
        .collect()
}

/// The paths of the records that say what the items are.
fn derived_records(place: &Place) -> Vec<String> {
    place
        .git("ls-tree -r --name-only refs/planr/map items")
        .lines()
        .filter(|path| !path.contains("-receipt-"))
        .map(str::to_owned)
        .collect()
}

#[cfg(unix)]
#[test]
fn the_example_finishes_its_list_on_two_clones() {
    let place = World::new().folder("demo");
    let shown = place.exec(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/two-clones/demo.sh"), &["run"]).ok();
    assert_eq!(shown.matches(" finished ").count(), 8, "{shown}");
    assert_eq!(place.within("run/server").json("map status")["settled"], 9);
}

#[test]
fn an_empty_pick_shares_the_work_that_other_clones_wait_for() {
    let [one, other] = team(["one", "other"]);
    import(&one, "tasks.md", "- [ ] T1 [P] Dig\n- [ ] T2 [P] Weed\n- [ ] T3 Sow\n");
    one.json("pick");
    other.json("pick");
    one.json("done --summary Dug");
    other.json("done --summary Weeded");
    assert_eq!(one.json("pick")["reason"], "nothing_ready");
    assert_eq!(other.json("pick")["item"]["title"], "Sow");
}
