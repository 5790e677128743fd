//! Clones whose clocks are hours apart.

use serde_json::{Value, json};

use crate::support::{Place, Ran, converge, team};

const HOUR: i64 = 3600;

/// A command on a machine whose clock is `offset` seconds ahead.
fn at(place: &Place, offset: i64, line: &str) -> Value {
    let mut command = place.command("faketime");
    command.args(["-f", &format!("{offset:+}"), "git-planr", "--json"]).args(shlex::split(line).unwrap());
    serde_json::from_str(&Ran::from(command.output().unwrap()).ok()).unwrap()
}

fn stale_count(place: &Place, offset: i64) -> usize {
    at(place, offset, "pick stale --release")["stale"].as_array().unwrap().len()
}

#[test]
#[ignore = "needs faketime"]
fn the_later_edit_wins_whatever_the_clocks_say() {
    let [ana, ben] = team(["ana", "ben"]);
    let item = ana.create("Original");
    at(&ana, 5 * HOUR, &format!("item update {item} --title Earlier"));
    converge(&[&ana, &ben]);
    at(&ben, -5 * HOUR, &format!("item update {item} --title Later"));
    converge(&[&ana, &ben]);
    assert_eq!(ana.item(&item)["title"], "Later");
    assert_eq!(ana.json("conflicts")["conflicts"], json!([]));
}

#[test]
#[ignore = "needs faketime"]
fn a_confirmed_pick_beats_one_that_claims_to_be_earlier() {
    let [ana, ben] = team(["ana", "ben"]);
    let item = ana.create("Wanted");
    converge(&[&ana, &ben]);
    at(&ana, 5 * HOUR, "pick");
    at(&ben, -5 * HOUR, "pick --offline");
    converge(&[&ana, &ben]);
    assert_eq!(ben.item(&item)["worker_id"], "ana");
}

#[test]
#[ignore = "needs faketime"]
fn a_lease_is_timed_by_the_clock_of_the_clone_that_judges_it() {
    for skew in [-5 * HOUR, 5 * HOUR] {
        let [holder, judge] = team(["holder", "judge"]);
        holder.create("Held");
        converge(&[&holder, &judge]);
        at(&holder, skew, "pick");
        assert_eq!(stale_count(&judge, 0), 0, "{skew}");
        // The lease is 900 s, and the holder renews it once.
        at(&judge, 590, "sync");
        at(&holder, skew + 600, "pick heartbeat");
        assert_eq!(stale_count(&judge, 610), 0, "{skew}");
        assert_eq!(stale_count(&judge, 1200), 0, "{skew}");
        assert_eq!(stale_count(&judge, 1700), 1, "{skew}");
    }
}

#[test]
#[ignore = "needs faketime"]
fn a_clone_that_was_away_waits_a_lease_before_it_releases_a_pick() {
    let [holder, judge] = team(["holder", "judge"]);
    let item = holder.create("Held");
    at(&holder, 0, &format!("item update {item} --timeout-seconds 3000"));
    converge(&[&holder, &judge]);
    // A day later, on a clock that is five hours behind.
    at(&holder, 19 * HOUR, "pick");
    let swept = at(&judge, 24 * HOUR, "recover sweep --apply");
    assert_eq!((&swept["released"], &swept["failed"]), (&json!(0), &json!(0)));
    assert!(swept["notices"][0].as_str().unwrap().contains("--older-than-seconds"), "{swept}");
    assert_eq!(stale_count(&judge, 24 * HOUR + 800), 0);
    assert_eq!(stale_count(&judge, 24 * HOUR + 1000), 1);
}

#[test]
#[ignore = "needs faketime"]
fn a_stated_limit_believes_the_holders_clock_back_to_the_last_sync() {
    let [holder, judge] = team(["holder", "judge"]);
    holder.create("Held");
    converge(&[&holder, &judge]);
    at(&holder, -5 * HOUR, "pick");
    let released = |limit| at(&judge, HOUR, &format!("pick stale --release --older-than-seconds {limit}"));
    assert_eq!(released(2 * HOUR)["stale"], json!([]));
    assert_eq!(released(HOUR / 2)["stale"][0]["worker_id"], "holder");
}

#[test]
#[ignore = "needs faketime"]
fn the_loser_of_a_pick_does_not_age_the_winners() {
    let [holder, loser, judge] = team(["holder", "loser", "judge"]);
    holder.create("Held");
    converge(&[&holder, &loser, &judge]);
    at(&holder, -5 * HOUR, "pick");
    at(&judge, 0, "sync");
    at(&loser, -5 * HOUR, "pick --offline");
    at(&loser, -5 * HOUR, "sync");
    assert_eq!(stale_count(&judge, 0), 0);
}

#[test]
#[ignore = "needs faketime"]
fn a_clock_that_is_set_back_does_not_put_renewals_off() {
    let [holder] = team(["holder"]);
    holder.create("Held");
    at(&holder, 5 * HOUR, "pick");
    let before = holder.world.remote().tip();
    holder.json("pick heartbeat");
    assert_ne!(holder.world.remote().tip(), before);
}

#[test]
#[ignore = "needs faketime"]
fn a_planner_is_timed_by_the_clock_of_the_clone_that_judges_it() {
    for skew in [-5 * HOUR, 5 * HOUR] {
        let [asker, judge] = team(["asker", "judge"]);
        // The agent shares the attempt, and the planner dies before it can record an end.
        let agent = "cd \"$ASKER\" && git planr sync && kill -9 \"$(cat ../pid)\"";
        asker.exec("git", &["config", "planr.agent", agent]).ok();
        let ask = "echo $$ >../pid; ASKER=$PWD exec git-planr outcome new Goal";
        asker.exec("faketime", &["-f", &format!("{skew:+}"), "sh", "-c", ask]);
        judge.json("sync");
        // The timeout is 1200 s.
        let status = |offset| at(&judge, offset, "outcome show goal")["plan"]["status"].clone();
        assert_eq!([status(0), status(1000), status(1400)], ["planning", "planning", "failed"], "{skew}");
    }
}
