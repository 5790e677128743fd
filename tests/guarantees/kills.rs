//! `kill -9` at random points of writes, syncs, imports and landings.

use std::collections::BTreeSet;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};

use fastrand::Rng;
use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use serde_json::Value;

use crate::rig::{assert_sound, seeds, served_clone, task_list, titles, uncached_map};
use crate::support::{PROGRAM, Place, World, converge};

/// So many kills pile up in one repository before the next is made.
const KILLS_A_WORLD: u64 = 25;
/// An aimed kill falls within this share of a command's time after its ref has moved.
const AFTERMATH: f64 = 0.05;
const LOCAL_MAP: &str = ".git/refs/planr/map";

struct Killer {
    rng: Rng,
    /// Kills fall anywhere in this time. It grows with each hit and shrinks with each miss, so that it covers
    /// a whole command on any machine.
    window: Duration,
    kills: u64,
    /// Kills after which the write was there although it had not been acknowledged.
    late: u64,
    finished: u64,
}

impl Killer {
    /// Calls `world` with the number of kills to reach, until the test has had `share` of every 20.
    fn drive(name: &str, share: u64, mut world: impl FnMut(&mut Self, u64)) {
        let seeds = seeds("PLANR_KILLS", 40);
        let (rng, total) = (Rng::with_seed(seeds.start), (seeds.end - seeds.start) * share / 20);
        let mut killer = Self { rng, window: Duration::ZERO, kills: 0, late: 0, finished: 0 };
        while killer.kills < total {
            let goal = total.min(killer.kills + KILLS_A_WORLD);
            world(&mut killer, goal);
        }
        let Self { kills, late, finished, .. } = killer;
        println!("{name}: {kills} kills, {late} of them after the change was stored; {finished} runs were not killed");
    }

    /// Runs a command that moves the ref in `ref_file`, and may kill it. Tells its reply if it printed one.
    fn run(&mut self, place: &Place, line: &str, ref_file: &Path, with_children: bool) -> Option<Value> {
        let (log, before) = (place.world.path().join("printed"), std::fs::read(ref_file).ok());
        // Little of a command's time is left once the ref has moved, so chance alone seldom hits there.
        let is_aimed = self.rng.u8(..3) == 0;
        let mut command = place.command(PROGRAM);
        command.arg("--json").args(shlex::split(line).unwrap()).process_group(0).stderr(Stdio::null());
        let (mut child, began) =
            (command.stdout(std::fs::File::create(&log).unwrap()).spawn().unwrap(), Instant::now());
        // The first run shows how long a command takes.
        if !self.window.is_zero() {
            while is_aimed && std::fs::read(ref_file).ok() == before && began.elapsed() < self.window * 4 {
                std::thread::sleep(Duration::from_micros(100));
            }
            std::thread::sleep(self.window.mul_f64(self.rng.f64() * if is_aimed { AFTERMATH } else { 1.0 }));
            let kill = if with_children && self.rng.bool() { kill_process_group } else { kill_process };
            let _ = kill(Pid::from_child(&child), Signal::KILL);
        }
        let (status, printed) = (child.wait().unwrap(), std::fs::read_to_string(log).unwrap());
        if status.signal() == Some(Signal::KILL.as_raw()) {
            (self.kills, self.window) = (self.kills + 1, self.window.mul_f64(if is_aimed { 1.0 } else { 1.06 }));
            return serde_json::from_str(&printed).ok();
        }
        assert!(status.success(), "{line}: {printed}");
        self.finished += 1;
        let shrunk = self.window.mul_f64(if is_aimed { 1.0 } else { 0.85 });
        self.window = if self.window.is_zero() { began.elapsed() } else { shrunk };
        Some(serde_json::from_str(&printed).unwrap_or_default())
    }
}

/// The titles that must be in the map.
#[derive(Default)]
struct Ledger(BTreeSet<String>);

impl Ledger {
    /// The next write works, nothing acknowledged or seen before is gone, and git finds no damage.
    fn audit(&mut self, place: &Place) {
        let title = format!("Audit {}", self.0.len());
        place.create(&format!("'{title}'"));
        self.0.insert(title);
        let found = BTreeSet::from_iter(titles(place));
        assert_eq!(Vec::from_iter(self.0.difference(&found)), Vec::<&String>::new());
        assert_sound(place);
        self.0 = found;
    }
}

#[test]
fn during_writes() {
    Killer::drive("writes", 8, |killer, goal| {
        let (place, mut ledger) = (crate::support::solo(), Ledger::default());
        while killer.kills < goal {
            let title = format!("Item {}", ledger.0.len());
            // `done` writes a pick, a log and a close, which come together or not at all.
            let (is_acknowledged, is_stored) = if killer.rng.bool() {
                let reply = killer.run(&place, &format!("item create '{title}'"), &place.dir.join(LOCAL_MAP), true);
                ledger.audit(&place);
                (reply.is_some(), ledger.0.contains(&title))
            } else {
                let id = place.create(&format!("'{title}'"));
                let reply = killer.run(&place, &format!("done {id} --summary Done"), &place.dir.join(LOCAL_MAP), true);
                ledger.audit(&place);
                let (status, logs) = (place.status(&id), place.json(&format!("log list --item {id}"))["total"].clone());
                assert!((status == "closed" && logs == 1) || (status == "ready" && logs == 0), "{status}, {logs}");
                (reply.is_some(), status == "closed")
            };
            assert!(is_stored || !is_acknowledged, "{title}");
            killer.late += u64::from(is_stored && !is_acknowledged);
        }
        assert_eq!(place.json("map show"), uncached_map(&place));
    });
}

#[test]
fn during_syncs_and_confirmed_picks() {
    Killer::drive("syncs and picks", 5, |killer, goal| {
        let (world, mut ledger) = (World::new(), Ledger::default());
        let (ana, ben) = (served_clone(&world, "ana"), served_clone(&world, "ben"));
        while killer.kills < goal {
            let (theirs, ours) = (format!("Theirs {}", ledger.0.len()), format!("Ours {}", ledger.0.len()));
            ben.create(&format!("'{theirs}'"));
            ben.json("sync");
            let id = ana.create(&format!("'{ours}'"));
            ledger.0.insert(ours.clone());
            let line = if killer.rng.bool() { "sync".to_owned() } else { format!("pick {id}") };
            let reply = killer.run(&ana, &line, &world.remote().dir.join("refs/planr/map"), true);
            let has_arrived = world.remote().git("ls-tree -r refs/planr/map").contains(&id[id.len() - 10..]);
            assert!(has_arrived || reply.is_none(), "{line}: {reply:?}");
            killer.late += u64::from(has_arrived && reply.is_none());
            ledger.0.extend(reply.map(|_| theirs.clone()));
            ledger.audit(&ana);
            ana.json("sync");
            ledger.0.insert(theirs);
        }
        ledger.audit(&ana);
        converge(&[&ana, &ben]);
        assert_eq!(ana.json("map show"), uncached_map(&ben));
        assert_sound(&world.remote());
    });
}

#[test]
fn during_imports() {
    const TASKS: usize = 24;
    Killer::drive("imports", 4, |killer, goal| {
        let (place, mut ledger) = (crate::support::solo(), Ledger::default());
        while killer.kills < goal {
            let name = format!("list{}x", ledger.0.len());
            place.write(&format!("{name}.md"), task_list(&name, TASKS));
            let reply = killer.run(&place, &format!("import {name}.md --confirm"), &place.dir.join(LOCAL_MAP), true);
            ledger.audit(&place);
            let count = ledger.0.iter().filter(|title| title.starts_with(&name)).count();
            assert!(count == TASKS || (count == 0 && reply.is_none()), "{count} of {TASKS} tasks");
            killer.late += u64::from(count == TASKS && reply.is_none());
        }
        assert_eq!(place.json("map show"), uncached_map(&place));
    });
}

/// A scripted agent, which writes one file for its item.
const AGENT: &str = r#"echo done >"$PLANR_ITEM.txt""#;
const RULES: &str = "review = false\n[[check]]\nname = 'test'\nrun = 'true'\n";

/// Kills the runner while it takes a change through the merge queue. `target` is the repository with the branch.
fn kill_landings(killer: &mut Killer, goal: u64, place: &Place, target: &Place) {
    place.exec("git", &["config", "planr.agent", AGENT]).ok();
    let (mut ledger, is_local) = (Ledger::default(), place.dir == target.dir);
    let branch = target.dir.join(target.git("rev-parse --git-path refs/heads/main"));
    while killer.kills < goal {
        let ids = ["a", "b", "c"].map(|name| place.create(&format!("'Change {} {name}'", ledger.0.len())));
        place.json(&format!("assign {}", ids.join(" ")));
        place.run("run --until-idle").ok();
        for id in ids {
            if killer.kills == goal {
                break;
            }
            let landings = || target.git("log --format=%(trailers:key=Planr-Item) main").matches(&id).count();
            place.json(&format!("land {id} --no-wait"));
            // A git that is killed in the user's checkout leaves its index locked, whoever started it.
            let reply = killer.run(place, "run --until-idle", &branch, !is_local);
            assert!(landings() == 1 || (reply.is_none() && place.status(&id) != "closed"), "{id}");
            killer.late += u64::from(reply.is_none() && landings() == 1);
            let log = place.run("run --until-idle").ok();
            assert_eq!((landings(), place.status(&id)), (1, "closed".to_owned()), "{id}: {log}");
            assert_eq!(target.git(&format!("show main:{id}.txt")), "done");
            assert_eq!(place.git("status --porcelain"), "");
            ledger.audit(place);
        }
    }
    assert_sound(target);
}

#[test]
fn during_landings_by_push() {
    Killer::drive("landings by push", 2, |killer, goal| {
        let place = served_clone(&World::new(), "ana");
        place.commit(".planr/config.toml", RULES);
        place.git("push -q origin main");
        kill_landings(killer, goal, &place, &place.world.remote());
    });
}

#[test]
fn during_local_landings() {
    Killer::drive("local landings", 1, |killer, goal| {
        let place = crate::support::solo();
        place.commit(".planr/config.toml", RULES);
        kill_landings(killer, goal, &place, &place);
    });
}
