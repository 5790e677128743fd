//! The maker's turns: starting, revising, resolving a conflict and answering messages.

use super::{Job, TEXT_LIMIT};
use crate::error::Result;
use crate::git::Oid;
use crate::model::clip;
use crate::model::outcome::{Made, Stage, Step};
use crate::runner::agent::{Ending, Reason, Task};
use crate::runner::checkout::{Tools, Worktree};
use crate::runner::site::{commit, oid};

const MAX_FOLLOW_UPS: usize = 10;

impl Job<'_> {
    pub(super) fn make(&mut self) -> Result<()> {
        let (place, change, tip) = (self.workplace(), &self.order.change, self.order.target.tip);
        let worktree = place.open()?;
        let head = worktree.head()?;
        if worktree.is_merging() {
            return self.call_maker(&worktree, Reason::CatchUp);
        }
        if matches!(change.stage, Stage::Make | Stage::Adopt) {
            match place.describe(head)? {
                Some(_) if change.stage == Stage::Adopt => return self.hand_in(&worktree, None, change.feedback.len()),
                None if head != tip && change.made.is_none() && !worktree.is_dirty()? => worktree.move_to(tip)?,
                _ => {}
            }
            return self.call_maker(&worktree, Reason::Start);
        }

        // A maker that revises sees the target as it is now, which may be why the change failed.
        let head = if worktree.is_dirty()? { worktree.commit(&self.unfinished(), head)? } else { head };
        if !worktree.merge(tip, &self.merge_message())? {
            return self.call_maker(&worktree, Reason::CatchUp);
        }
        match change.head() {
            _ if change.stage == Stage::Revise => self.call_maker(&worktree, Reason::Revise),
            Some(from) if oid(from) == head => {
                let merged = worktree.head()?;
                if self.push(&worktree)? != merged {
                    return self.hand_in(&worktree, None, 0);
                }
                self.step(Step::CaughtUp { from: from.clone(), commit: commit(merged), base: commit(tip) });
                Ok(())
            }
            _ => self.hand_in(&worktree, None, 0),
        }
    }

    pub(super) fn answer(&mut self) -> Result<()> {
        self.call_maker(&self.workplace().open()?, Reason::Answer)
    }

    pub(super) fn set_up(&mut self, worktree: &Worktree, tools: &Tools) -> Result<bool> {
        if worktree.is_set_up() {
            return Ok(true);
        }
        let is_fresh = tools.rules.setup.is_some() && !worktree.is_dirty()?;
        let (head, verdict) = (worktree.head()?, tools.set_up(&worktree.checkout.dir, self.lock()?)?);
        if is_fresh {
            // What the setup rewrites, such as a lock file, is not the agent's change.
            worktree.checkout.git().args(["reset", "--quiet", "--hard", &head.to_string()]).run()?;
        }
        Ok(self.is_set_up(verdict) && worktree.mark_set_up().map(|()| true)?)
    }

    fn call_maker(&mut self, worktree: &Worktree, reason: Reason) -> Result<()> {
        let tools = self.tools()?;
        if !self.set_up(worktree, &tools)? {
            return Ok(());
        }
        let (before, merging) = (worktree.head()?, worktree.merge_head());
        let task = self.task(worktree, reason)?;
        let ending = self.turn(task, &tools, &worktree.checkout, self.lock()?)?;
        let Some(Ending::Made { summary, needs_you, follow_ups }) = ending else { return self.keep(worktree, before) };
        self.report.follow_ups = follow_ups.into_iter().take(MAX_FOLLOW_UPS).collect();
        if let Some(why) = needs_you {
            self.keep(worktree, before)?;
            self.halt(why);
            return Ok(());
        }
        if let Some(theirs) = merging {
            return self.conclude_merge(worktree, before, theirs);
        }
        let title = &self.order.item.title;
        let subject = if reason == Reason::Start { title.clone() } else { format!("Revise: {title}") };
        let summary = summary.map(|summary| clip(&summary, TEXT_LIMIT));
        let message = format!("{subject}\n\n{}", summary.as_deref().unwrap_or_default()).replace('\0', "");
        let head = worktree.commit(&message, before)?;
        match reason {
            Reason::Answer if self.order.change.head() == Some(&commit(head)) => Ok(()),
            Reason::Answer => self.hand_in(worktree, None, 0),
            _ => self.hand_in(worktree, summary, self.order.change.feedback.len()),
        }
    }

    fn task(&self, worktree: &Worktree, reason: Reason) -> Result<Task> {
        let change = &self.order.change;
        let mut task = Task::make(self.order.item.clone(), reason);
        task.feedback = match reason {
            Reason::CatchUp => vec![format!("These files conflict:\n{}", worktree.conflicted()?)],
            _ => change.feedback.clone(),
        };
        if change.crashes.0 > 0 {
            task.feedback.push(format!("The last try did not end well. {}", change.crashes.1));
        }
        (task.messages, task.related) = (self.order.messages.clone(), self.order.related.clone());
        Ok(task)
    }

    fn conclude_merge(&mut self, worktree: &Worktree, ours: Oid, theirs: Oid) -> Result<()> {
        let marked = worktree.unresolved(ours, theirs)?;
        if !marked.is_empty() {
            self.step(Step::Crashed { why: format!("The maker left conflict markers in {}.", marked.join(", ")) });
            return Ok(());
        }
        let head = worktree.commit(&self.merge_message(), ours)?;
        if !self.repo.contains(head, theirs)? {
            self.step(Step::Crashed { why: "The maker gave up the merge.".into() });
            return Ok(());
        }
        self.hand_in(worktree, None, 0)
    }

    /// Pushes the worktree's commit and reports it.
    pub(super) fn hand_in(&mut self, worktree: &Worktree, summary: Option<String>, heard: usize) -> Result<()> {
        if self.workplace().describe(worktree.head()?)?.is_none() {
            self.halt(format!("The agent changed nothing. {}", summary.unwrap_or_default()).trim_end());
        } else if let Some(made) = self.workplace().describe(self.push(worktree)?)? {
            self.step(Step::Made(Made { summary, heard, ..made }));
        }
        Ok(())
    }

    /// Saves what a turn that was cut short has left, for whichever runner carries on.
    fn keep(&mut self, worktree: &Worktree, before: Oid) -> Result<()> {
        if worktree.is_merging() {
            return Ok(());
        }
        let head = worktree.commit(&self.unfinished(), before)?;
        if self.order.change.head() != Some(&commit(head))
            && self.workplace().describe(head)?.is_some()
            && let Some(made) = self.workplace().describe(self.push(worktree)?)?
        {
            self.step(Step::Made(Made { unfinished: true, ..made }));
        }
        Ok(())
    }

    fn push(&self, worktree: &Worktree) -> Result<Oid> {
        self.workplace().push(worktree, &self.order.stop, &self.order.lost)
    }

    fn unfinished(&self) -> String {
        format!("Unfinished: {}", self.order.item.title)
    }

    fn merge_message(&self) -> String {
        format!("Merge {} into {}", self.order.target.branch, self.order.branch)
    }
}
