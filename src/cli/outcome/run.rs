//! `git planr run`.

use std::num::NonZeroUsize;

use clap::Args;
use serde::Serialize;

use super::watch::Subject;
use super::{INTERRUPTED, conclusion, interruption, progress};
use crate::cli::app::App;
use crate::cli::diagnostics;
use crate::cli::groups::Run;
use crate::cli::screen::{Render, Screen, counted};
use crate::error::{Result, command};
use crate::git::parse_oid;
use crate::model::outcome::State;
use crate::ops::input;
use crate::ops::outcome::{AppliedOutcome, Conclusion, Following, Scope, verified_since};
use crate::runner::{self, Options};
use crate::store::now;
use crate::workspace::{Freshness, Target};

/// The exit status of `--check` when work is left, and of `go` when the brief is not known to be true.
pub const WORK_IS_LEFT: u8 = 3;

/// Have agents make, check, review and land what is assigned
#[derive(Args)]
pub struct RunAgents {
    /// End when nothing can move without a person
    #[arg(long)]
    until_idle: bool,
    /// With --until-idle: exit with 3 if work is left
    #[arg(long, requires = "until_idle")]
    check: bool,
    /// Work on at most this many changes at once [default: the repository's max_agents]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Take what is assigned in this outcome or plan, by anyone
    #[arg(long, value_name = "PLAN")]
    plan: Option<String>,
    /// Take what anyone has assigned; whoever can push can then spend your agent's budget
    #[arg(long, conflicts_with = "plan")]
    any: bool,
}

#[derive(Serialize)]
pub struct Ran {
    #[serde(flatten)]
    following: Following,
    /// Items that have not ended, which other people assigned and this runner did not take.
    assigned_by_others: usize,
    /// The remote that changes landed on, if they did not land here.
    landed_on_remote: Option<String>,
    /// The outcome that it ran for, or those that were verified or planned again meanwhile.
    outcomes: Vec<Concluded>,
}

#[derive(Serialize)]
struct Concluded {
    id: String,
    #[serde(flatten)]
    conclusion: Conclusion,
}

impl Ran {
    pub fn falls_short(&self) -> bool {
        self.outcomes.iter().any(|outcome| outcome.conclusion.falls_short())
    }
}

impl Run for RunAgents {
    fn run(self, app: &App) -> Result<()> {
        let session = app.session()?;
        let scope = match session.read(|map| input::optional_plan(map, self.plan.as_deref()))? {
            Some(plan) => Scope::Plan(plan),
            None if self.any => Scope::Any,
            None => Scope::User(session.user()),
        };
        let jobs = self.jobs.map(NonZeroUsize::get);
        let ran =
            supervise(app, Options { scope: scope.clone(), until_idle: self.until_idle, jobs, with_agents: true })?;
        let is_left = ran.falls_short() || !session.read(|map| scope.assigned(map))?.is_empty();
        if self.check && !interruption().is_raised() && is_left {
            app.set_exit_status(WORK_IS_LEFT);
        }
        app.show(&ran)
    }
}

/// Runs a runner under the live view.
pub fn supervise(app: &App, options: Options) -> Result<Ran> {
    supervise_showing(app, Subject::of(app.session()?, &options.scope), options)
}

/// Likewise, where more is to be shown than the runner works on.
pub fn supervise_showing(app: &App, subject: Subject, options: Options) -> Result<Ran> {
    let (session, scope) = (app.session()?, options.scope.clone());
    diagnostics::log_to_file(session, if options.with_agents { "run" } else { "land" });
    // Nobody can type a password under a picture that is being redrawn.
    session.store.set_network(Default::default());
    let began = now();
    let own = if let Subject::Outcome(key) = subject { Some(key) } else { None };
    let following = subject.watch_during(session.setting(), app.wants_json(), |notice| {
        runner::run(session, options, interruption(), notice)
    })?;
    if interruption().is_raised() {
        app.set_exit_status(INTERRUPTED);
    }
    let others = session.read(|map| Ok(Scope::Any.assigned(map)?.len() - scope.assigned(map)?.len()))?;
    let (target, repo) = (session.target(Freshness::LastFetched).ok(), session.code_repo()?);
    let landed = following.progress.iter().filter(|change| change.state == State::Landed);
    let landed: Vec<_> = landed.filter_map(|change| parse_oid(change.commit.as_deref()?)).collect();
    let has_all =
        |target: &Target| !landed.is_empty() && landed.iter().all(|it| repo.contains(target.tip, *it) == Ok(true));
    let remote = target.filter(|target| target.origin.is_some() && has_all(target)).and_then(|target| target.origin);
    let state_dirs = session.state_dirs()?;
    let outcomes = session.read(|map| {
        let mut outcomes = Vec::new();
        for key in own.map_or_else(|| verified_since(map, began).map(|it| it.0), |key| Ok([key].into()))? {
            let outcome = AppliedOutcome::read(map, key)?;
            let concluded = Concluded { id: outcome.id(), conclusion: Conclusion::of(&outcome, &state_dirs) };
            outcomes
                .extend(((own.is_some() || outcome.is_in(&scope)) && !outcome.items.is_empty()).then_some(concluded));
        }
        Ok(outcomes)
    })?;
    Ok(Ran {
        outcomes,
        following,
        assigned_by_others: if matches!(scope, Scope::User(_)) { others } else { 0 },
        landed_on_remote: remote.map(|origin| origin.name),
    })
}

impl Render for Ran {
    fn render(&self, screen: &mut Screen) {
        let Following { progress, totals, .. } = &self.following;
        if progress.is_empty() && self.outcomes.is_empty() {
            screen.line("Nothing is assigned to this runner.");
        } else if !progress.is_empty() {
            screen.end();
            progress::totals(screen, totals);
            screen.end();
            progress::steps(screen, progress, None);
            progress::answers(screen, progress);
        }
        conclusion::follow_ups(screen, &self.following.follow_ups);
        for outcome in &self.outcomes {
            if self.outcomes.len() > 1 || progress.is_empty() {
                screen.heading(&outcome.id);
            }
            conclusion::draw(screen, &outcome.conclusion);
        }
        if let Some(remote) = &self.landed_on_remote {
            screen.end();
            screen.text(format_args!("What landed is on {remote}. To get it: ")).command("git pull").end();
        }
        if self.assigned_by_others > 0 {
            screen.text(format_args!(
                "Others have assigned {}. To work on those too: ",
                counted(self.assigned_by_others, "item")
            ));
            screen.command(&command("run --any")).end();
        } else if progress.iter().any(|change| change.state == State::Waiting) {
            screen.end();
            screen.next(&command("run --until-idle"));
        }
    }
}
