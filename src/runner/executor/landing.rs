//! Landing what a round of the merge queue has passed: locally, by push, or through the forge.

use std::time::Duration;

use super::target_watch::TargetWatch;
use super::write_confirmed;
use crate::error::{Code, Result};
use crate::git::{Oid, RefUpdate, parse_oid};
use crate::model::Key;
use crate::model::outcome::{Arrival, Landing, Step, Wait, sentence};
use crate::model::schedule::{
    Decision, ExternalEnding, JobResult, RunnerState, Tested, announce_landing, record_landing,
};
use crate::ops::outcome::{snapshot_of, store_decision};
use crate::runner::forge::{self, Merge};
use crate::runner::job::refusal_step;
use crate::runner::queue::{Prefix, QueueEntry, RoundResult, arrival};
use crate::store::{Store, now};
use crate::workspace::{Advance, Freshness, LocalTarget, Origin, Swap, Target, commit};

/// How long a change that could not land just now stays out of the queue's rounds.
pub const PAUSE: Duration = Duration::from_secs(2);

pub struct Lander<'a, 'b> {
    pub store: &'a Store,
    pub worker: &'a str,
    pub state: &'a mut RunnerState,
    pub watch: &'a mut TargetWatch<'b>,
    pub local: &'a mut LocalTarget,
    /// The target as the round saw it.
    pub target: &'a Target,
    /// The landings whose records went out in one push with the target. All else becomes a report.
    pub recorded: Vec<Decision>,
}

impl Lander<'_, '_> {
    /// RoundResult that cannot be used are dropped. The next round costs little, since passes are remembered.
    pub fn land(&mut self, RoundResult { passed, culprit, landed, steps }: RoundResult) -> Result<()> {
        for Prefix { entry, commit } in &landed {
            self.report_landed(
                entry,
                commit.to_string(),
                arrival::found(self.watch.repo, self.target, &entry.change, Some(*commit)),
            );
        }
        steps.into_iter().for_each(|(entry, step)| self.report(&entry, step));
        // The changes that the forge's own merge queue has taken.
        let mut queued = Vec::new();
        let has_all_landed = match &self.target.origin {
            _ if passed.is_empty() => self.target.current_tip(self.watch.repo)? == Some(self.target.tip),
            None => self.land_locally(&passed)?,
            Some(origin) if self.target.landing == Landing::Push => self.push(origin, &passed)?,
            Some(_) => self.merge_pulls(&passed, &mut queued)?,
        };
        match culprit {
            _ if !has_all_landed => {
                let missed = passed.iter().filter(|prefix| !queued.contains(&prefix.entry.key));
                missed.for_each(|prefix| self.report(&prefix.entry, Step::Missed));
            }
            Some((entry, step)) => self.report(&entry, step),
            None => {}
        }
        Ok(())
    }

    fn report(&mut self, entry: &QueueEntry, step: Step) {
        if matches!(step, Step::Crashed { .. }) {
            self.pause(entry.key, PAUSE);
        }
        self.state.report_from_queue(
            entry.key,
            commit(entry.label.head),
            JobResult { steps: vec![step], ..JobResult::default() },
        );
    }

    fn report_landed(&mut self, entry: &QueueEntry, landed: String, arrival: Arrival) {
        let ending = Some(ExternalEnding::Landed { commit: landed, branch: self.target.branch.clone(), arrival });
        self.state.report_from_queue(entry.key, commit(entry.label.head), JobResult { ending, ..JobResult::default() });
    }

    fn report_all_landed(&mut self, prefixes: &[Prefix]) {
        let arrival = arrival::by_queue(self.watch.repo, self.target);
        prefixes.iter().for_each(|prefix| self.report_landed(&prefix.entry, prefix.commit.to_string(), arrival));
    }

    fn tested(&self, prefixes: &[Prefix]) -> Result<(Vec<Key>, Vec<Tested>)> {
        let tested = |Prefix { entry, commit: built }: &Prefix| {
            let (head, tree) = (commit(entry.label.head), commit(self.watch.repo.tree_of(*built)?));
            Ok((entry.key, Tested { key: entry.key, head, commit: commit(*built), tree }))
        };
        prefixes.iter().map(tested).collect()
    }

    /// Tells whether they may still land. If so, nobody can hold them back from now on.
    fn announce(&self, prefixes: &[Prefix]) -> Result<bool> {
        let ((keys, tested), seconds) = (self.tested(prefixes)?, self.target.rules.runner_lease_seconds);
        write_confirmed(self.store, self.worker, &[], |tx| {
            let snapshot = snapshot_of(tx, &keys, &self.target.branch)?;
            let announced = announce_landing(&snapshot, &self.state.identity, &tested, seconds);
            announced.map_or(Ok(false), |mut decision| Ok(store_decision(tx, &mut decision)?.refused.is_empty()))
        })
    }

    fn land_locally(&mut self, passed: &[Prefix]) -> Result<bool> {
        let (repo, branch, mut refusal) = (self.watch.repo, &self.target.branch, None);
        for count in (1..=passed.len()).rev() {
            let (batch, tip) = (&passed[..count], passed[count - 1].commit);
            let advance = match self.local.known_refusal(repo, branch, tip)? {
                Some(why) => Advance::Refused(why),
                None if !self.announce(batch)? => return Ok(false),
                None => self.local.advance(repo, branch, self.target.tip, tip)?,
            };
            match advance {
                Advance::Done => {
                    self.report_all_landed(batch);
                    break;
                }
                Advance::Moved => return Ok(false),
                // A checkout's own edits may be in the way of the last change alone.
                Advance::Refused(why) => refusal = Some((&batch[count - 1].entry, why)),
            }
        }
        let Some((entry, why)) = refusal else { return Ok(true) };
        self.report(entry, Step::Waiting(Wait { why, on_person: true }));
        self.pause(entry.key, PAUSE * 2);
        Ok(false)
    }

    fn push(&mut self, origin: &Origin, passed: &[Prefix]) -> Result<bool> {
        let (repo, target, tip) = (self.watch.repo, self.target, passed[passed.len() - 1].commit);
        match origin.push_lfs(repo, target.tip, tip) {
            Err(error) if error.code != Code::Unreachable => {
                self.report(&passed[0].entry, Step::Halted { why: sentence(&error.message) });
                return Ok(false);
            }
            pushed => pushed?,
        }
        let is_beside_map = self.store.is_shared() && self.store.repo().common_dir() == repo.common_dir();
        if is_beside_map && let Some(has_landed) = self.push_with_map(origin, passed, tip)? {
            return Ok(has_landed);
        }
        if !self.announce(passed)? {
            return Ok(false);
        }
        let swap = origin.swap(repo, &target.branch, Some(target.tip), Some(tip))?;
        match &swap {
            Swap::Done => self.report_all_landed(passed),
            Swap::Moved => {}
            Swap::Refused(why) => {
                let advice = "If the branch is protected, set land = \"pull-request\".";
                let why = format!("{} refused the push to {}: {} {advice}", origin.name, target.branch, sentence(why));
                self.report(&passed[0].entry, Step::Halted { why });
            }
        }
        Ok(swap == Swap::Done)
    }

    /// The target and the records of the landing move in one atomic push, or neither does. Tells whether they did.
    /// `None` if the remote refused that, perhaps only because it takes no atomic pushes.
    fn push_with_map(&mut self, origin: &Origin, passed: &[Prefix], tip: Oid) -> Result<Option<bool>> {
        let (repo, target, (keys, tested)) = (self.watch.repo, self.target, self.tested(passed)?);
        let update = RefUpdate { name: format!("refs/heads/{}", target.branch), old: Some(target.tip), new: Some(tip) };
        let landing = (target.branch.as_str(), arrival::by_queue(repo, target));
        // A transaction that puts nothing pushes nothing, and so leaves the target alone.
        let pushed = write_confirmed(self.store, self.worker, &[update], |tx| {
            let snapshot = snapshot_of(tx, &keys, &target.branch)?;
            let Some(mut decision) = record_landing(snapshot, &self.state.identity, &tested, landing, tx.now()) else {
                return Ok(None);
            };
            store_decision(tx, &mut decision)?.refused.into_values().next().map_or(Ok(Some(decision)), Err)
        });
        match pushed {
            Ok(None) => Ok(Some(false)),
            Ok(Some(decision)) => {
                self.recorded.push(decision);
                origin.remember(repo, &target.branch, Some(tip))?;
                self.watch.set_fresh(true);
                Ok(Some(true))
            }
            Err(error) if error.code == Code::Forbidden => {
                self.watch.read(Freshness::FetchNow)?;
                Ok((target.current_tip(repo)? != Some(target.tip)).then_some(false))
            }
            Err(error) => Err(error),
        }
    }

    /// The forge makes the commits, so each is merged only while the target holds what it was tested on.
    /// Where the forge has a queue, they enter that in the order in which they were tested.
    fn merge_pulls(&mut self, passed: &[Prefix], queued: &mut Vec<Key>) -> Result<bool> {
        let Some(forge) = self.watch.forge.clone() else { return Ok(false) };
        let (repo, target, mut tested_on) = (self.watch.repo, self.target, self.target.tip);
        self.watch.read(Freshness::FetchNow)?;
        for prefix in passed {
            let (entry @ QueueEntry { key, label, change, .. }, tip) = (&prefix.entry, self.watch.current.tip);
            let is_as_tested = repo.contains(tip, target.tip)? && repo.tree_of(tip)? == repo.tree_of(tested_on)?;
            let Some(pull) = change.pull.as_ref().filter(|_| is_as_tested) else { return Ok(false) };
            if !self.announce(std::slice::from_ref(prefix))? {
                return Ok(false);
            }
            let has_several_commits = repo.commits_between(tip, label.head)?.len() > 1;
            let merge = || {
                let method = match target.rules.merge_method {
                    method if has_several_commits => forge.method_for_several(&target.branch, method)?,
                    method => method,
                };
                forge.edit_description(pull.number, |description| label.closing_in(description))?;
                forge.merge(pull.number, &label.head.to_string(), method, &label.message.subject(), &label.body())
            };
            match merge() {
                Ok(Merge::Queued) => {
                    let steps =
                        Step::handed_to_forge(commit(repo.tree_of(prefix.commit)?), target.rules.agent_timeout_seconds);
                    steps.into_iter().for_each(|step| self.report(entry, step));
                    queued.push(*key);
                    continue;
                }
                Ok(Merge::Merged { commit }) => {
                    // Someone may have pushed between our look and the forge's merge.
                    self.watch.read(Freshness::FetchNow)?;
                    let arrival = arrival::compare(repo, target, repo.tree_of(prefix.commit).ok(), parse_oid(&commit));
                    self.report_landed(entry, commit, arrival);
                    tested_on = prefix.commit;
                    continue;
                }
                Ok(Merge::Refused(refusal)) => {
                    refusal_step(&refusal, commit(label.head)).into_iter().for_each(|step| self.report(entry, step));
                    self.state.look_again(*key);
                    self.pause(*key, PAUSE);
                }
                Err(forge::Error::RateLimited { wait }) => self.pause(*key, wait),
                Err(error) if error.is_transient() => return Err(error.into()),
                Err(error) => self.report(entry, Step::Halted { why: sentence(&error.to_string()) }),
            }
            return Ok(false);
        }
        Ok(true)
    }

    fn pause(&mut self, key: Key, wait: Duration) {
        self.state.pause(key, now().plus_millis(wait.as_millis() as u64));
    }
}
