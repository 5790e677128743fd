//! The loop of ticks. Each reads the map, records what jobs have reported, and starts what is due.

mod chores;
mod claims;
mod landing;
mod preflight;
mod reports;
mod start;
mod tick;
mod vigil;

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use self::claims::Claims;
use self::reports::Finished;
use self::tick::Tick;
use self::vigil::Vigil;
use super::RunnerConfig;
use super::forge::Forge;
use super::job::{JobKind, JobReport};
use super::process::Stop;
use super::queue::Findings;
use crate::error::{Code, Error, Result};
use crate::git::{Oid, Repo};
use crate::model::Key;
use crate::model::outcome::{Commit, Stage};
use crate::ops::outcome::{Scope, is_shared};
use crate::store::{Store, Tx};
use crate::workspace::{Freshness, Target};

/// How often two refs are read to see whether anything has happened here.
const POLL_INTERVAL: Duration = Duration::from_millis(100);
/// How often the remote is asked, while other runners may move our work on and while nothing can move.
const BUSY_POLL: Duration = Duration::from_secs(2);
const IDLE_POLL: Duration = Duration::from_secs(15);
/// `--until-idle` gives up after failing for this long.
const PATIENCE: Duration = Duration::from_secs(300);

pub struct Options {
    pub scope: Scope,
    /// End when nothing can move without a person.
    pub until_idle: bool,
    /// The most changes that this runner works on at once, within the repository's own limit.
    pub jobs: Option<usize>,
    /// `false` only checks and lands what agents have made already, and needs no agent.
    pub with_agents: bool,
}

/// Runs until `stop` is raised or, with `until_idle`, until nothing can move. `notice` gets each warning once.
pub fn run(session: &crate::ops::Session, options: Options, stop: &Stop, notice: &dyn Fn(&str)) -> Result<()> {
    Runner::prepare(session, options, stop, notice)?.run()
}

pub struct Runner<'a> {
    store: &'a Store,
    repo: &'a Repo,
    worker: String,
    config: Arc<RunnerConfig>,
    options: Options,
    stop: Stop,
    notice: &'a dyn Fn(&str),
    noticed: HashSet<String>,
    target: Target,
    /// Whether the map was shared when the target was last read, which decides where changes land.
    was_shared: bool,
    /// Why nothing new may start: the target's rules cannot be read, or cannot be followed.
    obstacle: Option<Error>,
    forge: Option<Arc<Forge>>,
    claims: Claims,
    vigil: Vigil,
    running: HashMap<Key, Running>,
    finished: Vec<Finished>,
    /// The merge queue's round in progress, and the changes in it.
    round: Option<(Stop, Vec<Key>)>,
    findings: Option<(Target, Findings)>,
    /// What a landing leaves to tell, which waits until its dependents have started.
    aftermath: Tick,
    chores: Vec<JoinHandle<()>>,
    events: (Sender<Event>, Receiver<Event>),
    timers: Timers,
    /// The changes in flight at the last tick.
    known: HashSet<Key>,
    can_move: bool,
    _presence: File,
}

struct Running {
    kind: JobKind,
    /// The stage and commit that it started from.
    basis: (Stage, Option<Commit>),
    /// For how many seconds the change had been at that stage.
    waited: u64,
    stop: Stop,
    lost: Stop,
}

enum Event {
    Job(Key, JobReport),
    Round(Box<Target>, Result<Findings>),
    Notice(String),
}

#[derive(Default)]
struct Timers {
    /// The map and the target at the last tick.
    seen: Option<(Option<Oid>, Option<Oid>)>,
    next_tick: Option<Instant>,
    polled: Option<Instant>,
    fetched: Option<Instant>,
    failing_since: Option<Instant>,
    agents_paused_until: Option<Instant>,
    not_before: HashMap<Key, Instant>,
    next_look: HashMap<Key, Instant>,
    /// The change's commit and the target's at the last look.
    compared: HashMap<Key, (Commit, Oid)>,
}

impl Runner<'_> {
    pub fn target(&self) -> &Target {
        &self.target
    }

    pub fn run(mut self) -> Result<()> {
        let ended = self.work();
        self.wind_down();
        ended
    }

    fn work(&mut self) -> Result<()> {
        self.sweep();
        while !self.stop.is_raised() {
            match self.tick_if_due() {
                Ok(()) => self.timers.failing_since = None,
                Err(_) if self.stop.is_raised() => break,
                Err(error) => self.weather(error)?,
            }
            if self.options.until_idle && self.is_idle() {
                return self.obstacle.take().map_or(Ok(()), Err);
            }
            let due = self.timers.next_tick.map_or(POLL_INTERVAL, |at| at.saturating_duration_since(Instant::now()));
            self.wait(due.min(POLL_INTERVAL));
        }
        Ok(())
    }

    fn tick_if_due(&mut self) -> Result<()> {
        let pause = if self.can_move && self.running.is_empty() { BUSY_POLL } else { self.quiet_poll() };
        if self.timers.polled.is_none_or(|polled| polled.elapsed() >= pause) {
            self.poll()?;
        }
        let is_due = self.timers.next_tick.is_some_and(|at| at <= Instant::now())
            || self.claims.need_renewal(self.lease())
            || self.was_shared != is_shared(self.store)
            || self.timers.seen != Some((self.store.tip()?, self.target.current_tip(self.repo)?));
        if is_due { self.tick() } else { Ok(()) }
    }

    /// A person's `stop` or `cancel` on another machine should not take long to arrive.
    fn quiet_poll(&self) -> Duration {
        if self.running.is_empty() { IDLE_POLL } else { IDLE_POLL / 3 }
    }

    fn poll(&mut self) -> Result<()> {
        self.timers.polled = Some(Instant::now());
        let received = if is_shared(self.store) { self.store.pull()? } else { 0 };
        let is_old = self.timers.fetched.is_none_or(|fetched| fetched.elapsed() >= IDLE_POLL * 2);
        if self.target.origin.is_some() && !self.known.is_empty() && is_old {
            self.read_target(Freshness::FetchNow)?;
        }
        if received > 0 {
            self.timers.fetched = None;
        }
        self.share();
        Ok(())
    }

    /// A tick with nothing to write pushes nothing, and other clones may be waiting for what was finished here.
    fn share(&mut self) {
        if is_shared(self.store)
            && self.store.tip() != self.store.remote_tip()
            && let Err(error) = self.store.publish()
        {
            self.warn(format!("This clone's work is not shared yet: {error}"));
        }
    }

    /// Rules that cannot be read stop new work, but not the work that began under the old ones.
    fn read_target(&mut self, freshness: Freshness) -> Result<()> {
        let is_shared = is_shared(self.store);
        // A remote may have been added or renamed.
        let target = Target::find(&self.repo.reopen()?, is_shared, freshness);
        match target.and_then(|target| self.connect(&target).map(|()| target)) {
            Ok(target) => (self.target, self.obstacle) = (target, None),
            Err(error) if error.code == Code::Unreachable => return Err(error),
            Err(error) => {
                self.warn(format!("Nothing new starts: {error}"));
                self.obstacle = Some(error);
            }
        }
        self.was_shared = is_shared;
        if freshness == Freshness::FetchNow {
            self.timers.fetched = Some(Instant::now());
        }
        Ok(())
    }

    /// Reads the target again if it has moved or is gone, or if changes now land elsewhere.
    fn follow_target(&mut self) -> Result<()> {
        match self.target.current_tip(self.repo)? {
            _ if self.was_shared != is_shared(self.store) => self.read_target(Freshness::FetchNow),
            None if self.obstacle.is_none() || self.target.origin.is_none() => self.read_target(Freshness::FetchNow),
            Some(tip) if tip != self.target.tip || self.obstacle.is_some() => self.read_target(Freshness::LastFetched),
            _ => Ok(()),
        }
    }

    /// Rides out a failed tick, since remotes come back and disks get room.
    fn weather(&mut self, error: Error) -> Result<()> {
        let since = *self.timers.failing_since.get_or_insert_with(Instant::now);
        let patience = if error.code == Code::Unreachable { PATIENCE } else { PATIENCE / 20 };
        if self.options.until_idle && since.elapsed() > patience {
            return Err(error);
        }
        self.warn(format!("Trying again: {error}"));
        let resume = Instant::now() + (since.elapsed() / 4).clamp(Duration::from_millis(500), IDLE_POLL);
        while !self.stop.is_raised() && Instant::now() < resume {
            self.wait(POLL_INTERVAL);
        }
        self.timers.next_tick = Some(Instant::now());
        Ok(())
    }

    fn wait(&mut self, limit: Duration) {
        let first = self.events.1.recv_timeout(limit).ok();
        for event in first.into_iter().chain(self.events.1.try_iter()).collect::<Vec<_>>() {
            match event {
                Event::Job(key, report) => self.job_ended(key, report),
                Event::Round(target, findings) => self.round_ended(*target, findings),
                Event::Notice(text) => self.warn(text),
            }
            self.timers.next_tick = Some(Instant::now());
        }
    }

    fn is_busy(&self) -> bool {
        !self.running.is_empty() || self.round.is_some()
    }

    fn is_idle(&self) -> bool {
        let is_settled = self.finished.is_empty() && self.findings.is_none() && self.timers.failing_since.is_none();
        !self.is_busy() && is_settled && (!self.can_move || self.obstacle.is_some())
    }

    /// Ends every job, records what they saved, and gives up all claims.
    fn wind_down(&mut self) {
        self.stop.raise();
        while self.is_busy() {
            self.wait(POLL_INTERVAL);
        }
        self.findings = None;
        if (!self.claims.is_empty() || !self.finished.is_empty())
            && let Err(error) = self.tick()
        {
            self.warn(format!("Other runners can carry on when this one's claims run out: {error}"));
        }
        std::mem::take(&mut self.chores).into_iter().for_each(|chore| drop(chore.join()));
        self.wait(Duration::ZERO);
        if is_shared(self.store) && self.timers.failing_since.is_none() {
            // What this fails to send travels with the next push.
            let _ = self.store.publish();
        }
    }

    /// A write that, on a shared map, counts only if the remote takes it.
    fn commit<T>(&self, change: impl FnMut(&mut Tx) -> Result<T>) -> Result<T> {
        match is_shared(self.store) {
            true => Ok(self.store.confirm_or_refuse(&self.worker, &[], change)?.0),
            false => self.store.write(&self.worker, change),
        }
    }

    fn lease(&self) -> u64 {
        self.target.rules.runner_lease_seconds
    }

    fn warn(&mut self, text: String) {
        if self.noticed.insert(text.clone()) {
            (self.notice)(&text);
        }
    }
}
