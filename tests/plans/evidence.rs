//! Commands that `done` runs, beside those that it only records.

use super::*;

fn built() -> (Place, String) {
    let place = solo();
    let (plan, _) = build_plan(&place);
    place.json(&format!("map build --from {plan}"));
    (place, plan)
}

/// Each kind of evidence, with the first word of each item that has it.
fn evidence(place: &Place, plan: &str) -> Vec<String> {
    let audit = place.json(&format!("plan audit {plan}"));
    let word = |id: &serde_json::Value| text(id).split('-').next().unwrap().to_owned();
    let line = |it: &serde_json::Value| {
        format!("{} {}", text(&it["kind"]), Vec::from_iter(it["items"].as_array().unwrap().iter().map(word)).join(" "))
    };
    audit["evidence"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn a_command_that_fails_is_stored_and_closes_nothing() {
    let (place, plan) = built();
    place.json("pick dig");
    let line = "done --summary Dug --run 'echo one' --run 'echo two; exit 3' --run 'touch third' --next";
    let ran = place.run(&format!("--json {line}"));
    assert!(ran.status == Some(1) && text(&ran.json()["error"]["message"]).contains("status 3"), "{ran:?}");
    assert!(ran.stderr.contains("one\n") && ran.stderr.contains("two\n") && !place.dir.join("third").exists());
    assert_eq!(place.status("dig"), "picked");
    let log = &place.json("log list --item dig")["logs"][0];
    assert_eq!(log["commit"], place.git("rev-parse HEAD"));
    assert_eq!(log["runs"][1], json!({ "command": "echo two; exit 3", "exit_status": 3, "dirty": false }));

    for (command, status) in [("kill -9 $$", "137"), ("false\ntrue", "1"), ("--no-such-program", "127")] {
        let ran = place.exec(PROGRAM, &["done", "--summary", "Dug", &format!("--run={command}")]);
        assert!(ran.stderr.contains(&format!("status {status}, so")), "{ran:?}");
    }
    place.refused("done --summary Dug --run ' '", "bad_request");
    place.refused("done --summary Dug --run 'git commit -q --allow-empty -m Moved'", "invalid_transition");
    place.json("done --summary 'Dug anyway'");
    assert_eq!(evidence(&place, &plan), ["missing dig"]);
}

#[test]
fn nothing_is_run_for_an_item_that_could_not_close() {
    let (place, _) = built();
    place.refused("done sow --summary Sown --run 'touch ran'", "invalid_transition");
    place.refused("done dig --summary ' ' --run 'touch ran'", "bad_request");
    assert!(!place.dir.join("ran").exists());
}

#[test]
fn the_audit_tells_what_was_run_from_what_was_recorded() {
    let (place, plan) = built();
    place.write("soil", "loose");
    place.json("done dig --summary Dug --run 'test -e soil'");
    assert!(place.run("log list --item dig").ok().contains("ran: test -e soil  passed, with uncommitted changes"));
    place.json("done sow --summary Sown --cmd 'touch ran'");
    assert!(!place.dir.join("ran").exists());
    place.commit("soil", "firm");
    place.json("done reap --summary Reaped --run true --review");
    place.as_worker("checker").json("review close reap --verdict complete --close-target");
    assert_eq!(evidence(&place, &plan), ["run reap", "uncommitted dig", "recorded sow"]);
    assert!(place.run(&format!("plan audit {plan}")).ok().contains("recorded: 1 item with commands or tests that"));

    // A pass on an earlier commit says nothing of the one that it closes with.
    place.json("item reopen reap");
    place.commit("harvest", "more");
    place.json("done reap --summary 'Reaped again'");
    assert_eq!(evidence(&place, &plan), ["uncommitted dig", "recorded sow reap"]);
}
