//! One runner: when it decides, and what it does with each decision.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::deciding::{Decided, decide};
use super::landing::{Lander, PAUSE};
use super::lease_keeper::LeaseKeeper;
use super::locks::Locks;
use super::outcome_jobs::{News, OutcomeJobs};
use super::target_watch::{Fingerprint, TargetWatch};
use super::threads::{Event, Threads};
use super::{Notices, Options, preflight};
use crate::error::{Code, Error, Result};
use crate::git::{Oid, parse_oid};
use crate::model::outcome::Step;
use crate::model::schedule::{Decision, Identity, RunnerState, Start, Stored};
use crate::model::{Key, Timestamp};
use crate::ops::Session;
use crate::runner::agent::Role;
use crate::runner::job::{JobInput, JobSpec};
use crate::runner::notify::Notification;
use crate::runner::process::Stop;
use crate::runner::queue::{QueueEntry, Round, RoundResult};
use crate::runner::{RunnerConfig, janitor};
use crate::store::{Store, notes, now, random_key};
use crate::workspace::{Freshness, LocalTarget, Target};

/// How often two refs are read to see whether anything has happened in this clone.
const POLL_INTERVAL: Duration = Duration::from_millis(100);
/// How often the remote is asked: while other runners may move our work on, while our own jobs run, and otherwise.
const WAITING_POLL: Duration = Duration::from_secs(2);
const BUSY_POLL: Duration = Duration::from_secs(5);
const IDLE_POLL: Duration = Duration::from_secs(15);
/// How often the target is fetched unasked: with changes in flight, and without.
const TARGET_POLL: Duration = Duration::from_secs(30);
const IDLE_TARGET_POLL: Duration = Duration::from_secs(60);
/// `--until-idle` gives up after the remote has been out of reach for this long.
const OUTAGE_LIMIT: Duration = Duration::from_secs(300);

pub struct Runner<'a> {
    store: &'a Store,
    worker: String,
    config: Arc<RunnerConfig>,
    options: Options,
    stop: Stop,
    state: RunnerState,
    target: TargetWatch<'a>,
    local_target: LocalTarget,
    locks: Locks,
    leases: LeaseKeeper,
    threads: Threads,
    outcome_jobs: OutcomeJobs<'a>,
    notices: Notices<'a>,
    last: LastTick,
    _runner_lock: File,
}

/// What the loop carries from one tick to the next.
#[derive(Default)]
struct LastTick {
    /// The map and the target that it saw.
    seen: Option<(Option<Oid>, Fingerprint)>,
    again: Option<Timestamp>,
    is_settled: bool,
    in_flight: BTreeSet<Key>,
    polled: Option<Instant>,
    findings: Option<(Target, RoundResult)>,
    /// The error that ticks have been failing with, and since when.
    failure: Option<(Error, Instant)>,
    /// What keeps a job, or the merge queue, from getting anywhere.
    troubles: BTreeMap<Option<Key>, Error>,
}

impl<'a> Runner<'a> {
    pub fn prepare(session: &'a Session, options: Options, stop: &Stop, print: &'a dyn Fn(&str)) -> Result<Self> {
        session.require_map()?;
        let (store, config) = (&session.store, Arc::new(RunnerConfig::of(session)?));
        let mut notices = Notices::new(&config.state_dirs, print);
        let target = Self::check(session, &config, options.with_agents, &mut notices);
        // A runner that is already at work in this clone speaks for itself.
        if !config.state_dirs.runner_lock().is_shared() {
            notices.set_held_up(target.as_ref().err());
        }
        let target = target?;
        let name = |role| config.agent(role).map_or("an agent".to_owned(), |agent| agent.name().to_owned());
        let identity = Identity {
            token: random_key()?.to_string(),
            clone: config.state_dirs.clone.clone(),
            maker: name(Role::Maker),
            reviewer: name(Role::Reviewer),
            jobs: options.jobs,
            has_agents: options.with_agents,
        };
        // It has a name of its own, so that its picks never pass for those of the person who started it.
        let worker = format!("runner/{}", session.worker());
        let (holder, scope) = ((worker.clone(), identity.clone()), options.scope.clone());
        Ok(Self {
            outcome_jobs: OutcomeJobs::new(session, config.clone(), holder, scope, stop),
            _runner_lock: config.state_dirs.runner_lock().share()?,
            leases: LeaseKeeper::start(session.setting().clone(), worker.clone(), identity.clone()),
            state: RunnerState::new(identity),
            locks: Locks::new(&config.state_dirs),
            threads: Threads::new(config.clone()),
            last: LastTick { polled: Some(Instant::now()), ..LastTick::default() },
            local_target: LocalTarget::default(),
            stop: stop.child(),
            store,
            worker,
            config,
            options,
            target,
            notices,
        })
    }

    fn check(
        session: &'a Session,
        config: &RunnerConfig,
        has_agents: bool,
        notices: &mut Notices,
    ) -> Result<TargetWatch<'a>> {
        let (store, repo) = (&session.store, session.code_repo()?);
        if store.home().is_some()
            && let Err(error) = store.pull()
            && store.is_shared()
        {
            return Err(error);
        }
        let mut watch = TargetWatch::start(repo, store)?;
        let target = watch.current.clone();
        if has_agents {
            preflight::check_agents(config, &target, notices)?;
        }
        preflight::check_git(repo, &target, store.is_shared())?;
        watch.connect(&target)?;
        watch.forge.iter().flat_map(|forge| forge.limits().warnings()).for_each(|warning| notices.warn(warning));
        preflight::advice(repo, &target, has_agents)?.into_iter().for_each(|advice| notices.warn(advice));
        Ok(watch)
    }

    pub fn run(mut self) -> Result<()> {
        tracing::info!(target = self.target.current.branch, "the runner starts");
        let ended = self.work();
        self.wind_down();
        tracing::info!("the runner ends");
        ended
    }

    fn work(&mut self) -> Result<()> {
        let tip = self.target.current.tip;
        self.threads.start_chore(move |config| janitor::adopt_saved_refs(config, tip).map(|()| Vec::new()));
        self.tidy(janitor::keys_with_remains(self.target.repo, &self.config.state_dirs));
        while !self.stop.is_raised() {
            match self.tick_if_due().and_then(|()| self.advance_outcomes()) {
                Ok(()) => self.last.failure = None,
                Err(_) if self.stop.is_raised() => break,
                Err(error) => self.back_off(error)?,
            }
            let trouble = self.trouble();
            self.notices.set_held_up(trouble.as_ref());
            if self.options.until_idle && self.is_idle() {
                return trouble.filter(|_| self.is_stuck()).map_or(Ok(()), Err);
            }
            let due =
                self.last.again.map(|at| Duration::from_millis((at.millis() - now().millis()).max(0).cast_unsigned()));
            self.wait(due.map_or(POLL_INTERVAL, |due| due.min(POLL_INTERVAL)));
        }
        Ok(())
    }

    fn advance_outcomes(&mut self) -> Result<()> {
        for news in self.outcome_jobs.advance(&mut self.target, &self.last.in_flight)? {
            match news {
                News::Need(it) => self.threads.start_chore(move |config| it.send(config).map(|()| Vec::new())),
                News::Clash(clash) => self.state.report_clash(clash),
            }
            self.last.again = Some(now());
        }
        Ok(())
    }

    fn trouble(&self) -> Option<Error> {
        let failure = self.last.failure.as_ref().map(|(error, _)| error);
        self.target.obstacle.as_ref().or(failure).or(self.last.troubles.values().next()).cloned()
    }

    /// Whether it has a trouble that waiting will not mend.
    fn is_stuck(&self) -> bool {
        self.target.obstacle.is_some() || self.last.troubles.contains_key(&None) || self.state.are_agents_down()
    }

    fn is_idle(&self) -> bool {
        let is_quiet = self.state.reported().is_empty() && self.last.findings.is_none() && self.last.failure.is_none();
        let is_blocked = self.target.obstacle.is_some() || self.last.troubles.contains_key(&None);
        !self.state.is_busy() && !self.outcome_jobs.is_busy() && is_quiet && (self.last.is_settled || is_blocked)
    }

    fn tick_if_due(&mut self) -> Result<()> {
        let pause = match (self.state.is_busy(), self.last.is_settled && !self.outcome_jobs.is_busy()) {
            (true, _) => BUSY_POLL,
            (false, false) => WAITING_POLL,
            (false, true) => IDLE_POLL,
        };
        if self.last.failure.is_some() || self.last.polled.is_none_or(|polled| polled.elapsed() >= pause) {
            self.poll()?;
        }
        let has_news = self.last.seen != Some((self.store.tip()?, self.target.fingerprint()?));
        if has_news || self.last.again.is_some_and(|at| at <= now()) { self.tick() } else { Ok(()) }
    }

    fn poll(&mut self) -> Result<()> {
        self.last.polled = Some(Instant::now());
        // Renewals of leases wait while this clone fetches the map, so it is only fetched when it has changed.
        let has_news = self.store.is_shared() && self.store.has_remote_moved()? && self.store.pull()? > 0;
        if self.target.is_older_than(if self.last.in_flight.is_empty() { IDLE_TARGET_POLL } else { TARGET_POLL }) {
            self.target.read(Freshness::FetchNow)?;
        }
        if has_news {
            self.target.set_fresh(false);
        }
        // A tick with nothing to write pushes nothing, and other clones may be waiting for what was finished here.
        if self.store.is_shared()
            && self.store.tip() != self.store.remote_tip()
            && let Err(error) = self.store.publish()
        {
            self.notices.warn(format!("This clone's work is not shared yet: {error}"));
        }
        Ok(())
    }

    /// Waits after a failed tick, since remotes come back and disks get room.
    fn back_off(&mut self, error: Error) -> Result<()> {
        let since = self.last.failure.take().map_or_else(Instant::now, |(_, since)| since);
        self.notices.set_held_up(Some(&error));
        let limit = if error.code == Code::Unreachable { OUTAGE_LIMIT } else { OUTAGE_LIMIT / 20 };
        self.last.failure = Some((error.clone(), since));
        if self.options.until_idle && since.elapsed() > limit {
            return Err(error);
        }
        self.notices.warn(format!("Trying again: {error}"));
        let resume = Instant::now() + (since.elapsed() / 4).clamp(Duration::from_millis(500), IDLE_POLL);
        while !self.stop.is_raised() && Instant::now() < resume {
            self.wait(POLL_INTERVAL);
        }
        self.last.again = Some(now());
        Ok(())
    }

    fn wait(&mut self, limit: Duration) {
        for event in self.threads.events(limit) {
            match event {
                Event::Job(key, report) => {
                    tracing::info!(item = %key, "a job has ended");
                    let is_unpriced =
                        report.result.steps.iter().any(|step| matches!(step, Step::Spent { usd: None, .. }));
                    if is_unpriced && self.target.current.rules.max_cost_usd.is_some() {
                        self.notices.warn("An agent reported no cost, so max_cost_usd cannot limit it.".into());
                    }
                    self.last.troubles.remove(&Some(key));
                    if let Some(error) = report.trouble {
                        self.notices.warn(format!("Trying again: {error}"));
                        self.last.troubles.insert(Some(key), error);
                    }
                    self.state.end_job(key, report.result, now());
                }
                Event::Progress(key, step) => self.state.report_progress(key, step),
                Event::TestedAhead(key) => self.state.end_test_ahead(key),
                Event::Round(target, findings) => match (self.state.round.take(), *findings) {
                    (_, Some(Ok(findings))) => self.last.findings = Some((*target, findings)),
                    (Some(keys), Some(Err(error))) => {
                        self.notices.warn(format!("Trying again: {error}"));
                        keys.into_iter().for_each(|key| self.state.pause(key, now().plus_seconds(PAUSE.as_secs())));
                    }
                    _ => {}
                },
                Event::Notice(text) => self.notices.warn(text),
            }
            self.last.again = Some(now());
        }
        self.guard_jobs();
    }

    fn tick(&mut self) -> Result<()> {
        self.target.follow()?;
        let landings = self.land()?;
        let ticked = self.target.follow().and_then(|()| self.decide_and_act());
        // Notes and notifications come last, so that they do not delay the items which the landings have freed.
        landings.iter().for_each(|landing| self.log_and_notify(landing));
        ticked
    }

    fn land(&mut self) -> Result<Vec<Decision>> {
        let current = &self.target.current;
        let is_current = |(seen, _): &(Target, _)| (&seen.branch, seen.landing) == (&current.branch, current.landing);
        let Some((target, findings)) = self.last.findings.take().filter(is_current) else { return Ok(Vec::new()) };
        let (store, worker, recorded) = (self.store, &*self.worker, Vec::new());
        let (state, watch, local) = (&mut self.state, &mut self.target, &mut self.local_target);
        let mut lander = Lander { store, worker, state, watch, local, target: &target, recorded };
        lander.land(findings).map(|()| lander.recorded)
    }

    fn decide_and_act(&mut self) -> Result<()> {
        match &self.target.obstacle {
            Some(error) => self.notices.warn(format!("Nothing new starts: {error}")),
            None => self.report_dropped()?,
        }
        let (began, before, fingerprint) = (now(), self.store.tip()?, self.target.fingerprint()?);
        self.state.leases = self.leases.shared().leases.clone();
        let (scope, target) = (&self.options.scope, self.target.state());
        let decided = decide(self.store, &self.worker, scope, &target, &mut self.state, &mut self.locks);
        let mut shared = self.leases.shared();
        if let Ok(Decided { decision, stored, .. }) = &decided {
            shared.leases.keep(decision, stored, began);
            shared.branch.clone_from(&self.target.current.branch);
            shared.lease_seconds = self.target.current.rules.runner_lease_seconds;
        }
        self.locks.keep_only(&shared.leases);
        self.state.leases = shared.leases.clone();
        drop(shared);

        let Decided { decision, stored, jobs, round, lines, basis } = decided?;
        self.state.apply(&decision, &stored, now());
        stored.refused.values().for_each(|error| self.notices.warn(format!("An item is left for now: {error}")));
        if decision.has_writes() && basis != before && self.store.is_shared() {
            self.target.set_fresh(false);
        }
        // Our own write calls for no further tick while a job's end is sure to bring one.
        let will_be_woken = decision.has_writes() && (!jobs.is_empty() || self.state.is_busy());
        let is_ours =
            |tip: &Oid| will_be_woken && self.store.repo().parents(*tip).is_ok_and(|it| it == basis.as_slice());
        self.last.seen = Some((self.store.tip()?.filter(is_ours).or(basis), fingerprint));
        (self.last.again, self.last.is_settled) = (decision.again, !decision.can_move);
        self.last.troubles.retain(|key, _| key.is_some_and(|key| decision.in_flight.contains(&key)));
        if decision.is_queue_closed {
            let closed = Error::invalid("a newer git-planr runs the merge queue; upgrade this one to land changes");
            self.last.troubles.insert(None, closed);
        }

        self.threads.stop_unwanted(&decision);
        let started = self.start(&decision, &stored, jobs, round, lines);
        self.log_and_notify(&decision);
        let gone = Vec::from_iter(self.last.in_flight.difference(&decision.in_flight).copied());
        self.last.in_flight = decision.in_flight;
        self.tidy(gone);
        started
    }

    fn start(
        &mut self,
        decision: &Decision,
        stored: &Stored,
        jobs: Vec<(Start, JobInput)>,
        round: Vec<QueueEntry>,
        lines: Vec<Vec<QueueEntry>>,
    ) -> Result<()> {
        let (repo, target) = (self.target.repo, &self.target.current);
        // The map can arrive before the code.
        let lacks_code = |(start, input): &(Start, JobInput)| {
            start.kind.builds_a_base() && !input.prerequisites.are_all_in(repo, target.tip)
        };
        let has_claimed = jobs.iter().any(|(start, _)| stored.picks.contains_key(&start.key));
        let is_stale = has_claimed && !self.target.state().is_fresh;
        if decision.wants_fetch || target.origin.is_some() && (is_stale || jobs.iter().any(lacks_code)) {
            self.target.read(Freshness::FetchNow)?;
        }
        if self.target.obstacle.is_some() {
            return Ok(());
        }
        let (config, target, forge) = (&self.config, &self.target.current, &self.target.forge);
        for (start, input) in jobs {
            let (kind, lost, lock) = (start.kind, Stop::new(), self.locks.get(start.key));
            tracing::info!(item = input.item.id, ?kind, "a job starts");
            let stop = lost.child();
            self.stop.also_raise(&stop);
            self.state.begin_job(start, crate::workspace::commit(target.tip));
            let (config, target, forge) = (config.clone(), target.clone(), forge.clone());
            self.threads.start_job(kind, JobSpec { config, target, forge, input, lock, stop, lost });
        }
        let round_of =
            |entries| Round { config: config.clone(), target: target.clone(), entries, stop: self.stop.child() };
        if !round.is_empty() {
            self.state.round = Some(round.iter().map(|entry| entry.key).collect());
            self.threads.start_round(round_of(round));
        }
        for (test, line) in decision.tests_ahead.iter().zip(lines) {
            self.state.begin_test_ahead(test);
            self.threads.start_test_ahead(test.key, round_of(line));
        }
        self.guard_jobs();
        Ok(())
    }

    fn guard_jobs(&self) {
        let claims = self.threads.claims();
        let is_contested = !claims.is_empty() && self.store.is_shared();
        self.leases.shared().guarded = if is_contested { claims } else { BTreeMap::new() };
    }

    /// Notices landings that a force push has taken off the target, and their return.
    fn report_dropped(&mut self) -> Result<()> {
        let target = &self.target.current;
        let (dropped, restored) =
            target.dropped_and_restored(self.target.repo, &self.config.state_dirs, notes::TRAILER)?;
        for id in &dropped {
            self.notices.warn(format!("{id} had landed, and a force push has taken it off {}.", target.branch));
        }
        for (ids, step) in [(dropped, Step::Dropped), (restored, Step::Restored)] {
            ids.iter().filter_map(|id| Key::of_id(id)).for_each(|key| self.state.report_from_target(key, step.clone()));
        }
        Ok(())
    }

    /// Logs what was recorded, ties landed commits to their items, and calls the user's `planr.notify`.
    fn log_and_notify(&mut self, decision: &Decision) {
        decision.events().for_each(|(key, kind, text)| tracing::info!(item = %key, kind, "{text}"));
        for (key, commit) in &decision.landed {
            tracing::info!(item = %key, commit, "landed");
            if let Some(Err(error)) = parse_oid(commit).map(|commit| self.store.tie(commit, *key)) {
                self.notices.warn(format!("A landed commit has no note: {error}"));
            }
        }
        for key in decision.moved.iter().filter(|_| self.config.notify.is_some()) {
            let notification = self.store.read(|map| Notification::read(map, &self.config.state_dirs, *key));
            if let Some(notification) = notification.transpose() {
                self.threads.start_chore(move |config| notification?.send(config).map(|()| Vec::new()));
            }
        }
    }

    /// Clears up after changes that have ended.
    fn tidy(&mut self, keys: Vec<Key>) {
        // A job that is still ending has the folder.
        let (later, keys): (Vec<_>, Vec<_>) = keys.into_iter().partition(|key| self.state.has_job(*key));
        self.last.in_flight.extend(later);
        if !keys.is_empty() {
            let remains = self.store.read(|map| janitor::remains(map, &keys));
            let (target, forge) = (self.target.current.clone(), self.target.forge.clone());
            self.threads.start_chore(move |config| janitor::after_ends(config, &target, forge.as_deref(), &remains?));
        }
    }

    /// Ends every job, records what they saved, and gives up all claims.
    fn wind_down(&mut self) {
        self.stop.raise();
        self.state.is_stopping = true;
        while self.state.is_busy() {
            self.wait(POLL_INTERVAL);
        }
        if let Err(error) = self.outcome_jobs.wind_down() {
            self.notices.warn(format!("Other runners can carry on when this one's claims run out: {error}"));
        }
        self.last.findings = None;
        if (self.state.leases.keys().next().is_some() || !self.state.reported().is_empty())
            && let Err(error) = self.tick()
        {
            self.notices.warn(format!("Other runners can carry on when this one's claims run out: {error}"));
        }
        self.threads.finish_chores();
        self.wait(Duration::ZERO);
        if self.store.is_shared() && self.last.failure.is_none() {
            // What this fails to send travels with the next push.
            let _ = self.store.publish();
        }
    }
}
