//! Changing a proposal without a planner.

use super::apply::ensure_still_proposed;
use super::lookup::find_with_status;
use super::{OutcomeReply, outcome_subject, planning};
use crate::formats;
use crate::model::outcome::{Attempt, Planning, Proposal, Status};
use crate::ops::prelude::*;
use crate::ops::{input, seen};
use crate::store::random_key;

/// More than the longest plan that is valid.
const MAX_TEXT_BYTES: usize = 1 << 20;
/// A refusal names at most this many faults.
const NAMED_FAULTS: usize = 20;

/// Give a plan that is ready as Markdown, for `edit`
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ShowProposalText {
    /// The outcome
    pub plan: String,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct ProposalText {
    /// The outcome's id.
    pub id: String,
    /// Names the plan that this is the text of.
    pub proposal: String,
    pub text: String,
}

impl Operation for ShowProposalText {
    type Reply = ProposalText;

    fn run(self, session: &Session) -> Result<ProposalText> {
        session.read(|map| {
            let key = find_with_status(session, map, &self.plan, &[Status::Ready])?;
            let planning = planning(map, key)?;
            let standing = planning.standing().cloned().unwrap_or_default();
            let (id, text) = (key.id(&planning.brief), formats::proposal::write(&standing));
            Ok(ProposalText { id, proposal: standing.name(), text })
        })
    }
}

/// Replace the issues and the acceptance criteria of a plan that is ready
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EditOutcome {
    /// The outcome
    pub plan: String,
    /// The whole plan: Markdown as `text` gives it, or a planner's JSON
    pub text: String,
    /// Refuse unless the plan is still this `proposal` [default: the one in this clone]
    pub proposal: Option<String>,
}

impl EditOutcome {
    /// An agent could otherwise drop the criteria that its own work is held to.
    pub fn admit(session: &Session) -> Result<()> {
        match session.caller().is_runners_agent() {
            true => Err(Error::new(Code::Forbidden, "a runner's agent cannot edit a plan")),
            false => Ok(()),
        }
    }
}

impl Operation for EditOutcome {
    type Reply = OutcomeReply;

    fn run(self, session: &Session) -> Result<OutcomeReply> {
        Self::admit(session)?;
        if self.text.len() > MAX_TEXT_BYTES {
            return Err(Error::bad_request(format!("the text of a plan has at most {MAX_TEXT_BYTES} bytes")));
        }
        let here = ShowProposalText { plan: self.plan.clone() }.run(session)?;
        let seen = input::optional(self.proposal.as_deref()).unwrap_or(here.proposal);
        let (token, clone) = (random_key()?.to_string(), session.state_dirs()?.clone);
        let key = seen::decide(session, |tx| {
            let key = find_with_status(session, tx, &here.id, &[Status::Ready])?;
            let planning = planning(tx, key)?;
            ensure_still_proposed(key, &planning, &seen)?;
            let before = planning.standing().cloned().unwrap_or_default();
            let edited = formats::proposal::read(&self.text, &before).map_err(refusal)?;
            if edited == before {
                session.notice("the plan is as it was");
                return Ok(key);
            }
            if edited.acceptance.is_empty() && !before.acceptance.is_empty() {
                session.notice("the plan has no acceptance criteria now, so its result will not be verified");
            }
            // As an attempt that has its plan at once, it reads the same to every version.
            let attempt = Attempt { token: token.clone(), clone: clone.clone(), is_edit: true, ..Attempt::default() };
            let Proposal { issues, acceptance } = edited;
            tx.put(outcome_subject(key), Planning::Began(attempt))?;
            let proposed = Planning::Proposed { attempt: token.clone(), issues, acceptance, cost_usd: None };
            tx.put(outcome_subject(key), proposed).map(|_| key)
        })?;
        OutcomeReply::read(session, key)
    }
}

fn refusal(faults: Vec<String>) -> Error {
    let more = (faults.len() > NAMED_FAULTS).then(|| format!("and {} more", faults.len() - NAMED_FAULTS));
    let named = Vec::from_iter(faults.iter().take(NAMED_FAULTS).map(|it| crate::model::clip(it, 400)).chain(more));
    Error::new(Code::ParseError, format!("the plan is unchanged, since the edit has faults:\n{}", named.join("\n")))
}
