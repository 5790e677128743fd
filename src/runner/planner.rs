//! Having an agent plan an outcome, in a checkout that is thrown away.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use super::RunnerConfig;
use super::agent::{Ending, Role, Task, Turn};
use super::checks::{RepoCommands, Verdict};
use super::notify::Notification;
use super::process::Stop;
use crate::error::{Error, Result, command};
use crate::model::Key;
use crate::model::clip;
use crate::model::outcome::{Attempt, Planning, PlanningState, Proposal, State, gist, sentence, total};
use crate::ops::outcome::{self, Backlog, is_shared, outcome_subject};
use crate::ops::{Session, shareable};
use crate::workspace::{Freshness, KnownSecrets, PooledCheckout, Purpose, Target, this_program};

/// How often a planner looks whether its outcome has been cancelled.
const POLL_INTERVAL: Duration = Duration::from_millis(500);

/// The plan, or why there is none.
type Planned = std::result::Result<Proposal, NoPlan>;

enum NoPlan {
    Failure(String),
    Question(String),
}

fn failed(why: impl Into<String>) -> Planned {
    Err(NoPlan::Failure(why.into()))
}

/// Plans the outcome's latest attempt, and records the plan or why there is none. The caller holds the attempt's lock.
pub fn plan(session: &Session, key: Key, stop: &Stop) -> Result<()> {
    let (store, config) = (&session.store, RunnerConfig::of(session)?);
    let planning = store.read(|map| outcome::planning(map, key))?;
    let (attempt, _) = planning.attempt.clone().ok_or_else(|| Error::invalid("nobody asked for a plan"))?;
    let backlog = &store.read(|map| Backlog::read(map, key))?;
    let planner =
        Planner { config: &config, key, planning: &planning, backlog, attempt: &attempt, stop: &stop.child() };
    let mut costs = Vec::new();
    let planned = planner.while_wanted(session, &mut costs).unwrap_or_else(|error| {
        let hint = error.hint.map(|hint| format!(" Try: {hint}")).unwrap_or_default();
        failed(sentence(&error.message) + &hint)
    });

    let (id, token, cost_usd) = (key.id(&planning.brief), attempt.token.clone(), total(costs));
    let (step, next) = match planned {
        Ok(Proposal { issues, acceptance }) => {
            (Planning::Proposed { attempt: token, issues, acceptance, cost_usd }, format!("outcome show {id}"))
        }
        Err(no_plan) => {
            let copied = session.target(Freshness::LastFetched).map(|target| target.rules.copy).unwrap_or_default();
            let secrets = KnownSecrets::here(config.checkout.as_deref(), &copied);
            let shareable = |text: &str, most| clip(&shareable::output(&config.state_dirs, &secrets, text), most);
            let (why, question) = match no_plan {
                NoPlan::Failure(why) => (shareable(&why, 4000), None),
                NoPlan::Question(question) => {
                    let question = shareable(&question, 16_000);
                    (format!("The planner asks: {question}"), Some(question))
                }
            };
            let next = outcome::way_on(&id, question.is_some());
            (Planning::Failed { attempt: token, why, question, cost_usd }, next)
        }
    };
    store.write(session.worker(), |tx| tx.put(outcome_subject(key), step.clone()))?;
    // For a reader who has the map from before that write, and looks at the lock after we have gone.
    config.state_dirs.planner_lock(&attempt.token).mark_finished()?;
    if is_shared(store) {
        // Otherwise it travels with the next push.
        let _ = store.publish();
    }
    if !planner.stop.is_raised() {
        let (detail, command) = (step.event().unwrap_or_default().1, Some(command(next)));
        let _ =
            Notification { event: State::NeedsYou, id, title: gist(&planning.brief), detail, command }.send(&config);
    }
    Ok(())
}

struct Planner<'a> {
    config: &'a RunnerConfig,
    key: Key,
    planning: &'a PlanningState,
    backlog: &'a Backlog,
    attempt: &'a Attempt,
    stop: &'a Stop,
}

impl Planner<'_> {
    fn while_wanted(&self, session: &Session, costs: &mut Vec<Option<f64>>) -> Result<Planned> {
        self.config.preflight(&[Role::Planner])?;
        let target = session.target(Freshness::FetchNow).or_else(|_| session.target(Freshness::LastFetched))?;
        let (done, result) = mpsc::channel();
        std::thread::scope(|scope| {
            scope.spawn(move || done.send(self.run(&target, costs)));
            loop {
                match result.recv_timeout(POLL_INTERVAL) {
                    Ok(planned) => return planned,
                    Err(RecvTimeoutError::Disconnected) => return Err(Error::internal("planning broke off")),
                    Err(RecvTimeoutError::Timeout) => {}
                }
                let planning = session.store.read(|map| outcome::planning(map, self.key));
                if planning.is_ok_and(|planning| !planning.awaits(&self.attempt.token)) {
                    self.stop.raise();
                }
            }
        })
    }

    fn run(&self, target: &Target, costs: &mut Vec<Option<f64>>) -> Result<Planned> {
        let deadline = Instant::now() + Duration::from_secs(self.attempt.timeout_seconds.min(7 * 24 * 3600));
        let commands = RepoCommands::new(self.config, &target.rules, self.stop, self.key)?;
        let pooled =
            PooledCheckout::at(&self.config.repo()?, &self.config.state_dirs, target, Purpose::Reading, target.tip)?;
        let planned = match commands.set_up(pooled.dir(), &pooled.lock)? {
            Verdict::Failed(why) => Ok(failed(why)),
            Verdict::Passed | Verdict::Stopped => self.ask(&commands, &pooled, deadline, costs),
        };
        commands.tear_down(pooled.dir(), &pooled.lock);
        planned
    }

    /// An invalid proposal is sent back once, with the reasons.
    fn ask(
        &self,
        commands: &RepoCommands,
        pooled: &PooledCheckout,
        deadline: Instant,
        costs: &mut Vec<Option<f64>>,
    ) -> Result<Planned> {
        let (agent, mut task, mut was_sent_back) = (self.config.agent(Role::Planner)?, self.task(commands), false);
        loop {
            // Earlier attempts at this outcome, and a proposal that was sent back, have spent from the same budget.
            let spent = total(costs.iter().copied().chain([self.planning.cost_usd])).unwrap_or_default();
            let budget = commands.rules.max_cost_usd.map(|limit| limit - spent);
            if let Some(limit) = commands.rules.max_cost_usd.filter(|limit| spent >= *limit) {
                return Ok(failed(format!(
                    "Planning has cost ${spent:.2}, and max_cost_usd is {limit}. Raise it, and retry."
                )));
            }
            commands.heading(&format!("planner {}", agent.name()));
            let report = agent.run(&Turn {
                task: &task,
                checkout: pooled.dir(),
                scratch: &self.config.state_dirs.scratch(self.key),
                log: &commands.log,
                plan: Some(&self.key.id(&self.planning.brief)),
                worker: &format!("planner-{}", self.key),
                slot: commands.slot,
                timeout: deadline.saturating_duration_since(Instant::now()),
                stop: self.stop,
                lock: Some(&pooled.lock),
                confinement: commands.confinement,
                max_cost_usd: budget,
                planr: &this_program()?,
                db: self.config.db.as_deref(),
            })?;
            costs.push(report.cost_usd);
            let reasons = match report.ending {
                Ending::Proposal(proposal) => match Proposal::read(&proposal) {
                    Ok(proposal) => return Ok(Ok(proposal)),
                    Err(reasons) => {
                        task.feedback.push(format!("Your last proposal: {proposal}"));
                        reasons
                    }
                },
                Ending::Nonsense { why } => vec![why],
                Ending::Question(question) => return Ok(Err(NoPlan::Question(question))),
                Ending::Refusal(why) => return Ok(failed(why)),
                Ending::Crashed { why } => return Ok(failed(format!("The planner crashed: {why}"))),
                Ending::TimedOut => return Ok(failed(self.attempt.overdue())),
                Ending::RateLimited { seconds } => {
                    return Ok(failed(format!("The planner met a rate limit of {seconds} s.")));
                }
                Ending::Stopped | Ending::Made { .. } | Ending::Verdict { .. } | Ending::Assessed(_) => {
                    return Ok(failed("The planner was stopped."));
                }
            };
            if std::mem::replace(&mut was_sent_back, true) {
                return Ok(failed(format!("The planner's proposal was invalid twice: {}.", reasons.join("; "))));
            }
            task.feedback.extend(reasons);
        }
    }

    fn task(&self, commands: &RepoCommands) -> Task {
        let mut task = Task::plan(&self.planning.brief);
        task.checks = commands.rules.checks.iter().map(|check| check.run.clone()).collect();
        task.backlog = self.backlog.clone();
        task.feedback = self.planning.notes.clone();
        if let Some(proposal) = self.planning.standing().filter(|_| !task.feedback.is_empty()) {
            task.feedback.push(format!("The plan that this is about: {}", serde_json::json!(proposal)));
        }
        task
    }
}
