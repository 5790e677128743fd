//! One decision: record what jobs have reported, follow each change's lifecycle, and claim what is due.

use std::collections::HashMap;

use super::decision::{Write, beat};
use super::runner_state::{Report, Source, Waits};
use super::safeguard::Safeguard;
use super::{
    AssignedItem, Decision, ExternalEnding, FollowUp, JobKind, Lock, QueueState, RunnerState, Snapshot, Start,
    TargetState,
};
use crate::model::outcome::{Claim, Halt, Landing, Protocol, Stacks, Stage, Step, Talk, gist, total};
use crate::model::record::{Activity, Cancel, FOLLOW_UP, Pick, Spec};
use crate::model::{Key, Lease, Status, Timestamp, clip};

/// How soon to look again at what changes without a write to the map, such as a lock or a lease.
const SOON_MILLIS: u64 = 500;
const MOST_WATCHES: usize = 4;

pub fn schedule(snapshot: Snapshot, target: &TargetState, runner: &RunnerState, now: Timestamp) -> Decision {
    let Snapshot { mut items, has_more, stacks, queue, spent } = snapshot;
    let (decision, at_work, queued, waiting_on_people) = Default::default();
    let mut scheduler = Scheduler { target, runner, now, spent, stacks, decision, at_work, queued, waiting_on_people };
    for report in &runner.reports {
        if let Some(item) = items.iter_mut().find(|item| item.key == report.key && !item.is_read_only) {
            scheduler.record(item, report, &queue);
            scheduler.note_in_stacks(item);
        }
        report.result.clash.iter().for_each(|clash| scheduler.settle(&mut items, clash));
    }
    items.retain(|item| !item.status.is_settled());
    items.iter().for_each(|item| scheduler.count_if_anothers(item));
    // Our own come first, so that the room which they take or give up is known.
    items.sort_by_key(|item| (!scheduler.owns(item), !(scheduler.owns(item) && runner.has_job(item.key))));
    for item in items.iter_mut().filter(|item| item.is_in_scope && Safeguard::ItemIsWritable.holds(!item.is_read_only))
    {
        scheduler.advance(item);
    }
    if has_more && runner.identity.has_agents && !runner.are_agents_down {
        scheduler.decision.can_move = true;
        if scheduler.room() > 0 {
            scheduler.again_soon();
        }
    }
    let room = scheduler.room();
    scheduler.run_queue(&items, &queue);
    scheduler.test_ahead(&items, room);
    scheduler.decision
}

pub(super) struct Scheduler<'a> {
    pub target: &'a TargetState,
    pub runner: &'a RunnerState,
    pub now: Timestamp,
    spent: HashMap<Key, f64>,
    /// It follows the steps that this decision records.
    pub stacks: Stacks,
    pub decision: Decision,
    /// The changes that other runners are working on.
    at_work: usize,
    /// The changes in the merge queue, and those of them that only a person can move on.
    pub queued: Vec<Key>,
    pub waiting_on_people: Vec<Key>,
}

impl Scheduler<'_> {
    fn record(&mut self, item: &mut AssignedItem, Report { source, result, .. }: &Report, queue: &QueueState) {
        let (change, is_open) = (&item.change, !item.status.is_settled());
        let counts = match source {
            Source::Job(start, _) if start.kind == JobKind::Watch => {
                is_open && (start.stage, start.head.as_ref()) == (change.stage, change.head())
            }
            Source::Job(_, id) if !Safeguard::ReportIsNew.holds(!change.reports.contains(id)) => return,
            Source::Job(..) => is_open && Safeguard::ReporterHoldsTheChange.holds(self.owns(item)),
            Source::Queue(head) => {
                let is_as_tested = change.stage == Stage::Queued && change.head() == Some(head);
                is_as_tested && item.is_workable() && queue.is_held_by(&self.runner.identity.token)
            }
            Source::Target => item.has_landed,
        };
        // Money is spent whether or not the work counts.
        let mut steps =
            Vec::from_iter(result.steps.iter().filter(|step| counts || matches!(step, Step::Spent { .. })).cloned());
        // A person who asked to land it while the checks ran has overruled the reviewer.
        let has_passed = change.stage.has_passed() || steps.iter().any(|step| matches!(step, Step::Checked { .. }));
        let is_wanted = change.wanted.is_some() && change.wanted.as_ref() == change.head();
        if matches!(source, Source::Job(start, _) if start.kind == JobKind::CheckAndReview) && is_wanted && has_passed {
            steps.retain(|step| matches!(step, Step::Checked { .. } | Step::Spent { .. }));
        }
        // The branch of a prerequisite goes when that lands, and the target then has what the job could not find.
        if matches!(source, Source::Job(start, _) if start.builds_on.iter().any(|key| !self.is_unlanded(item, *key))) {
            steps.retain(|step| !matches!(step, Step::AwaitsTarget { .. }));
        }
        let cost = total(steps.iter().map(|step| if let Step::Spent { usd, .. } = step { *usd } else { None }));
        *self.spent.entry(item.budget).or_default() += cost.unwrap_or_default();
        if counts {
            steps.extend(result.follow_ups.iter().filter_map(|follow_up| self.open_follow_up(item, follow_up)));
            self.mark_read(item, &result.mail_read);
        }
        if let Source::Job(start, id) = source
            && start.kind != JobKind::Watch
            && steps.iter().any(Step::adds_up)
        {
            steps.push(Step::Reported { job: id.clone() });
        }
        self.put_steps(item, steps);
        match &result.ending {
            Some(ExternalEnding::Landed { commit, branch, arrival }) => {
                self.decision.put_landing(item, commit, branch, *arrival, self.now);
            }
            Some(ExternalEnding::PullClosed) if counts => {
                self.decision.put_step(item, Step::Withdrawn, self.now);
                self.decision.put(item.key, Cancel { reason: "Its pull request was closed.".into(), imported: false });
                item.status = Status::Cancelled;
            }
            _ => return,
        }
        // What waited for it is not in this snapshot.
        self.decision.can_move = true;
        self.decision.again_at(self.now);
    }

    /// Opens it unassigned. The same title from a later turn opens nothing new.
    fn open_follow_up(&mut self, finder: &AssignedItem, follow_up: &FollowUp) -> Option<Step> {
        let title = clip(&gist(&follow_up.title), 200);
        let key = Key::derived(&["follow-up", &finder.key.to_string(), &title]);
        let is_written = self.decision.writes.iter().any(|(subject, _)| subject.key == key);
        if title.is_empty() || is_written || finder.change.follow_ups.iter().any(|id| Key::of_id(id) == Some(key)) {
            return None;
        }
        let (description, labels) = (clip(&follow_up.body, 16_000), vec![FOLLOW_UP.into()]);
        self.decision
            .put(key, Spec { title: title.clone(), description, labels, related: vec![finder.key], ..Spec::default() });
        Some(Step::Found { item: key.id(&title), title })
    }

    fn mark_read(&mut self, item: &mut AssignedItem, given: &[String]) {
        let ids: Vec<_> =
            item.mailbox.unread().map(|mail| mail.letter.id.clone()).filter(|id| given.contains(id)).collect();
        if !ids.is_empty() {
            let talk = Talk::Read { ids };
            item.mailbox.apply(&talk, "", self.now);
            self.decision.put(item.key, talk);
        }
    }

    /// Records `steps`, and all that the rules make follow from them.
    pub(super) fn put_steps(&mut self, item: &mut AssignedItem, steps: impl IntoIterator<Item = Step>) {
        steps.into_iter().for_each(|step| _ = self.decision.put_step(item, step, self.now));
        while item.is_workable()
            && let Some(step) = item.change.follows(&self.target.rules, self.target.landing)
            && self.decision.put_step(item, step, self.now)
        {}
        self.note_in_stacks(item);
    }

    /// The map must agree, since this runner may have paused its pick in a push whose answer was lost.
    pub(super) fn owns(&self, item: &AssignedItem) -> bool {
        item.lease().is_some() && item.runners_pick() == self.runner.leases.pick(item.key)
    }

    /// A lock that has not been looked at counts as taken.
    pub(super) fn is_live(&self, key: Key, lease: Option<Lease>) -> bool {
        let is_locked = || !matches!(self.runner.locks.get(&key), Some(Lock::Ours | Lock::Free));
        let is_live = lease.is_some_and(|lease| lease.is_live(self.now, &self.runner.identity.clone, is_locked));
        let may_take_over = Safeguard::OthersLeaseHasRunOut.holds(!is_live);
        !may_take_over
    }

    fn is_anothers(&self, item: &AssignedItem) -> bool {
        !self.owns(item) && self.is_live(item.key, item.lease())
    }

    fn count_if_anothers(&mut self, item: &AssignedItem) {
        if self.is_anothers(item) {
            self.at_work += 1;
            self.again_soon();
            // What we wait for may be another user's.
            self.decision.can_move |= item.is_in_scope || item.blocks_scope && self.runner.identity.has_agents;
        }
    }

    fn room(&self) -> usize {
        let shared = self.target.rules.max_agents.saturating_sub(self.at_work);
        let taken = self.decision.held.len() + self.decision.wants_locks.len();
        shared.min(self.runner.identity.jobs.unwrap_or(usize::MAX)).saturating_sub(taken)
    }

    pub(super) fn may_start(&self) -> bool {
        self.target.is_usable && !self.runner.is_stopping
    }

    fn advance(&mut self, item: &mut AssignedItem) {
        let (key, is_ours) = (item.key, self.owns(item));
        self.decision.in_flight.insert(key);
        if self.is_anothers(item) || self.waits(item.begins_at(self.now)) {
            return;
        }
        if item.is_workable() && self.target.is_usable {
            let has_moved = matches!(&item.change.halt, Some(Halt::Target(tip, _)) if *tip != self.target.tip);
            // Another runner may know the target better.
            let is_lifted = has_moved && self.is_target_fresh();
            self.put_steps(item, is_lifted.then_some(Step::TargetMoved));
            self.restack(item);
        }
        if let Some(step) = item.news.step(&item.change, self.now).filter(|_| item.is_workable()) {
            self.put_steps(item, [step]);
        }
        let due = self.job_due(item, is_ours);
        if let Some(job) = self.runner.jobs.get(&key).filter(|job| job.kind != JobKind::Watch || due.is_some()) {
            let is_wanted = item.is_workable() && item.change.halt.is_none();
            // The turn that follows has the news, and carries on from this one's work.
            let is_steered = matches!(job.kind, JobKind::Make | JobKind::Answer) && job.news < item.news.count();
            if !is_wanted || is_steered || !job.serves(item.change.stage) {
                self.decision.stops.push(key);
            }
            self.decision.can_move = true;
            self.decision.held.extend(is_ours.then_some(key));
            return;
        }
        if let Some(kind) = due.filter(|_| self.may_start()) {
            self.decision.can_move |= !(kind.may_call_an_agent() && self.runner.are_agents_down);
            self.begin(item, kind);
        }
        if let Some(pick) = self.runner.leases.pick(key).filter(|_| is_ours && !self.decision.held.contains(&key)) {
            // A paused pick keeps other workers off the item, and lets any runner carry on.
            self.decision.put(key, beat(pick, Activity::Paused, self.now));
        }
        if due.is_none() && self.may_start() {
            self.queue_or_watch(item);
        }
    }

    fn job_due(&self, item: &AssignedItem, is_ours: bool) -> Option<JobKind> {
        let change = &item.change;
        if !item.is_workable() || change.halt.is_some() {
            return None;
        }
        let has_mail = item.mailbox.calls_for_a_turn() && !change.stage.is_makers();
        let kind = if has_mail { Some(JobKind::Answer) } else { JobKind::at(change.stage) };
        let may_replay = change.stage == Stage::CatchUp && change.wait.is_none() && change.withheld.is_empty();
        kind.map(|kind| if kind == JobKind::Check && self.may_review(item) { JobKind::CheckAndReview } else { kind })
            .filter(|kind| self.runner.identity.has_agents || !kind.may_call_an_agent())
            .or(may_replay.then_some(JobKind::Replay))
            .filter(|kind| self.prerequisites_allow(item, *kind, is_ours))
    }

    /// Whether a reviewer is needed and could start now. If not, the checks do not wait for one.
    fn may_review(&self, AssignedItem { change, budget, .. }: &AssignedItem) -> bool {
        let (rules, runner) = (&self.target.rules, self.runner);
        let is_limited = change.deferred_until.max(runner.agents_paused_until) > Some(self.now);
        let has_money = rules.max_cost_usd.is_none_or(|limit| self.spent.get(budget).is_none_or(|it| *it < limit));
        let is_needed = rules.review && change.approved.as_ref() != change.head();
        is_needed && runner.identity.has_agents && !runner.are_agents_down && !is_limited && has_money
    }

    fn begin(&mut self, item: &mut AssignedItem, kind: JobKind) {
        let (key, limit) = (item.key, self.target.rules.max_cost_usd.filter(|_| kind.may_call_an_agent()));
        if kind.may_call_an_agent() {
            self.share_rate_limit(item);
        }
        if kind.may_call_an_agent()
            && (self.waits(item.change.deferred_until) || self.waits(self.runner.agents_paused_until))
        {
            return;
        }
        let spent = self.spent.get(&item.budget).copied().unwrap_or_default();
        if let Some(limit) = limit.filter(|limit| spent >= *limit) {
            // The limit may just have been raised.
            if self.is_target_fresh() {
                let why = format!("Agents have cost ${spent:.2}, and max_cost_usd is {limit}. Raise it, and retry.");
                self.put_steps(item, [Step::Halted { why }]);
            }
            return;
        }
        // Others may have taken the room of a claim of ours that had run out.
        if !Safeguard::AgentsHaveRoom.holds(self.room() > 0) {
            return;
        }
        let mut is_later = self.waits(self.waits_of(key).not_before);
        if self.owns(item) {
            let is_safe = self.runner.leases.is_safe(key, self.target.rules.runner_lease_seconds, self.now);
            // Its renewal is a write to the map, and brings the next decision.
            is_later |= !Safeguard::OwnLeaseIsSafe.holds(is_safe);
        } else if is_later || !self.has_lock(key) {
            return;
        } else {
            self.claim(item);
        }
        self.decision.held.insert(key);
        if !is_later {
            self.start(item, kind, limit.map(|limit| limit - spent));
        }
    }

    /// A limit holds for all of this runner's agents, so each change that its clone has begun says when it carries on.
    fn share_rate_limit(&mut self, item: &mut AssignedItem) {
        let (runner, change) = (self.runner, &item.change);
        let is_begun_here = change.claim.as_ref().is_some_and(|claim| claim.clone == runner.identity.clone);
        let until = runner.agents_paused_until.filter(|until| Some(*until) > change.deferred_until.max(Some(self.now)));
        if let Some(until) = until.filter(|_| is_begun_here && !runner.are_agents_down) {
            self.put_steps(item, [Step::Deferred { seconds: until.seconds_since(self.now) + 1 }]);
        }
    }

    pub(super) fn has_lock(&mut self, key: Key) -> bool {
        match self.runner.locks.get(&key) {
            Some(Lock::Ours) => return true,
            // A runner of this clone has it, or an agent that has outlived one.
            Some(Lock::Taken) => {}
            Some(Lock::Free) | None => self.decision.wants_locks.push(key),
        }
        self.again_soon();
        false
    }

    fn claim(&mut self, item: &AssignedItem) {
        let lease_seconds = self.target.rules.runner_lease_seconds.try_into().unwrap_or(u32::MAX);
        let pick = Pick { confirmed: true, lease_seconds, head: Some(self.target.tip.to_string()) };
        let (runner, branch) = (self.runner.identity.clone(), item.branch.first());
        let claim = Box::new(move |pick| {
            let (clone, maker, reviewer) = (runner.clone.clone(), runner.maker.clone(), runner.reviewer.clone());
            Claim { pick, clone, branch: branch.clone(), maker, reviewer }
        });
        self.decision
            .writes
            .push((item.key.into(), Write::Claim { pick, replaces: item.picks.clone(), claim, now: self.now }));
        if !item.has_protocol {
            self.decision.put(item.key, Protocol::CURRENT);
        }
        self.decision.wants_fetch |= !self.target.is_fresh;
    }

    fn start(&mut self, item: &AssignedItem, kind: JobKind, budget: Option<f64>) {
        let (key, stage, head) = (item.key, item.change.stage, item.change.head().cloned());
        let waited_seconds = item.change.since.map_or(0, |since| self.now.seconds_since(since));
        let builds_on = self.builds_on(item, kind);
        self.decision.starts.push(Start {
            key,
            kind,
            budget,
            builds_on,
            stage,
            head,
            news: item.news.count(),
            waited_seconds,
        });
    }

    /// Sees to a change that needs no claim: it waits for the queue, the forge or a person.
    fn queue_or_watch(&mut self, item: &AssignedItem) {
        let (key, change) = (item.key, &item.change);
        let Some(head) = change.head() else { return };
        let uses_forge = self.target.landing == Landing::PullRequest && change.pull.is_some();
        let is_queued = change.stage == Stage::Queued && item.may_land() && !(uses_forge && change.wait.is_some());
        let is_with_people = change.wait.as_ref().is_some_and(|wait| wait.on_person);
        self.queued.extend(is_queued.then_some(key));
        self.waiting_on_people.extend(is_with_people.then_some(key));
        let is_at_forge = !is_queued && matches!(change.stage, Stage::Queued | Stage::AtForge) && item.may_land();
        let is_first = self.stacks.may_follow(key, &[]);
        self.decision.can_move |= is_at_forge && is_first && !is_with_people;

        let waits = self.waits_of(key);
        let is_due = match uses_forge {
            true => !self.waits(waits.next_look),
            false => {
                !(is_queued && is_first)
                    && waits.compared != Some((head.clone(), self.target.tip.clone()))
                    && !self.waits(waits.not_before)
            }
        };
        let watches =
            self.decision.starts.iter().chain(self.runner.jobs.values()).filter(|job| job.kind == JobKind::Watch);
        // A job's end brings the next decision, and with it the next look.
        if is_due && !self.runner.has_job(key) && watches.count() < MOST_WATCHES {
            self.start(item, JobKind::Watch, None);
        }
    }

    /// Whether the target was just fetched. If not, this asks for a fetch and for another decision.
    fn is_target_fresh(&mut self) -> bool {
        if !self.target.is_fresh {
            (self.decision.wants_fetch, self.decision.can_move) = (true, true);
            self.again_soon();
        }
        self.target.is_fresh
    }

    pub(super) fn waits_of(&self, key: Key) -> Waits {
        self.runner.waits.get(&key).cloned().unwrap_or_default()
    }

    /// Whether `until` is still ahead. If so, the next decision comes no later.
    pub(super) fn waits(&mut self, until: Option<Timestamp>) -> bool {
        until.filter(|until| *until > self.now).map(|until| self.decision.again_at(until)).is_some()
    }

    pub(super) fn again_soon(&mut self) {
        self.decision.again_at(self.now.plus_millis(SOON_MILLIS));
    }
}
