//! One step of work on one change, done on a thread of its own. A job never touches the map: it reports steps.

mod make;
mod pull;
mod verify;

use std::fs::File;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

pub use pull::refusal_step;

use super::RunnerConfig;
use super::agent::{self, Ending, FollowUp, Task, Turn};
use super::checks::{RepoCommands, Verdict};
use super::forge::Forge;
use super::process::Stop;
use crate::error::{Code, Error, Result};
use crate::git::{Oid, Repo};
use crate::model::clip;
use crate::model::outcome::{Arrival, Branch, Change, Stage, Step, sentence};
use crate::model::{Key, Timestamp};
use crate::workspace::{ChangeRepo, Target, Version, oid, this_program};

/// The longest text of an agent's that goes into the map.
const TEXT_LIMIT: usize = 8000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JobKind {
    Make,
    /// The maker is called only to read its messages.
    Answer,
    /// Catching up, for a runner that has no agent to call on a conflict.
    Replay,
    Check,
    Review,
    Publish,
    /// A look at the pull request or the target, which needs no claim.
    Watch,
}

impl JobKind {
    pub fn at(stage: Stage) -> Option<Self> {
        match stage {
            Stage::Make | Stage::Revise | Stage::CatchUp | Stage::Adopt => Some(Self::Make),
            Stage::Check => Some(Self::Check),
            Stage::Review => Some(Self::Review),
            Stage::Cleared => Some(Self::Publish),
            Stage::AtForge | Stage::Ready | Stage::Queued => None,
        }
    }

    pub fn may_call_an_agent(self) -> bool {
        matches!(self, Self::Make | Self::Answer | Self::Review)
    }
}

/// All that a job needs to know, as of its start.
pub struct JobSpec {
    pub config: Arc<RunnerConfig>,
    pub target: Target,
    pub forge: Option<Arc<Forge>>,
    pub key: Key,
    pub item: agent::Item,
    pub plan: Option<String>,
    pub change: Change,
    pub branch: Branch,
    pub messages: Vec<agent::Message>,
    pub related: Vec<agent::Related>,
    /// The ids and commits of its prerequisites that landed in one clone only.
    pub unpushed: Vec<(String, Oid)>,
    /// What is left of the outcome's budget.
    pub budget: Option<f64>,
    pub now: Timestamp,
    /// The item's lock. A watch has none.
    pub lock: Option<Arc<File>>,
    pub stop: Stop,
    /// Raised along with `stop` when the claim is gone, and with it the right to push.
    pub lost: Stop,
}

#[derive(Debug, Default)]
pub struct JobReport {
    pub steps: Vec<Step>,
    pub follow_ups: Vec<FollowUp>,
    pub ending: Option<ExternalEnding>,
    /// A passing trouble that is no fault of the change, and how long to leave it.
    pub setback: Option<(Error, Duration)>,
}

/// An end that came about outside the runner.
#[derive(Debug)]
pub enum ExternalEnding {
    Landed { commit: String, branch: String, arrival: Arrival },
    PullClosed,
}

struct Job<'a> {
    spec: &'a JobSpec,
    repo: &'a Repo,
    report: JobReport,
}

impl JobSpec {
    pub fn carry_out(&self, kind: JobKind) -> JobReport {
        let repo = match self.config.repo() {
            Ok(repo) => repo,
            Err(error) => return JobReport { setback: Some((error, Duration::from_secs(5))), ..JobReport::default() },
        };
        let mut job = Job { spec: self, repo: &repo, report: JobReport::default() };
        let done = match kind {
            JobKind::Make => job.make(),
            JobKind::Answer => job.answer(),
            JobKind::Replay => job.replay(),
            JobKind::Check => job.check(),
            JobKind::Review => job.review(),
            JobKind::Publish => job.publish(),
            JobKind::Watch => job.watch(),
        };
        match done {
            // Ctrl-C also reaches the git that the job was running.
            Err(_) if self.stop.is_raised() => {}
            Err(error) if error.code == Code::Unreachable || kind == JobKind::Watch => {
                job.report.setback = Some((error, Duration::from_secs(5)));
            }
            Err(error) if error.code == Code::InternalError => {
                job.step(Step::Crashed { why: sentence(&error.message) });
                job.report.setback = Some((error, Duration::from_secs(1)));
            }
            Err(error) => job.halt(sentence(&error.message)),
            Ok(()) => {}
        }
        job.report
    }
}

impl<'a> Job<'a> {
    fn step(&mut self, step: Step) {
        self.report.steps.push(step);
    }

    fn halt(&mut self, why: impl AsRef<str>) {
        self.step(Step::Halted { why: clip(why.as_ref(), TEXT_LIMIT) });
    }

    fn change_repo(&self) -> ChangeRepo<'a> {
        let JobSpec { config, target, branch, change, item, .. } = self.spec;
        ChangeRepo { repo: self.repo, state_dirs: &config.state_dirs, target, branch, change, title: &item.title }
    }

    fn version(&self) -> Result<Version> {
        self.change_repo().recorded()?.ok_or_else(|| Error::invalid("the change has no commit"))
    }

    fn left_out(&self) -> Vec<String> {
        self.spec.change.made.iter().flat_map(|made| made.left_out.clone()).collect()
    }

    /// Makes what a person has pushed to the branch the change's commit, and tells whether there was any.
    fn take_in_pushes(&mut self) -> Result<bool> {
        let Some(made) = self.change_repo().pushed()? else { return Ok(false) };
        match self.repo.tree_of(oid(&made.base))? == self.repo.tree_of(oid(&made.commit))? {
            true => self.halt(format!("What was pushed to {} changes nothing.", self.spec.branch)),
            false => self.step(Step::Made(made)),
        }
        Ok(true)
    }

    fn lock(&self) -> Result<&'a File> {
        self.spec.lock.as_deref().ok_or_else(|| Error::internal("this job needs the item's lock"))
    }

    fn commands(&self) -> Result<RepoCommands<'a>> {
        RepoCommands::new(&self.spec.config, &self.spec.target.rules, &self.spec.stop, self.spec.key)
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
        let JobSpec { config, target, key, .. } = self.spec;
        let (role, agent) = (task.role.as_str(), config.agent(task.role)?);
        task.checks = target.rules.checks.iter().map(|check| check.run.clone()).collect();
        commands.heading(&format!("{role} {}", agent.name()));
        let seconds = target.rules.agent_timeout_seconds;
        let report = agent.run(&Turn {
            task: &task,
            checkout,
            scratch: &config.state_dirs.scratch(*key),
            log: &commands.log,
            plan: self.spec.plan.as_deref(),
            worker: &format!("{role}-{key}"),
            slot: commands.slot,
            timeout: Duration::from_secs(seconds),
            stop: &self.spec.stop,
            lock: Some(lock),
            confinement: commands.confinement,
            max_cost_usd: self.spec.budget,
            planr: &this_program()?,
            db: config.db.as_deref(),
        })?;
        if report.cost_usd.is_some() || report.tokens.is_some() || self.spec.budget.is_some() {
            self.step(Step::Spent { usd: report.cost_usd, tokens: report.tokens });
        }
        let crashed = |why: String| Step::Crashed { why: clip(&why, TEXT_LIMIT) };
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
