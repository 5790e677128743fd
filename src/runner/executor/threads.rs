//! The threads that do a runner's slow work: jobs, the merge queue's round, and chores that nothing waits for.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use crate::error::{Error, Result};
use crate::model::Key;
use crate::model::outcome::{QueueClaim, Step};
use crate::model::schedule::{Decision, JobKind};
use crate::runner::RunnerConfig;
use crate::runner::job::{JobReport, JobSpec};
use crate::runner::process::Stop;
use crate::runner::queue::{Round, RoundResult};
use crate::workspace::Target;

pub enum Event {
    Job(Key, JobReport),
    /// What a job that is still running has found.
    Progress(Key, Step),
    TestedAhead(Key),
    /// The findings are `None` if the round was stopped.
    Round(Box<Target>, Box<Option<Result<RoundResult>>>),
    Notice(String),
}

pub struct Threads {
    config: Arc<RunnerConfig>,
    events: (Sender<Event>, Receiver<Event>),
    /// For each job that needs a claim: what stops it, and what also takes its right to push.
    claimed: BTreeMap<Key, (Stop, Stop)>,
    round: Option<Stop>,
    tests_ahead: BTreeMap<Key, Stop>,
    chores: Vec<JoinHandle<()>>,
}

impl Threads {
    pub fn new(config: Arc<RunnerConfig>) -> Self {
        let (claimed, round, tests_ahead, chores) = Default::default();
        Self { config, events: mpsc::channel(), claimed, round, tests_ahead, chores }
    }

    pub fn start_job(&mut self, kind: JobKind, spec: JobSpec) {
        let (key, events) = (spec.input.key, self.events.0.clone());
        if kind != JobKind::Watch {
            self.claimed.insert(key, (spec.stop.clone(), spec.lost.clone()));
        }
        thread::spawn(move || {
            let _span = tracing::info_span!("job", item = %key, ?kind).entered();
            let tell = |step| _ = events.send(Event::Progress(key, step));
            let report = catch_unwind(AssertUnwindSafe(|| spec.carry_out(kind, &tell))).unwrap_or_else(|_| {
                let mut report = JobReport::default();
                report.result.steps.push(Step::Halted { why: "The runner met a fault of its own.".into() });
                report
            });
            // The item's lock must be free by the time that the runner hears.
            drop(spec);
            let _ = events.send(Event::Job(key, report));
        });
    }

    pub fn start_round(&mut self, round: Round) {
        self.round = Some(round.stop.clone());
        let events = self.events.0.clone();
        thread::spawn(move || {
            let _span = tracing::info_span!("round", changes = round.entries.len()).entered();
            let findings = catch_unwind(AssertUnwindSafe(|| round.run()));
            let findings = findings.unwrap_or_else(|_| Err(Error::internal("the merge queue met a fault of its own")));
            let _ = events
                .send(Event::Round(Box::new(round.target), Box::new((!round.stop.is_raised()).then_some(findings))));
        });
    }

    /// Whatever goes wrong in it, the queue meets again when it tests the same for real.
    pub fn start_test_ahead(&mut self, key: Key, round: Round) {
        self.tests_ahead.insert(key, round.stop.clone());
        let (events, queue) = (self.events.0.clone(), QueueClaim::subject(&round.target.branch).key);
        thread::spawn(move || {
            let _span = tracing::info_span!("test ahead", item = %key).entered();
            let _ = catch_unwind(AssertUnwindSafe(|| round.test_ahead(queue)));
            let _ = events.send(Event::TestedAhead(key));
        });
    }

    /// `work` gives what a person should be told.
    pub fn start_chore(&mut self, work: impl FnOnce(&RunnerConfig) -> Result<Vec<String>> + Send + 'static) {
        let (config, events) = (self.config.clone(), self.events.0.clone());
        self.chores.retain(|chore| !chore.is_finished());
        self.chores.push(thread::spawn(move || {
            let notices = work(&config).unwrap_or_else(|error| vec![error.message]);
            notices.into_iter().for_each(|text| _ = events.send(Event::Notice(text)));
        }));
    }

    pub fn stop_unwanted(&self, decision: &Decision) {
        for (key, (stop, lost)) in &self.claimed {
            if !decision.held.contains(key) {
                lost.raise();
            } else if decision.stops.contains(key) {
                stop.raise();
            }
        }
        self.round.iter().filter(|_| decision.stops_round).for_each(Stop::raise);
        decision.stops_ahead.iter().filter_map(|key| self.tests_ahead.get(key)).for_each(Stop::raise);
    }

    /// What takes each claimed job's right to go on.
    pub fn claims(&self) -> BTreeMap<Key, Stop> {
        self.claimed.iter().map(|(key, (_, lost))| (*key, lost.clone())).collect()
    }

    /// Waits up to `limit` for something to end, and gives all that has.
    pub fn events(&mut self, limit: Duration) -> Vec<Event> {
        let events: Vec<_> = self.events.1.recv_timeout(limit).into_iter().chain(self.events.1.try_iter()).collect();
        for event in &events {
            match event {
                Event::Job(key, _) => drop(self.claimed.remove(key)),
                Event::Round(..) => self.round = None,
                Event::TestedAhead(key) => drop(self.tests_ahead.remove(key)),
                Event::Progress(..) | Event::Notice(_) => {}
            }
        }
        events
    }

    pub fn finish_chores(&mut self) {
        self.chores.drain(..).for_each(|chore| _ = chore.join());
    }
}
