//! `doctor` names each fault with a hint that mends it.

use serde_json::Value;

use crate::helpers::*;
use crate::support::*;

/// The checks that are not well, but for the manual and the version of git, which are the machine's.
pub fn faults(place: &Place, options: &str) -> Vec<Value> {
    let ran = place.run(&format!("--json doctor {options}"));
    let checks = ran.json()["checks"].as_array().unwrap().clone();
    assert_eq!(ran.status == Some(0), checks.iter().all(|check| check["status"] != "problem"));
    let is_the_machines = |check: &Value| check["name"] == "manual" || check["name"] == "git" && !has_git([2, 43]);
    checks.into_iter().filter(|check| check["status"] != "ok" && !is_the_machines(check)).collect()
}

#[test]
fn each_fault_is_found_and_its_hint_mends_it() {
    let [ann] = team(["ann"]);
    for (harm, name) in [
        ("rm .git/hooks/pre-push || git config --remove-section hook.planr-pre-push", "hooks"),
        ("git config --unset remote.origin.fetch planr-remotes/", "config"),
        ("git planr item create One", "remote"),
        ("git config --add remote.origin.fetch '+refs/planr/*:refs/planr/*'", "refspec"),
        (": >.git/refs/planr-seen/origin/map", "refs"),
        ("echo 1234567890123456789012345678901234567890 >.git/refs/planr/map", "refs"),
    ] {
        if name == "refs" && ann.has(".git/reftable") {
            continue;
        }
        ann.sh(harm);
        let found = faults(&ann, "");
        assert_eq!(column(&found.clone().into(), "name"), [name], "{harm}");
        ann.follow(&found[0]);
        assert_eq!(faults(&ann, ""), [Value::Null; 0], "{harm}");
    }
    assert_eq!(ann.titles(), ["One"]);
    ann.git("fetch -q");
}

#[test]
fn a_renamed_remote_is_found_again() {
    let [ann] = team(["ann"]);
    ann.git("remote rename origin upstream");
    assert_eq!(faults(&ann, ""), [Value::Null; 0]);
}

#[test]
fn a_refusal_is_explained_until_a_push_gets_through() {
    let [ann] = team(["ann"]);
    refuse(&ann.world, "refs/planr");
    ann.create("One");
    let said = ann.exec("sh", &["-c", &text(&ann.refused("sync", "forbidden")["hint"])]).stdout;
    assert!(said.contains("not allowed here") && said.contains("planr.remoteRef"), "{said}");
    ann.git("config planr.remoteRef planr-map");
    ann.json("sync");
    assert_eq!(faults(&ann, ""), [Value::Null; 0]);
    assert_eq!(faults(&ann.offline(), "")[0]["status"], "warning");
}

#[test]
fn a_repository_without_a_map_is_told_to_start_one() {
    let ann = World::new().repository("ann");
    ann.follow(&faults(&ann, "")[0]);
    assert_eq!(faults(&ann, ""), [Value::Null; 0]);
}

#[test]
fn clients_are_checked_and_set_up_on_request() {
    let ann = solo();
    ann.follow(&faults(&ann, "--client claude")[0]);
    assert_eq!(column(&faults(&ann, "--client all --fix").into(), "status"), ["fixed"; 4]);
    assert_eq!(faults(&ann, "--client all"), [Value::Null; 0]);
    ann.write(".mcp.json", "{ broken");
    assert_eq!(faults(&ann, "--client claude --fix")[0]["status"], "problem");
    assert_eq!(ann.read(".mcp.json"), "{ broken");
}
