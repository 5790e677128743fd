//! Following changes as they move: a live picture in a terminal, and a line for each event elsewhere.

use std::collections::HashSet;
use std::io::Write;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use super::{conclusion, progress, render};
use crate::cli::app::unless_closed;
use crate::cli::live::Live;
use crate::cli::screen::{ACTIVE, Screen, WARN};
use crate::error::Result;
use crate::git::Oid;
use crate::model::outcome::Status;
use crate::model::{Key, Timestamp};
use crate::ops::outcome::{Following, Outcome, Scope, planning, verified_since};
use crate::ops::{Session, Setting};
use crate::store::now;

const FRAME: Duration = Duration::from_millis(120);
/// Plain lines need not be as prompt, and reading less often leaves the processor to the agents.
const LINE_PAUSE: Duration = Duration::from_millis(500);
/// A lease or a planner can end without a write to the map.
const RECHECK: Duration = Duration::from_secs(3);
/// The most changes that a runner's picture holds.
const MAX_SHOWN: usize = 200;

#[derive(Clone)]
pub enum Subject {
    Outcome(Key),
    Scope(Scope),
}

pub struct Watcher<'a> {
    session: &'a Session,
    subject: Subject,
    live: Option<Live>,
    began: Timestamp,
    /// A change stays in the picture after it has ended.
    keys: Vec<Key>,
    pub outcome: Option<Outcome>,
    pub following: Following,
    read: Option<(Option<Oid>, Instant)>,
    told: HashSet<String>,
    frame: usize,
}

impl<'a> Watcher<'a> {
    pub fn new(session: &'a Session, subject: Subject) -> Self {
        let (keys, outcome, following, read, told, frame) = Default::default();
        Self { session, subject, live: Live::open(), began: now(), keys, outcome, following, read, told, frame }
    }

    pub fn pause(&self) -> Duration {
        if self.live.is_some() { FRAME } else { LINE_PAUSE }
    }

    pub fn refresh(&mut self) -> Result<()> {
        let tip = self.session.store.tip()?;
        let is_moving = self.following.is_moving() || self.outcome.as_ref().is_some_and(Outcome::is_moving);
        if self.read.is_some_and(|(seen, at)| seen == tip && !(is_moving && at.elapsed() > RECHECK)) {
            return Ok(());
        }
        let state_dirs = self.session.state_dirs()?;
        self.session.read(|map| {
            match &self.subject {
                Subject::Outcome(key) => {
                    let outcome = Outcome::read(map, &state_dirs, *key)?;
                    (self.following, self.outcome) = (outcome.following.clone().unwrap_or_default(), Some(outcome));
                }
                Subject::Scope(scope) => {
                    let mut assigned = scope.assigned(map)?;
                    assigned.sort_by_key(|(_, status)| !status.is_held());
                    if self.keys.len() >= MAX_SHOWN {
                        self.keys.retain(|key| assigned.iter().any(|(open, _)| open == key));
                    }
                    let new: Vec<_> =
                        assigned.iter().map(|(key, _)| *key).filter(|key| !self.keys.contains(key)).collect();
                    self.keys.extend(new.into_iter().take(MAX_SHOWN - self.keys.len()));
                    self.following = Following::read(map, &state_dirs, &self.keys)?;
                    self.following.add_events(verified_since(map, self.began)?.1);
                }
            }
            Ok(())
        })?;
        self.read = Some((tip, Instant::now()));
        Ok(())
    }

    pub fn show(&mut self) -> Result<()> {
        self.refresh()?;
        let mut screen = Screen::default();
        let Some(live) = &mut self.live else {
            let news = self
                .following
                .events
                .iter()
                .rev()
                .filter(|event| event.at >= self.began && self.told.insert(event.id.clone()));
            news.for_each(|event| screen.table("", [progress::event(event)]));
            let held_up = self.following.held_up.iter().filter(|need| self.told.insert(need.why.clone()));
            held_up.for_each(|need| progress::held_up(&mut screen, need));
            return unless_closed(anstream::stdout().write_all(screen.as_str().as_bytes()));
        };
        self.frame += 1;
        self.outcome.iter().for_each(|outcome| render::title(&mut screen, outcome));
        match &self.outcome {
            Some(outcome) if outcome.status == Status::Planning => {
                let seconds = now().seconds_since(self.began);
                screen.styled(ACTIVE, progress::spinner(self.frame)).text(" The planner is reading the repository. ");
                screen.dim(format_args!("{seconds} s")).end();
            }
            None if self.following.progress.is_empty() => screen.dim("Waiting for work to be assigned.").end(),
            _ if self.following.progress.is_empty() => {}
            _ => progress::draw(&mut screen, &self.following, Some(self.frame)),
        }
        self.outcome.iter().for_each(|outcome| conclusion::result(&mut screen, &outcome.conclusion));
        live.draw(&screen)
    }

    pub fn erase(&mut self) -> Result<()> {
        self.live.as_mut().map_or(Ok(()), Live::erase)
    }

    fn follow(&mut self, notices: &Receiver<String>, is_quiet: bool) -> Result<()> {
        loop {
            if is_quiet { self.refresh() } else { self.show() }?;
            let notice = notices.recv_timeout(self.pause());
            // What held a runner up can end without a write to the map.
            self.read.take_if(|_| notice == Err(RecvTimeoutError::Disconnected));
            match notice {
                Ok(notice) => self.erase().map(|()| warn(&notice))?,
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) if is_quiet => return self.refresh(),
                Err(RecvTimeoutError::Disconnected) => return self.show().and_then(|()| self.erase()),
            }
        }
    }
}

impl Subject {
    pub fn of(session: &Session, scope: &Scope) -> Self {
        match scope {
            Scope::Plan(key) if session.read(|map| planning(map, *key)).is_ok() => Self::Outcome(*key),
            scope => Self::Scope(scope.clone()),
        }
    }

    /// Shows it from another thread while `work` runs, which gets a way to print a warning. Gives its last state.
    pub fn watch_during(
        self,
        setting: &Setting,
        is_quiet: bool,
        work: impl FnOnce(&dyn Fn(&str)) -> Result<()>,
    ) -> Result<Following> {
        let (sender, notices) = mpsc::channel();
        let (started, has_started) = mpsc::channel();
        std::thread::scope(|scope| {
            let watching = scope.spawn(move || {
                let session = Session::open(setting)?;
                let mut watcher = Watcher::new(&session, self);
                watcher.refresh()?;
                let _ = started.send(());
                watcher.follow(&notices, is_quiet).map(|()| watcher.following)
            });
            // Quick work could otherwise end before the watcher has seen it begin.
            let _ = has_started.recv();
            let worked = work(&|notice| drop(sender.send(notice.to_owned())));
            drop(sender);
            let following = watching.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            worked.and(following)
        })
    }
}

fn warn(text: &str) {
    let mut screen = Screen::default();
    screen.styled(WARN, "note: ").block("", text);
    let _ = anstream::stderr().write_all(screen.as_str().as_bytes());
}
