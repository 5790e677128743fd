//! All that is outside the runners: the remote, the machines and a person. It checks each thing that a runner does.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;

use super::map::{BRANCH, Map};
use crate::model::outcome::{Check, Commit, Landing, Letter, Rules, Stack, Stage, StartAfter, Step, Talk, Topic};
use crate::model::record::{Body, Cancel, Link, Relation, Spec, Unlink};
use crate::model::schedule::{Decision, Start, Stored, TargetState, Tested};
use crate::model::{Ending, Key, Timestamp};

pub const LEASE_SECONDS: u64 = 30;
const MAX_AGENTS: usize = 3;
const ITEMS: u64 = 10;

/// A broken promise.
pub type Violation = String;

pub struct World {
    pub rng: Rng,
    pub now: Timestamp,
    pub is_calm: bool,
    pub remote: Map,
    /// The changes whose code is on the target, oldest first.
    pub target: Vec<Key>,
    pub machines: [Machine; 2],
    /// The claimed jobs that are running, by item and runner, with each one's machine.
    pub jobs: BTreeMap<(Key, String), usize>,
    /// What stand-in agents have really done, which the records must not outrun.
    pub checked: BTreeSet<String>,
    pub approved: BTreeSet<u64>,
    pub letters_read: BTreeSet<String>,
    start_after: StartAfter,
    /// For each commit, the number of the difference that it holds, and those of the changes in its base.
    commits: BTreeMap<String, (u64, Vec<(Key, u64)>)>,
    /// The difference with which each change landed.
    landed_as: BTreeMap<Key, u64>,
    /// Each turn of an agent costs a number of tokens that no other does.
    costs: BTreeSet<Option<u64>>,
    serial: u64,
}

#[derive(Default)]
pub struct Machine {
    pub view: Map,
    /// Each file lock's holder.
    pub locks: BTreeMap<Key, String>,
    pub offline_until: Timestamp,
    pub asleep_until: Timestamp,
}

pub fn commit(number: u64) -> Commit {
    Commit::try_from(format!("{number:040x}")).unwrap()
}

pub fn require(condition: bool, violation: impl FnOnce() -> Violation) -> Result<(), Violation> {
    if condition { Ok(()) } else { Err(violation()) }
}

impl World {
    pub fn new(mut rng: Rng) -> Self {
        let (is_calm, remote, target, machines, jobs, checked, approved, letters_read, costs, serial) =
            Default::default();
        let start_after = [StartAfter::Made, StartAfter::Ready, StartAfter::Landed][rng.usize(..3)];
        let (commits, landed_as) = Default::default();
        let now = Timestamp::from_millis(1_800_000_000_000);
        let mut world = Self {
            rng,
            now,
            is_calm,
            remote,
            target,
            machines,
            jobs,
            checked,
            approved,
            letters_read,
            start_after,
            commits,
            landed_as,
            costs,
            serial,
        };
        for number in 1..=ITEMS {
            let after = (1..number).filter(|_| world.rng.u8(..5) == 0).map(Key::from_bits).collect();
            world.write_as_person(
                Key::from_bits(number),
                Spec { title: format!("Item {number}"), after, ..Spec::default() },
            );
        }
        world
    }

    pub fn next_serial(&mut self) -> u64 {
        self.serial += 1;
        self.serial
    }

    /// `replays` is the commit whose difference it keeps.
    pub fn note_commit(&mut self, serial: u64, replays: Option<&Commit>, stack: Option<&Stack>) {
        let layers = stack.iter().flat_map(|stack| &stack.layers).map(|it| (it.item, self.difference(&it.commit)));
        let noted = (replays.map_or(serial, |commit| self.difference(commit)), layers.collect());
        self.commits.insert(commit(serial).to_string(), noted);
    }

    pub fn difference(&self, commit: &Commit) -> u64 {
        self.commits[&**commit].0
    }

    /// True once in `odds` times, and never once the troubles have ended.
    pub fn one_in(&mut self, odds: u32) -> bool {
        !self.is_calm && self.rng.u32(..odds) == 0
    }

    /// Shorter or longer than a lease.
    pub fn a_while_from_now(&mut self) -> Timestamp {
        self.now.plus_seconds(self.rng.u64(1..LEASE_SECONDS * 3))
    }

    pub fn target_state(&self) -> TargetState {
        let check =
            Check { name: "test".into(), run: "true".into(), timeout_seconds: 60, retries: 0, exclusive: false };
        let rules = Rules { auto_merge: true, max_agents: MAX_AGENTS, checks: vec![check], ..Rules::default() };
        let (tip, rules) = (
            commit(self.target.len() as u64),
            Rules { runner_lease_seconds: LEASE_SECONDS, start_after: self.start_after, ..rules },
        );
        TargetState { branch: BRANCH.into(), tip, landing: Landing::Push, rules, is_fresh: true, is_usable: true }
    }

    pub fn cause_trouble(&mut self) {
        let (machine, until) = (self.rng.usize(..2), self.a_while_from_now());
        if self.one_in(80) {
            self.machines[machine].offline_until = until;
        } else if self.one_in(120) {
            self.machines[machine].asleep_until = until;
        }
    }

    pub fn let_a_person_act(&mut self) {
        let key = Key::from_bits(self.rng.u64(1..=ITEMS));
        let change = &self.remote.item(key).change;
        if self.remote.folded(key).ending.is_some() || change.is_landing(self.now) {
            return;
        }
        match self.rng.u32(..400) {
            0 => self.write_as_person(key, Cancel::default()),
            1 => {
                self.remote.newer.insert(key);
                self.remote.version += 1;
            }
            2..8 => self.write_as_person(key, Step::Stopped),
            8..14 => self.write_as_person(key, Step::RevisionRequested { message: "Not like that.".into() }),
            14..20 => {
                let id = self.next_serial().to_string();
                self.write_as_person(
                    key,
                    Talk::Received(Letter { id, topic: Topic::Question, from: None, text: "Why?".into() }),
                );
            }
            20..100 if change.halt.is_some() => self.write_as_person(key, Step::Retried),
            100..200 if change.stage == Stage::Queued => {
                let from = Key::from_bits(self.rng.u64(1..=ITEMS));
                self.write_as_person(key, Link { from, relation: Relation::Blocks });
            }
            _ => {}
        }
    }

    pub fn calm_down(&mut self) {
        self.is_calm = true;
        for key in (1..=ITEMS).map(Key::from_bits) {
            let is_cancelled = |it: &Key| matches!(self.remote.folded(*it).ending, Some(Ending::Cancelled { .. }));
            for from in Vec::from_iter(self.remote.folded(key).spec.after.iter().copied().filter(is_cancelled)) {
                let links = self.remote.links(key, Link { from, relation: Relation::Blocks });
                let _ = self.remote.put(
                    "person",
                    self.now,
                    key.into(),
                    Unlink { from, relation: Relation::Blocks }.into(),
                    links,
                );
            }
        }
        for key in self.unfinished() {
            if self.remote.item(key).change.halt.is_some() {
                self.write_as_person(key, Step::Retried);
            }
        }
    }

    fn write_as_person(&mut self, key: Key, body: impl Into<Body>) {
        // An item that a newer version has written to refuses the person too.
        let _ = self.remote.put("person", self.now, key.into(), body.into(), Vec::new());
    }

    /// The items that could land and have not.
    pub fn unfinished(&self) -> Vec<Key> {
        let can_land = |key: &Key| {
            let item = self.remote.folded(*key);
            self.is_open(*key) && item.spec.after.iter().all(|blocker| self.remote.folded(*blocker).has_landed())
        };
        (1..=ITEMS).map(Key::from_bits).filter(can_land).collect()
    }

    pub fn is_open(&self, key: Key) -> bool {
        self.remote.folded(key).ending.is_none() && !self.remote.newer.contains(&key)
    }

    pub fn is_asleep(&self, machine: usize) -> bool {
        self.now < self.machines[machine].asleep_until
    }

    pub fn is_online(&self, machine: usize) -> bool {
        self.now >= self.machines[machine].offline_until
    }

    /// Stores a decision that was made on the remote's latest map, as a confirmed write does.
    pub fn store(&mut self, runner: &str, decision: &mut Decision) -> Result<Stored, Violation> {
        let mut checked = Ok(());
        let stored = decision.store(|subject, body, replaces| {
            checked = checked.clone().and(self.check_record(runner, subject.key, &body));
            self.remote.put(runner, self.now, subject, body, replaces)
        });
        checked.map(|()| stored.unwrap())
    }

    fn check_record(&mut self, runner: &str, key: Key, body: &Body) -> Result<(), Violation> {
        match body {
            Body::Step(Step::Made(_) | Step::Checked { .. } | Step::Approved { .. }) => {
                require(self.remote.folded(key).worker() == Some(runner), || {
                    format!("{runner} recorded work without its claim")
                })
            }
            Body::Step(Step::Spent { tokens, .. }) => {
                require(self.costs.insert(*tokens), || "a cost was counted twice".into())
            }
            Body::Talk(Talk::Read { ids }) => require(ids.iter().all(|id| self.letters_read.contains(id)), || {
                "a letter was marked read unseen".into()
            }),
            Body::Land(_) => {
                let is_true = self.target.contains(&key) && !self.remote.folded(key).has_landed();
                require(is_true, || format!("{key} was called landed twice, or without its code"))
            }
            _ => Ok(()),
        }
    }

    pub fn begin_job(&mut self, runner: &str, machine: usize, start: &Start) -> Result<(), Violation> {
        let (key, view) = (start.key, &self.machines[machine].view);
        let is_far_enough = |key: &Key| match (self.start_after, view.item(*key).change.stage) {
            (StartAfter::Made, stage) => !stage.is_makers(),
            (StartAfter::Ready, stage) => matches!(stage, Stage::Cleared | Stage::Ready | Stage::Queued),
            (StartAfter::Landed, _) => false,
        };
        let is_included = |key: &Key| view.folded(*key).ending.is_some() || start.builds_on.contains(key);
        let has_all = start.head.is_some() || view.folded(key).spec.after.iter().all(is_included);
        require(has_all && start.builds_on.iter().all(is_far_enough), || format!("{key} was begun too early"))?;
        require(self.remote.folded(key).worker() == Some(runner), || {
            format!("{runner} began a job without its claim")
        })?;
        self.jobs.insert((key, runner.into()), machine);
        // The runner of an item that has just ended may be yet to hear of it.
        let running = self.jobs.iter().filter(|((key, _), machine)| self.is_open(*key) && !self.is_asleep(**machine));
        let running: Vec<_> = running.map(|((key, _), _)| *key).collect();
        require(running.iter().filter(|other| **other == key).count() <= 1, || format!("{key} has two agents"))?;
        require(running.len() <= MAX_AGENTS, || "there are more agents than max_agents".into())
    }

    pub fn land(&mut self, runner: &str, Tested { key, head, .. }: &Tested) -> Result<(), Violation> {
        let (item, folded) = (self.remote.item(*key), self.remote.folded(*key));
        require(self.remote.queue().is_held_by(runner), || format!("{runner} landed without the queue"))?;
        let is_cancelled = matches!(folded.ending, Some(Ending::Cancelled { .. }));
        let is_answered = item.change.feedback.is_empty() && !item.mailbox.calls_for_a_turn();
        let is_wanted = !is_cancelled && is_answered && item.change.halt.is_none() && item.change.head() == Some(head);
        require(is_wanted, || format!("{key} landed although it was held back"))?;
        require(self.checked.contains(&**head) && self.approved.contains(&self.difference(head)), || {
            format!("{key} landed unproven")
        })?;
        require(folded.spec.after.iter().all(|it| self.target.contains(it)), || {
            format!("{key} landed before its blocker")
        })?;
        require(!self.target.contains(key), || format!("{key} landed twice"))?;
        let (difference, layers) = &self.commits[&**head];
        require(layers.iter().all(|(key, difference)| self.landed_as.get(key) == Some(difference)), || {
            format!("{key} landed though it was built on another version of a prerequisite")
        })?;
        self.landed_as.insert(*key, *difference);
        self.target.push(*key);
        Ok(())
    }
}
