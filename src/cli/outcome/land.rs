//! `land` and `outcome land`, which run the merge queue themselves and wait for the result.

use clap::Args;
use serde::Serialize;

use super::run::supervise_showing;
use super::watch::Subject;
use crate::cli::app::App;
use crate::cli::groups::Run;
use crate::cli::screen::Render;
use crate::error::{Error, Result, command};
use crate::model::Key;
use crate::model::outcome::State;
use crate::ops::Operation;
use crate::ops::outcome::{self, Following, OutcomeReply, Scope, ShowChange, stacks_of};
use crate::runner::Options;

/// Land a change through the merge queue. Your word stands in for the reviewer's, but never for the checks
#[derive(Args)]
pub struct Land {
    #[command(flatten)]
    request: outcome::LandChange,
    /// Only put it in the queue, for a runner to land
    #[arg(long)]
    no_wait: bool,
}

impl Run for Land {
    fn run(self, app: &App) -> Result<()> {
        let session = app.session()?;
        session.require_person("land")?;
        let queued = Operation::run(self.request, session)?;
        if self.no_wait {
            return app.show(&queued);
        }
        let item = queued.change.number;
        let with_prerequisites = session.read(|map| {
            let keys = [map.find(&item)?.key];
            Ok(stacks_of(map, &keys)?.in_order(&keys).filter(|all| !all.is_empty()).unwrap_or(keys.into()))
        })?;
        let subject = Subject::Scope(Scope::Items(with_prerequisites.clone()));
        wait_until_landed(app, &item, subject, with_prerequisites, || {
            Operation::run(ShowChange { item: item.clone() }, session)
        })
    }
}

/// Land every ready change of an outcome, each after its prerequisites
#[derive(Args)]
pub struct LandAll {
    #[command(flatten)]
    request: outcome::LandOutcome,
    /// Only put them in the queue, for a runner to land
    #[arg(long)]
    no_wait: bool,
}

impl Run for LandAll {
    fn run(self, app: &App) -> Result<()> {
        let session = app.session()?;
        session.require_person("outcome land")?;
        let (outcome, keys) = self.request.enqueue(session)?;
        let reply = || OutcomeReply::read(session, outcome);
        if self.no_wait {
            app.show(&reply()?)
        } else {
            wait_until_landed(app, &reply()?.plan.id, Subject::Outcome(outcome), keys, reply)
        }
    }
}

fn wait_until_landed<T: Render + Serialize>(
    app: &App,
    name: &str,
    subject: Subject,
    keys: Vec<Key>,
    json: impl FnOnce() -> Result<T>,
) -> Result<()> {
    let (session, scope) = (app.session()?, Scope::Items(keys.clone()));
    let ran = supervise_showing(app, subject, Options { scope, until_idle: true, jobs: None, with_agents: false });
    let ran = ran.map_err(|error| error.during(format!("{name} is queued, and lands once a runner can go on")))?;
    let changes = session.read(|map| Following::read(map, &session.state_dirs()?, &keys))?.progress;
    let count = changes.iter().filter(|change| change.state == State::Landed).count();
    match changes.into_iter().find(|change| change.state != State::Landed) {
        None if app.wants_json() => app.show(&json()?),
        None => app.show(&ran),
        Some(change) => {
            let so_far = if count > 0 { format!("{count} of {} have landed, but ", keys.len()) } else { String::new() };
            let next = change.command.unwrap_or_else(|| command("run --until-idle"));
            Err(Error::invalid(format!("{so_far}{} has not landed. {}", change.number, change.detail))
                .hint_command(next))
        }
    }
}
