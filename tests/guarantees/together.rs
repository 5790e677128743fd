//! Workers of one clone whose picks travel in one push.

use serde_json::Value;

use crate::rig::{install, served_clone};
use crate::support::{Place, World, column, eventually, text};

fn clone_with_items(count: usize) -> Place {
    let ana = served_clone(&World::new(), "ana");
    (0..count).for_each(|number| drop(ana.create(&format!("Item{number}"))));
    ana.json("sync");
    ana
}

#[track_caller]
fn assert_holds_only(worker: &Place, packets: &[Value]) {
    let mut told: Vec<_> = packets.iter().map(|packet| text(&packet["item"]["id"])).collect();
    let mut held =
        column(&worker.json(&format!("item list --status picked --worker {}", worker.worker))["items"], "id");
    told.sort();
    held.sort();
    assert_eq!(held, told, "{}", worker.worker);
}

#[test]
fn a_pick_that_another_worker_pushed_without_hearing_the_answer_is_made_once() {
    let ana = clone_with_items(6);
    let (root, remote) = (ana.world.folder(""), ana.world.remote());
    // The first push waits for `go`. The second is stored, but its answer and the call after it are lost.
    root.write("serve.sh", format!("cd {}; ! rm hiccup 2>/dev/null && exec git \"$1\" remote.git", root.dir.display()));
    let hook = "[ \"$1\" = committed ] || exit 0
        mkdir ../first && { until [ -e ../go ]; do sleep 0.05; done; exit 0; }
        rm \"$0\"; touch ../hiccup; kill -9 $PPID";
    install(&remote, "hooks/reference-transaction", hook);

    let workers = ["one", "two", "three"].map(|name| ana.as_worker(name));
    let packets = std::thread::scope(|scope| {
        let first = scope.spawn(|| workers[0].json("pick"));
        eventually("the first push", || root.dir.join("first").exists().then_some(()));
        let running = [first, scope.spawn(|| workers[1].json("pick")), scope.spawn(|| workers[2].json("pick"))];
        eventually("three picks to wait", || {
            (ana.read(".git/planr/outbox").matches("-pick-").count() == 3).then_some(())
        });
        root.write("go", "");
        running.map(|it| it.join().unwrap())
    });

    ana.json("sync");
    let confirmed: Vec<_> = workers.iter().zip(packets).filter(|(_, packet)| packet["confirmed"] == true).collect();
    assert!(confirmed.len() >= 2, "only the worker that met the outage may go without a confirmation");
    confirmed.into_iter().for_each(|(worker, packet)| assert_holds_only(worker, &[packet]));
}

#[test]
fn busy_workers_hold_what_they_were_told_and_no_more() {
    let ana = clone_with_items(60);
    let ben = served_clone(&ana.world, "ben");
    let workers: Vec<_> = (0..8).map(|number| [&ana, &ben][number % 2].as_worker(&format!("worker{number}"))).collect();
    let packets: Vec<_> = std::thread::scope(|scope| {
        let running = Vec::from_iter(workers.iter().map(|it| scope.spawn(|| [(); 6].map(|()| it.json("pick")))));
        running.into_iter().map(|it| it.join().unwrap()).collect()
    });
    workers.iter().zip(packets).for_each(|(worker, packets)| assert_holds_only(worker, &packets));
}

/// Runs `meanwhile` after the remote has taken a push and gone down, and before the push's worker knows anything.
fn picking_unanswered(ana: &Place, meanwhile: impl FnOnce()) -> Value {
    let root = ana.world.folder("");
    let hook = "[ \"$1\" = committed ] || exit 0
        rm \"$0\"; touch ../down; until [ -e ../go ]; do sleep 0.05; done; kill -9 $PPID";
    install(&ana.world.remote(), "hooks/reference-transaction", hook);
    let packet = std::thread::scope(|scope| {
        let first = scope.spawn(|| ana.as_worker("first").json("pick"));
        eventually("the push", || root.dir.join("down").exists().then_some(()));
        let done = std::panic::catch_unwind(std::panic::AssertUnwindSafe(meanwhile));
        root.write("go", "");
        done.and_then(|()| first.join()).unwrap()
    });
    root.sh("rm down");
    packet
}

#[test]
fn a_new_worker_takes_no_item_of_a_push_that_is_unanswered() {
    let ana = clone_with_items(3);
    let (late, mut theirs) = (ana.as_worker("late"), Value::Null);
    let packet = picking_unanswered(&ana, || theirs = late.json("pick --offline"));
    assert_eq!(ana.json("sync")["conflicts"], 0);
    assert_holds_only(&ana.as_worker("first"), &[packet]);
    assert_holds_only(&late, &[theirs]);
}

#[test]
fn the_worker_of_an_unanswered_push_is_told_its_item_though_a_better_one_has_come() {
    let ana = clone_with_items(1);
    let packet = picking_unanswered(&ana, || drop(ana.create("Urgent --priority 9")));
    ana.json("sync");
    assert_holds_only(&ana.as_worker("first"), &[packet]);
}
