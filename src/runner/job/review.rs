//! The review of a change by a second agent.

use super::{Job, TEXT_LIMIT};
use crate::error::Result;
use crate::model::clip;
use crate::model::outcome::{Asker, Critic, Step};
use crate::runner::agent::{self, Ending, Task};
use crate::workspace::{PooledCheckout, Purpose, commit};

const MAX_FINDINGS: usize = 30;

impl Job<'_> {
    /// The reviewer gets a checkout of its own, so that it sees the commit and nothing else of the maker's.
    pub(super) fn review(&mut self) -> Result<()> {
        let (spec, version, commands, lock) = (self.spec, self.version()?, self.commands()?, self.lock()?);
        self.repo.bring_files(version.base, version.commit)?;
        let pooled =
            PooledCheckout::at(self.repo, &spec.config.state_dirs, &spec.target, Purpose::Reading, version.commit)?;
        let mut task = Task::review(spec.input.item.clone(), version.base.to_string());
        (task.feedback, task.left_out) = (spec.input.change.addressed.clone(), self.left_out());
        let verdict = commands.set_up(pooled.dir(), &pooled.lock)?;
        let ending = if self.is_set_up(verdict) { self.turn(task, &commands, pooled.dir(), lock) } else { Ok(None) };
        commands.tear_down(pooled.dir(), &pooled.lock);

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
            agent::Verdict::Unclear => self.ask_a_person(Asker::Reviewer, &feedback.join("\n")),
        }
        Ok(())
    }
}
