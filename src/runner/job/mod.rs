//! One step of work on one change, done on a thread of its own. A job never touches the map: it reports steps.

mod base;
mod check;
mod conflict;
mod forge_feedback;
mod forge_queue;
mod input;
mod make;
mod pull;
mod review;

use std::fs::File;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

pub use input::JobInput;
pub use pull::refusal_step;

use super::RunnerConfig;
use super::agent::{Ending, Task, Turn};
use super::checks::{RepoCommands, Verdict};
use super::forge::Forge;
use super::process::Stop;
use crate::error::{Error, Result};
use crate::git::Repo;
use crate::model::clip;
use crate::model::outcome::{Asker, Step};
use crate::model::schedule::{JobKind, JobResult};
use crate::ops::shareable;
use crate::workspace::{ChangeRepo, KnownSecrets, Target, Version, oid, this_program};

/// The longest text of an agent's that goes into the map.
const TEXT_LIMIT: usize = 8000;

/// All that a job needs to know, as of its start.
pub struct JobSpec {
    pub config: Arc<RunnerConfig>,
    pub target: Target,
    pub forge: Option<Arc<Forge>>,
    pub input: JobInput,
    /// The item's lock. A watch has none.
    pub lock: Option<Arc<File>>,
    pub stop: Stop,
    /// Raised along with `stop` when the claim is gone, and with it the right to push.
    pub lost: Stop,
}

#[derive(Debug, Default)]
pub struct JobReport {
    pub result: JobResult,
    /// What kept it from its work, and is no fault of the change.
    pub trouble: Option<Error>,
}

struct Job<'a> {
    spec: &'a JobSpec,
    input: &'a JobInput,
    repo: &'a Repo,
    report: JobReport,
}

impl JobReport {
    fn put_off(&mut self, trouble: Error, pause: Duration) {
        (self.trouble, self.result.pause_millis) = (Some(trouble), pause.as_millis() as u64);
    }
}

impl JobSpec {
    /// `tell` takes what the job finds before its end.
    pub fn carry_out(&self, kind: JobKind, tell: &(dyn Fn(Step) + Sync)) -> JobReport {
        let mut report = JobReport::default();
        let repo = match self.config.repo() {
            Ok(repo) => repo,
            Err(error) => {
                report.put_off(error, Duration::from_secs(5));
                return report;
            }
        };
        let mut job = Job { spec: self, input: &self.input, repo: &repo, report };
        let done = match kind {
            JobKind::Make => job.may_make().and_then(|may| if may { job.make() } else { Ok(()) }),
            JobKind::Answer => job.answer(),
            JobKind::Replay => job.replay(),
            JobKind::Check => job.check(),
            JobKind::Review => job.review(),
            JobKind::CheckAndReview => job.check_and_review(tell),
            JobKind::Publish => job.publish(),
            JobKind::Watch => job.watch(),
        };
        match done {
            // Ctrl-C also reaches the git that the job was running.
            Err(_) if self.stop.is_raised() => {}
            Err(error) => match Step::for_error(&error).filter(|_| kind != JobKind::Watch) {
                None => job.report.put_off(error, Duration::from_secs(5)),
                Some(step) => {
                    job.report.result.pause_millis = if matches!(step, Step::Crashed { .. }) { 1000 } else { 0 };
                    job.step(step);
                }
            },
            Ok(()) => {}
        }
        let (mut report, quote) = (job.report, quoting(&self.config, &self.target));
        let follow_ups = report.result.follow_ups.iter_mut().flat_map(|it| [&mut it.title, &mut it.body]);
        report
            .result
            .steps
            .iter_mut()
            .flat_map(Step::quotations)
            .chain(follow_ups)
            .for_each(|text| *text = quote(text));
        report
    }
}

/// Makes what an agent or a check printed fit to be shared.
pub fn quoting<'a>(config: &'a RunnerConfig, target: &Target) -> impl Fn(&str) -> String + use<'a> {
    let secrets = KnownSecrets::here(config.checkout.as_deref(), &target.rules.copy);
    move |text| shareable::output(&config.state_dirs, &secrets, text)
}

impl<'a> Job<'a> {
    fn step(&mut self, step: Step) {
        self.report.result.steps.push(step);
    }

    fn halt(&mut self, why: impl AsRef<str>) {
        self.step(Step::Halted { why: clip(why.as_ref(), TEXT_LIMIT) });
    }

    fn ask_a_person(&mut self, asker: Asker, question: &str) {
        self.step(Step::Asked { asker, question: clip(question, TEXT_LIMIT) });
        self.halt(format!("The {asker} asks: {question}"));
    }

    fn change_repo(&self) -> ChangeRepo<'a> {
        let (JobSpec { config, target, .. }, JobInput { branch, change, item, .. }) = (self.spec, self.input);
        ChangeRepo { repo: self.repo, state_dirs: &config.state_dirs, target, branch, change, title: &item.title }
    }

    fn version(&self) -> Result<Version> {
        self.change_repo().recorded()?.ok_or_else(|| Error::invalid("the change has no commit"))
    }

    fn left_out(&self) -> Vec<String> {
        self.input.change.made.iter().flat_map(|made| made.left_out.clone()).collect()
    }

    /// Makes what a person has pushed to the branch the change's commit, and tells whether there was any.
    fn take_in_pushes(&mut self) -> Result<bool> {
        let Some(made) = self.change_repo().pushed()? else { return Ok(false) };
        match self.repo.tree_of(oid(&made.base))? == self.repo.tree_of(oid(&made.commit))? {
            true => self.halt(format!("What was pushed to {} changes nothing.", self.input.branch)),
            false => self.step(Step::Made(made)),
        }
        Ok(true)
    }

    fn lock(&self) -> Result<&'a File> {
        self.spec.lock.as_deref().ok_or_else(|| Error::internal("this job needs the item's lock"))
    }

    fn commands(&self) -> Result<RepoCommands<'a>> {
        RepoCommands::new(&self.spec.config, &self.spec.target.rules, &self.spec.stop, self.input.key)
    }

    /// Whether work can go on. A failed setup is the repository's fault, and so spends no retry.
    fn is_set_up(&mut self, verdict: Verdict) -> bool {
        if let Verdict::Failed(why) = &verdict {
            self.halt(why);
        }
        verdict == Verdict::Passed
    }

    /// Calls the task's agent. A turn that did not end well is reported here, and comes back as `None`.
    fn turn(
        &mut self,
        mut task: Task,
        commands: &RepoCommands,
        checkout: &Path,
        lock: &File,
    ) -> Result<Option<Ending>> {
        let (JobSpec { config, target, .. }, key) = (self.spec, &self.input.key);
        let (role, agent) = (task.role.as_str(), config.agent(task.role)?);
        task.checks = target.rules.checks.iter().map(|check| check.run.clone()).collect();
        task.related.clone_from(&self.input.related);
        self.input.packet.add_to(&mut task);
        commands.heading(&format!("{role} {}", agent.name()));
        let seconds = target.rules.agent_timeout_seconds;
        let report = agent.run(&Turn {
            task: &task,
            checkout,
            scratch: &config.state_dirs.scratch(*key),
            log: &commands.log,
            plan: self.input.plan.as_deref(),
            worker: &format!("{role}-{key}"),
            slot: commands.slot,
            timeout: Duration::from_secs(seconds),
            stop: &self.spec.stop,
            lock: Some(lock),
            confinement: commands.confinement,
            max_cost_usd: self.input.budget,
            planr: &this_program()?,
            db: config.db.as_deref(),
        })?;
        // An interrupted program reports its cost with its next turn, so its silence is no cause for a warning.
        let owes_its_cost = self.input.budget.is_some() && report.ending != Ending::Stopped;
        if report.cost_usd.is_some() || report.tokens.is_some() || owes_its_cost {
            self.step(Step::Spent { usd: report.cost_usd, tokens: report.tokens });
        }
        let crashed = |why: String| Step::Crashed { why: clip(&why, TEXT_LIMIT) };
        // A program that is signed out would use up the tries of every change in seconds.
        if matches!(report.ending, Ending::Crashed { .. })
            && let Err(error) = config.preflight(&[task.role])
        {
            (self.report.trouble, self.report.result.is_agent_down) = (Some(error), true);
            return Ok(None);
        }
        match report.ending {
            Ending::Stopped => {}
            Ending::RateLimited { seconds } => self.step(Step::Deferred { seconds }),
            Ending::Crashed { why } => self.step(crashed(format!("The {role} crashed: {why}"))),
            Ending::TimedOut => self.step(crashed(format!("The {role} did not finish within {seconds} s."))),
            Ending::Nonsense { why } => self.step(crashed(format!("The {role} broke the contract: {why}"))),
            ending => return Ok(Some(ending)),
        }
        Ok(None)
    }
}
