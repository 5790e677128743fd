//! What one runner knows that is not in the map: its jobs, their results, its locks and when to try things again.

use std::collections::{BTreeMap, BTreeSet};

use super::{Decision, Leases, Start, Stored, TestAhead};
use crate::model::outcome::{Arrival, Clash, Commit, Made, Stage, Step};
use crate::model::{Key, Timestamp};

/// How long an item is left alone after its records could not be stored.
const REFUSED_MILLIS: u64 = 30_000;
/// How long until agents that cannot run, as when they are signed out, are tried again.
const AGENTS_DOWN_SECONDS: u64 = 30;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JobKind {
    Make,
    /// The maker is called only to read its messages.
    Answer,
    /// Catching up, for a runner that has no agent to call on a conflict.
    Replay,
    Check,
    Review,
    /// Both at once. A pass of the checks is reported before the job ends.
    CheckAndReview,
    Publish,
    /// A look at the pull request or the target, which needs no claim.
    Watch,
}

impl JobKind {
    pub(super) fn at(stage: Stage) -> Option<Self> {
        match stage {
            Stage::Make | Stage::Revise | Stage::CatchUp | Stage::Adopt => Some(Self::Make),
            Stage::Check => Some(Self::Check),
            Stage::Review => Some(Self::Review),
            Stage::Cleared => Some(Self::Publish),
            Stage::AtForge | Stage::Ready | Stage::Queued => None,
        }
    }

    pub fn builds_a_base(self) -> bool {
        matches!(self, Self::Make | Self::Replay)
    }

    pub fn may_call_an_agent(self) -> bool {
        matches!(self, Self::Make | Self::Answer | Self::Review | Self::CheckAndReview)
    }
}

#[derive(Clone, Debug, Default)]
pub struct JobResult {
    pub steps: Vec<Step>,
    pub follow_ups: Vec<FollowUp>,
    pub ending: Option<ExternalEnding>,
    /// Why its prerequisites make no base.
    pub clash: Option<Clash>,
    /// The letters that a maker got in a turn which it finished.
    pub mail_read: Vec<String>,
    /// How long to leave the item after a passing trouble that is no fault of its own.
    pub pause_millis: u64,
    /// The agent's program cannot run at all.
    pub is_agent_down: bool,
}

#[derive(Clone, Debug)]
pub struct FollowUp {
    pub title: String,
    pub body: String,
}

/// An end that has come about outside the map, and is yet to be recorded.
#[derive(Clone, Debug)]
pub enum ExternalEnding {
    Landed { commit: String, branch: String, arrival: Arrival },
    PullClosed,
}

/// What a runner knows of an item's file lock, which all runners of a clone share.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lock {
    Ours,
    Free,
    Taken,
}

#[derive(Clone, Debug)]
pub struct Identity {
    /// Differs for every runner.
    pub token: String,
    pub clone: String,
    pub maker: String,
    pub reviewer: String,
    /// The most changes that it works on at once, within the repository's own limit.
    pub jobs: Option<usize>,
    pub has_agents: bool,
}

pub struct RunnerState {
    pub identity: Identity,
    pub leases: Leases,
    pub locks: BTreeMap<Key, Lock>,
    /// The changes in the merge queue's round, while one is running.
    pub round: Option<Vec<Key>>,
    pub is_stopping: bool,
    pub(super) jobs: BTreeMap<Key, Start>,
    /// The changes that are being tested ahead of the queue, each at this commit.
    pub(super) tests_ahead: BTreeMap<Key, Commit>,
    pub(super) reports: Vec<Report>,
    pub(super) waits: BTreeMap<Key, Waits>,
    pub(super) agents_paused_until: Option<Timestamp>,
    pub(super) are_agents_down: bool,
    reports_made: u64,
}

/// A result that is yet to be stored.
pub(super) struct Report {
    pub key: Key,
    pub source: Source,
    pub result: JobResult,
}

pub(super) enum Source {
    /// With an id for the report, since a push can arrive although its answer does not.
    Job(Start, String),
    /// The merge queue, on this commit of the change.
    Queue(Commit),
    /// A look at the target's history.
    Target,
}

#[derive(Clone, Default)]
pub(super) struct Waits {
    pub not_before: Option<Timestamp>,
    pub next_look: Option<Timestamp>,
    /// The change's commit and the target's at the last look.
    pub compared: Option<(Commit, Commit)>,
    pub tested_ahead: Option<Commit>,
}

impl RunnerState {
    pub fn new(identity: Identity) -> Self {
        let (leases, locks, round, is_stopping, jobs, tests_ahead, reports, waits) = Default::default();
        let (agents_paused_until, are_agents_down, reports_made) = Default::default();
        Self {
            identity,
            leases,
            locks,
            round,
            is_stopping,
            jobs,
            tests_ahead,
            reports,
            waits,
            agents_paused_until,
            are_agents_down,
            reports_made,
        }
    }

    pub fn is_busy(&self) -> bool {
        !self.jobs.is_empty() || self.round.is_some() || !self.tests_ahead.is_empty()
    }

    pub fn has_job(&self, key: Key) -> bool {
        self.jobs.contains_key(&key)
    }

    /// The items of which it has something to record.
    pub fn reported(&self) -> BTreeSet<Key> {
        self.reports.iter().map(|report| report.key).collect()
    }

    /// The changes that those were built on, which may have landed since.
    pub fn reported_layers(&self) -> Vec<Key> {
        let stacks = self.reports.iter().flat_map(|report| &report.result.steps).filter_map(|step| match step {
            Step::Made(Made { stack, .. }) | Step::CaughtUp { stack, .. } => stack.as_ref(),
            _ => None,
        });
        stacks.flat_map(|stack| &stack.layers).map(|layer| layer.item).collect()
    }

    /// The most changes that it could begin, if `running` are being worked on by all runners together.
    pub fn most_room(&self, max_agents: usize, running: usize) -> usize {
        let own = self
            .identity
            .jobs
            .map_or(usize::MAX, |most| most.saturating_sub(self.leases.changes()) + self.reports.len());
        (max_agents.saturating_sub(running) + self.reports.len()).min(own)
    }

    /// Takes in a decision once its records are stored. The leases are for the caller to bring up to date.
    pub fn apply(&mut self, decision: &Decision, stored: &Stored, now: Timestamp) {
        self.reports.clear();
        self.waits.retain(|key, _| decision.in_flight.contains(key));
        stored.refused.keys().for_each(|key| self.pause(*key, now.plus_millis(REFUSED_MILLIS)));
    }

    pub fn pause(&mut self, key: Key, until: Timestamp) {
        self.waits.entry(key).or_default().not_before = Some(until);
    }

    pub fn look_again(&mut self, key: Key) {
        self.waits.entry(key).or_default().next_look = None;
    }

    pub fn begin_job(&mut self, start: Start, target_tip: Commit) {
        if start.kind == JobKind::Watch {
            self.waits.entry(start.key).or_default().compared = start.head.clone().map(|head| (head, target_tip));
        }
        self.jobs.insert(start.key, start);
    }

    pub fn end_job(&mut self, key: Key, result: JobResult, now: Timestamp) {
        let Some(start) = self.jobs.remove(&key) else { return };
        let (resume, waits) = (now.plus_millis(result.pause_millis), self.waits.entry(key).or_default());
        // The longer a pull request has waited, the less often the forge is asked.
        let patience = if start.kind == JobKind::Watch { (start.waited_seconds / 10).clamp(1, 60) } else { 0 };
        waits.next_look = Some(resume.max(now.plus_seconds(patience)));
        if result.pause_millis > 0 {
            (waits.not_before, waits.compared) = (Some(resume), None);
        }
        let limited = result
            .steps
            .iter()
            .find_map(|step| if let Step::Deferred { seconds } = step { Some(*seconds) } else { None });
        if let Some(seconds) = limited.or(result.is_agent_down.then_some(AGENTS_DOWN_SECONDS)) {
            self.agents_paused_until = Some(now.plus_seconds(seconds));
        }
        if start.kind.may_call_an_agent() {
            self.are_agents_down = result.is_agent_down;
        }
        self.report_from_job(start, result);
    }

    /// What a job that is still running has found so far.
    pub fn report_progress(&mut self, key: Key, step: Step) {
        if let Some(start) = self.jobs.get(&key).cloned() {
            self.report_from_job(start, JobResult { steps: vec![step], ..JobResult::default() });
        }
    }

    fn report_from_job(&mut self, start: Start, result: JobResult) {
        self.reports_made += 1;
        let id = format!("{}-{}", self.identity.token, self.reports_made);
        self.reports.push(Report { key: start.key, source: Source::Job(start, id), result });
    }

    pub fn begin_test_ahead(&mut self, TestAhead { key, head, .. }: &TestAhead) {
        self.waits.entry(*key).or_default().tested_ahead = Some(head.clone());
        self.tests_ahead.insert(*key, head.clone());
    }

    pub fn end_test_ahead(&mut self, key: Key) {
        self.tests_ahead.remove(&key);
    }

    pub fn are_agents_down(&self) -> bool {
        self.are_agents_down
    }

    /// What the merge queue has found of a change at the commit `head`.
    pub fn report_from_queue(&mut self, key: Key, head: Commit, result: JobResult) {
        self.reports.push(Report { key, source: Source::Queue(head), result });
    }

    /// What came of putting an outcome's ready changes together.
    pub fn report_clash(&mut self, clash: Clash) {
        let (key, result) = (clash.later.item, JobResult { clash: Some(clash), ..JobResult::default() });
        self.reports.push(Report { key, source: Source::Target, result });
    }

    /// What the target's history says of a change that had landed.
    pub fn report_from_target(&mut self, key: Key, step: Step) {
        let result = JobResult { steps: vec![step], ..JobResult::default() };
        self.reports.push(Report { key, source: Source::Target, result });
    }
}
