//! One round of the merge queue: growing prefixes are built on the target, and tested side by side.

use std::sync::Arc;
use std::thread;

use super::prefix::{Label, stack};
use crate::error::{Error, Result};
use crate::git::{Oid, Repo};
use crate::model::Key;
use crate::model::outcome::{Branch, Change, Critic, Step};
use crate::ops::outcome::WorkItem;
use crate::runner::RunnerConfig;
use crate::runner::checks::{Tester, Trial};
use crate::runner::job::quoting;
use crate::runner::prerequisites::Prerequisites;
use crate::runner::process::Stop;
use crate::store::Map;
use crate::workspace::{ChangeRepo, Target, commit, landed_as, oid, rules_file};

const MAX_PREFIXES: usize = 4;

#[derive(Clone)]
pub struct QueueEntry {
    pub key: Key,
    pub label: Label,
    pub branch: Branch,
    pub change: Change,
    prerequisites: Prerequisites,
    /// Its unmet blockers, which must be ahead of it.
    blockers: Vec<Key>,
}

impl QueueEntry {
    pub fn read(map: &Map, key: Key) -> Result<Self> {
        let work_item @ WorkItem { entry, change, .. } = &WorkItem::load(map, key)?;
        let head = change.head().map(oid).ok_or_else(|| Error::internal("a change is queued without a commit"))?;
        let label = Label::new(&entry.id(), &entry.spec.title, change, head).closing(&entry.spec.closes);
        let (prerequisites, blockers) = (Prerequisites::read(map, work_item, &[])?, work_item.blockers(map)?);
        Ok(Self { key, label, branch: work_item.branch(), change: change.clone(), prerequisites, blockers })
    }
}

/// A change, and the commit that holds it with all those ahead of it.
#[derive(Clone)]
pub struct Prefix {
    pub entry: QueueEntry,
    pub commit: Oid,
}

pub struct Round {
    pub config: Arc<RunnerConfig>,
    pub target: Target,
    /// In the queue's order.
    pub entries: Vec<QueueEntry>,
    pub stop: Stop,
}

#[derive(Default)]
pub struct RoundResult {
    /// Each builds on the one before, and has passed every required check.
    pub passed: Vec<Prefix>,
    /// Failed on top of `passed`. That counts against it only once those have landed.
    pub culprit: Option<(QueueEntry, Step)>,
    /// These are on the target already.
    pub landed: Vec<Prefix>,
    pub steps: Vec<(QueueEntry, Step)>,
}

impl Round {
    pub fn run(&self) -> Result<RoundResult> {
        let mut result = RoundResult::default();
        let prefixes = self.build(&self.config.repo()?, MAX_PREFIXES, &mut result)?;
        let stops: Vec<_> = prefixes.iter().map(|_| self.stop.child()).collect();
        let trials: Vec<_> = thread::scope(|scope| {
            let test = |(at, prefix): (usize, &'_ Prefix)| {
                let trial = self.test(prefix, at == 0, &stops[at]);
                if !matches!(trial, Ok(Trial::Passed)) {
                    stops[at + 1..].iter().for_each(Stop::raise);
                }
                trial
            };
            let threads: Vec<_> = prefixes.iter().enumerate().map(|prefix| scope.spawn(move || test(prefix))).collect();
            threads.into_iter().map(|thread| thread.join().unwrap_or(Ok(Trial::Stopped))).collect()
        });
        for (prefix, trial) in prefixes.into_iter().zip(trials) {
            let step = match trial {
                Ok(Trial::Passed) => {
                    result.passed.push(prefix);
                    continue;
                }
                Ok(Trial::Failed(why)) => Step::SentBack {
                    commit: commit(prefix.entry.label.head),
                    source: Critic::Queue,
                    feedback: vec![format!("On top of {}: {why}", self.target.branch)],
                    remarks: Vec::new(),
                },
                Ok(Trial::FailsOnTarget(why)) => Step::AwaitsTarget { tip: commit(self.target.tip), why, lacks: None },
                Ok(Trial::Stopped) => break,
                Err(error) => self.step_for(error)?,
            };
            result.culprit = Some((prefix.entry, step));
            break;
        }
        let quote = quoting(&self.config, &self.target);
        let steps = result.steps.iter_mut().chain(&mut result.culprit).map(|(_, step)| step);
        steps.flat_map(Step::quotations).for_each(|text| *text = quote(text));
        Ok(result)
    }

    /// Tests the last entry on top of the others, only so that a pass is remembered. It logs as `subject`.
    pub fn test_ahead(&self, subject: Key) -> Result<()> {
        let (repo, last) = (self.config.repo()?, self.entries.last().map(|entry| entry.key));
        let prefixes = self.build(&repo, self.entries.len(), &mut RoundResult::default())?;
        let Some(Prefix { entry, commit }) = prefixes.last().filter(|prefix| Some(prefix.entry.key) == last) else {
            return Ok(());
        };
        // The change's own checks see to its own tree.
        if repo.tree_of(*commit)? != repo.tree_of(entry.label.head)? {
            let (config, target, change, stop) = (&*self.config, &self.target, &entry.change, &self.stop);
            Tester { config, repo: &repo, target, key: subject, change, stop }.test(
                "ahead of the queue",
                *commit,
                None,
            )?;
        }
        Ok(())
    }

    /// An error that is not about one change ends the round, which is tried again.
    fn step_for(&self, error: Error) -> Result<Step> {
        Step::for_error(&error).filter(|_| !self.stop.is_raised()).ok_or(error)
    }

    fn build(&self, repo: &Repo, most: usize, result: &mut RoundResult) -> Result<Vec<Prefix>> {
        let (target, mut prefixes) = (&self.target, Vec::<Prefix>::new());
        for entry in &self.entries {
            let onto = prefixes.last().map_or(target.tip, |prefix| prefix.commit);
            // What follows a change of the rules is judged by the new ones, in the next round.
            if prefixes.len() == most || rules_file(repo, onto)? != rules_file(repo, target.tip)? {
                break;
            }
            if !entry.blockers.iter().all(|blocker| prefixes.iter().any(|prefix| prefix.entry.key == *blocker)) {
                continue;
            }
            match self.place(repo, entry, onto, result) {
                Ok(prefix) => prefixes.extend(prefix),
                Err(error) => result.steps.push((entry.clone(), self.step_for(error)?)),
            }
        }
        Ok(prefixes)
    }

    fn place(&self, repo: &Repo, entry: &QueueEntry, onto: Oid, result: &mut RoundResult) -> Result<Option<Prefix>> {
        let (target, QueueEntry { label, branch, change, .. }) = (&self.target, entry);
        let place = ChangeRepo {
            repo,
            state_dirs: &self.config.state_dirs,
            target,
            branch,
            change,
            title: &label.message.title,
        };
        let Some(version) = place.recorded()? else { return Ok(None) };
        let fell_behind = (entry.clone(), Step::FellBehind { commit: commit(label.head) });
        if let Some(commit) = landed_as(repo, target.tip, label.head)? {
            result.landed.push(Prefix { entry: entry.clone(), commit });
            return Ok(None);
        }
        if let Some(made) = place.pushed()? {
            result.steps.push((entry.clone(), Step::Made(made)));
            return Ok(None);
        }
        if let Some(step) = entry.prerequisites.wait_for_missing(repo, &target.branch, target.tip)? {
            result.steps.push((entry.clone(), step));
            return Ok(None);
        }
        // A merge would bring back what the target has dropped.
        if !repo.contains(target.tip, change.made.as_ref().map_or(version.base, |made| oid(made.footing())))? {
            result.steps.push(fell_behind);
            return Ok(None);
        }
        // A person's push, and a commit of version 0.1, have not been screened yet.
        let withheld = place.screen(version)?;
        if !withheld.is_empty() {
            result.steps.push((entry.clone(), Step::Withheld { findings: withheld, summary: None }));
            return Ok(None);
        }
        match stack(repo, onto, version, label, target.rules.merge_method)? {
            Some(commit) if commit != onto => return Ok(Some(Prefix { entry: entry.clone(), commit })),
            Some(commit) if onto == target.tip => result.landed.push(Prefix { entry: entry.clone(), commit }),
            None if onto == target.tip => result.steps.push(fell_behind),
            None if entry.blockers.is_empty() && version.on(repo, target.tip)?.conflict.is_some() => {
                result.steps.push(fell_behind);
            }
            // It conflicts with a change ahead of it, or repeats one, and waits to see whether that lands.
            _ => {}
        }
        Ok(None)
    }

    /// A failure counts only if all before it have passed, so only the first can be the target's fault.
    fn test(&self, prefix: &Prefix, is_first: bool, stop: &Stop) -> Result<Trial> {
        let (repo, QueueEntry { key, change, .. }) = (self.config.repo()?, &prefix.entry);
        let tester = Tester { config: &self.config, repo: &repo, target: &self.target, key: *key, change, stop };
        tester.test("merge queue", prefix.commit, is_first.then_some(self.target.tip))
    }
}
