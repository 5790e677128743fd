//! Workers of one clone share a push for their picks.

use std::collections::BTreeSet;
use std::process::{Child, Stdio};

use git_planr::git::Repo;
use git_planr::store::{Lock, Store};
use serde_json::Value;

use crate::support::{PROGRAM, Place, Ran, converge, eventually, team, text};

/// Two clones of a map with six ready items.
fn clones() -> [Place; 2] {
    let [ada, bob] = team(["ada", "bob"]);
    (0..6).for_each(|n| drop(ada.create(&format!("Task{n}"))));
    converge(&[&ada, &bob]);
    [ada, bob]
}

/// Keeps the clone off the network, as a slow push would, until `count` picks wait for it.
fn held_up(place: &Place, count: usize) -> (Lock, Vec<Child>) {
    let turn = Store::new(Repo::open(&place.dir).unwrap()).lock("network").unwrap();
    let start = |n| {
        let mut pick = place.as_worker(&format!("worker-{n}")).command(PROGRAM);
        pick.args(["pick", "--json"]).stdout(Stdio::piped()).spawn().unwrap()
    };
    let workers = (0..count).map(start).collect();
    eventually("the picks to queue", || {
        let outbox = std::fs::read_to_string(place.dir.join(".git/planr/outbox")).ok()?;
        (outbox.matches("-pick-").count() == count).then_some(())
    });
    (turn, workers)
}

fn packets(workers: Vec<Child>) -> Vec<Value> {
    workers.into_iter().map(|worker| Ran::from(worker.wait_with_output().unwrap()).json()).collect()
}

fn distinct_items(packets: &[Value]) -> usize {
    packets.iter().map(|packet| text(&packet["item"]["id"])).collect::<BTreeSet<_>>().len()
}

fn pushes(place: &Place) -> usize {
    place.world.remote().git("rev-list --count refs/planr/map").parse().unwrap()
}

#[test]
fn picks_that_wait_go_out_in_one_push() {
    let [ada, bob] = clones();
    let before = pushes(&ada);
    let (turn, workers) = held_up(&ada, 4);
    drop(turn);

    let packets = packets(workers);
    assert!(packets.iter().all(|packet| packet["confirmed"] == true), "{packets:?}");
    assert_eq!((distinct_items(&packets), pushes(&ada)), (4, before + 1));
    bob.json("sync");
    assert_eq!(bob.json("map status")["counts"]["picked"], 4);
}

#[test]
fn when_the_push_loses_all_choose_again() {
    let [ada, bob] = clones();
    let (turn, workers) = held_up(&ada, 4);
    let theirs = bob.json("pick");
    drop(turn);

    assert_eq!(distinct_items(&[packets(workers), vec![theirs]].concat()), 5);
    assert_eq!(ada.json("map status")["counts"]["picked"], 5);
    assert_eq!(ada.json("conflicts")["conflicts"], serde_json::json!([]));
}

#[test]
fn with_the_remote_gone_each_is_provisional() {
    let [ada, _] = clones();
    ada.git("remote set-url origin ../nowhere.git");
    let (turn, workers) = held_up(&ada, 3);
    drop(turn);

    let packets = packets(workers);
    assert!(packets.iter().all(|packet| packet["confirmed"] == false), "{packets:?}");
    assert_eq!(distinct_items(&packets), 3);
}

#[test]
fn the_pick_of_a_killed_worker_is_not_sent_later() {
    let [ada, _] = clones();
    let (turn, mut workers) = held_up(&ada, 1);
    workers[0].kill().and_then(|()| workers[0].wait()).unwrap();
    drop(turn);

    assert_eq!(ada.json("pick")["item"]["title"], "Task0");
    assert_eq!(ada.json("map status")["counts"]["picked"], 1);
}

#[test]
fn picks_whose_shared_push_is_never_answered_name_the_items_that_it_took() {
    let [ada, _] = clones();
    let hook = "#!/bin/sh\n[ \"$1\" = committed ] || exit 0\nrm \"$0\"\nmv \"$PWD\" ../away.git\nkill -9 $PPID\n";
    ada.world
        .remote()
        .exec("sh", &["-c", r#"printf %s "$1" >"$0" && chmod +x "$0""#, "hooks/reference-transaction", hook])
        .ok();
    let (turn, workers) = held_up(&ada, 5);
    drop(turn);

    let packets = packets(workers);
    ada.sh("mv ../away.git ../remote.git");
    ada.json("sync");
    for (n, packet) in packets.iter().enumerate() {
        assert_eq!(packet["confirmed"], false);
        assert_eq!(ada.item(&text(&packet["item"]["id"]))["worker_id"], format!("worker-{n}"));
    }
    assert_eq!(ada.json("map status")["counts"]["picked"], 5);
}

#[test]
fn a_redaction_reaches_what_a_killed_worker_left_waiting() {
    let [ada, _] = clones();
    ada.create("'Ask worker-0'");
    let (turn, mut workers) = held_up(&ada, 1);
    workers[0].kill().and_then(|()| workers[0].wait()).unwrap();
    drop(turn);

    ada.json("redact worker-0 --confirm");
    assert_eq!(ada.sh("grep -rla worker-0 .git/planr; true"), "");
}
