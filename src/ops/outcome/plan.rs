//! Asking for a plan, and reading outcomes.

use std::fs::File;
use std::process::{Command, Stdio};

use super::follow::{outcome_keys, status};
use super::{Outcome, OutcomeRow, Reach, draft, find_outcome, outcome_subject, this_program};
use crate::model::outcome::proposal::MAX_BRIEF_CHARS;
use crate::model::outcome::{Attempt, Planning, Rules, Status};
use crate::ops::input::{self, Page, Paging};
use crate::ops::prelude::*;
use crate::store::random_key;

#[derive(Debug, Serialize, JsonSchema)]
pub struct OutcomeReply {
    pub plan: Outcome,
}

impl OutcomeReply {
    pub fn read(session: &Session, key: Key) -> Result<Self> {
        let places = session.places()?;
        session.read(|map| Ok(Self { plan: Outcome::read(map, &places, key)? }))
    }
}

/// A request that starts a planner. As an operation it answers at once, and leaves the planning to a new process.
pub trait AskForPlan {
    /// Records the attempt. It counts as alive for as long as the file that comes back, or a copy, is open.
    fn begin(&self, session: &Session) -> Result<(Key, File)>;

    fn detach(&self, session: &Session) -> Result<OutcomeReply> {
        let (key, lock) = self.begin(session)?;
        let reply = OutcomeReply::read(session, key)?;
        let mut planner = Command::new(this_program()?);
        if let Some(db) = &session.setting().db {
            planner.arg("--db").arg(db);
        }
        planner
            .args(["outcome", "plan", &key.to_string()])
            .current_dir(std::path::absolute(session.setting().dir.join("."))?);
        planner.env("PLANR_WORKER_ID", session.worker()).stdin(lock).stdout(Stdio::null()).stderr(Stdio::null());
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut planner, 0);
        let mut planner = planner.spawn().map_err(|error| Error::from(error).during("cannot start the planner"))?;
        std::thread::spawn(move || planner.wait());
        Ok(reply)
    }
}

/// Have an agent plan the issues that get to an outcome
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewOutcome {
    /// What should be true when the work is done, in up to 8,000 characters
    pub brief: String,
}

/// Plan again after a plan has failed
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RetryOutcome {
    /// The outcome
    pub plan: String,
}

/// Have the planner write another plan
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReplanOutcome {
    /// The outcome
    pub plan: String,
    /// What should be different
    #[arg(long)]
    pub note: String,
}

impl AskForPlan for NewOutcome {
    fn begin(&self, session: &Session) -> Result<(Key, File)> {
        let (brief, key) = (bounded("brief", &self.brief)?, random_key()?);
        attempt(session, None, |tx| {
            tx.put(outcome_subject(key), Planning::Briefed { brief: brief.clone() }).map(|_| key)
        })
    }
}

impl AskForPlan for RetryOutcome {
    fn begin(&self, session: &Session) -> Result<(Key, File)> {
        attempt(session, None, |tx| find_with_status(session, tx, &self.plan, &[Status::Failed]))
    }
}

impl AskForPlan for ReplanOutcome {
    fn begin(&self, session: &Session) -> Result<(Key, File)> {
        let note = Some(bounded("note", &self.note)?);
        attempt(session, note, |tx| find_with_status(session, tx, &self.plan, &[Status::Ready, Status::Failed]))
    }
}

macro_rules! detached {
    ($($request:ty),+) => {$(
        impl Operation for $request {
            type Reply = OutcomeReply;

            fn run(self, session: &Session) -> Result<OutcomeReply> {
                self.detach(session)
            }
        }
    )+};
}
detached!(NewOutcome, RetryOutcome, ReplanOutcome);

pub(super) fn bounded(what: &str, given: &str) -> Result<String> {
    let text = input::text(what, given)?;
    match text.chars().count() {
        ..=MAX_BRIEF_CHARS => Ok(text),
        count => Err(Error::bad_request(format!("the {what} has {count} characters; the limit is {MAX_BRIEF_CHARS}"))),
    }
}

fn attempt(session: &Session, note: Option<String>, outcome: impl Fn(&mut Tx) -> Result<Key>) -> Result<(Key, File)> {
    session.require_map()?;
    session.code_repo()?;
    let places = session.places()?;
    // The planner itself reports a target that cannot be read.
    let target = session.target(Reach::AsLastFetched);
    let timeout_seconds = target.map_or_else(|_| Rules::default(), |target| target.rules).planner_timeout_seconds;
    let attempt = Attempt { token: random_key()?.to_string(), clone: places.clone.clone(), timeout_seconds, note };
    let lock = places.planner_lock(&attempt.token).take()?;
    let key = session.write(|tx| {
        let key = outcome(tx)?;
        tx.put(outcome_subject(key), Planning::Began(attempt.clone())).map(|_| key)
    })?;
    Ok((key, lock))
}

/// The outcome that `name` names, if its status is one of `wanted`.
pub(super) fn find_with_status(session: &Session, map: &Map, name: &str, wanted: &[Status]) -> Result<Key> {
    let key = find_outcome(map, name)?;
    let draft = draft(map, key)?;
    let (id, (status, _)) = (key.id(&draft.brief), status(&draft, &session.places()?));
    let (state, next) = match status {
        _ if wanted.contains(&status) => return Ok(key),
        Status::Planning => ("is still being planned", format!("outcome show {id} --watch")),
        Status::Ready => ("has a plan that is ready", format!("outcome show {id}")),
        Status::Failed => ("has no plan, since planning failed", format!("outcome retry {id}")),
        Status::Applied => ("has been applied", format!("outcome show {id}")),
        Status::Cancelled => ("was cancelled", "outcome list".to_owned()),
    };
    Err(Error::invalid(format!("{id} {state}")).hint(next))
}

/// Show an outcome: its plan, and how far its issues have come
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ShowOutcome {
    /// The outcome
    pub plan: String,
}

impl Operation for ShowOutcome {
    type Reply = OutcomeReply;

    fn run(self, session: &Session) -> Result<OutcomeReply> {
        OutcomeReply::read(session, session.read(|map| find_outcome(map, &self.plan))?)
    }
}

/// List outcomes, newest first
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListOutcomes {
    #[command(flatten)]
    #[serde(flatten)]
    pub page: Page,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct OutcomeList {
    pub plans: Vec<OutcomeRow>,
    #[serde(flatten)]
    pub paging: Paging,
}

impl Operation for ListOutcomes {
    type Reply = OutcomeList;

    fn run(self, session: &Session) -> Result<OutcomeList> {
        let places = session.places()?;
        session.read(|map| {
            let (keys, paging) = self.page.of_list(outcome_keys(map)?.into_iter().rev().collect());
            let plans = keys.into_iter().map(|key| Outcome::read(map, &places, key).map(Outcome::into_row));
            Ok(OutcomeList { plans: plans.collect::<Result<_>>()?, paging })
        })
    }
}
