//! The maker's turns: starting, revising, resolving a conflict and answering messages.

use std::time::Duration;

use super::{Job, TEXT_LIMIT, quoting};
use crate::error::{Code, Result};
use crate::model::clip;
use crate::model::outcome::{Asker, Made, Stage, Step, Wait};
use crate::model::schedule::FollowUp;
use crate::runner::agent::{Ending, Reason, Task};
use crate::workspace::{ChangeCheckout, Handed, Version, Work, commit};

const MAX_FOLLOW_UPS: usize = 10;

impl Job<'_> {
    pub(super) fn make(&mut self) -> Result<()> {
        let (change_repo, change) = (self.change_repo(), &self.input.change);
        let mut checkout = change_repo.checkout()?;
        if self.has_bypassed(&mut checkout)? || self.lacks_prerequisite()? {
            return Ok(());
        }
        let mut work = change_repo.gather(&mut checkout)?;
        let is_resolved = work.conflict.is_none() && checkout.conflicts().is_empty();
        if change.stage == Stage::Adopt && work.conflict.is_none() && !work.version.is_empty(self.repo)? {
            return self.hand_in(&mut checkout, None, change.feedback.len());
        }
        if is_resolved {
            // A maker sees the target as it is now, which may be why the change failed.
            let before = work.version;
            let Some(base) = self.base(before.base)? else { return Ok(()) };
            work = before.on(self.repo, base)?;
            if change.stage == Stage::CatchUp && work.conflict.is_none() && change.withheld.is_empty() {
                return self.catch_up(&mut checkout, before, work.version);
            }
        }
        let is_first = matches!(change.stage, Stage::Make | Stage::Adopt) && change.withheld.is_empty();
        self.call_maker(&mut checkout, &work, if is_first { Reason::Start } else { Reason::Revise })
    }

    pub(super) fn answer(&mut self) -> Result<()> {
        let mut checkout = self.change_repo().checkout()?;
        let work = self.change_repo().gather(&mut checkout)?;
        self.call_maker(&mut checkout, &work, Reason::Answer)
    }

    pub(super) fn replay(&mut self) -> Result<()> {
        let change_repo = self.change_repo();
        let mut checkout = change_repo.checkout()?;
        if self.lacks_prerequisite()? {
            return Ok(());
        }
        let work = change_repo.gather(&mut checkout)?;
        let Some(base) = self.base(work.version.base)? else { return Ok(()) };
        let replayed = work.version.on(self.repo, base)?;
        if work.conflict.is_none() && replayed.conflict.is_none() && checkout.conflicts().is_empty() {
            return self.catch_up(&mut checkout, work.version, replayed.version);
        }
        self.step(Step::Waiting(Wait {
            why: format!("It conflicts with {}.", self.base_in_words()),
            on_person: false,
        }));
        Ok(())
    }

    /// A clean replay needs no agent, and keeps the verdicts.
    fn catch_up(&mut self, checkout: &mut ChangeCheckout, before: Version, after: Version) -> Result<()> {
        let (change_repo, from) = (self.change_repo(), commit(before.commit));
        let is_plain = self.input.change.head() == Some(&from) && !after.is_empty(self.repo)?;
        let replaced =
            if is_plain { self.retry_outage(|may_push| change_repo.replace(after, may_push))? } else { None };
        match replaced {
            Some(Made { commit, base, kept, branch, stack, .. }) => {
                self.step(Step::CaughtUp { from, commit, base, kept, branch, stack })
            }
            None if after.is_empty(self.repo)? => self.halt(format!("{} has all of it already.", self.base_in_words())),
            None => return self.hand_in(checkout, None, 0),
        }
        Ok(())
    }

    fn call_maker(&mut self, checkout: &mut ChangeCheckout, work: &Work, reason: Reason) -> Result<()> {
        let (change_repo, commands, lock) = (self.change_repo(), self.commands()?, self.lock()?);
        change_repo.give(checkout, work)?;
        if !checkout.is_set_up() {
            if !self.is_set_up(commands.set_up(checkout.dir(), lock)?) {
                return Ok(());
            }
            checkout.finish_setup(commands.rules.setup.is_some())?;
        }
        let reason = if checkout.conflicts().is_empty() { reason } else { Reason::CatchUp };
        let ending = self.turn(self.task(checkout, work, reason)?, &commands, checkout.dir(), lock)?;

        if let Some(origin) = change_repo.target.origin.as_ref().filter(|_| !self.spec.lost.is_raised()) {
            // An outage must not cost the turn. The push waits it out.
            let _ = origin.fetch(self.repo, &change_repo.target.branch);
        }
        if self.has_bypassed(checkout)? {
            return Ok(());
        }
        let Some(Ending::Made { summary, needs_you, follow_ups }) = ending else { return self.keep(checkout) };
        let follow_ups =
            follow_ups.into_iter().take(MAX_FOLLOW_UPS).map(|it| FollowUp { title: it.title, body: it.body });
        self.report.result.follow_ups = follow_ups.collect();
        self.report.result.mail_read = self.input.messages.iter().map(|message| message.id.clone()).collect();
        if let Some(why) = needs_you {
            self.keep(checkout)?;
            self.ask_a_person(Asker::Maker, &why);
            return Ok(());
        }
        // It goes into the commit's message too.
        let summary = summary.map(|it| clip(&quoting(&self.spec.config, &self.spec.target)(&it), TEXT_LIMIT));
        match reason {
            Reason::Answer | Reason::CatchUp => self.hand_in(checkout, None, 0),
            Reason::Start | Reason::Revise => {
                self.hand_in(checkout, summary, self.input.change.feedback.len())?;
                if let Some(Step::Made(made)) = self.report.result.steps.last_mut() {
                    made.heard_records.clone_from(&self.input.packet.unheard);
                }
                Ok(())
            }
        }
    }

    fn task(&self, checkout: &ChangeCheckout, work: &Work, reason: Reason) -> Result<Task> {
        let change = &self.input.change;
        let mut task = Task::make(self.input.item.clone(), reason);
        task.feedback = match reason {
            Reason::CatchUp => self.explain_conflict(checkout.conflicts(), work.version.base)?,
            Reason::Answer => change.feedback.clone(),
            Reason::Start | Reason::Revise => [&change.feedback[..], &self.input.packet.points].concat(),
        };
        task.feedback.extend(change.withheld.iter().map(|finding| format!("The change is held back. {finding}")));
        if change.crashes.0 > 0 {
            task.feedback.push(format!("The last try did not end well. {}", change.crashes.1));
        }
        task.messages.clone_from(&self.input.messages);
        task.left_out = checkout.left_out()?;
        Ok(task)
    }

    fn hand_in(&mut self, checkout: &mut ChangeCheckout, summary: Option<String>, heard: usize) -> Result<()> {
        let (change_repo, change) = (self.change_repo(), &self.input.change);
        match self.retry_outage(|may_push| change_repo.hand_in(checkout, summary.as_deref(), may_push))? {
            Handed::Made(made) if change.stage.is_makers() || change.head() != Some(&made.commit) => {
                self.step(Step::Made(Made { summary, heard, ..made }));
            }
            Handed::Made(_) => {}
            Handed::Withheld(findings) => self.step(Step::Withheld { findings, summary }),
            Handed::Conflict(_) => {
                self.step(Step::Crashed {
                    why: "The target or the branch has changed meanwhile, and conflicts with it.".into(),
                });
            }
            Handed::Empty => {
                let left_out = Some(checkout.left_out()?).filter(|names| !names.is_empty());
                let left_out = left_out
                    .map(|names| format!(" that can be committed, but left {} in its folder", names.join(", ")));
                let (left_out, summary) = (left_out.unwrap_or_default(), summary.unwrap_or_default());
                self.halt(format!("The agent changed nothing{left_out}. {summary}").trim_end());
            }
        }
        Ok(())
    }

    /// Shares what a turn that was cut short has left, for whichever runner carries on. The rest stays in the folder.
    fn keep(&mut self, checkout: &mut ChangeCheckout) -> Result<()> {
        let change_repo = self.change_repo();
        if checkout.conflicts().is_empty()
            && let Handed::Made(made) = self.retry_outage(|may_push| change_repo.hand_in(checkout, None, may_push))?
            && self.input.change.head() != Some(&made.commit)
        {
            self.step(Step::Made(Made { unfinished: true, ..made }));
        }
        Ok(())
    }

    /// Outwaits an outage until the job is stopped.
    pub(super) fn retry_outage<T>(&self, mut push: impl FnMut(&dyn Fn() -> bool) -> Result<T>) -> Result<T> {
        loop {
            match push(&|| !self.spec.lost.is_raised()) {
                Err(error) if error.code == Code::Unreachable && !self.spec.stop.is_raised() => {
                    std::thread::sleep(Duration::from_secs(1));
                }
                ended => return ended,
            }
        }
    }

    /// An agent has the user's rights, so it can find a way to push. That is never taken for a landing.
    fn has_bypassed(&mut self, checkout: &mut ChangeCheckout) -> Result<bool> {
        let Some(pushed) = checkout.pushed_to_target(self.change_repo().tip()?)? else { return Ok(false) };
        let (pushed, branch) = (pushed.to_hex_with_len(8), &self.spec.target.branch);
        self.step(Step::Bypassed {
            why: format!("Its maker pushed {pushed} to {branch} itself, unchecked and unreviewed. Read it, and revert it if need be."),
        });
        Ok(true)
    }

    fn lacks_prerequisite(&mut self) -> Result<bool> {
        let (branch, tip) = (&self.spec.target.branch, self.change_repo().tip()?);
        Ok(self.input.prerequisites.wait_for_missing(self.repo, branch, tip)?.map(|step| self.step(step)).is_some())
    }
}
