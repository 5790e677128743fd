//! Landing what a round of the merge queue has passed, behind a fence: the queue is still ours, and each change is
//! still wanted at the commit that was tested.

use std::thread;
use std::time::{Duration, Instant};

use super::tick::Tick;
use super::{Event, Runner};
use crate::error::{Code, Error, Result};
use crate::git::{Oid, RefUpdate, parse_oid};
use crate::model::Key;
use crate::model::outcome::{Landing, Stage, Step, Wait, sentence};
use crate::ops::outcome::{WorkItem, is_shared};
use crate::runner::forge::{self, Merge};
use crate::runner::job::refusal_step;
use crate::runner::queue::local::{self, Advance};
use crate::runner::queue::{Findings, Prefix, QueueEntry, Round, arrival};
use crate::store::Tx;
use crate::workspace::{Freshness, Origin, Swap, Target, commit};

/// How long a change that could not land just now stays out of the queue's rounds.
const PAUSE: Duration = Duration::from_secs(2);

impl Runner<'_> {
    pub(super) fn start_round(&mut self, mut entries: Vec<QueueEntry>) {
        entries.sort_by_key(|entry| entry.change.since);
        let stop = self.stop.child();
        self.round = Some((stop.clone(), entries.iter().map(|entry| entry.key).collect()));
        let (round, events) =
            (Round { config: self.config.clone(), target: self.target.clone(), entries, stop }, self.events.0.clone());
        thread::spawn(move || {
            let findings = thread::scope(|scope| scope.spawn(|| round.run()).join());
            let findings = findings.unwrap_or_else(|_| Err(Error::internal("the merge queue met a fault of its own")));
            let _ = events.send(Event::Round(Box::new(round.target), findings));
        });
    }

    pub(super) fn round_ended(&mut self, target: Target, findings: Result<Findings>) {
        let was_stopped = self.round.take().is_some_and(|(stop, _)| stop.is_raised());
        match findings {
            _ if was_stopped => {}
            Ok(findings) => self.findings = Some((target, findings)),
            Err(error) => {
                self.warn(format!("Trying again: {error}"));
                self.known.clone().into_iter().for_each(|key| self.pause(key, PAUSE));
            }
        }
    }

    /// Findings that cannot be used are dropped. The next round costs little, since passes are remembered.
    pub(super) fn land(&mut self) -> Result<()> {
        let Some((target, findings)) = self.findings.take() else { return Ok(()) };
        if (&target.branch, target.landing) != (&self.target.branch, self.target.landing) || self.obstacle.is_some() {
            return Ok(());
        }
        let mut after = std::mem::take(&mut self.aftermath);
        let landed = self.settle(&target, findings, &mut after);
        self.aftermath = after;
        match landed {
            Err(error) if error.code == Code::InvalidTransition => Ok(()),
            other => other,
        }
    }

    fn settle(&mut self, target: &Target, findings: Findings, after: &mut Tick) -> Result<()> {
        let Findings { passed, culprit, landed, mut steps } = findings;
        let has_all_landed = match (&target.origin, passed.is_empty()) {
            (_, true) => target.current_tip(self.repo)? == Some(target.tip),
            (None, _) => self.land_locally(target, &passed, &mut steps, after)?,
            (Some(origin), _) if target.landing == Landing::Push => {
                self.push(target, origin, &passed, &mut steps, after)?
            }
            (Some(_), _) => self.merge_pulls(target, &passed, &mut steps, after)?,
        };
        steps.extend(culprit.filter(|_| has_all_landed));
        if !has_all_landed {
            steps.extend(passed.iter().map(|prefix| (prefix.entry.key, Step::Missed)));
        }
        if steps.is_empty() && landed.is_empty() {
            return Ok(());
        }
        self.store_with(after, |tx, tick| {
            for Prefix { entry, commit } in &landed {
                self.put_found(tx, tick, target, entry.key, &commit.to_string())?;
            }
            for (key, step) in &steps {
                let mut work_item = WorkItem::load(tx, *key)?;
                if self.owns_queue(tx)? && work_item.change.stage == Stage::Queued && work_item.is_workable() {
                    self.put_steps(tx, tick, &mut work_item, vec![step.clone()])?;
                }
            }
            Ok(())
        })
    }

    fn fence(&self, tx: &Tx, prefixes: &[Prefix]) -> Result<()> {
        let mut stands = self.owns_queue(tx)?;
        for Prefix { entry, .. } in prefixes {
            let work_item = WorkItem::load(tx, entry.key)?;
            let is_as_tested =
                work_item.change.stage == Stage::Queued && work_item.change.head() == Some(&commit(entry.label.head));
            stands &= is_as_tested && work_item.may_land();
        }
        if stands { Ok(()) } else { Err(Error::invalid("the merge queue has changed")) }
    }

    /// Where landing takes two steps, the fence is a record right before it, after which nobody can hold it back.
    fn write_and_push(&self, prefixes: &[Prefix]) -> Result<()> {
        self.commit(|tx| {
            self.fence(tx, prefixes)?;
            for prefix in prefixes {
                let step = Step::Landing { tree: commit(self.repo.tree_of(prefix.commit)?), seconds: self.lease() };
                WorkItem::load(tx, prefix.entry.key)?.put(tx, step)?;
            }
            self.put_queue_claim(tx, self.lease())
        })
    }

    fn put_landings(&self, tx: &mut Tx, tick: &mut Tick, target: &Target, prefixes: &[Prefix]) -> Result<()> {
        let arrival = arrival::by_queue(self.repo, target);
        prefixes.iter().try_for_each(|prefix| {
            self.put_landing(tx, tick, prefix.entry.key, &prefix.commit.to_string(), &target.branch, arrival)
        })
    }

    fn put_found(&self, tx: &mut Tx, tick: &mut Tick, target: &Target, key: Key, commit: &str) -> Result<()> {
        let change = WorkItem::load(tx, key)?.change;
        let arrival = arrival::found(self.repo, &self.config.state_dirs, target, &change, parse_oid(commit));
        self.put_landing(tx, tick, key, commit, &target.branch, arrival)
    }

    fn store_with(&self, after: &mut Tick, mut change: impl FnMut(&mut Tx, &mut Tick) -> Result<()>) -> Result<()> {
        let tick = self.commit(|tx| {
            let mut tick = Tick::default();
            change(tx, &mut tick).map(|()| tick)
        })?;
        after.absorb(tick);
        Ok(())
    }

    /// The branch moves inside the transaction, so that no cancel can come between the fence and the landing.
    fn land_locally(
        &mut self,
        target: &Target,
        passed: &[Prefix],
        steps: &mut Vec<(Key, Step)>,
        after: &mut Tick,
    ) -> Result<bool> {
        if is_shared(self.store) {
            self.write_and_push(passed)?;
        }
        let mut refusal = None;
        for count in (1..=passed.len()).rev() {
            let (batch, tip) = (&passed[..count], passed[count - 1].commit);
            let (advance, tick) = self.store.write(&self.worker, |tx| {
                self.fence(tx, batch)?;
                let mut tick = Tick::default();
                let advance = match target.current_tip(self.repo)? == Some(tip) {
                    true => Advance::Done,
                    false => local::advance(self.repo, &target.branch, target.tip, tip)?,
                };
                if advance == Advance::Done {
                    self.put_landings(tx, &mut tick, target, batch)?;
                }
                Ok((advance, tick))
            })?;
            after.absorb(tick);
            match advance {
                Advance::Done => break,
                Advance::Moved => return Ok(false),
                // A checkout's own edits may be in the way of the last change alone.
                Advance::Refused(why) => refusal = Some((batch[count - 1].entry.key, why)),
            }
        }
        let Some((key, why)) = refusal else { return Ok(true) };
        steps.push((key, Step::Waiting(Wait { why, on_person: true })));
        self.pause(key, PAUSE * 2);
        Ok(false)
    }

    fn push(
        &mut self,
        target: &Target,
        origin: &Origin,
        passed: &[Prefix],
        steps: &mut Vec<(Key, Step)>,
        after: &mut Tick,
    ) -> Result<bool> {
        let tip = passed[passed.len() - 1].commit;
        if let Err(error) = origin.push_lfs(self.repo, target.tip, tip) {
            if error.code == Code::Unreachable {
                return Err(error);
            }
            steps.push((passed[0].entry.key, Step::Halted { why: sentence(&error.message) }));
            return Ok(false);
        }
        let is_beside_map = is_shared(self.store) && self.store.repo().common_dir() == self.repo.common_dir();
        let atomic = if is_beside_map { self.push_with_map(target, origin, passed, tip, after)? } else { None };
        let swap = match atomic {
            Some(swap) => swap,
            None => {
                self.write_and_push(passed)?;
                let swap = origin.swap(self.repo, &target.branch, Some(target.tip), Some(tip))?;
                if swap == Swap::Done {
                    self.store_with(after, |tx, tick| self.put_landings(tx, tick, target, passed))?;
                }
                swap
            }
        };
        if let Swap::Refused(why) = &swap {
            let advice = "If the branch is protected, set land = \"pull-request\".";
            let why = format!("{} refused the push to {}: {} {advice}", origin.name, target.branch, sentence(why));
            steps.push((passed[0].entry.key, Step::Halted { why }));
        }
        Ok(swap == Swap::Done)
    }

    /// The target and the landed records move in one atomic push, or neither does.
    /// `None` if the remote refused that, perhaps only because it takes no atomic pushes.
    fn push_with_map(
        &mut self,
        target: &Target,
        origin: &Origin,
        passed: &[Prefix],
        tip: Oid,
        after: &mut Tick,
    ) -> Result<Option<Swap>> {
        let update = RefUpdate { name: format!("refs/heads/{}", target.branch), old: Some(target.tip), new: Some(tip) };
        let pushed = self.store.confirm_or_refuse(&self.worker, &[update], |tx| {
            let mut tick = Tick::default();
            self.fence(tx, passed)?;
            self.put_landings(tx, &mut tick, target, passed).map(|()| tick)
        });
        match pushed {
            Ok((tick, _)) => {
                after.absorb(tick);
                origin.remember(self.repo, &target.branch, Some(tip))?;
                self.timers.fetched = Some(Instant::now());
                Ok(Some(Swap::Done))
            }
            Err(error) if error.code == Code::Forbidden => {
                self.read_target(Freshness::FetchNow)?;
                Ok((target.current_tip(self.repo)? != Some(target.tip)).then_some(Swap::Moved))
            }
            Err(error) => Err(error),
        }
    }

    /// The forge makes the commits, so each is merged only while the target holds what it was tested on.
    fn merge_pulls(
        &mut self,
        target: &Target,
        passed: &[Prefix],
        steps: &mut Vec<(Key, Step)>,
        after: &mut Tick,
    ) -> Result<bool> {
        let Some(forge) = self.forge.clone() else { return Ok(false) };
        let mut tested_on = target.tip;
        self.read_target(Freshness::FetchNow)?;
        for prefix in passed {
            let (QueueEntry { key, label, change, .. }, batch) = (&prefix.entry, std::slice::from_ref(prefix));
            let Some(pull) = &change.pull else { return Ok(false) };
            let has_base = self.repo.contains(self.target.tip, target.tip)?;
            if !has_base || self.repo.tree_of(self.target.tip)? != self.repo.tree_of(tested_on)? {
                return Ok(false);
            }
            self.write_and_push(batch)?;
            match forge.merge(
                pull.number,
                &label.head.to_string(),
                target.rules.merge_method,
                &label.message.subject(),
                &label.body(),
            ) {
                Ok(Merge::Merged { commit }) => {
                    // Someone may have pushed between our look and the forge's merge.
                    self.read_target(Freshness::FetchNow)?;
                    self.store_with(after, |tx, tick| self.put_found(tx, tick, target, *key, &commit))?;
                    tested_on = prefix.commit;
                    continue;
                }
                Ok(Merge::Refused(refusal)) => {
                    steps.extend(refusal_step(&refusal, commit(label.head)).map(|step| (*key, step)));
                    self.timers.next_look.remove(key);
                    self.pause(*key, PAUSE);
                }
                Err(forge::Error::RateLimited { wait }) => self.pause(*key, wait),
                Err(error) if error.is_transient() => return Err(error.into()),
                Err(error) => steps.push((*key, Step::Halted { why: sentence(&error.to_string()) })),
            }
            return Ok(false);
        }
        Ok(true)
    }

    fn pause(&mut self, key: Key, wait: Duration) {
        self.timers.not_before.insert(key, Instant::now() + wait);
    }
}
