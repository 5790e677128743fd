//! A change's pull request: opening it, and turning what happens there into steps.

use super::forge_feedback::sent_back_by;
use super::{Job, TEXT_LIMIT};
use crate::error::{Code, Error, Result};
use crate::git::parse_oid;
use crate::model::clip;
use crate::model::outcome::{Commit, Critic, Halt, Stage, Step, Wait, gist, sentence};
use crate::model::schedule::ExternalEnding;
use crate::runner::forge::{
    self, Approval, Checks, Forge, Inspection, Mergeability, Place, Refusal, Remark, ReviewState, State,
};
use crate::runner::queue::{Label, arrival};
use crate::workspace::{Version, commit, landed_as};

/// A forge can call a pull request blocked for a moment after its checks pass, and cancel a run to start its successor.
const GRACE_SECONDS: u64 = 10;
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

/// What to record when the forge will not merge. Where it is nothing, the next look at the pull request tells.
pub fn refusal_step(refusal: &Refusal, commit: Commit) -> Option<Step> {
    match refusal {
        Refusal::Behind => Some(Step::FellBehind { commit }),
        Refusal::Rule(_) => Some(Step::Halted { why: sentence(&refusal.to_string()) }),
        _ => None,
    }
}

impl Job<'_> {
    /// Whether the forge lets a maker's turn be of use.
    pub(super) fn may_make(&mut self) -> Result<bool> {
        let (change, limits) = (&self.input.change, self.spec.forge.as_ref().map(|forge| forge.limits()));
        // An item's files are a guess, so a person can have it tried all the same.
        let is_untried = change.made.is_none() && change.retried_at.is_none();
        if let Some(why) = limits.filter(|_| is_untried).and_then(|limits| limits.obstacle_for(&self.input.item.files))
        {
            self.halt(why);
            return Ok(false);
        }
        self.leave_forges_queue()
    }

    pub(super) fn publish(&mut self) -> Result<()> {
        if self.inspect()?.is_none() && (self.report.result.ending.is_some() || self.report.trouble.is_some()) {
            return Ok(());
        }
        if self.take_in_pushes()? {
            return Ok(());
        }
        let (spec, version) = (self.spec, self.version()?);
        let head = version.commit;
        let pushed =
            spec.target.origin.as_ref().map(|origin| origin.change(self.repo, &spec.input.branch)).transpose()?;
        // Catching up also pushes a change that was made while landings were local.
        if pushed.flatten() != Some(head) || !self.repo.contains(spec.target.tip, version.base)? {
            self.step(Step::FellBehind { commit: commit(head) });
            return Ok(());
        }
        let label = Label::new(&spec.input.item.id, &spec.input.item.title, &spec.input.change, head);
        let label = label.closing(&spec.input.closes);
        let body = format!("{}\n\n---\n\n{}", clip(&spec.input.item.description, TEXT_LIMIT * 4), label.body());
        let branch = spec.input.branch.to_string();
        if let Some(pull) =
            self.ask(|forge| forge.open(&branch, &spec.target.branch, &label.message.subject(), &body))?
        {
            // A branch that took a new name has left its pull request behind.
            if let Some(old) = spec.input.change.pull.as_ref().filter(|old| old.number != pull.number) {
                self.ask(|forge| forge.close(old.number))?;
            }
            self.step(Step::Published { commit: commit(head), number: pull.number, url: pull.url });
        }
        Ok(())
    }

    pub(super) fn watch(&mut self) -> Result<()> {
        let change = &self.input.change;
        if change.pull.is_none() || self.spec.forge.is_none() {
            return self.compare_with_target();
        }
        let pull = match self.inspect() {
            Ok(Some(pull)) if change.halt.is_none() && change.stage.is_offered() => pull,
            Err(error) if error.code != Code::Unreachable => {
                self.step(Step::Waiting(Wait { why: sentence(&error.message), on_person: true }));
                return Ok(());
            }
            // A stop that came after the forge's queue had it for too long must still hold.
            Ok(Some(pull)) if pull.place == Place::Inside && change.is_in_forges_queue() => {
                return self.leave_forges_queue().map(drop);
            }
            other => return other.map(drop),
        };
        let version = self.version()?;
        if pull.head != *commit(version.commit) {
            return self.follow_pushes();
        }
        let step = match &pull.place {
            Place::Removed(removal) if change.is_in_forges_queue() => self.after_removal(removal, version)?,
            _ => self.judge(&pull, version)?,
        };
        let is_sent_back = pull.place == Place::Inside && matches!(step, Some(Step::SentBack { .. }));
        if !is_sent_back || self.leave_forges_queue()? {
            step.into_iter().for_each(|step| self.step(step));
        }
        Ok(())
    }

    /// Notices that a waiting change was merged by hand, or no longer fits on the target.
    fn compare_with_target(&mut self) -> Result<()> {
        let (change, target, version) = (&self.input.change, &self.spec.target, self.version()?);
        let has_passed = change.stage.has_passed() || matches!(change.halt, Some(Halt::Stopped | Halt::TakenOver));
        match landed_as(self.repo, target.tip, version.commit)? {
            Some(landed) if has_passed => {
                self.report.result.ending = Some(self.landed(&landed.to_string(), &target.branch))
            }
            Some(landed) => {
                let (landed, branch) = (landed.to_hex_with_len(8), &target.branch);
                let why = format!(
                    "It is on {branch} as {landed}, though it has not passed. Read it, and revert it if need be."
                );
                self.step(Step::Bypassed { why });
            }
            None if change.halt.is_none() && self.take_in_pushes()? => {}
            None if change.halt.is_none() && !self.fits()? => {
                self.step(Step::FellBehind { commit: commit(version.commit) });
            }
            None => {}
        }
        Ok(())
    }

    fn landed(&self, commit: &str, branch: &str) -> ExternalEnding {
        let (spec, landed) = (self.spec, parse_oid(commit));
        let arrival = arrival::found(self.repo, &spec.target, &spec.input.change, landed);
        ExternalEnding::Landed { commit: commit.to_owned(), branch: branch.to_owned(), arrival }
    }

    /// The pull request, if there is one and it is open.
    fn inspect(&mut self) -> Result<Option<Inspection>> {
        let Some(number) = self.input.change.pull.as_ref().map(|pull| pull.number) else { return Ok(None) };
        let Some(pull) = self.ask(|forge| forge.inspect(number))? else { return Ok(None) };
        self.report.result.ending = match &pull.state {
            State::Open => return Ok(Some(pull)),
            State::Merged { commit } => {
                self.spec
                    .target
                    .origin
                    .iter()
                    .try_for_each(|origin| origin.fetch(self.repo, &self.spec.target.branch))?;
                Some(self.landed(commit, &pull.target))
            }
            State::Closed => Some(ExternalEnding::PullClosed),
        };
        Ok(None)
    }

    /// `None` at a rate limit.
    pub(super) fn ask<T>(&mut self, call: impl FnOnce(&Forge) -> forge::Result<T>) -> Result<Option<T>> {
        let forge = self.spec.forge.as_ref().ok_or_else(|| Error::invalid("this runner does not use pull requests"))?;
        match call(forge) {
            Err(error @ forge::Error::RateLimited { wait }) => {
                self.report.put_off(error.into(), wait);
                Ok(None)
            }
            answer => Ok(Some(answer?)),
        }
    }

    /// Either the forge lags behind our push, or a person has pushed.
    fn follow_pushes(&mut self) -> Result<()> {
        let Some(origin) = &self.spec.target.origin else { return Ok(()) };
        origin.fetch_change(self.repo, &self.input.branch)?;
        self.take_in_pushes().map(drop)
    }

    /// `None` at a rate limit.
    fn judge(&mut self, pull: &Inspection, version: Version) -> Result<Option<Step>> {
        let (change, target, commit) = (&self.input.change, &self.spec.target, commit(version.commit));
        let url = change.pull.as_ref().map_or("", |pull| &pull.url);
        let waited = change.since.map_or(0, |since| self.input.now.seconds_since(since));
        // A wait becomes a person's once it has lasted `patience` seconds.
        let wait = |why: String, patience: u64| {
            let so_far = change.wait.as_ref().filter(|wait| wait.why == why);
            let on_person = patience == 0 || so_far.is_some_and(|wait| wait.on_person || waited >= patience);
            Step::Waiting(Wait { why, on_person })
        };
        let is_news = |remark: &&Remark| {
            remark.review_state != ReviewState::Approves && !change.heard_remarks.contains(&remark.id)
        };
        let news: Vec<_> = pull.remarks.iter().filter(is_news).collect();
        Ok(Some(match &pull.checks {
            _ if pull.target != target.branch => {
                wait(format!("{url} now aims at {}, not {}.", pull.target, target.branch), 0)
            }
            _ if !news.is_empty() => sent_back_by(&news, commit),
            _ if pull.place == Place::Inside => wait(Wait::IN_FORGES_QUEUE.into(), target.rules.agent_timeout_seconds),
            Checks::Failed(checks) => return self.sent_back_for(checks, Critic::Checks, commit),
            // The forge would merge the commits that the target has dropped along with it.
            _ if !self.repo.contains(target.tip, version.base)? => Step::FellBehind { commit },
            _ if pull.mergeability == Mergeability::Conflict && !self.fits()? => Step::FellBehind { commit },
            Checks::Pending(_) if change.stage == Stage::AtForge && change.wait.is_none() && waited < QUIET_SECONDS => {
                Step::Unblocked
            }
            Checks::Pending(names) => {
                wait(format!("The forge waits for {} to report.", names.join(", ")), target.rules.agent_timeout_seconds)
            }
            Checks::Stalled(checks) => {
                let (name, how, link) = (&checks[0].name, gist(&checks[0].summary), checks[0].url.as_deref());
                let what = format!("The forge's check {name} ended without a verdict ({how})");
                wait(format!("{what}. Start it again, or approve it, at {}", link.unwrap_or(url)), GRACE_SECONDS)
            }
            _ if pull.draft => wait(format!("{url} is a draft."), 0),
            _ if pull.approval == Approval::ChangesRequested => {
                wait(format!("{url} waits for its reviewer to look again."), 0)
            }
            _ if pull.approval == Approval::Missing => wait(format!("{url} needs an approval."), GRACE_SECONDS),
            _ if let Some(block) = &pull.block => {
                let patience = if block.may_lift { target.rules.agent_timeout_seconds } else { GRACE_SECONDS };
                wait(format!("{url} needs {}.", block.needs), patience)
            }
            _ if change.stage == Stage::AtForge => Step::Readied { commit },
            _ => Step::Unblocked,
        }))
    }
}
