//! Claiming, running and recording the jobs of whole outcomes, as `model/schedule/verification.rs` decides.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use super::lease_keeper::RETRIES_PER_LEASE;
use super::target_watch::TargetWatch;
use super::write_confirmed;
use crate::error::Result;
use crate::git::Oid;
use crate::model::outcome::{Clash, OutcomeJob, Rules, State, Verification};
use crate::model::schedule::Identity;
use crate::model::schedule::verification::{Due, due, is_wanted, receipt};
use crate::model::{Key, Lease, Timestamp};
use crate::ops::outcome::{AppliedOutcome, Backlog, Scope, WatchList, outcome_subject};
use crate::ops::{Session, Setting};
use crate::runner::RunnerConfig;
use crate::runner::notify::Notification;
use crate::runner::process::Stop;
use crate::runner::verification::{Finding, OutcomeJobSpec, OutcomeReport};
use crate::store::{Store, Tx, now, random_key};
use crate::workspace::Freshness;

/// How often a job looks at its lease, and how soon a lock that was taken is tried again.
const POLL_MILLIS: u64 = 250;

pub struct OutcomeJobs<'a> {
    store: &'a Store,
    config: Arc<RunnerConfig>,
    holder: Holder,
    scope: Scope,
    stop: Stop,
    list: WatchList,
    running: BTreeMap<Key, Running>,
    /// The map that it last acted on, and when to look again though that has not changed.
    seen: Option<Oid>,
    again: Option<Timestamp>,
    was_busy: bool,
    news: Vec<News>,
}

pub enum News {
    /// For the user's `planr.notify`.
    Need(Notification),
    /// For the scheduler to settle.
    Clash(Clash),
}

/// All that it takes to write to the map as this runner, from any thread.
#[derive(Clone)]
struct Holder {
    setting: Setting,
    worker: String,
    identity: Identity,
}

struct Running {
    id: String,
    basis: String,
    stop: Stop,
    lock: Arc<File>,
    /// `None` once it has ended. The report then stays until it is stored.
    thread: Option<JoinHandle<OutcomeReport>>,
    report: OutcomeReport,
}

impl<'a> OutcomeJobs<'a> {
    pub fn new(
        session: &'a Session,
        config: Arc<RunnerConfig>,
        (worker, identity): (String, Identity),
        scope: Scope,
        stop: &Stop,
    ) -> Self {
        let holder = Holder { setting: session.setting().clone(), worker, identity };
        let (list, running, seen, again, was_busy, news) = Default::default();
        let (store, stop) = (&session.store, stop.child());
        Self { store, config, holder, scope, stop, list, running, seen, again, was_busy, news }
    }

    /// It stays so for one more call, so that the runner meets the issues of a round that was just opened.
    pub fn is_busy(&self) -> bool {
        self.was_busy || !self.running.is_empty() || self.again.is_some()
    }

    /// Does all that is due, and gives what is left to the runner. It never waits for a job.
    pub fn advance(&mut self, target: &mut TargetWatch, in_flight: &BTreeSet<Key>) -> Result<Vec<News>> {
        self.was_busy = !self.running.is_empty() || self.again.is_some();
        let tip = self.store.tip()?;
        let has_ended = |job: &Running| job.thread.as_ref().is_none_or(JoinHandle::is_finished);
        let ended: Vec<_> = self.running.iter().filter(|(_, job)| has_ended(job)).map(|(key, _)| *key).collect();
        let has_news = tip != self.seen || !ended.is_empty() || self.again.is_some_and(|at| at <= now());
        if !self.holder.identity.has_agents || !has_news {
            return Ok(Vec::new());
        }
        (self.seen, self.again) = (None, None);
        for key in ended {
            self.finish(key, target.obstacle.is_none().then_some(&target.current.rules))?;
        }
        for (key, job) in &self.running {
            let AppliedOutcome { standing, lease, .. } = self.store.read(|map| AppliedOutcome::read(map, *key))?;
            if !is_wanted(&standing, &lease, &self.holder.identity, &job.basis) {
                job.stop.raise();
            }
        }
        if target.obstacle.is_none() {
            for outcome in self.store.read(|map| self.list.read(map, &self.scope, in_flight))? {
                self.begin_if_due(&outcome, target)?;
            }
            self.seen = tip;
        }
        Ok(std::mem::take(&mut self.news))
    }

    /// Ends every job, records what it cost, and gives up its lease.
    pub fn wind_down(&mut self) -> Result<()> {
        self.stop.raise();
        Vec::from_iter(self.running.keys().copied())
            .into_iter()
            .map(|key| self.finish(key, None))
            .fold(Ok(()), Result::and)
    }

    fn begin_if_due(&mut self, outcome: &AppliedOutcome, target: &mut TargetWatch) -> Result<()> {
        let (key, identity, rules) = (outcome.key, &self.holder.identity, &target.current.rules);
        let has_room = self.running.len() < rules.max_agents.min(identity.jobs.unwrap_or(usize::MAX));
        // A job's end brings the next look.
        if self.running.contains_key(&key) || !has_room {
            return Ok(());
        }
        match due(&outcome.standing, &outcome.lease, outcome.spent(), rules, identity, now()) {
            Due::Nothing => {}
            Due::Later(at) => self.again_at(at),
            Due::Halt(_) | Due::Start(..) => match self.config.state_dirs.lock(key).try_take()? {
                // A runner of this clone has it, or an agent that has outlived one.
                None => self.again_at(now().plus_millis(POLL_MILLIS)),
                Some(lock) => {
                    // A limit may just have been raised.
                    if !target.state().is_fresh {
                        target.read(Freshness::FetchNow)?;
                    }
                    self.decide(key, Arc::new(lock), Some(&target.current.rules))?;
                }
            },
        }
        Ok(())
    }

    fn finish(&mut self, key: Key, rules: Option<&Rules>) -> Result<()> {
        let Some(job) = self.running.get_mut(&key) else { return Ok(()) };
        if let Some(thread) = job.thread.take() {
            job.report = thread.join().unwrap_or_else(|_| {
                let (basis, why) = (job.basis.clone(), "The runner met a fault of its own.".into());
                OutcomeReport { cost_usd: None, finding: Some(Finding::Step(Verification::Crashed { basis, why })) }
            });
            tracing::info!(outcome = %key, "a job has ended");
        }
        let lock = job.lock.clone();
        self.decide(key, lock, rules.filter(|_| !self.stop.is_raised()))
    }

    /// One write stores the report of a job that has ended, and what follows. Without `rules` nothing new starts.
    fn decide(&mut self, key: Key, lock: Arc<File>, rules: Option<&Rules>) -> Result<()> {
        let (identity, subject, began) = (&self.holder.identity, outcome_subject(key), now());
        let seconds = rules.map_or(0, |rules| rules.runner_lease_seconds);
        let (next, outcome, backlog) = write_confirmed(self.store, &self.holder.worker, &[], |tx| {
            if let Some(job) = self.running.get(&key) {
                job.record(tx, &AppliedOutcome::read(tx, key)?, identity)?;
            }
            let outcome = AppliedOutcome::read(tx, key)?;
            let next = rules.filter(|_| !outcome.lease.is_read_only).map_or(Due::Nothing, |rules| {
                due(&outcome.standing, &outcome.lease, outcome.spent(), rules, identity, tx.now())
            });
            match &next {
                Due::Start(job, _) => {
                    tx.put(subject, identity.claim(seconds))?;
                    tx.put(subject, Verification::Began { job: *job })?;
                }
                Due::Halt(impasse) => _ = tx.put(subject, Verification::Halted(impasse.clone()))?,
                Due::Nothing | Due::Later(_) => {}
            }
            let is_done = !matches!(next, Due::Start(..)) && !outcome.lease.is_read_only;
            if let Some(release) = outcome.lease.renewal(identity, 0).filter(|_| is_done) {
                tx.put(subject, release)?;
            }
            let is_planned = matches!(next, Due::Start(OutcomeJob::Plan, _));
            let backlog = if is_planned { Backlog::read(tx, key)? } else { Backlog::default() };
            Ok((next, AppliedOutcome::read(tx, key)?, backlog))
        })?;
        if let Some(Finding::Clash(clash, _)) = self.running.remove(&key).and_then(|job| job.report.finding) {
            self.news.push(News::Clash(clash));
        } else if let Some(need) = outcome.need() {
            tracing::info!(outcome = %key, "{}", need.why);
            let (id, title, detail, command) = (need.id, need.title, need.why, Some(need.command));
            self.news.push(News::Need(Notification { event: State::NeedsYou, id, title, detail, command }));
        }
        match next {
            Due::Start(job, budget) => {
                tracing::info!(outcome = %key, ?job, "a job starts");
                let (id, basis, stop) = (random_key()?.to_string(), outcome.standing.basis(), self.stop.child());
                let (config, is_shared, holder) = (self.config.clone(), self.store.is_shared(), self.holder.clone());
                let spec = OutcomeJobSpec {
                    job,
                    config,
                    outcome,
                    backlog,
                    is_shared,
                    budget,
                    lock: lock.clone(),
                    stop: stop.clone(),
                };
                let thread = Some(thread::spawn(move || holder.run_under(Lease::new(began, seconds), &spec)));
                self.running.insert(key, Running { id, basis, stop, lock, thread, report: OutcomeReport::default() });
            }
            Due::Later(at) => self.again_at(at),
            Due::Nothing | Due::Halt(_) => {}
        }
        Ok(())
    }

    fn again_at(&mut self, at: Timestamp) {
        self.again = Some(self.again.map_or(at, |sooner| sooner.min(at)));
    }
}

impl Running {
    fn record(&self, tx: &mut Tx, outcome: &AppliedOutcome, identity: &Identity) -> Result<()> {
        let AppliedOutcome { standing, lease, .. } = outcome;
        let (subject, receipt) = (outcome_subject(outcome.key), receipt(standing, &self.id, self.report.cost_usd));
        let Some(receipt) = receipt.filter(|_| !lease.is_read_only) else { return Ok(()) };
        tx.put(subject, receipt)?;
        match self.report.finding.as_ref().filter(|_| is_wanted(standing, lease, identity, &self.basis)) {
            Some(Finding::Step(step)) => tx.put(subject, step.clone()).map(drop),
            Some(Finding::Clash(_, impasse)) => tx.put(subject, Verification::Halted(impasse.clone())).map(drop),
            Some(Finding::Issues(issues)) => outcome.extend(tx, issues, &self.id),
            None => Ok(()),
        }
    }
}

impl Holder {
    /// Renews the lease while the job runs, and stops the job once another clone could take over.
    fn run_under(&self, mut lease: Lease, spec: &OutcomeJobSpec) -> OutcomeReport {
        let (running, has_ended) = mpsc::channel::<()>();
        thread::scope(|scope| {
            scope.spawn(move || {
                let mut pause = Duration::from_millis(POLL_MILLIS);
                while has_ended.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
                    let began = now();
                    pause = Duration::from_millis(POLL_MILLIS);
                    if lease.needs_renewal(began) {
                        match self.renew(spec.outcome.key, lease.seconds) {
                            Ok(true) => lease.renewed = began,
                            Ok(false) => return spec.stop.raise(),
                            Err(error) => {
                                tracing::warn!("cannot renew the lease on an outcome: {error}");
                                pause = pause.max(Duration::from_secs(lease.seconds) / RETRIES_PER_LEASE);
                            }
                        }
                    }
                    if spec.is_shared && !lease.is_safe(now()) {
                        return spec.stop.raise();
                    }
                }
            });
            let _running = running;
            spec.carry_out()
        })
    }

    fn renew(&self, key: Key, seconds: u64) -> Result<bool> {
        write_confirmed(&Session::open(&self.setting)?.store, &self.worker, &[], |tx| {
            let renewal = AppliedOutcome::read(tx, key)?.lease.renewal(&self.identity, seconds);
            Ok(renewal.map(|claim| tx.put(outcome_subject(key), claim)).transpose()?.is_some())
        })
    }
}
