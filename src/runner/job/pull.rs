//! A change's pull request: opening it, and turning what happens there into steps.

use super::{Fate, Job, TEXT_LIMIT};
use crate::error::{Code, Error, Result};
use crate::git::Oid;
use crate::model::clip;
use crate::model::outcome::{Change, Commit, Critic, Stage, Step, Wait, sentence};
use crate::runner::forge::{
    self, Approval, Checks, FailedCheck, Fit, Forge, Inspection, Refusal, Remark, Stance, State,
};
use crate::runner::queue::{Label, landed_as};
use crate::runner::site::commit;

/// A forge can call a pull request blocked for a moment after its checks pass.
const APPROVAL_GRACE_SECONDS: u64 = 10;
/// Naming the pending checks costs a push of the map, which a short wait is not worth.
const QUIET_SECONDS: u64 = 30;

impl From<forge::Error> for Error {
    fn from(error: forge::Error) -> Self {
        let code = match &error {
            _ if error.is_transient() => Code::Unreachable,
            forge::Error::Unauthorized { .. } | forge::Error::Forbidden { .. } => Code::Forbidden,
            _ => Code::BadRequest,
        };
        Self::new(code, error.to_string())
    }
}

pub fn label(id: &str, title: &str, change: &Change, head: Oid) -> Label {
    let summary = change.made.as_ref().and_then(|made| made.summary.clone());
    Label { id: id.to_owned(), title: title.to_owned(), summary, head }
}

/// What to record when the forge will not merge. Where it is nothing, the next look at the pull request tells.
pub fn refusal_step(refusal: &Refusal, commit: Commit) -> Option<Step> {
    match refusal {
        Refusal::Behind => Some(Step::FellBehind { commit }),
        Refusal::Rule(_) => Some(Step::Halted { why: sentence(&refusal.to_string()) }),
        _ => None,
    }
}

impl Job<'_> {
    pub(super) fn publish(&mut self) -> Result<()> {
        if self.inspect()?.is_none() && (self.report.fate.is_some() || self.report.setback.is_some()) {
            return Ok(());
        }
        let (order, head) = (self.order, self.head()?);
        let pushed = order.target.origin.as_ref().map(|origin| origin.change(self.repo, &order.branch)).transpose()?;
        if pushed.flatten() != Some(head) {
            let worktree = self.workplace().open()?;
            if self.workplace().push(&worktree, &order.stop, &order.lost)? != head {
                return self.hand_in(&worktree, None, 0);
            }
        }
        let label = label(&order.item.id, &order.item.title, &order.change, head);
        let body = format!("{}\n\n---\n\n{}", clip(&order.item.description, TEXT_LIMIT * 4), label.body());
        let branch = order.branch.to_string();
        if let Some(pull) = self.ask(|forge| forge.open(&branch, &order.target.branch, &label.subject(), &body))? {
            self.step(Step::Published { commit: commit(head), number: pull.number, url: pull.url });
        }
        Ok(())
    }

    pub(super) fn watch(&mut self) -> Result<()> {
        let change = &self.order.change;
        if change.pull.is_none() || self.order.forge.is_none() {
            return self.compare_with_target();
        }
        let pull = match self.inspect() {
            Ok(Some(pull)) if change.halt.is_none() && change.stage.is_offered() => pull,
            Err(error) if error.code != Code::Unreachable => {
                self.step(Step::Waiting(Wait { why: sentence(&error.message), on_person: true }));
                return Ok(());
            }
            other => return other.map(drop),
        };
        let head = self.head()?;
        if pull.head != *commit(head) {
            return self.follow_pushes(head);
        }
        let step = self.judge(&pull, head)?;
        self.step(step);
        Ok(())
    }

    /// Notices that a waiting change was merged by hand, or no longer merges.
    fn compare_with_target(&mut self) -> Result<()> {
        let (change, target, head) = (&self.order.change, &self.order.target, self.head()?);
        if let Some(landed) = landed_as(self.repo, target.tip, head)? {
            self.report.fate = Some(Fate::Landed { commit: landed.to_string(), branch: target.branch.clone() });
        } else if change.halt.is_none() && self.repo.merged_tree(target.tip, head, None)?.is_none() {
            self.step(Step::FellBehind { commit: commit(head) });
        }
        Ok(())
    }

    /// The pull request, if there is one and it is open.
    fn inspect(&mut self) -> Result<Option<Inspection>> {
        let Some(number) = self.order.change.pull.as_ref().map(|pull| pull.number) else { return Ok(None) };
        let Some(pull) = self.ask(|forge| forge.inspect(number))? else { return Ok(None) };
        self.report.fate = match &pull.state {
            State::Open => return Ok(Some(pull)),
            State::Merged { commit } => Some(Fate::Landed { commit: commit.clone(), branch: pull.target }),
            State::Closed => Some(Fate::PullClosed),
        };
        Ok(None)
    }

    /// `None` at a rate limit.
    fn ask<T>(&mut self, call: impl FnOnce(&Forge) -> forge::Result<T>) -> Result<Option<T>> {
        let forge =
            self.order.forge.as_ref().ok_or_else(|| Error::invalid("this runner does not use pull requests"))?;
        match call(forge) {
            Err(error @ forge::Error::RateLimited { wait }) => {
                self.report.setback = Some((error.into(), wait));
                Ok(None)
            }
            answer => Ok(Some(answer?)),
        }
    }

    /// Either the forge lags behind our push, or a person has pushed.
    fn follow_pushes(&mut self, head: Oid) -> Result<()> {
        let Some(origin) = &self.order.target.origin else { return Ok(()) };
        if let Some(pushed) = origin.fetch_change(self.repo, &self.order.branch)?.filter(|pushed| *pushed != head) {
            match self.workplace().describe(pushed)? {
                Some(made) => self.step(Step::Made(made)),
                None => self.halt(format!("What was pushed to {} changes nothing.", self.order.branch)),
            }
        }
        Ok(())
    }

    fn judge(&self, pull: &Inspection, head: Oid) -> Result<Step> {
        let (change, target, commit) = (&self.order.change, &self.order.target, commit(head));
        let url = change.pull.as_ref().map_or("", |pull| &pull.url);
        let waited = change.since.map_or(0, |since| self.order.now.seconds_since(since));
        // A wait becomes a person's once it has lasted `patience` seconds.
        let wait = |why: String, patience: u64| {
            let so_far = change.wait.as_ref().filter(|wait| wait.why == why);
            let on_person = patience == 0 || so_far.is_some_and(|wait| wait.on_person || waited >= patience);
            Step::Waiting(Wait { why, on_person })
        };
        let is_news =
            |remark: &&Remark| remark.stance != Stance::Approves && !change.heard_remarks.contains(&remark.id);
        let news: Vec<_> = pull.remarks.iter().filter(is_news).collect();
        Ok(match &pull.checks {
            _ if pull.target != target.branch => {
                wait(format!("{url} now aims at {}, not {}.", pull.target, target.branch), 0)
            }
            _ if !news.is_empty() => Step::SentBack {
                commit,
                source: Critic::Person,
                feedback: news.iter().take(50).map(|remark| quote(remark)).collect(),
                remarks: news.iter().take(50).map(|remark| remark.id.clone()).collect(),
            },
            Checks::Failed(checks) => {
                let feedback = checks.iter().take(20).map(complaint).collect();
                Step::SentBack { commit, source: Critic::Checks, feedback, remarks: Vec::new() }
            }
            _ if pull.fit == Fit::Conflict && self.repo.merged_tree(target.tip, head, None)?.is_none() => {
                Step::FellBehind { commit }
            }
            Checks::Pending(_) if change.stage == Stage::AtForge && change.wait.is_none() && waited < QUIET_SECONDS => {
                Step::Unblocked
            }
            Checks::Pending(names) => {
                wait(format!("The forge waits for {} to report.", names.join(", ")), target.rules.agent_timeout_seconds)
            }
            _ if pull.draft => wait(format!("{url} is a draft."), 0),
            _ if pull.approval == Approval::ChangesRequested => {
                wait(format!("{url} waits for its reviewer to look again."), 0)
            }
            _ if pull.approval == Approval::Missing => {
                wait(format!("{url} needs an approval."), APPROVAL_GRACE_SECONDS)
            }
            _ if change.stage == Stage::AtForge => Step::Readied { commit },
            _ => Step::Unblocked,
        })
    }
}

fn quote(remark: &Remark) -> String {
    let line = remark.line.map(|line| format!(":{line}")).unwrap_or_default();
    let place = remark.path.as_ref().map(|path| format!(" on {path}{line}")).unwrap_or_default();
    clip(&format!("{}{place}: {}", remark.author, remark.body), TEXT_LIMIT / 2)
}

fn complaint(check: &FailedCheck) -> String {
    let text = format!(
        "The forge's check {} failed.\n\n{}\n{}",
        check.name,
        check.summary,
        check.url.as_deref().unwrap_or_default()
    );
    clip(text.trim_end(), TEXT_LIMIT / 2)
}
