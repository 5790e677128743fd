//! `outcome continue`: a person asks for a further round.

use super::lookup::find_with_status;
use super::plan::bounded;
use super::{AppliedOutcome, OutcomeReply, outcome_subject};
use crate::model::outcome::{OutcomeResult, Status, Verification};
use crate::ops::prelude::*;
use crate::ops::{input, seen};
use crate::workspace::{Freshness, commit};

/// Have your agents plan and make a further round of an outcome
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ContinueOutcome {
    /// The outcome
    pub plan: String,
    /// What else should be true, or your answer to the planner [default: only what is unmet]
    #[arg(long)]
    pub note: Option<String>,
}

impl Operation for ContinueOutcome {
    type Reply = OutcomeReply;

    fn run(self, session: &Session) -> Result<OutcomeReply> {
        if session.caller().is_runners_agent() {
            return Err(Error::new(Code::Forbidden, "a runner's agent cannot ask for a further round"));
        }
        let note = input::optional(self.note.as_deref()).map(|note| bounded("note", &note)).transpose()?;
        let tip = session.target(Freshness::LastFetched).ok().map(|target| commit(target.tip));
        let key = seen::decide(session, |tx| {
            let outcome = AppliedOutcome::read(tx, find_with_status(session, tx, &self.plan, &[Status::Applied])?)?;
            let (id, standing) = (outcome.id(), &outcome.standing);
            let refusal = |why: &str, next: String| Err(Error::invalid(format!("{id} {why}")).hint(next));
            let has_note = note.is_some() || standing.rounds.has_new_note;
            match standing.result() {
                OutcomeResult::Cancelled => return refusal("has only cancelled issues", "outcome list".into()),
                _ if !standing.is_complete() => {
                    return refusal("has issues that are not ready yet", format!("outcome show {id}"));
                }
                OutcomeResult::Working | OutcomeResult::Verifying => {
                    return refusal("goes on by itself", format!("run --until-idle --plan {id}"));
                }
                _ if standing.acceptance.is_empty() && !has_note => {
                    let why = "has no acceptance criteria, so only you can say what is missing";
                    return refusal(why, format!("outcome continue {id} --note 'What is missing'"));
                }
                _ => {}
            }
            // The person may have mended it by hand meanwhile.
            let is_outdated = standing.verified().is_some_and(|it| it.is_met() || Some(&it.tip) != tip.as_ref());
            let (user, note, verifies_again) = (session.user(), note.clone(), is_outdated && !has_note);
            tx.put(outcome_subject(outcome.key), Verification::Continued { user, note, verifies_again })?;
            Ok(outcome.key)
        })?;
        OutcomeReply::read(session, key)
    }
}
