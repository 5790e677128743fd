//! One tick: a single transaction that records reports, follows the lifecycle, and claims what is due.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use super::Runner;
use super::start::Start;
use crate::error::Result;
use crate::git::Oid;
use crate::model::outcome::{Halt, Landing, Stage, Step};
use crate::model::record::RecordId;
use crate::model::{Key, Status};
use crate::ops::outcome::{WorkItem, is_shared};
use crate::runner::job::JobKind;
use crate::runner::notify::Notification;
use crate::runner::queue::{Label, QueueEntry};
use crate::store::Tx;
use crate::workspace::oid;

/// How soon to look again at something that changes without a write to the map, such as a lock or a lease.
const SOON: Duration = Duration::from_millis(500);

/// What a transaction decided. It counts only once that is stored.
#[derive(Default)]
pub struct Tick {
    pub renews: bool,
    pub picks: HashMap<Key, RecordId>,
    pub has_queue: bool,
    pub starts: Vec<Start>,
    /// Jobs whose work is no longer wanted.
    pub stops: Vec<Key>,
    pub queued: Vec<QueueEntry>,
    pub notifications: Vec<Notification>,
    pub landed: Vec<(Key, String)>,
    pub in_flight: HashSet<Key>,
    pub can_move: bool,
    pub again: Option<Instant>,
    /// Also those of the queue that sit out this round.
    pub in_queue: HashSet<Key>,
    pub wants_fetch: bool,
    /// The changes that all runners together are working on.
    at_work: usize,
}

impl Tick {
    /// Takes over what is left to tell of another stored transaction.
    pub fn absorb(&mut self, other: Self) {
        self.landed.extend(other.landed);
        self.notifications.extend(other.notifications);
    }

    pub fn again_at(&mut self, at: Instant) {
        self.again = Some(self.again.map_or(at, |sooner| sooner.min(at)));
    }

    pub fn again_soon(&mut self) {
        self.again_at(Instant::now() + SOON);
    }

    /// Whether `until` is still ahead. If so, the next tick comes no later.
    pub fn waits(&mut self, until: Option<&Instant>) -> bool {
        until.filter(|until| **until > Instant::now()).map(|until| self.again_at(*until)).is_some()
    }
}

impl Runner<'_> {
    pub(super) fn tick(&mut self) -> Result<()> {
        self.follow_target()?;
        self.land()?;
        self.follow_target()?;
        let target_seen = self.target.current_tip(self.repo)?;
        let (began, before) = (crate::store::now(), self.store.tip()?);
        let renews = self.claims.need_renewal(self.lease());
        let decide = |tx: &mut Tx| Ok((self.decide(tx, renews)?, tx.has_changes(), tx.tip()?));
        // A confirmed write of nothing would cost a call to the remote.
        let decided = match is_shared(self.store).then(|| self.store.preview(&self.worker, decide)) {
            Some(Ok((tick, false, seen))) => Ok((tick, false, seen)),
            _ => self.commit(decide),
        };
        let (mut tick, wrote, seen) = match decided {
            Ok(decided) => decided,
            Err(error) => {
                self.drop_spare_locks();
                return Err(error);
            }
        };
        if renews || self.claims.is_empty() {
            self.claims.renewed = began;
        }
        if wrote && seen != before && is_shared(self.store) {
            self.timers.fetched = None;
        }
        tick.absorb(std::mem::take(&mut self.aftermath));
        self.finished.clear();
        self.timers.next_tick = tick.again;
        // Our own write calls for no further tick while a job's end is sure to bring one.
        let will_be_woken = !tick.starts.is_empty() || self.is_busy();
        let is_ours = |tip: &Oid| {
            wrote && will_be_woken && self.repo.parents(*tip).is_ok_and(|parents| parents == seen.as_slice())
        };
        let seen = self.store.tip()?.filter(is_ours).or(seen);
        self.timers.seen = Some((seen, target_seen));
        self.carry_out(tick)
    }

    pub(super) fn drop_spare_locks(&self) {
        let queue = self.claims.has_queue.then(|| self.queue_key());
        self.claims.keep_locks(|key| self.claims.picks.contains_key(&key) || Some(key) == queue);
    }

    fn decide(&self, tx: &mut Tx, renews: bool) -> Result<Tick> {
        let mut tick = Tick { renews, ..Tick::default() };
        self.record_reports(tx, &mut tick)?;
        let ours: HashMap<_, _> = self.options.scope.assigned(tx)?.into_iter().collect();
        let (mut begun, mut fresh) = (Vec::new(), Vec::new());
        for (key, status) in tx.assigned(None, None)? {
            match status {
                Status::Pending => {}
                Status::Ready => fresh.extend(ours.contains_key(&key).then_some(key)),
                _ => begun.push(WorkItem::load(tx, key)?),
            }
        }
        for work_item in begun.iter().filter(|work_item| self.is_anothers(work_item, tx.now())) {
            tick.at_work += 1;
            tick.again_soon();
            // What we wait for may be another user's.
            tick.can_move |=
                self.options.with_agents && tx.dependents(work_item.key())?.iter().any(|key| ours.contains_key(key));
        }
        // Our own come first, so that the room which they give up is known.
        begun.sort_by_key(|work_item| !self.owns(work_item));
        for work_item in begun.into_iter().filter(|work_item| ours.contains_key(&work_item.key())) {
            self.advance(tx, &mut tick, work_item)?;
        }
        if fresh.len() > self.room(&tick) && self.room(&tick) > 0 {
            let chains = tx.graph(None)?.chain_lengths();
            let ranks = tx.entries(fresh.iter().copied())?.into_iter().map(|entry| (entry.key, entry.spec.priority));
            let ranks: HashMap<_, _> = ranks.collect();
            fresh.sort_by_key(|key| Reverse((ranks.get(key).copied(), chains.get(key).copied())));
        }
        for key in fresh {
            if self.room(&tick) == 0 {
                tick.can_move |= self.options.with_agents;
                break;
            }
            let work_item = WorkItem::load(tx, key)?;
            self.advance(tx, &mut tick, work_item)?;
        }
        if (!tick.in_queue.is_empty() || self.round.is_some()) && !self.stop.is_raised() {
            self.hold_queue(tx, &mut tick)?;
        } else if self.owns_queue(tx)? {
            self.put_queue_claim(tx, 0)?;
        }
        Ok(tick)
    }

    fn room(&self, tick: &Tick) -> usize {
        let shared = self.target.rules.max_agents.saturating_sub(tick.at_work);
        shared.min(self.options.jobs.unwrap_or(usize::MAX)).saturating_sub(tick.picks.len())
    }

    fn advance(&self, tx: &mut Tx, tick: &mut Tick, mut work_item: WorkItem) -> Result<()> {
        let (key, owned) = (work_item.key(), self.owns(&work_item));
        tick.in_flight.insert(key);
        if self.is_anothers(&work_item, tx.now()) {
            tick.can_move = true;
            return Ok(());
        }
        if work_item.is_workable() && self.obstacle.is_none() {
            let has_moved = matches!(&work_item.change.halt, Some(Halt::Target(tip, _)) if oid(tip) != self.target.tip);
            // Another runner may know the target better.
            if has_moved && self.is_target_old() {
                (tick.wants_fetch, tick.can_move) = (true, true);
                tick.again_soon();
            }
            let lifted = (has_moved && !self.is_target_old()).then_some(Step::TargetMoved);
            self.put_steps(tx, tick, &mut work_item, lifted.into_iter().collect())?;
        }
        let kind = self.kind(&work_item, owned);
        if let Some(job) = self.running.get(&key).filter(|job| job.kind != JobKind::Watch || kind.is_some()) {
            let is_wanted = work_item.is_workable() && work_item.change.halt.is_none();
            if !is_wanted || job.kind != JobKind::Answer && job.basis.0 != work_item.change.stage {
                tick.stops.push(key);
            }
            tick.can_move = true;
            return if owned { self.keep(tx, tick, key) } else { Ok(()) };
        }
        if let Some(kind) = kind.filter(|_| self.obstacle.is_none() && !self.stop.is_raised()) {
            tick.can_move = true;
            if self.begin(tx, tick, &mut work_item, kind)? {
                return Ok(());
            }
        }
        if owned {
            self.park(tx, key)?;
        }
        if kind.is_none() && self.obstacle.is_none() && !self.stop.is_raised() {
            self.attend(tx, tick, &work_item)?;
        }
        Ok(())
    }

    fn kind(&self, work_item: &WorkItem, owned: bool) -> Option<JobKind> {
        let change = &work_item.change;
        // A pick stands when its item gets a new blocker, but none begins.
        if !work_item.is_workable() || change.halt.is_some() || work_item.entry.waiting && !owned {
            return None;
        }
        let has_mail = work_item.mailbox.calls_for_a_turn() && !change.stage.is_makers();
        let kind = if has_mail { Some(JobKind::Answer) } else { JobKind::at(change.stage) };
        let may_replay = change.stage == Stage::CatchUp && change.wait.is_none() && change.withheld.is_empty();
        kind.filter(|kind| self.options.with_agents || !kind.may_call_an_agent())
            .or(may_replay.then_some(JobKind::Replay))
    }

    /// Tells whether this runner holds the change afterwards.
    fn begin(&self, tx: &mut Tx, tick: &mut Tick, work_item: &mut WorkItem, kind: JobKind) -> Result<bool> {
        let (key, owned, mut budget) = (work_item.key(), self.owns(work_item), None);
        if kind.may_call_an_agent() {
            let deferred = work_item.change.deferred_until.filter(|until| *until > tx.now());
            let deferred = deferred
                .map(|until| Instant::now() + Duration::from_millis(until.millis().abs_diff(tx.now().millis())));
            if tick.waits(deferred.as_ref()) || tick.waits(self.timers.agents_paused_until.as_ref()) {
                return Ok(false);
            }
            if let Some(limit) = self.target.rules.max_cost_usd {
                let spent = work_item.budget_spent(tx)?.unwrap_or(0.0);
                if spent >= limit && self.is_target_old() {
                    // The limit may just have been raised.
                    tick.wants_fetch = true;
                    tick.again_soon();
                    return Ok(false);
                } else if spent >= limit {
                    let why = format!("Agents have cost ${spent:.2}, and max_cost_usd is {limit}. Raise it to go on.");
                    return self.put_steps(tx, tick, work_item, vec![Step::Halted { why }]).map(|()| false);
                }
                budget = Some(limit - spent);
            }
        }
        let backs_off = tick.waits(self.timers.not_before.get(&key));
        if owned {
            self.keep(tx, tick, key)?;
        } else if backs_off || self.room(tick) == 0 || !self.claim(tx, tick, work_item)? {
            return Ok(false);
        }
        if !backs_off {
            tick.starts.push(Start::of(tx, work_item, kind, budget)?);
            if matches!(kind, JobKind::Make | JobKind::Answer) {
                work_item.mark_read(tx)?;
            }
        }
        Ok(true)
    }

    /// Sees to a change that needs no claim: it waits for the queue, the forge or a person.
    fn attend(&self, tx: &mut Tx, tick: &mut Tick, work_item: &WorkItem) -> Result<()> {
        let (key, change) = (work_item.key(), &work_item.change);
        let Some(head) = change.head() else { return Ok(()) };
        let uses_forge = self.target.landing == Landing::PullRequest && change.pull.is_some();
        let is_queued = change.stage == Stage::Queued && work_item.may_land() && !(uses_forge && change.wait.is_some());
        if is_queued {
            tick.in_queue.insert(key);
            if !tick.waits(self.timers.not_before.get(&key)) {
                let label = Label::new(&work_item.entry.id(), &work_item.entry.spec.title, change, oid(head));
                tick.queued.push(QueueEntry { key, label, branch: work_item.branch(), change: change.clone() });
            }
        }
        let is_underway = matches!(change.stage, Stage::Queued | Stage::AtForge) && work_item.may_land();
        tick.can_move |= is_underway && !change.wait.as_ref().is_some_and(|wait| wait.on_person);

        let is_due = match uses_forge {
            true => !tick.waits(self.timers.next_look.get(&key)),
            false => !is_queued && self.timers.compared.get(&key) != Some(&(head.clone(), self.target.tip)),
        };
        let looks = tick.starts.iter().map(|start| start.kind).chain(self.running.values().map(|job| job.kind));
        // A job's end brings the next tick, and with it the next look.
        if is_due && !self.running.contains_key(&key) && looks.filter(|kind| *kind == JobKind::Watch).count() < 4 {
            tick.starts.push(Start::of(tx, work_item, JobKind::Watch, None)?);
        }
        Ok(())
    }
}
