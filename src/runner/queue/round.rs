//! One round of the merge queue: growing prefixes are built on the target, and tested side by side.

use std::sync::Arc;
use std::thread;

use super::prefix::{Label, landed_as, stack};
use crate::error::{Code, Error, Result};
use crate::git::{Oid, Repo};
use crate::model::Key;
use crate::model::outcome::{Branch, Change, Critic, Step, sentence};
use crate::runner::Site;
use crate::runner::checkout::{Bench, Purpose, Tools, Verdict};
use crate::runner::job::Workplace;
use crate::runner::process::Stop;
use crate::runner::site::commit;
use crate::workspace::{Target, rules_file};

const MAX_PREFIXES: usize = 4;

#[derive(Clone)]
pub struct Entry {
    pub key: Key,
    pub label: Label,
    pub branch: Branch,
    pub change: Change,
}

/// A change, and the commit that holds it with all those ahead of it.
#[derive(Clone)]
pub struct Prefix {
    pub entry: Entry,
    pub commit: Oid,
}

pub struct Round {
    pub site: Arc<Site>,
    pub target: Target,
    /// In the queue's order.
    pub entries: Vec<Entry>,
    pub stop: Stop,
}

#[derive(Default)]
pub struct Findings {
    /// Each builds on the one before, and has passed every required check.
    pub passed: Vec<Prefix>,
    /// Failed on top of `passed`. That counts against it only once those have landed.
    pub culprit: Option<(Key, Step)>,
    /// These are on the target already.
    pub landed: Vec<Prefix>,
    pub steps: Vec<(Key, Step)>,
}

enum Trial {
    Passed,
    Failed(String),
    Untested(String),
    Stopped,
}

impl Round {
    pub fn run(&self) -> Result<Findings> {
        let mut findings = Findings::default();
        let prefixes = self.build(&self.site.repo()?, &mut findings)?;
        let stops: Vec<_> = prefixes.iter().map(|_| self.stop.child()).collect();
        let trials: Vec<_> = thread::scope(|scope| {
            let test = |(at, prefix): (usize, &'_ Prefix)| {
                let trial =
                    self.test(prefix, &stops[at]).unwrap_or_else(|error| Trial::Untested(sentence(&error.message)));
                if !matches!(trial, Trial::Passed) {
                    stops[at + 1..].iter().for_each(Stop::raise);
                }
                trial
            };
            let threads: Vec<_> = prefixes.iter().enumerate().map(|prefix| scope.spawn(move || test(prefix))).collect();
            threads.into_iter().map(|thread| thread.join().unwrap_or(Trial::Stopped)).collect()
        });
        for (prefix, trial) in prefixes.into_iter().zip(trials) {
            let step = match trial {
                Trial::Passed => {
                    findings.passed.push(prefix);
                    continue;
                }
                Trial::Failed(why) => Step::SentBack {
                    commit: commit(prefix.entry.label.head),
                    source: Critic::Queue,
                    feedback: vec![format!("On top of {}: {why}", self.target.branch)],
                    remarks: Vec::new(),
                },
                Trial::Untested(why) if !self.stop.is_raised() => Step::Halted { why },
                Trial::Untested(_) | Trial::Stopped => break,
            };
            findings.culprit = Some((prefix.entry.key, step));
            break;
        }
        Ok(findings)
    }

    fn build(&self, repo: &Repo, findings: &mut Findings) -> Result<Vec<Prefix>> {
        let (target, mut prefixes) = (&self.target, Vec::<Prefix>::new());
        for entry in &self.entries {
            let onto = prefixes.last().map_or(target.tip, |prefix| prefix.commit);
            // What follows a change of the rules is judged by the new ones, in the next round.
            if prefixes.len() == MAX_PREFIXES || rules_file(repo, onto)? != rules_file(repo, target.tip)? {
                break;
            }
            match self.place(repo, entry, onto, findings) {
                Ok(prefix) => prefixes.extend(prefix),
                Err(error) if error.code == Code::Unreachable || self.stop.is_raised() => return Err(error),
                Err(Error { message, .. }) => {
                    findings.steps.push((entry.key, Step::Halted { why: sentence(&message) }))
                }
            }
        }
        Ok(prefixes)
    }

    fn place(&self, repo: &Repo, entry: &Entry, onto: Oid, findings: &mut Findings) -> Result<Option<Prefix>> {
        let (target, Entry { label, branch, change, .. }) = (&self.target, entry);
        Workplace { repo, places: &self.site.places, target, branch, change, title: &label.title }.recorded()?;
        if let Some(commit) = landed_as(repo, target.tip, label.head)? {
            findings.landed.push(Prefix { entry: entry.clone(), commit });
            return Ok(None);
        }
        let stacked = stack(repo, onto, label, target.rules.merge_method)?;
        // One that conflicts only with a change ahead of it waits to see whether that lands.
        if stacked.is_none() && (onto == target.tip || repo.merged_tree(target.tip, label.head, None)?.is_none()) {
            findings.steps.push((entry.key, Step::FellBehind { commit: commit(label.head) }));
        }
        Ok(stacked.map(|commit| Prefix { entry: entry.clone(), commit }))
    }

    fn test(&self, prefix: &Prefix, stop: &Stop) -> Result<Trial> {
        let (repo, places, rules) = (self.site.repo()?, &self.site.places, &self.target.rules);
        let tree = repo.tree_of(prefix.commit)?;
        if Tools::have_passed(rules, places, tree) {
            return Ok(Trial::Passed);
        }
        let tools = Tools::new(&self.site, rules, stop, prefix.entry.key)?;
        tools.heading(&format!("merge queue, as {}", prefix.commit.to_hex_with_len(8)));
        let Bench { checkout, lock } = Bench::at(&repo, places, Purpose::Testing, prefix.commit)?;
        let trial = match tools.set_up(&checkout.dir, &lock)? {
            Verdict::Passed => match tools.check(&checkout.dir, tree, &lock)? {
                Verdict::Passed => Trial::Passed,
                Verdict::Failed(why) => Trial::Failed(why),
                Verdict::Stopped => Trial::Stopped,
            },
            Verdict::Failed(why) => Trial::Untested(why),
            Verdict::Stopped => Trial::Stopped,
        };
        tools.tear_down(&checkout.dir, &lock);
        Ok(trial)
    }
}
