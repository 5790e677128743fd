//! Acting on a stored tick: stopping and starting jobs.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::thread;
use std::time::Duration;

use super::tick::Tick;
use super::{Event, Runner, Running};
use crate::error::Result;
use crate::git::{Oid, parse_oid};
use crate::model::Key;
use crate::model::outcome::{Branch, Change, Step};
use crate::ops::outcome::{WorkItem, is_shared, plan_id};
use crate::runner::agent;
use crate::runner::job::{JobKind, JobReport, JobSpec};
use crate::runner::process::Stop;
use crate::store::{ItemFilter, Map, now};
use crate::workspace::Freshness;

/// The most other items that a maker is told of.
const MAX_RELATED: usize = 24;
/// A new branch starts from a target that was fetched no longer ago than this.
const FRESH: Duration = Duration::from_secs(5);

/// What the map has to say to a job.
pub struct Start {
    pub kind: JobKind,
    key: Key,
    item: agent::Item,
    plan: Option<String>,
    change: Change,
    branch: Branch,
    messages: Vec<agent::Message>,
    related: Vec<agent::Related>,
    budget: Option<f64>,
    /// The commits that landed what it depends on.
    builds_on: Vec<Oid>,
    unpushed: Vec<(String, Oid)>,
}

impl Start {
    pub fn of(map: &Map, work_item: &WorkItem, kind: JobKind, budget: Option<f64>) -> Result<Self> {
        let (key, spec) = (work_item.key(), &work_item.entry.spec);
        let (mut messages, mut related, mut builds_on, mut unpushed) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        if matches!(kind, JobKind::Make | JobKind::Answer) {
            for mail in work_item.mailbox.open() {
                let letter = mail.letter.clone();
                let from = letter.from.map_or(Ok(mail.by.clone()), |from| map.id(from))?;
                messages.push(agent::Message {
                    id: letter.id,
                    kind: letter.topic.as_str().into(),
                    from,
                    text: letter.text,
                });
            }
            if spec.plan.is_some() {
                let others =
                    map.list(&ItemFilter { plan: spec.plan, limit: Some(MAX_RELATED), ..ItemFilter::unsettled() })?;
                let others = others.into_iter().filter(|other| other.key != key);
                related = others.map(|other| agent::Related { id: other.id(), title: other.item.spec.title }).collect();
            }
            for entry in map.entries(spec.after.iter().copied())?.into_iter().filter(|entry| entry.has_landed()) {
                let Some(landed) = entry.commit.as_deref().and_then(parse_oid) else { continue };
                builds_on.push(landed);
                if Change::fold(&map.history(entry.key)?).arrival.is_some_and(|arrival| arrival.unpushed) {
                    unpushed.push((entry.id(), landed));
                }
            }
        }
        let (title, description, files) = (spec.title.clone(), spec.description.clone(), spec.files.clone());
        let item = agent::Item { id: work_item.entry.id(), title, description, files };
        let plan = spec.plan.map(|plan| plan_id(map, plan)).transpose()?;
        let (change, branch) = (work_item.change.clone(), work_item.branch());
        Ok(Self { kind, key, item, plan, change, branch, messages, related, budget, builds_on, unpushed })
    }
}

impl Runner<'_> {
    pub(super) fn carry_out(&mut self, tick: Tick) -> Result<()> {
        let is_newly_claimed =
            |start: &Start| start.kind != JobKind::Watch && !self.claims.picks.contains_key(&start.key);
        let claimed: Vec<_> = tick.starts.iter().filter(|start| is_newly_claimed(start)).collect();
        let needs_fetch =
            !claimed.is_empty() && (self.is_target_old() || claimed.iter().any(|start| self.lacks_base(start)));

        (self.claims.picks, self.claims.has_queue, self.can_move) = (tick.picks, tick.has_queue, tick.can_move);
        self.drop_spare_locks();
        for (key, job) in self.running.iter().filter(|(_, job)| job.kind != JobKind::Watch) {
            if !self.claims.picks.contains_key(key) {
                job.lost.raise();
            } else if tick.stops.contains(key) {
                job.stop.raise();
            }
        }
        if let Some((stop, keys)) = &self.round
            && !(self.claims.has_queue && keys.iter().all(|key| tick.in_queue.contains(key)))
        {
            stop.raise();
        }
        self.keep_vigil();

        let wants_round = self.claims.has_queue && self.round.is_none() && !tick.queued.is_empty();
        let fetched = if needs_fetch || tick.wants_fetch || wants_round && self.is_target_old() {
            self.read_target(Freshness::FetchNow)
        } else {
            Ok(())
        };
        if fetched.is_ok() && self.obstacle.is_none() {
            tick.starts.into_iter().for_each(|start| self.start(start));
            if wants_round {
                self.start_round(tick.queued);
            }
            self.keep_vigil();
        }

        for notification in tick.notifications {
            self.chore(move |config| notification.send(config));
        }
        self.tie(&tick.landed);
        let gone: Vec<_> = self.known.difference(&tick.in_flight).copied().collect();
        self.known = tick.in_flight;
        self.tidy(gone);
        fetched
    }

    pub(super) fn is_target_old(&self) -> bool {
        self.target.origin.is_some() && self.timers.fetched.is_none_or(|fetched| fetched.elapsed() > FRESH)
    }

    /// The map can arrive before the code.
    fn lacks_base(&self, start: &Start) -> bool {
        let mut commits = start.builds_on.iter().copied();
        self.target.origin.is_some() && commits.any(|commit| self.repo.contains(self.target.tip, commit) != Ok(true))
    }

    fn keep_vigil(&self) {
        let claimed = self.running.values().filter(|job| job.kind != JobKind::Watch && is_shared(self.store));
        self.vigil.set(self.claims.deadline(self.lease()), claimed.map(|job| job.lost.clone()).collect());
    }

    fn start(&mut self, start: Start) {
        let Start { kind, key, item, plan, change, branch, messages, related, budget, unpushed, .. } = start;
        let lost = Stop::new();
        let stop = lost.child();
        self.stop.also_raise(&stop);
        if let Some(head) = change.head().filter(|_| kind == JobKind::Watch) {
            self.timers.compared.insert(key, (head.clone(), self.target.tip));
        }
        let basis = (change.stage, change.head().cloned());
        let waited = change.since.map_or(0, |since| now().seconds_since(since));
        self.running.insert(key, Running { kind, basis, waited, stop: stop.clone(), lost: lost.clone() });
        let (config, target, forge, lock) =
            (self.config.clone(), self.target.clone(), self.forge.clone(), self.claims.lock(key));
        let spec = JobSpec {
            config,
            target,
            forge,
            key,
            item,
            plan,
            change,
            branch,
            messages,
            related,
            unpushed,
            budget,
            now: now(),
            lock,
            stop,
            lost,
        };
        let events = self.events.0.clone();
        thread::spawn(move || {
            let report = catch_unwind(AssertUnwindSafe(|| spec.carry_out(kind))).unwrap_or_else(|_| JobReport {
                steps: vec![Step::Halted { why: "The runner met a fault of its own.".into() }],
                ..JobReport::default()
            });
            drop(spec);
            let _ = events.send(Event::Job(key, report));
        });
    }
}
