//! The required checks of a change, alone or beside its review.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use super::{Job, JobSpec};
use crate::error::{Error, Result};
use crate::git::Repo;
use crate::model::outcome::{Critic, Step, Wait, gist};
use crate::runner::checks::{Tester, Trial};
use crate::workspace::{Part, Version, commit, oid};

/// How long a pass waits for the review beside it, since one report costs one push less than two.
const PATIENCE: Duration = Duration::from_secs(1);

impl Job<'_> {
    pub(super) fn check(&mut self) -> Result<()> {
        if self.take_in_pushes()? {
            return Ok(());
        }
        let version = self.version()?;
        let trial = self.spec.test(self.repo, version)?;
        self.report_trial(trial, version, Vec::new());
        Ok(())
    }

    /// A pass is told early, since a review can take far longer. The findings of both go back in one revision.
    pub(super) fn check_and_review(&mut self, tell: &(dyn Fn(Step) + Sync)) -> Result<()> {
        if self.take_in_pushes()? {
            return Ok(());
        }
        let (spec, version) = (self.spec, self.version()?);
        let (reviewing, review_ends) = mpsc::channel::<()>();
        let test = move || {
            let trial = spec.test(&spec.config.repo()?, version)?;
            let is_early = || review_ends.recv_timeout(PATIENCE) == Err(RecvTimeoutError::Timeout);
            let is_told = matches!(trial, Trial::Passed) && is_early();
            if is_told {
                tell(spec.checked(version));
            }
            Ok((trial, is_told))
        };
        let (tested, reviewed) = thread::scope(|scope| {
            let (testing, reviewed) = (scope.spawn(test), self.review());
            drop(reviewing);
            let fault = |_| Err(Error::internal("the checks met a fault of the runner's"));
            (testing.join().unwrap_or_else(fault), reviewed)
        });
        let trial = match tested? {
            (Trial::Passed, is_told) => {
                self.report.result.steps.splice(..0, (!is_told).then(|| spec.checked(version)));
                return reviewed;
            }
            (trial, _) => trial,
        };
        // Whatever kept the reviewer from a verdict can wait, since the next commit is reviewed anyway.
        let mut findings = Vec::new();
        for step in std::mem::take(&mut self.report.result.steps) {
            match step {
                Step::SentBack { feedback, .. } => findings = feedback,
                Step::Spent { .. } | Step::Deferred { .. } | Step::Approved { .. } => self.step(step),
                _ => {}
            }
        }
        self.report_trial(trial, version, findings);
        Ok(())
    }

    /// `findings` are the reviewer's.
    fn report_trial(&mut self, trial: Trial, version: Version, findings: Vec<String>) {
        let (head, tip, prerequisites) = (commit(version.commit), self.spec.target.tip, &self.input.prerequisites);
        let is_behind = self.input.change.made.as_ref().is_some_and(|made| oid(made.footing()) != tip);
        let send_back = |source, feedback| Step::SentBack { commit: head.clone(), source, feedback, remarks: vec![] };
        let step = match trial {
            Trial::Passed => self.spec.checked(version),
            Trial::Failed(why) => {
                let findings = findings.iter().map(|finding| format!("The reviewer adds: {finding}"));
                send_back(Critic::Checks, [why].into_iter().chain(findings).collect())
            }
            _ if !findings.is_empty() => send_back(Critic::Reviewer, findings),
            Trial::Stopped => return,
            Trial::FailsOnTarget(why) if !prerequisites.have_passed => Step::Waiting(Wait {
                why: format!("It waits for its prerequisites to pass. {}", gist(&why)),
                on_person: false,
            }),
            // The target may have been mended since.
            Trial::FailsOnTarget(_) if is_behind => Step::FellBehind { commit: head },
            Trial::FailsOnTarget(why) => match Part::first_unacquainted(&prerequisites.parts()) {
                Some(clash) => return self.report_clash(clash),
                None => Step::AwaitsTarget { tip: commit(tip), why, lacks: None },
            },
        };
        self.step(step);
    }
}

impl JobSpec {
    fn test(&self, repo: &Repo, version: Version) -> Result<Trial> {
        let (config, target, change, stop) = (&*self.config, &self.target, &self.input.change, &self.stop);
        let tester = Tester { config, repo, target, key: self.input.key, change, stop };
        tester.test("the change", version.commit, Some(version.base))
    }

    fn checked(&self, version: Version) -> Step {
        Step::Checked { commit: commit(version.commit), tested: Some(!self.target.rules.checks.is_empty()) }
    }
}
