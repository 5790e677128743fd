//! The required checks, and the review by a second agent.

use super::{Job, TEXT_LIMIT};
use crate::error::Result;
use crate::model::clip;
use crate::model::outcome::{Critic, Step};
use crate::runner::agent::{self, Ending, Task};
use crate::runner::checkout::{Bench, Purpose, Tools, Verdict};
use crate::runner::site::commit;

const MAX_FINDINGS: usize = 30;

impl Job<'_> {
    pub(super) fn check(&mut self) -> Result<()> {
        let worktree = self.workplace().open()?;
        let head = worktree.head()?;
        if self.order.change.head() != Some(&commit(head)) {
            return self.hand_in(&worktree, None, 0);
        }
        let tree = self.repo.tree_of(head)?;
        let mut verdict = Verdict::Passed;
        if !Tools::have_passed(&self.order.target.rules, &self.order.site.places, tree) {
            let tools = self.tools()?;
            if !self.set_up(&worktree, &tools)? {
                return Ok(());
            }
            verdict = tools.check(&worktree.checkout.dir, tree, self.lock()?)?;
            worktree.tidy(head)?;
        }
        let commit = commit(head);
        match verdict {
            Verdict::Passed => self.step(Step::Checked { commit }),
            Verdict::Failed(why) => {
                self.step(Step::SentBack { commit, source: Critic::Checks, feedback: vec![why], remarks: Vec::new() });
            }
            Verdict::Stopped => {}
        }
        Ok(())
    }

    /// The reviewer gets a checkout of its own, so that it sees the commit and nothing else of the maker's.
    pub(super) fn review(&mut self) -> Result<()> {
        let (head, tools, lock) = (self.head()?, self.tools()?, self.lock()?);
        let bench = Bench::at(self.repo, &self.order.site.places, Purpose::Reading, head)?;
        let mut task = Task::review(self.order.item.clone(), self.order.target.tip.to_string());
        task.feedback = self.order.change.addressed.clone();
        let verdict = tools.set_up(&bench.checkout.dir, lock)?;
        let ending = if self.is_set_up(verdict) { self.turn(task, &tools, &bench.checkout, lock) } else { Ok(None) };
        tools.tear_down(&bench.checkout.dir, lock);

        let Some(Ending::Verdict { verdict, findings }) = ending? else { return Ok(()) };
        let mut feedback: Vec<_> = findings.iter().take(MAX_FINDINGS).map(|text| clip(text, TEXT_LIMIT / 2)).collect();
        if feedback.is_empty() {
            feedback.push("The reviewer gave no reason.".into());
        }
        let commit = commit(head);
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
