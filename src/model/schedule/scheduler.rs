//! One decision: record what jobs have reported, follow each change's lifecycle, and claim what is due.

use std::collections::HashMap;

use super::decision::{Write, beat};
use super::runner_state::{Report, Source, Waits};
use super::safeguard::Safeguard;
use super::{
    AssignedItem, Decision, ExternalEnding, FollowUp, JobKind, Lock, QueueState, RunnerState, Snapshot, Start,
    TargetState,
};
use crate::model::outcome::{Claim, Halt, Landing, Protocol, Stage, Step, Talk, gist, total};
use crate::model::record::{Activity, Cancel, Pick, Spec};
use crate::model::{Key, Lease, Status, Timestamp, clip};

/// How soon to look again at what changes without a write to the map, such as a lock or a lease.
const SOON_MILLIS: u64 = 500;
const MOST_WATCHES: usize = 4;

pub fn schedule(snapshot: Snapshot, target: &TargetState, runner: &RunnerState, now: Timestamp) -> Decision {
    let Snapshot { mut items, has_more, queue, spent } = snapshot;
    let mut scheduler =
        Scheduler { target, runner, now, spent, decision: Decision::default(), at_work: 0, queued: Vec::new() };
    for report in &runner.reports {
        if let Some(item) = items.iter_mut().find(|item| item.key == report.key && !item.is_read_only) {
            scheduler.record(item, report, &queue);
        }
    }
    items.retain(|item| !item.status.is_settled() && item.status != Status::Pending);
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
    scheduler.run_queue(&queue);
    scheduler.decision
}

struct Scheduler<'a> {
    target: &'a TargetState,
    runner: &'a RunnerState,
    now: Timestamp,
    spent: HashMap<Key, f64>,
    decision: Decision,
    /// The changes that other runners are working on.
    at_work: usize,
    /// The changes in the merge queue, each with when it entered.
    queued: Vec<(Option<Timestamp>, Key)>,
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
        let (description, labels) = (clip(&follow_up.body, 16_000), vec!["follow-up".into()]);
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
    fn put_steps(&mut self, item: &mut AssignedItem, steps: impl IntoIterator<Item = Step>) {
        steps.into_iter().for_each(|step| _ = self.decision.put_step(item, step, self.now));
        while item.is_workable()
            && let Some(step) = item.change.follows(&self.target.rules, self.target.landing)
            && self.decision.put_step(item, step, self.now)
        {}
    }

    /// The map must agree, since this runner may have paused its pick in a push whose answer was lost.
    fn owns(&self, item: &AssignedItem) -> bool {
        item.lease().is_some() && item.runners_pick() == self.runner.leases.pick(item.key)
    }

    /// A lock that has not been looked at counts as taken.
    fn is_live(&self, key: Key, lease: Option<Lease>) -> bool {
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

    fn may_start(&self) -> bool {
        self.target.is_usable && !self.runner.is_stopping
    }

    fn advance(&mut self, item: &mut AssignedItem) {
        let (key, is_ours) = (item.key, self.owns(item));
        self.decision.in_flight.insert(key);
        if self.is_anothers(item) {
            return;
        }
        if item.is_workable() && self.target.is_usable {
            let has_moved = matches!(&item.change.halt, Some(Halt::Target(tip, _)) if *tip != self.target.tip);
            // Another runner may know the target better.
            let is_lifted = has_moved && self.is_target_fresh();
            self.put_steps(item, is_lifted.then_some(Step::TargetMoved));
        }
        if let Some(step) = item.news.step(&item.change, self.now).filter(|_| item.is_workable()) {
            self.put_steps(item, [step]);
        }
        let due = self.job_due(item, is_ours);
        if let Some(job) = self.runner.jobs.get(&key).filter(|job| job.kind != JobKind::Watch || due.is_some()) {
            let is_wanted = item.is_workable() && item.change.halt.is_none();
            // The turn that follows has the news, and carries on from this one's work.
            let is_steered = matches!(job.kind, JobKind::Make | JobKind::Answer) && job.news < item.news.count();
            if !is_wanted || is_steered || job.kind != JobKind::Answer && job.stage != item.change.stage {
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
        // An item with an unmet blocker is not claimed, but a runner that already has it carries on.
        if !item.is_workable() || change.halt.is_some() || item.has_unmet_blocker && !is_ours {
            return None;
        }
        let has_mail = item.mailbox.calls_for_a_turn() && !change.stage.is_makers();
        let kind = if has_mail { Some(JobKind::Answer) } else { JobKind::at(change.stage) };
        let may_replay = change.stage == Stage::CatchUp && change.wait.is_none() && change.withheld.is_empty();
        kind.filter(|kind| self.runner.identity.has_agents || !kind.may_call_an_agent())
            .or(may_replay.then_some(JobKind::Replay))
    }

    fn begin(&mut self, item: &mut AssignedItem, kind: JobKind) {
        let (key, limit) = (item.key, self.target.rules.max_cost_usd.filter(|_| kind.may_call_an_agent()));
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

    fn has_lock(&mut self, key: Key) -> bool {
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
        self.decision.starts.push(Start { key, kind, budget, stage, head, news: item.news.count(), waited_seconds });
    }

    /// Sees to a change that needs no claim: it waits for the queue, the forge or a person.
    fn queue_or_watch(&mut self, item: &AssignedItem) {
        let (key, change) = (item.key, &item.change);
        let Some(head) = change.head() else { return };
        let uses_forge = self.target.landing == Landing::PullRequest && change.pull.is_some();
        let is_queued = change.stage == Stage::Queued && item.may_land() && !(uses_forge && change.wait.is_some());
        if is_queued {
            self.queued.push((change.since, key));
        }
        let is_underway = matches!(change.stage, Stage::Queued | Stage::AtForge) && item.may_land();
        self.decision.can_move |= is_underway && !change.wait.as_ref().is_some_and(|wait| wait.on_person);

        let waits = self.waits_of(key);
        let is_due = match uses_forge {
            true => !self.waits(waits.next_look),
            false => {
                !is_queued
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

    /// Takes, keeps or gives up the merge queue, and starts or stops its round.
    fn run_queue(&mut self, queue: &QueueState) {
        let (runner, mut queued) = (self.runner, std::mem::take(&mut self.queued));
        let (is_ours, is_needed) =
            (queue.is_held_by(&runner.identity.token), !queued.is_empty() || runner.round.is_some());
        // Within this clone the lock decides, so only another clone's lease matters.
        let is_elsewhere = queue.lease().filter(|lease| lease.clone != Some(&runner.identity.clone));
        if queue.is_read_only {
            self.decision.is_queue_closed = is_needed;
        } else if !is_needed || runner.is_stopping {
            if is_ours {
                self.decision.claim_queue(queue.key, &runner.identity, 0);
            }
        } else if self.is_live(queue.key, is_elsewhere) {
            self.again_soon();
        } else if self.has_lock(queue.key) {
            self.decision.held.insert(queue.key);
            if !queue.has_protocol {
                self.decision.put_on_queue(queue.key, Protocol::CURRENT);
            }
            if !is_ours || !runner.leases.has(queue.key) {
                self.decision.claim_queue(queue.key, &runner.identity, self.target.rules.runner_lease_seconds);
            }
        }
        let has_queue = self.decision.held.contains(&queue.key);
        if let Some(round) = &runner.round {
            self.decision.stops_round = !has_queue || !round.iter().all(|key| queued.iter().any(|(_, it)| it == key));
        } else if has_queue {
            queued.sort_by_key(|(since, _)| *since);
            let keys = queued.into_iter().map(|(_, key)| key);
            self.decision.round = keys.filter(|key| !self.waits(self.waits_of(*key).not_before)).collect();
            self.decision.wants_fetch |= !self.decision.round.is_empty() && !self.target.is_fresh;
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

    fn waits_of(&self, key: Key) -> Waits {
        self.runner.waits.get(&key).cloned().unwrap_or_default()
    }

    /// Whether `until` is still ahead. If so, the next decision comes no later.
    fn waits(&mut self, until: Option<Timestamp>) -> bool {
        until.filter(|until| *until > self.now).map(|until| self.decision.again_at(until)).is_some()
    }

    fn again_soon(&mut self) {
        self.decision.again_at(self.now.plus_millis(SOON_MILLIS));
    }
}
