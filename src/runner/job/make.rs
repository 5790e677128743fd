//! The maker's turns: starting, revising, resolving a conflict and answering messages.

use std::time::Duration;

use super::{Job, TEXT_LIMIT};
use crate::error::{Code, Result};
use crate::model::clip;
use crate::model::outcome::{Made, Stage, Step, Wait};
use crate::ops::shareable;
use crate::runner::agent::{Ending, Reason, Task};
use crate::store::notes::TRAILER;
use crate::workspace::{Handed, Version, Work, Worktree, commit};

const MAX_FOLLOW_UPS: usize = 10;

impl Job<'_> {
    pub(super) fn make(&mut self) -> Result<()> {
        let (place, change) = (self.workplace(), &self.order.change);
        let mut worktree = place.worktree()?;
        if self.has_bypassed(&mut worktree)? || self.lacks_prerequisite()? {
            return Ok(());
        }
        let mut work = place.gather(&mut worktree)?;
        let is_resolved = work.conflict.is_none() && worktree.conflicts().is_empty();
        if change.stage == Stage::Adopt && work.conflict.is_none() && !work.version.is_empty(self.repo)? {
            return self.hand_in(&mut worktree, None, change.feedback.len());
        }
        if is_resolved {
            // A maker sees the target as it is now, which may be why the change failed.
            let before = work.version;
            work = before.on(self.repo, place.tip()?)?;
            if change.stage == Stage::CatchUp && work.conflict.is_none() && change.withheld.is_empty() {
                return self.catch_up(&mut worktree, before, work.version);
            }
        }
        let is_first = matches!(change.stage, Stage::Make | Stage::Adopt) && change.withheld.is_empty();
        self.call_maker(&mut worktree, &work, if is_first { Reason::Start } else { Reason::Revise })
    }

    pub(super) fn answer(&mut self) -> Result<()> {
        let mut worktree = self.workplace().worktree()?;
        let work = self.workplace().gather(&mut worktree)?;
        self.call_maker(&mut worktree, &work, Reason::Answer)
    }

    pub(super) fn replay(&mut self) -> Result<()> {
        let place = self.workplace();
        let mut worktree = place.worktree()?;
        let work = place.gather(&mut worktree)?;
        let replayed = work.version.on(self.repo, place.tip()?)?;
        if work.conflict.is_none() && replayed.conflict.is_none() && worktree.conflicts().is_empty() {
            return self.catch_up(&mut worktree, work.version, replayed.version);
        }
        self.step(Step::Waiting(Wait { why: format!("It conflicts with {}.", place.target.branch), on_person: false }));
        Ok(())
    }

    /// A clean replay needs no agent, and keeps the verdicts.
    fn catch_up(&mut self, worktree: &mut Worktree, before: Version, after: Version) -> Result<()> {
        let (place, from) = (self.workplace(), commit(before.commit));
        let is_plain = self.order.change.head() == Some(&from) && !after.is_empty(self.repo)?;
        let replaced = if is_plain { self.patiently(|may_push| place.replace(after, may_push))? } else { None };
        match replaced {
            Some(Made { commit, base, kept, branch, .. }) => {
                self.step(Step::CaughtUp { from, commit, base, kept, branch })
            }
            None if after.is_empty(self.repo)? => {
                self.halt(format!("{} has all of it already.", self.order.target.branch))
            }
            None => return self.hand_in(worktree, None, 0),
        }
        Ok(())
    }

    fn call_maker(&mut self, worktree: &mut Worktree, work: &Work, reason: Reason) -> Result<()> {
        let (place, tools, lock) = (self.workplace(), self.tools()?, self.lock()?);
        place.give(worktree, work)?;
        if !worktree.is_set_up() {
            if !self.is_set_up(tools.set_up(worktree.dir(), lock)?) {
                return Ok(());
            }
            worktree.finish_setup(tools.rules.setup.is_some())?;
        }
        let reason = if worktree.conflicts().is_empty() { reason } else { Reason::CatchUp };
        let ending = self.turn(self.task(worktree, reason)?, &tools, worktree.dir(), lock)?;

        if let Some(origin) = place.target.origin.as_ref().filter(|_| !self.order.lost.is_raised()) {
            // An outage must not cost the turn. The push waits it out.
            let _ = origin.fetch(self.repo, &place.target.branch);
        }
        if self.has_bypassed(worktree)? {
            return Ok(());
        }
        let Some(Ending::Made { summary, needs_you, follow_ups }) = ending else { return self.keep(worktree) };
        self.report.follow_ups = follow_ups.into_iter().take(MAX_FOLLOW_UPS).collect();
        if let Some(why) = needs_you {
            self.keep(worktree)?;
            self.halt(why);
            return Ok(());
        }
        // It goes into the commit's message too.
        let summary = summary.map(|it| clip(&shareable::output(place.places, &place.secrets(), &it), TEXT_LIMIT));
        match reason {
            Reason::Answer | Reason::CatchUp => self.hand_in(worktree, None, 0),
            Reason::Start | Reason::Revise => self.hand_in(worktree, summary, self.order.change.feedback.len()),
        }
    }

    fn task(&self, worktree: &Worktree, reason: Reason) -> Result<Task> {
        let change = &self.order.change;
        let mut task = Task::make(self.order.item.clone(), reason);
        task.feedback = match reason {
            Reason::CatchUp => vec![format!("These files conflict:\n{}", worktree.conflicts().join("\n"))],
            _ => change.feedback.clone(),
        };
        task.feedback.extend(change.withheld.iter().map(|finding| format!("The change is held back. {finding}")));
        if change.crashes.0 > 0 {
            task.feedback.push(format!("The last try did not end well. {}", change.crashes.1));
        }
        (task.messages, task.related) = (self.order.messages.clone(), self.order.related.clone());
        task.left_out = worktree.left_out()?;
        Ok(task)
    }

    fn hand_in(&mut self, worktree: &mut Worktree, summary: Option<String>, heard: usize) -> Result<()> {
        let (place, change) = (self.workplace(), &self.order.change);
        match self.patiently(|may_push| place.hand_in(worktree, summary.as_deref(), may_push))? {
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
                let left_out = Some(worktree.left_out()?).filter(|names| !names.is_empty());
                let left_out = left_out
                    .map(|names| format!(" that can be committed, but left {} in its folder", names.join(", ")));
                let (left_out, summary) = (left_out.unwrap_or_default(), summary.unwrap_or_default());
                self.halt(format!("The agent changed nothing{left_out}. {summary}").trim_end());
            }
        }
        Ok(())
    }

    /// Shares what a turn that was cut short has left, for whichever runner carries on. The rest stays in the folder.
    fn keep(&mut self, worktree: &mut Worktree) -> Result<()> {
        let place = self.workplace();
        if worktree.conflicts().is_empty()
            && let Handed::Made(made) = self.patiently(|may_push| place.hand_in(worktree, None, may_push))?
            && self.order.change.head() != Some(&made.commit)
        {
            self.step(Step::Made(Made { unfinished: true, ..made }));
        }
        Ok(())
    }

    /// Outwaits an outage until the job is stopped.
    pub(super) fn patiently<T>(&self, mut push: impl FnMut(&dyn Fn() -> bool) -> Result<T>) -> Result<T> {
        loop {
            match push(&|| !self.order.lost.is_raised()) {
                Err(error) if error.code == Code::Unreachable && !self.order.stop.is_raised() => {
                    std::thread::sleep(Duration::from_secs(1));
                }
                ended => return ended,
            }
        }
    }

    /// An agent has the user's rights, so it can find a way to push. That is never taken for a landing.
    fn has_bypassed(&mut self, worktree: &mut Worktree) -> Result<bool> {
        let Some(pushed) = worktree.pushed_to_target(self.workplace().tip()?)? else { return Ok(false) };
        let (pushed, branch) = (pushed.to_hex_with_len(8), &self.order.target.branch);
        self.step(Step::Bypassed {
            why: format!("Its maker pushed {pushed} to {branch} itself, unchecked and unreviewed. Read it, and revert it if need be."),
        });
        Ok(true)
    }

    fn lacks_prerequisite(&mut self) -> Result<bool> {
        let (target, tip) = (&self.order.target, self.workplace().tip()?);
        for (id, landed) in &self.order.unpushed {
            // A rebase before the push gives the commit a new id, and keeps its trailer.
            let by_trailer = ["--max-count=1", "--fixed-strings", &format!("--grep={TRAILER} {id}"), &tip.to_string()];
            if !self.repo.contains(tip, *landed)? && self.repo.rev_list(&by_trailer)?.is_empty() {
                let why =
                    format!("It builds on {id}, which landed in one clone only. Push {} from there.", target.branch);
                self.step(Step::AwaitsTarget { tip: commit(tip), why });
                return Ok(true);
            }
        }
        Ok(false)
    }
}
