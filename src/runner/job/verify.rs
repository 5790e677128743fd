//! The required checks, and the review by a second agent.

use super::{Job, TEXT_LIMIT};
use crate::error::Result;
use crate::model::clip;
use crate::model::outcome::{Critic, Step};
use crate::runner::agent::{self, Ending, Task};
use crate::runner::checks::{Tester, Trial};
use crate::workspace::{Bench, Purpose, commit};

const MAX_FINDINGS: usize = 30;

impl Job<'_> {
    pub(super) fn check(&mut self) -> Result<()> {
        if self.take_in_pushes()? {
            return Ok(());
        }
        let (order, version) = (self.order, self.version()?);
        let (site, target, change, stop) = (&*order.site, &order.target, &order.change, &order.stop);
        let tester = Tester { site, repo: self.repo, target, key: order.key, change, stop };
        let head = commit(version.commit);
        let step = match tester.test("the change", version.commit, Some(version.base))? {
            Trial::Passed => Step::Checked { commit: head, tested: Some(!target.rules.checks.is_empty()) },
            Trial::Failed(why) => {
                Step::SentBack { commit: head, source: Critic::Checks, feedback: vec![why], remarks: Vec::new() }
            }
            // The target may have been mended since.
            Trial::FailsOnTarget(_) if version.base != target.tip => Step::FellBehind { commit: head },
            Trial::FailsOnTarget(why) => Step::AwaitsTarget { tip: commit(target.tip), why },
            Trial::Stopped => return Ok(()),
        };
        self.step(step);
        Ok(())
    }

    /// The reviewer gets a checkout of its own, so that it sees the commit and nothing else of the maker's.
    pub(super) fn review(&mut self) -> Result<()> {
        let (order, version, tools, lock) = (self.order, self.version()?, self.tools()?, self.lock()?);
        self.repo.bring_files(version.base, version.commit)?;
        let bench = Bench::at(self.repo, &order.site.places, &order.target, Purpose::Reading, version.commit)?;
        let mut task = Task::review(order.item.clone(), version.base.to_string());
        (task.feedback, task.left_out) = (order.change.addressed.clone(), self.left_out());
        let verdict = tools.set_up(bench.dir(), &bench.lock)?;
        let ending = if self.is_set_up(verdict) { self.turn(task, &tools, bench.dir(), lock) } else { Ok(None) };
        tools.tear_down(bench.dir(), &bench.lock);

        let Some(Ending::Verdict { verdict, findings }) = ending? else { return Ok(()) };
        let mut feedback: Vec<_> = findings.iter().take(MAX_FINDINGS).map(|text| clip(text, TEXT_LIMIT / 2)).collect();
        if feedback.is_empty() {
            feedback.push("The reviewer gave no reason.".into());
        }
        let commit = commit(version.commit);
        match verdict {
            agent::Verdict::Complete => self.step(Step::Approved { commit, reviewed: true }),
            agent::Verdict::NotComplete => {
                self.step(Step::SentBack { commit, source: Critic::Reviewer, feedback, remarks: Vec::new() });
            }
            agent::Verdict::Unclear => self.halt(format!("The reviewer cannot tell: {}", feedback.join("\n"))),
        }
        Ok(())
    }
}
