//! A stand-in for the executor, which drives the real scheduler as `runner/executor` does.

use std::collections::BTreeMap;

use super::job::{ARRIVAL, Job, found_on_target};
use super::map::BRANCH;
use super::world::{LEASE_SECONDS, Violation, World, require};
use crate::model::schedule::*;
use crate::model::{Key, Timestamp};

pub struct Runner {
    name: String,
    machine: usize,
    state: RunnerState,
    jobs: BTreeMap<Key, Job>,
    round: Option<Round>,
    /// Its own loop waits for a slow fetch. The lease keeper's threads do not.
    stalled_until: Timestamp,
    /// The version of the map at its last decision, and when that asked for the next.
    seen: u32,
    again: Option<Timestamp>,
}

struct Round {
    tested: Vec<Tested>,
    /// How many changes the target had when it began.
    base: usize,
    ends: Timestamp,
}

impl Runner {
    pub fn start(world: &mut World, machine: usize) -> Self {
        let (name, clone) = (format!("runner-{}", world.next_serial()), machine.to_string());
        let (maker, reviewer) = ("maker".into(), "reviewer".into());
        let state =
            RunnerState::new(Identity { token: name.clone(), clone, maker, reviewer, jobs: Some(2), has_agents: true });
        Self {
            name,
            machine,
            state,
            jobs: BTreeMap::new(),
            round: None,
            stalled_until: world.now,
            seen: 0,
            again: None,
        }
    }

    pub fn meet_trouble(&mut self, world: &mut World) {
        if world.one_in(250) {
            // It is killed, its agents die with it, and a new one is started.
            world.jobs.retain(|(_, runner), _| *runner != self.name);
            world.machines[self.machine].locks.retain(|_, holder| *holder != self.name);
            *self = Self::start(world, self.machine);
        } else if world.one_in(200) {
            self.stalled_until = world.a_while_from_now();
        }
    }

    pub fn watch_leases(&mut self, world: &mut World) -> Result<(), Violation> {
        let is_unsafe = |key: &Key| !self.state.leases.is_safe(*key, LEASE_SECONDS, world.now);
        let lost =
            self.jobs.iter().filter(|(key, job)| job.start.kind != JobKind::Watch && !job.is_stopped && is_unsafe(key));
        for key in Vec::from_iter(lost.map(|(key, _)| *key).filter(|_| !world.is_asleep(self.machine))) {
            let machine = &world.machines[self.machine];
            let was_cut_off = world.now.seconds_since(machine.offline_until.max(machine.asleep_until)) < LEASE_SECONDS;
            require(was_cut_off || !world.is_open(key), || format!("the healthy job of {key} was stopped"))?;
            self.stop_job(world, key);
        }
        Ok(())
    }

    pub fn step(&mut self, world: &mut World) -> Result<(), Violation> {
        if world.is_asleep(self.machine) {
            return Ok(());
        }
        if self.state.leases.need_renewal(LEASE_SECONDS, world.now) && world.is_online(self.machine) {
            let mut renewal =
                self.state.leases.renew(&world.remote.snapshot(), &self.state.identity, LEASE_SECONDS, world.now);
            if self.push(world, &mut renewal)?.is_some() {
                self.state.leases.note_renewal(&renewal, world.now);
            }
        }
        if world.now < self.stalled_until {
            return Ok(());
        }
        for (key, job) in Vec::from_iter(self.jobs.extract_if(.., |_, job| job.ends <= world.now)) {
            world.jobs.remove(&(key, self.name.clone()));
            self.state.end_job(key, job.result(world), world.now);
            self.again = Some(world.now);
        }
        for (key, job) in &mut self.jobs {
            if let Some(step) = job.progress(world) {
                self.state.report_progress(*key, step);
                self.again = Some(world.now);
            }
        }
        if let Some(round) = self.round.take_if(|round| round.ends <= world.now) {
            (self.state.round, self.again) = (None, Some(world.now));
            self.land(world, &round)?;
        }
        if world.is_online(self.machine) && world.rng.u8(..3) == 0 {
            self.fetch(world);
        }
        let is_due =
            self.seen != world.machines[self.machine].view.version || self.again.is_some_and(|at| at <= world.now);
        if is_due { self.tick(world) } else { Ok(()) }
    }

    fn fetch(&self, world: &mut World) {
        if world.machines[self.machine].view.version != world.remote.version {
            world.machines[self.machine].view = world.remote.clone();
        }
    }

    /// `None` if the push arrived and its answer did not.
    fn push(&self, world: &mut World, decision: &mut Decision) -> Result<Option<Stored>, Violation> {
        self.fetch(world);
        let stored = world.store(&self.name, decision)?;
        if world.one_in(15) {
            return Ok(None);
        }
        self.fetch(world);
        Ok(Some(stored))
    }

    fn tick(&mut self, world: &mut World) -> Result<(), Violation> {
        let decided = self.decide(world)?;
        if let Some((decision, stored)) = &decided {
            self.state.leases.keep(decision, stored, world.now);
        }
        let keeps = |key: &Key| {
            self.state.leases.has(*key) || self.jobs.get(key).is_some_and(|job| job.start.kind != JobKind::Watch)
        };
        world.machines[self.machine].locks.retain(|key, holder| *holder != self.name || keeps(key));
        let Some((decision, stored)) = decided else {
            self.again = Some(world.now.plus_seconds(2));
            return Ok(());
        };
        require(stored.refused.is_empty(), || "it wrote to what a newer version has written to".into())?;
        self.state.apply(&decision, &stored, world.now);
        self.again = decision.again;

        let claimed = self.jobs.iter().filter(|(_, job)| job.start.kind != JobKind::Watch).map(|(key, _)| *key);
        for key in Vec::from_iter(claimed.filter(|key| !decision.held.contains(key) || decision.stops.contains(key))) {
            self.stop_job(world, key);
        }
        if let Some(round) = self.round.as_mut().filter(|_| decision.stops_round) {
            (round.tested, round.ends) = (Vec::new(), world.now);
        }
        decision.starts.into_iter().try_for_each(|start| self.start_job(world, start))?;
        if !decision.round.is_empty() {
            self.start_round(world, decision.round);
        }
        Ok(())
    }

    /// `None` if its write failed.
    fn decide(&mut self, world: &mut World) -> Result<Option<(Decision, Stored)>, Violation> {
        let (target, now, machine) = (world.target_state(), world.now, &mut world.machines[self.machine]);
        let first = machine.view.snapshot();
        let look = |key: Key| match machine.locks.get(&key) {
            Some(holder) if *holder == self.name && self.state.leases.has(key) => (key, Lock::Ours),
            Some(_) => (key, Lock::Taken),
            None => (key, Lock::Free),
        };
        self.state.locks = first.items.iter().map(|item| item.key).chain([first.queue.key]).map(look).collect();
        for key in schedule(first, &target, &self.state, now).wants_locks {
            machine.locks.insert(key, self.name.clone());
            self.state.locks.insert(key, Lock::Ours);
        }
        let decision = schedule(machine.view.snapshot(), &target, &self.state, now);
        self.seen = machine.view.version;
        if !decision.has_writes() {
            return Ok(Some((decision, Stored::default())));
        } else if !world.is_online(self.machine) {
            return Ok(None);
        }
        let mut decision = schedule(world.remote.snapshot(), &target, &self.state, now);
        Ok(self.push(world, &mut decision)?.map(|stored| (decision, stored)))
    }

    fn start_job(&mut self, world: &mut World, start: Start) -> Result<(), Violation> {
        if start.kind != JobKind::Watch {
            world.begin_job(&self.name, self.machine, &start)?;
        }
        self.state.begin_job(start.clone(), world.target_state().tip);
        self.jobs.insert(start.key, Job::begin(world, self.machine, start));
        Ok(())
    }

    fn stop_job(&mut self, world: &mut World, key: Key) {
        world.jobs.remove(&(key, self.name.clone()));
        self.jobs.entry(key).and_modify(|job| (job.is_stopped, job.ends) = (true, world.now));
    }

    fn start_round(&mut self, world: &mut World, keys: Vec<Key>) {
        let tested = |key: &Key| {
            let head = world.machines[self.machine].view.item(*key).change.head().unwrap();
            Tested { key: *key, head: head.clone(), commit: head.clone(), tree: head.clone() }
        };
        let tested = keys.iter().map(tested).collect();
        self.round =
            Some(Round { tested, base: world.target.len(), ends: world.now.plus_seconds(world.rng.u64(1..20)) });
        self.state.round = Some(keys);
    }

    /// Lands in either of the two ways: in one push with the records, or announced first and reported afterwards.
    fn land(&mut self, world: &mut World, round: &Round) -> Result<(), Violation> {
        let (mut landed, tested): (Vec<_>, Vec<_>) =
            round.tested.iter().cloned().partition(|it| world.target.contains(&it.key));
        if !tested.is_empty() && world.is_online(self.machine) && world.target.len() == round.base {
            let (snapshot, identity) = (world.remote.snapshot(), &self.state.identity);
            if world.rng.bool() {
                if let Some(mut decision) = record_landing(snapshot, identity, &tested, (BRANCH, ARRIVAL), world.now) {
                    tested.iter().try_for_each(|tested| world.land(&self.name, tested))?;
                    self.push(world, &mut decision)?;
                }
            } else if let Some(mut decision) = announce_landing(&snapshot, identity, &tested, LEASE_SECONDS) {
                let before = world.remote.clone();
                if self.push(world, &mut decision)?.is_some() {
                    // The announcement renews the queue, so what counts is who had it before.
                    let after = std::mem::replace(&mut world.remote, before);
                    tested.iter().try_for_each(|tested| world.land(&self.name, tested))?;
                    world.remote = after;
                    landed.extend(tested);
                }
            }
        }
        landed.into_iter().for_each(|tested| self.state.report_from_queue(tested.key, tested.head, found_on_target()));
        Ok(())
    }
}
