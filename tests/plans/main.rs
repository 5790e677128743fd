//! Written plans, through the real program.

#[path = "../support/mod.rs"]
mod support;

mod building;
mod copies;
#[cfg(unix)]
mod evidence;
mod races;

use serde_json::json;
use support::*;

const PLAN: &str = "# Beds

## Scope Decision
Two beds.

### TASK-001: Dig
Spade deep.

### TASK-002 (frontend): Sow

### TASK-003: Reap

## Verification
Look at them.

## Acceptance Criteria
Something grows.
";

/// A build plan with the text above, saved. Tells its id and its path.
fn build_plan(place: &Place) -> (String, String) {
    let product = text(&place.json("plan new Garden")["plan"]["id"]);
    let plan = &place.json(&format!("plan split {product} --slice Beds"))["plan"];
    let (id, path) = (text(&plan["id"]), text(&plan["path"]));
    place.write(&path, PLAN);
    place.json("plan save");
    (id, path)
}

#[track_caller]
fn edit(place: &Place, path: &str, old: &str, new: &str) {
    let content = place.read(path);
    assert!(content.contains(old), "{content}");
    place.write(path, content.replacen(old, new, 1));
}

/// The first file of a plan, as the map has it.
fn stored(place: &Place, plan: &str) -> String {
    text(&place.json(&format!("plan show {plan}"))["files"][0]["text"])
}
