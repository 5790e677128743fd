//! What the scheduler has decided. None of it counts until its records are stored.

use std::collections::{BTreeMap, BTreeSet};

use super::{AssignedItem, Identity, JobKind, TestAhead};
use crate::error::{Error, Result};
use crate::model::outcome::{Arrival, Claim, Commit, QueueClaim, Stage, Step};
use crate::model::record::{Activity, Area, Beat, Body, COMPLETION_LOG, Land, Log, Pick, RecordId, Subject};
use crate::model::{Key, Status, Timestamp};

#[derive(Default)]
pub struct Decision {
    pub(super) writes: Vec<(Subject, Write)>,
    /// The changes, and the queue, that this runner holds afterwards.
    pub held: BTreeSet<Key>,
    /// It would claim these if it had their locks. Take those, and decide again.
    pub wants_locks: Vec<Key>,
    pub starts: Vec<Start>,
    /// Jobs whose work is no longer wanted.
    pub stops: Vec<Key>,
    /// The changes of a round to start, in the queue's order.
    pub round: Vec<Key>,
    pub stops_round: bool,
    pub tests_ahead: Vec<TestAhead>,
    pub stops_ahead: Vec<Key>,
    pub wants_fetch: bool,
    /// The assigned items in this runner's scope that have begun or could.
    pub in_flight: BTreeSet<Key>,
    /// The items whose stage, halt or wait has changed.
    pub moved: BTreeSet<Key>,
    pub landed: Vec<(Key, String)>,
    /// Whether anything can still happen without a person.
    pub can_move: bool,
    /// A newer version has written to the merge queue, and changes wait in it.
    pub is_queue_closed: bool,
    /// When to decide again, even if nothing has happened.
    pub again: Option<Timestamp>,
}

#[derive(Clone, Debug)]
pub struct Start {
    pub key: Key,
    pub kind: JobKind,
    /// What is left of its outcome's budget.
    pub budget: Option<f64>,
    /// The unlanded changes that belong in its base, each after its own.
    pub builds_on: Vec<Key>,
    pub(super) stage: Stage,
    pub(super) head: Option<Commit>,
    /// How much people had told the maker.
    pub(super) news: usize,
    /// How long the change had been at that stage.
    pub(super) waited_seconds: u64,
}

impl Start {
    /// Whether the job has any use for a change that is at `stage` now.
    pub(super) fn serves(&self, stage: Stage) -> bool {
        match self.kind {
            JobKind::Answer => true,
            JobKind::CheckAndReview => matches!(stage, Stage::Check | Stage::Review),
            _ => self.stage == stage,
        }
    }
}

#[expect(clippy::large_enum_variant, reason = "a decision has few writes")]
pub(super) enum Write {
    Record(Body),
    /// A pick, and the records that name it by its id.
    Claim {
        pick: Pick,
        replaces: Vec<RecordId>,
        claim: Box<dyn Fn(RecordId) -> Claim>,
        now: Timestamp,
    },
}

#[derive(Default)]
pub struct Stored {
    /// The picks of the new claims.
    pub picks: BTreeMap<Key, RecordId>,
    pub refused: BTreeMap<Key, Error>,
}

impl Decision {
    pub fn has_writes(&self) -> bool {
        !self.writes.is_empty()
    }

    /// The steps that it records, for the log: each with its item and kind.
    pub fn events(&self) -> impl Iterator<Item = (Key, &'static str, String)> {
        self.writes.iter().filter_map(|(subject, write)| match write {
            // Feedback can quote a pull request, which stays out of the log.
            Write::Record(Body::Step(Step::SentBack { source, .. })) => {
                Some((subject.key, "sent_back", format!("Sent back by: {source:?}")))
            }
            Write::Record(Body::Step(step)) => step.event().map(|(kind, text)| (subject.key, kind, text)),
            _ => None,
        })
    }

    /// Hands each record to `put`, with those that it replaces. A refusal costs only the item that it is about.
    pub fn store(&mut self, mut put: impl FnMut(Subject, Body, Vec<RecordId>) -> Result<RecordId>) -> Result<Stored> {
        let mut stored = Stored::default();
        for (subject, write) in &self.writes {
            let mut put = |body: Body, replaces| put(*subject, body, replaces);
            let written = match write {
                _ if stored.refused.contains_key(&subject.key) => continue,
                Write::Record(body) => put(body.clone(), Vec::new()),
                Write::Claim { pick, replaces, claim, now } => {
                    put(pick.clone().into(), replaces.clone()).and_then(|pick| {
                        stored.picks.insert(subject.key, pick);
                        put(Step::Claimed(claim(pick)).into(), Vec::new())?;
                        put(beat(pick, Activity::Running, *now).into(), Vec::new())
                    })
                }
            };
            match written {
                Err(error) if error.from_cache => return Err(error),
                Err(error) => drop(stored.refused.insert(subject.key, error)),
                Ok(_) => {}
            }
        }
        self.held.retain(|key| !stored.refused.contains_key(key));
        self.starts.retain(|start| !stored.refused.contains_key(&start.key));
        self.tests_ahead.retain(|test| test.line.iter().all(|key| !stored.refused.contains_key(key)));
        self.landed.retain(|(key, _)| !stored.refused.contains_key(key));
        Ok(stored)
    }

    pub(super) fn put(&mut self, key: Key, body: impl Into<Body>) {
        self.writes.push((key.into(), Write::Record(body.into())));
    }

    /// Records `step`, unless events have overtaken it. Tells whether it did.
    pub(super) fn put_step(&mut self, item: &mut AssignedItem, step: Step, now: Timestamp) -> bool {
        if !item.change.accepts(&step) {
            return false;
        }
        let before = (item.change.stage, item.change.halt.clone(), item.change.wait.clone());
        item.change.apply(&step, now);
        if before != (item.change.stage, item.change.halt.clone(), item.change.wait.clone()) || step == Step::Dropped {
            self.moved.insert(item.key);
        }
        self.put(item.key, step);
        true
    }

    pub(super) fn put_landing(
        &mut self,
        item: &mut AssignedItem,
        commit: &str,
        branch: &str,
        arrival: Arrival,
        now: Timestamp,
    ) {
        if std::mem::replace(&mut item.has_landed, true) {
            return;
        }
        let summary = Some(item.change.description(None)).filter(|summary| !summary.is_empty());
        let summary = summary.unwrap_or_else(|| format!("Landed on {branch}."));
        self.put(
            item.key,
            Log { category: COMPLETION_LOG.into(), summary, commit: Some(commit.into()), ..Log::default() },
        );
        self.put_step(item, Step::Arrived(arrival), now);
        self.put(item.key, Land { commit: commit.into(), branch: branch.into() });
        item.status = Status::Closed;
        self.landed.push((item.key, commit.into()));
        self.moved.insert(item.key);
    }

    pub(super) fn put_on_queue(&mut self, queue: Key, body: impl Into<Body>) {
        self.writes.push((Subject::new(Area::Queues, queue), Write::Record(body.into())));
    }

    /// A claim of no seconds gives the queue up.
    pub(super) fn claim_queue(&mut self, queue: Key, runner: &Identity, lease_seconds: u64) {
        self.put_on_queue(
            queue,
            QueueClaim { token: runner.token.clone(), clone: runner.clone.clone(), lease_seconds },
        );
    }

    pub(super) fn again_at(&mut self, at: Timestamp) {
        self.again = Some(self.again.map_or(at, |sooner| sooner.min(at)));
    }
}

pub(super) fn beat(pick: RecordId, activity: Activity, now: Timestamp) -> Beat {
    Beat { pick, activity, renewed: Some(now), ..Beat::default() }
}
