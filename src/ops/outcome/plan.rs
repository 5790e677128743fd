//! Asking for a plan.

use std::fs::File;
use std::process::{Command, Stdio};

use super::lookup::{find_with_status, status};
use super::{OutcomeReply, find_outcome, outcome_subject, planning};
use crate::model::outcome::proposal::MAX_BRIEF_CHARS;
use crate::model::outcome::{Attempt, Planning, Rules, Status};
use crate::ops::input;
use crate::ops::prelude::*;
use crate::store::random_key;
use crate::workspace::{Freshness, this_program};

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
        attempt(session, Attempt::default(), |tx| {
            tx.put(outcome_subject(key), Planning::Briefed { brief: brief.clone() }).map(|_| key)
        })
    }
}

impl AskForPlan for RetryOutcome {
    fn begin(&self, session: &Session) -> Result<(Key, File)> {
        attempt(session, Attempt::default(), |tx| {
            let key = find_outcome(tx, &self.plan)?;
            // A replan that failed leaves the plan before it ready.
            match status(tx, key, &planning(tx, key)?, &session.state_dirs()?) {
                (_, Some(_)) => Ok(key),
                (_, None) => find_with_status(session, tx, &self.plan, &[Status::Failed]),
            }
        })
    }
}

impl AskForPlan for ReplanOutcome {
    fn begin(&self, session: &Session) -> Result<(Key, File)> {
        let note = Some(bounded("note", &self.note)?);
        attempt(session, Attempt { note, ..Attempt::default() }, |tx| {
            find_with_status(session, tx, &self.plan, &[Status::Ready, Status::Failed])
        })
    }
}

/// The half of `answer` that is for a planner.
pub struct AnswerPlanner {
    pub plan: String,
    pub text: String,
}

impl AskForPlan for AnswerPlanner {
    fn begin(&self, session: &Session) -> Result<(Key, File)> {
        let answer = Some(bounded("answer", &self.text)?);
        attempt(session, Attempt { answer, ..Attempt::default() }, |tx| {
            let key = find_outcome(tx, &self.plan)?;
            let planning = planning(tx, key)?;
            let id = key.id(&planning.brief);
            let refusal = Error::invalid(format!("{id} has no open question")).hint(format!("outcome show {id}"));
            planning.question().map(|_| key).ok_or(refusal)
        })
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

/// `said` has what the person said, and nothing else.
fn attempt(session: &Session, said: Attempt, outcome: impl Fn(&mut Tx) -> Result<Key>) -> Result<(Key, File)> {
    session.require_map()?;
    session.code_repo()?;
    let state_dirs = session.state_dirs()?;
    // The planner itself reports a target that cannot be read.
    let target = session.target(Freshness::LastFetched);
    let timeout_seconds = target.map_or_else(|_| Rules::default(), |target| target.rules).planner_timeout_seconds;
    let attempt =
        Attempt { token: random_key()?.to_string(), clone: state_dirs.clone.clone(), timeout_seconds, ..said };
    let lock = state_dirs.planner_lock(&attempt.token).take()?;
    let key = session.write(|tx| {
        let key = outcome(tx)?;
        tx.put(outcome_subject(key), Planning::Began(attempt.clone())).map(|_| key)
    })?;
    Ok((key, lock))
}
