//! `git planr outcome` and `git planr go`.

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::Args;

use super::run::{WORK_IS_LEFT, supervise};
use super::watch::{Subject, Watcher};
use super::{conclusion, edit, first_run, interruption, question, render};
use crate::cli::app::{App, print_json, read_text};
use crate::cli::diagnostics;
use crate::cli::groups::{Run, group};
use crate::error::{Error, Result, command, quoted};
use crate::model::Key;
use crate::model::outcome::Status;
use crate::ops::Operation;
use crate::ops::outcome::{self, AskForPlan, OutcomeReply, Scope, find_outcome, is_shared};
use crate::runner::agent::Role;
use crate::runner::{Options, Runner, RunnerConfig, planner};

/// How often `--watch` asks the remote.
const POLL: Duration = Duration::from_secs(3);

group! {
    Outcome {
        New(New),
        Show(Show),
        List(outcome::ListOutcomes),
        Apply(outcome::ApplyOutcome),
        /// Plan again after a plan has failed
        Retry(Awaited<outcome::RetryOutcome>),
        /// Have the planner write another plan
        Replan(Awaited<outcome::ReplanOutcome>),
        Edit(edit::Edit),
        Land(super::land::LandAll),
        Continue(Continue),
        Cancel(outcome::CancelOutcome),
        #[command(hide = true)]
        Plan(Detached),
    }
}

#[derive(Args)]
#[group(required = true, multiple = false)]
pub struct Brief {
    /// What should be true when the work is done, in up to 8,000 characters
    brief: Option<String>,
    /// Read the brief from this file, or from standard input for -
    #[arg(long, value_name = "PATH")]
    file: Option<PathBuf>,
}

impl Brief {
    fn request(self) -> Result<outcome::NewOutcome> {
        let from_file = self.file.map(|path| read_text(&path)).transpose()?.map(|file| file.text);
        Ok(outcome::NewOutcome { brief: from_file.or(self.brief).unwrap_or_default() })
    }
}

/// Have an agent plan the issues that get to an outcome
#[derive(Args)]
pub struct New {
    #[command(flatten)]
    brief: Brief,
    /// Answer at once, and let the planner go on alone
    #[arg(long)]
    no_wait: bool,
}

impl Run for New {
    fn run(self, app: &App) -> Result<()> {
        answer_with_plan(app, &self.brief.request()?, self.no_wait)
    }
}

#[derive(Args)]
pub struct Awaited<T: Args> {
    #[command(flatten)]
    request: T,
    /// Answer at once, and let the planner go on alone
    #[arg(long)]
    no_wait: bool,
}

impl<T: Args + AskForPlan> Run for Awaited<T> {
    fn run(self, app: &App) -> Result<()> {
        answer_with_plan(app, &self.request, self.no_wait)
    }
}

/// Answer an agent's question
#[derive(Args)]
pub struct Answer {
    #[command(flatten)]
    request: outcome::AnswerQuestion,
    /// For an outcome: answer at once, and let the planner go on alone
    #[arg(long)]
    no_wait: bool,
}

impl Run for Answer {
    fn run(self, app: &App) -> Result<()> {
        match self.request.for_planner(app.session()?)? {
            Some(request) if request.for_further_round(app.session()?)?.is_none() => {
                answer_with_plan(app, &request, self.no_wait)
            }
            _ => app.answer(self.request),
        }
    }
}

fn answer_with_plan(app: &App, request: &impl AskForPlan, no_wait: bool) -> Result<()> {
    let session = app.session()?;
    session.require_map()?;
    let config = RunnerConfig::of(session)?;
    config.preflight(&[Role::Planner])?;
    crate::cli::confined::warn_if_unconfined(app, &config);
    app.show(&if no_wait { request.detach(session)? } else { with_new_plan(plan(app, request)?.1)? })
}

/// Plans in this process.
fn plan(app: &App, request: &impl AskForPlan) -> Result<(Key, OutcomeReply)> {
    let session = app.session()?;
    let (key, _lock) = request.begin(session)?;
    Subject::Outcome(key)
        .watch_during(session.setting(), app.wants_json(), |_| planner::plan(session, key, interruption()))?;
    Ok((key, OutcomeReply::read(session, key)?))
}

/// A try that gave no plan is an error.
fn with_new_plan(reply: OutcomeReply) -> Result<OutcomeReply> {
    let Some(why) = &reply.plan.error else { return Ok(reply) };
    let state = if reply.plan.status == Status::Ready { "the plan is as it was" } else { "there is no plan" };
    Err(Error::invalid(format!("{state}. {why}")).hint(reply.plan.way_on()))
}

/// The process that plans for a caller who did not wait. Its standard input holds the attempt's lock.
#[derive(Args)]
pub struct Detached {
    key: Key,
}

impl Run for Detached {
    fn run(self, app: &App) -> Result<()> {
        diagnostics::log_to_file(app.session()?, "outcome plan");
        planner::plan(app.session()?, self.key, interruption())
    }
}

/// Show an outcome: its plan, and how far its issues have come
#[derive(Args)]
pub struct Show {
    /// The outcome
    plan: String,
    /// Keep showing it while anything is moving; with --json, as one object for each change of state
    #[arg(long)]
    watch: bool,
}

impl Run for Show {
    fn run(self, app: &App) -> Result<()> {
        let session = app.session()?;
        let key = session.read(|map| find_outcome(map, &self.plan))?;
        let (mut watcher, mut polled, mut printed) =
            (Watcher::new(session, Subject::Outcome(key)), None::<Instant>, None);
        while self.watch && !interruption().is_raised() {
            if is_shared(&session.store) && polled.is_none_or(|polled| polled.elapsed() > POLL) {
                if let Err(error) = session.store.pull() {
                    session.notice(format!("this may be out of date: {error}"));
                }
                polled = Some(Instant::now());
            }
            if app.wants_json() { watcher.refresh() } else { watcher.show() }?;
            let Some(outcome) = watcher.outcome.clone().filter(|outcome| outcome.is_moving()) else { break };
            if app.wants_json() && printed.replace(outcome.clone()).as_ref() != Some(&outcome) {
                print_json(&OutcomeReply { plan: outcome })?;
            }
            std::thread::sleep(watcher.pause());
        }
        if self.watch && !app.wants_json() {
            watcher.erase()?;
        }
        app.show(&OutcomeReply::read(session, key)?)
    }
}

/// Plan an outcome, open its issues, and have agents see them through
#[derive(Args)]
pub struct Go {
    #[command(flatten)]
    brief: Brief,
    /// Ask nothing: open the whole plan, and give a project that has no rules its test commands as checks
    #[arg(long, short)]
    yes: bool,
}

impl Run for Go {
    fn run(self, app: &App) -> Result<()> {
        let (session, request) = (app.session()?, self.brief.request()?);
        if !self.yes && (app.wants_json() || !io::stdin().is_terminal()) {
            let cause = "there is no terminal to ask which issues to keep, so go needs --yes";
            return Err(Error::bad_request(cause).hint(format!("go --yes -- {}", quoted(&request.brief))));
        }
        diagnostics::log_to_file(session, "go");
        crate::cli::confined::warn_if_unconfined(app, &RunnerConfig::of(session)?);
        preflight(app)?;
        if !first_run::offer_in_go(app, self.yes)? {
            return app.print(|screen| screen.next(&command(format!("go -- {}", quoted(&request.brief)))));
        }

        let (key, mut reply) = plan(app, &request)?;
        while !self.yes
            && let Some(text) = reply.plan.question.as_ref().map(|asked| answer_to(app, asked)).transpose()?.flatten()
        {
            reply = plan(app, &outcome::AnswerPlanner { plan: reply.plan.id, text })?.1;
        }
        let mut reply = with_new_plan(reply)?;
        let keep = loop {
            if reply.plan.status != Status::Ready {
                return app.show(&reply);
            }
            if !app.wants_json() {
                app.print(|screen| render::proposal(screen, &reply.plan.issues))?;
                app.print(|screen| conclusion::proposed(screen, &reply.plan.conclusion.criteria))?;
            }
            let count = reply.plan.issues.len();
            match if self.yes { Choice::Keep((1..=count).collect()) } else { ask(app, count)? } {
                Choice::Keep(positions) => break positions,
                Choice::Edit => {
                    if let Err(error) = edit::in_editor(app, &reply.plan.id) {
                        app.tell_error(&error);
                    }
                    app.tell_notices();
                    reply = OutcomeReply::read(session, key)?;
                }
                Choice::Nothing => {
                    let (id, proposal) = (&reply.plan.id, reply.plan.proposal.as_deref().unwrap_or_default());
                    let later = command(format!("outcome apply {id} --assign --proposal {proposal}"));
                    return app.print(|screen| screen.next(&later));
                }
            }
        };
        let (plan, proposal) = (reply.plan.id, reply.plan.proposal);
        Operation::run(outcome::ApplyOutcome { plan, keep: Some(keep), assign: true, proposal }, session)?;
        see_through(app, key)
    }
}

/// Have your agents plan and make a further round of an outcome
#[derive(Args)]
pub struct Continue {
    #[command(flatten)]
    request: outcome::ContinueOutcome,
    /// Answer at once, and leave the round to a runner
    #[arg(long)]
    no_wait: bool,
}

impl Run for Continue {
    fn run(self, app: &App) -> Result<()> {
        let session = app.session()?;
        let key = session.read(|map| find_outcome(map, &self.request.plan))?;
        let reply = Operation::run(self.request, session)?;
        if self.no_wait { app.show(&reply) } else { see_through(app, key) }
    }
}

fn until_idle(scope: Scope) -> Options {
    Options { scope, until_idle: true, jobs: None, with_agents: true }
}

/// A plan that could not be carried out is not worth paying for.
fn preflight(app: &App) -> Result<()> {
    Runner::prepare(app.session()?, until_idle(Scope::Any), interruption(), &|_| {})?;
    RunnerConfig::of(app.session()?)?.preflight(&[Role::Planner, Role::Verifier])
}

/// Runs until the outcome can get no further, and ends with whether its brief is true.
fn see_through(app: &App, key: Key) -> Result<()> {
    let ran = supervise(app, until_idle(Scope::Plan(key)))?;
    if ran.falls_short() && !interruption().is_raised() {
        app.set_exit_status(WORK_IS_LEFT);
    }
    if app.wants_json() { app.show(&OutcomeReply::read(app.session()?, key)?) } else { app.show(&ran) }
}

/// `None` if the person would rather answer later.
fn answer_to(app: &App, asked: &str) -> Result<Option<String>> {
    app.print(|screen| render::question(screen, asked))?;
    Ok(question::line(app, "Your answer, or nothing to answer later:")?.filter(|answer| !answer.is_empty()))
}

enum Choice {
    Keep(Vec<usize>),
    Edit,
    Nothing,
}

fn ask(app: &App, count: usize) -> Result<Choice> {
    loop {
        let asked = "Open these and start? [Y/n, e to edit, or the positions to keep, such as 1,3]";
        let Some(answer) = question::line(app, asked)? else { return Ok(Choice::Nothing) };
        let words = answer.split([',', ' ']).filter(|word| !word.is_empty());
        let positions =
            words.map(|word| word.parse().ok().filter(|at| (1..=count).contains(at))).collect::<Option<Vec<_>>>();
        match (answer.to_lowercase().as_str(), positions) {
            ("" | "y" | "yes", _) => return Ok(Choice::Keep((1..=count).collect())),
            ("n" | "no", _) => return Ok(Choice::Nothing),
            ("e" | "edit", _) => return Ok(Choice::Edit),
            (_, Some(positions)) if !positions.is_empty() => return Ok(Choice::Keep(positions)),
            _ => {}
        }
    }
}
