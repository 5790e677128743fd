use serde_json::Value;

use crate::support::*;

#[test]
fn a_null_pick_says_why() {
    let here = solo();
    let reason = |line: &str| {
        let reply = here.json(line);
        assert_eq!(reply["item"], Value::Null);
        (text(&reply["reason"]), text(&reply["hint"]))
    };
    let (why, hint) = reason("pick");
    assert_eq!(why, "empty_map");
    here.sh(&hint);
    let (why, hint) = reason("pick --work-type review");
    assert_eq!(why, "ready_items_excluded_by_filter");
    here.sh(&hint);
    assert_eq!(reason("pick").0, "nothing_ready");
    here.json("done --summary Done");
    assert_eq!(reason("pick").0, "all_settled");
}

#[test]
fn higher_priority_goes_first_and_then_the_older() {
    let here = solo();
    let ids = ["Old", "New", "Urgent --priority 2", "Idle --priority -1"].map(|arguments| here.create(arguments));
    let before = here.tip();
    assert_eq!(here.json("pick --peek")["item"]["id"], ids[2]);
    assert_eq!(here.tip(), before);
    assert_eq!([(); 4].map(|()| text(&here.json("pick")["item"]["id"])), [2, 0, 1, 3].map(|n| ids[n].clone()));
}

#[test]
fn of_many_who_pick_one_item_one_gets_it_and_the_rest_hear_who() {
    let here = solo();
    let id = here.create("Wanted");
    let pick = |n| {
        let (worker, line) = (here.as_worker(&format!("w{n}")), format!("pick {id} --json"));
        std::thread::spawn(move || worker.run(&line).json())
    };
    let threads: Vec<_> = (0..8).map(pick).collect();
    let replies = threads.into_iter().map(|thread| thread.join().unwrap());
    let (lost, won): (Vec<_>, Vec<_>) = replies.partition(|reply| reply["error"]["code"] == "locked");
    let [winner] = &won[..] else { panic!("{won:?}") };
    assert_eq!(winner["confirmed"], true);
    assert!(lost.iter().all(|reply| text(&reply["error"]["message"]).ends_with(&text(&winner["item"]["worker_id"]))));
}

#[test]
fn two_agents_under_one_name_do_not_both_get_an_item() {
    let here = solo();
    let id = here.create("Wanted");
    here.json(&format!("pick {id}"));
    here.refused(&format!("pick {id}"), "locked");
}

#[test]
fn only_the_holder_finishes_and_done_adopts_a_free_item() {
    let (here, other) = {
        let here = solo();
        (here.clone(), here.as_worker("other"))
    };
    let [held, free, next] = ["Held", "Free", "Next"].map(|title| here.create(title));
    here.json("pick");
    for line in ["done {} --summary x", "close {} --summary x", "item fail {}", "item breakdown {} --into a"] {
        other.refused(&line.replace("{}", &held), "locked");
    }
    other.refused(&format!("item create Child --parent {held}"), "locked");
    other.refused(&format!("item update {free} --parent {held}"), "locked");
    other.refused("done --summary x", "bad_request");
    let done = other.json(&format!("done {free} --summary Adopted --next"));
    assert_eq!((&done["item"]["worker_id"], &done["next"]["item"]["id"]), (&"other".into(), &next.into()));
}

#[test]
fn worktrees_share_the_map_under_names_of_their_own() {
    let here = solo().as_worker("");
    here.git("worktree add -q ../second");
    let second = here.within("../second");
    let id = here.create("Shared");
    let worker = text(&second.json("pick")["item"]["worker_id"]);
    assert_eq!(here.status(&id), "picked");
    assert_eq!(second.json("project show")["worker_id"], worker);
    here.refused(&format!("done {id} --summary Mine"), "locked");
}

#[test]
fn a_packet_hands_over_upstream_work_and_recalls_related_contexts() {
    let here = solo();
    let first = here.create("'Parse flags'");
    here.create(&format!("'Translate the greeting' --after {first}"));
    here.json("context add 'Greetings live in a table'");
    here.json("context add 'The database is slow'");
    here.json(&format!("done {first} --summary 'Flags parse' --cmd 'make test'"));
    let packet = here.json("pick");
    assert_eq!(packet["upstream_handoffs"][0]["logs"][0]["commands"][0], "make test");
    assert_eq!(column(&packet["relevant_contexts"], "content"), ["Greetings live in a table"]);
}

#[test]
fn a_packet_stays_small_and_names_commands_for_what_it_left_out() {
    let (here, long) = (solo(), "word ".repeat(180));
    let blockers: Vec<_> = (0..8).map(|_| here.create(&format!("'{long}' --description '{long}'"))).collect();
    let id = here.create(&format!("Hub --after {}", blockers.join(",")));
    for blocker in &blockers {
        here.json(&format!("done {blocker} --summary '{long}' --cmd '{long}' --files '{long}'"));
        here.create(&format!("'{long}' --description '{long}' --after {id}"));
        here.json(&format!("context add '{long}' --item {id}"));
        here.json(&format!("log add --item {id} --summary '{long}'"));
    }
    let ran = here.run("pick --json");
    assert!(ran.stdout.len() < 8000, "{}", ran.stdout.len());
    let omitted = ran.json()["omitted"].as_object().unwrap().clone();
    assert!(omitted.len() >= 4, "{omitted:?}");
    omitted.values().for_each(|command| drop(here.sh(&text(command))));
}

#[test]
fn a_pick_prefers_work_whose_prerequisite_commit_is_here() {
    let [ahead, behind] = team(["ahead", "behind"]);
    let first = ahead.create("First");
    let needs_code = ahead.create(&format!("Second --after {first}"));
    let free = ahead.create("Free");
    let commit = ahead.commit("code", "not pushed");
    ahead.json(&format!("done {first} --summary Done"));
    converge(&[&ahead, &behind]);
    assert_eq!(behind.json("pick")["item"]["id"], free);
    let packet = behind.json("pick");
    assert_eq!((&packet["item"]["id"], &packet["missing_commits"][0]), (&needs_code.into(), &commit.into()));
}

#[test]
fn a_request_that_names_a_plan_reads_and_writes_that_plan_alone() {
    let here = solo();
    let plans = ["Earlier", "Latest"].map(|title| here.json(&format!("plan new {title}"))["plan"].clone());
    let [named, latest] = plans.each_ref().map(|plan| text(&plan["id"]));
    let other = here.create(&format!("Other --plan {latest} --priority 9"));
    let own = here.create(&format!("Own --plan {named}"));
    assert_eq!(column(&here.json(&format!("map show --plan {named}"))["items"], "id"), [&*own]);
    assert_eq!(here.json(&format!("pick --plan {named}"))["item"]["id"], own);
    assert_eq!(here.json(&format!("pick --plan {named}"))["reason"], "ready_items_excluded_by_filter");
    assert_eq!(here.status(&other), "ready");
    here.json(&format!("plan refine {named} --note 'Only here'"));
    let has_note = plans.map(|plan| here.read(&format!("{}/PRODUCT.md", text(&plan["path"]))).contains("Only here"));
    assert_eq!(has_note, [true, false]);
}
