//! The work that a runner does for an outcome as a whole: verifying its brief, and planning a further round.
//!
//! Like the job of a change, it runs on a thread of its own, never touches the map, and reports what it found.

mod combined;
mod plan;
mod verify;

use std::fs::File;
use std::sync::Arc;
use std::time::Duration;

use super::RunnerConfig;
use super::agent::{Ending, Task, Turn};
use super::checks::{RepoCommands, Verdict};
use super::job::quoting;
use super::process::Stop;
use crate::error::{Code, Error, Result};
use crate::git::{Oid, Repo};
use crate::model::outcome::{Cause, Clash, Impasse, Issue, OutcomeJob, Verification, sentence};
use crate::model::{Key, clip};
use crate::ops::outcome::{AppliedOutcome, Backlog};
use crate::workspace::{Freshness, PooledCheckout, Purpose, Target, this_program};

/// The longest text of an agent's or a command's that goes into the map.
const TEXT_LIMIT: usize = 4000;
/// How long to leave the outcome when the remote is out of reach.
const OUTAGE_SECONDS: u64 = 10;

pub struct OutcomeJobSpec {
    pub job: OutcomeJob,
    pub config: Arc<RunnerConfig>,
    pub outcome: AppliedOutcome,
    /// For a planner.
    pub backlog: Backlog,
    pub is_shared: bool,
    /// What is left of the outcome's budget.
    pub budget: Option<f64>,
    pub lock: Arc<File>,
    pub stop: Stop,
}

#[derive(Default)]
pub struct OutcomeReport {
    pub cost_usd: Option<f64>,
    /// `None` if it was stopped.
    pub finding: Option<Finding>,
}

pub enum Finding {
    Step(Verification),
    Issues(Vec<Issue>),
    /// The changes cannot be put together. The impasse holds unless the scheduler can settle that.
    Clash(Clash, Impasse),
}

/// Why a job ends short of its aim.
enum Setback {
    Stopped,
    Crashed(String),
    Deferred(u64),
    Halted(Cause, String),
    Clashed(Clash),
}

impl From<Error> for Setback {
    fn from(error: Error) -> Self {
        match error.code {
            Code::Unreachable => Self::Deferred(OUTAGE_SECONDS),
            Code::InternalError | Code::Locked => Self::Crashed(sentence(&error.message)),
            _ => Self::Halted(Cause::Stuck, sentence(&error.message)),
        }
    }
}

struct Job<'a> {
    spec: &'a OutcomeJobSpec,
    outcome: &'a AppliedOutcome,
    repo: &'a Repo,
    target: &'a Target,
    commands: &'a RepoCommands<'a>,
    /// Makes a text fit to be shared.
    quote: &'a dyn Fn(&str) -> String,
    cost_usd: &'a mut Option<f64>,
}

impl OutcomeJobSpec {
    pub fn carry_out(&self) -> OutcomeReport {
        let (mut cost_usd, standing) = (None, &self.outcome.standing);
        let step = match self.attempt(&mut cost_usd) {
            Ok(finding) => return OutcomeReport { cost_usd, finding: Some(finding) },
            // Ctrl-C also reaches the git that the job was running.
            Err(_) if self.stop.is_raised() => None,
            Err(Setback::Stopped) => None,
            Err(Setback::Crashed(why)) => Some(Verification::Crashed { basis: standing.basis(), why }),
            Err(Setback::Deferred(seconds)) => Some(Verification::Deferred { seconds }),
            Err(Setback::Halted(cause, why)) => {
                Some(Verification::Halted(Impasse { basis: standing.basis(), cause, why }))
            }
            Err(Setback::Clashed(clash)) => {
                let (basis, why) = (standing.conflict_basis(), self.in_words(&clash));
                let finding = Finding::Clash(clash, Impasse { basis, cause: Cause::Conflict, why });
                return OutcomeReport { cost_usd, finding: Some(finding) };
            }
        };
        OutcomeReport { cost_usd, finding: step.map(Finding::Step) }
    }

    fn in_words(&self, Clash { later, earlier }: &Clash) -> String {
        let id = |key: &Key| self.outcome.unlanded.iter().find(|it| it.part.item == *key).map_or("", |it| &it.id);
        let others = Vec::from_iter(earlier.iter().map(id)).join(", ");
        let others = if others.is_empty() { "the target" } else { &others };
        format!(
            "There is no combined result yet: {} conflicts with {others}, which its maker has to resolve.",
            id(&later.item)
        )
    }

    fn attempt(&self, cost_usd: &mut Option<f64>) -> Result<Finding, Setback> {
        let repo = &self.config.repo()?;
        // The map was read first, so the target has all that the map calls landed.
        let target = &Target::find(repo, self.is_shared, Freshness::FetchNow)?;
        let commands = &RepoCommands::new(&self.config, &target.rules, &self.stop, self.outcome.key)?;
        let mask = quoting(&self.config, target);
        let quote = &|text: &str| clip(&mask(text), TEXT_LIMIT);
        let mut job = Job { spec: self, outcome: &self.outcome, repo, target, commands, quote, cost_usd };
        let done = match self.job {
            OutcomeJob::Verify => job.verify(),
            OutcomeJob::Plan => job.plan(),
        };
        done.map_err(|setback| match setback {
            Setback::Crashed(why) => Setback::Crashed(quote(&why)),
            Setback::Halted(cause, why) => Setback::Halted(cause, quote(&why)),
            other => other,
        })
    }
}

impl Job<'_> {
    /// Does `work` in a checkout of `commit`, between the repository's setup and teardown.
    fn in_checkout<T>(
        &self,
        purpose: Purpose,
        commit: Oid,
        work: impl FnOnce(&PooledCheckout) -> Result<T, Setback>,
    ) -> Result<T, Setback> {
        let pooled = PooledCheckout::at(self.repo, &self.spec.config.state_dirs, self.target, purpose, commit)?;
        let done = match self.commands.set_up(pooled.dir(), &self.spec.lock)? {
            Verdict::Passed => work(&pooled),
            Verdict::Failed(why) => Err(Setback::Halted(Cause::Stuck, why)),
            Verdict::Stopped => Err(Setback::Stopped),
        };
        self.commands.tear_down(pooled.dir(), &self.spec.lock);
        done
    }

    /// Calls the task's agent in a throwaway checkout of `commit`. Only a turn that ended well comes back.
    fn turn(&mut self, mut task: Task, commit: Oid, seconds: u64) -> Result<Ending, Setback> {
        let (OutcomeJobSpec { config, budget, lock, stop, .. }, key) = (self.spec, self.outcome.key);
        let (role, agent, standing) = (task.role.as_str(), config.agent(task.role)?, &self.outcome.standing);
        config.preflight(&[task.role])?;
        task.checks = self.target.rules.checks.iter().map(|check| check.run.clone()).collect();
        task.feedback.extend(standing.rounds.notes.iter().cloned());
        task.feedback.extend(standing.crashes().last().map(|why| format!("The last try failed. {why}")));
        let report = self.in_checkout(Purpose::Reading, commit, |pooled| {
            self.commands.heading(&format!("{role} {}", agent.name()));
            let turn = Turn {
                task: &task,
                checkout: pooled.dir(),
                scratch: &config.state_dirs.scratch(key),
                log: &self.commands.log,
                plan: Some(&self.outcome.id()),
                worker: &format!("{role}-{key}"),
                slot: self.commands.slot,
                timeout: Duration::from_secs(seconds),
                stop,
                lock: Some(lock),
                confinement: self.commands.confinement,
                max_cost_usd: *budget,
                planr: &this_program()?,
                db: config.db.as_deref(),
            };
            Ok(agent.run(&turn).map_err(Error::from)?)
        })?;
        *self.cost_usd = report.cost_usd;
        match report.ending {
            Ending::Stopped => Err(Setback::Stopped),
            Ending::RateLimited { seconds } => Err(Setback::Deferred(seconds)),
            Ending::Crashed { why } => Err(Setback::Crashed(format!("The {role} crashed: {why}"))),
            Ending::TimedOut => Err(Setback::Crashed(format!("The {role} did not finish within {seconds} s."))),
            Ending::Nonsense { why } => Err(Setback::Crashed(format!("The {role} broke the contract: {why}"))),
            ending => Ok(ending),
        }
    }
}
