use serde_json::json;

use crate::support::*;

#[test]
fn progress_pause_and_resume_move_a_pick_and_progress_outlives_it() {
    let here = solo();
    let id = here.create("Long");
    here.refused(&format!("pick heartbeat {id}"), "invalid_transition");
    here.json("pick");
    here.refused("pick progress --percent 101", "bad_request");
    let lines = ["heartbeat", "progress --percent 40", "pause --note Waiting", "heartbeat", "resume"];
    let statuses = lines.map(|line| text(&here.json(&format!("pick {line}"))["item"]["status"]));
    assert_eq!(statuses, ["running", "running", "picked", "picked", "running"]);
    let other = here.as_worker("other");
    other.refused(&format!("pick heartbeat {id}"), "locked");
    other.sh(&text(&other.refused(&format!("pick release {id}"), "locked")["hint"]));
    assert_eq!(other.json("pick")["runtime"]["progress_percent"], 40);
}

#[test]
fn stale_picks_are_listed_then_released_and_a_paused_one_is_neither() {
    let here = solo();
    let [silent, paused] = ["Silent", "Paused"].map(|title| here.create(title));
    here.json("pick");
    here.json("pick");
    here.json(&format!("pick pause {paused}"));
    assert_eq!(here.json("pick stale")["stale"], json!([]));
    assert_eq!(here.json("pick stale --older-than-seconds 0")["stale"][0]["item"]["id"], silent);
    assert_eq!(here.status(&silent), "picked");
    here.json("pick stale --older-than-seconds 0 --release");
    assert_eq!([here.status(&silent), here.status(&paused)], ["ready", "picked"]);
}

#[test]
fn a_sweep_applies_what_it_previews_and_retries_are_capped() {
    let here = solo();
    let slow = here.create("Slow --timeout-seconds 1 --max-retries 1 --post 'It is fast'");
    let delayed = here.create("Delayed --max-retries 3 --retry-delay-ms 3600000");
    here.json(&format!("item fail {delayed} --reason Flaky"));
    here.json("pick");
    let preview =
        eventually("the timeout", || Some(here.json("recover sweep")).filter(|it| it["timed_out"] != json!([])));
    assert_eq!(preview["manual_conditions"][0]["detail"], "after: It is fast");
    assert_eq!(here.status(&slow), "picked");

    let applied = here.json("recover sweep --apply");
    assert_eq!((&applied["timed_out"], &applied["retried"]), (&preview["timed_out"], &json!(0)));
    assert_eq!(here.status(&slow), "failed");
    assert_eq!(here.json("recover sweep --apply")["retried"], 1);
    assert_eq!([here.status(&slow), here.status(&delayed)], ["ready", "failed"]);

    here.json(&format!("item fail {slow}"));
    assert_eq!(here.json("recover sweep --apply")["retried"], 0);
    assert_eq!(here.json(&format!("item show {slow}"))["recovery"]["retry_count"], 1);
}
