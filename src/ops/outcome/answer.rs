//! Answering the question that a planner, a maker or a reviewer has stopped at.

use super::change::update_change;
use super::plan::bounded;
use super::{
    AnswerPlanner, AppliedOutcome, AskForPlan, ChangeReply, ContinueOutcome, OutcomeReply, WorkItem, find_outcome,
    planning,
};
use crate::model::outcome::Step;
use crate::ops::prelude::*;

/// Answer the question of a planner, a maker or a reviewer, which then carries on
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AnswerQuestion {
    /// The item or the outcome that waits for the answer
    pub item: String,
    /// The answer
    #[arg(allow_hyphen_values = true, value_parser = crate::ops::input::no_option)]
    pub text: String,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(untagged)]
#[allow(clippy::large_enum_variant, reason = "there is one of these in a call")]
pub enum Answered {
    Change(ChangeReply),
    Outcome(OutcomeReply),
}

impl AnswerQuestion {
    /// The request to plan again, if this names an outcome. Of an item and an outcome, it means the one that asks.
    pub fn for_planner(&self, session: &Session) -> Result<Option<AnswerPlanner>> {
        if session.caller().is_runners_agent() {
            return Err(Error::new(Code::Forbidden, "a runner's agent cannot answer a question that is for a person"));
        }
        session.read(|map| {
            let item = WorkItem::find(map, &self.item).map(|it| it.change.open_question().is_some());
            let outcome = find_outcome(map, &self.item).and_then(|key| {
                Ok(planning(map, key)?.question().is_some()
                    || AppliedOutcome::read(map, key)?.standing.question().is_some())
            });
            let is_meant = match (item, outcome) {
                (Ok(true), Ok(true)) => {
                    let cause = format!("{} names both an item and an outcome that have a question", self.item);
                    return Err(Error::bad_request(cause).hint("inbox"));
                }
                (Err(item), Err(outcome)) => item.code == Code::NotFound && outcome.code != Code::NotFound,
                (item, outcome) => item.is_err() || outcome == Ok(true),
            };
            Ok(is_meant.then(|| AnswerPlanner { plan: self.item.clone(), text: self.text.clone() }))
        })
    }
}

impl AnswerPlanner {
    /// The request that answers instead, if the question is from a further round. A runner then plans that.
    pub fn for_further_round(&self, session: &Session) -> Result<Option<ContinueOutcome>> {
        let outcome = session.read(|map| AppliedOutcome::read(map, find_outcome(map, &self.plan)?))?;
        let note = Some(bounded("answer", &self.text)?);
        Ok(outcome.standing.question().map(|_| ContinueOutcome { plan: self.plan.clone(), note }))
    }
}

impl Operation for AnswerQuestion {
    type Reply = Answered;

    fn run(self, session: &Session) -> Result<Answered> {
        if let Some(request) = self.for_planner(session)? {
            let further = request.for_further_round(session)?;
            return further.map_or_else(|| request.detach(session), |it| it.run(session)).map(Answered::Outcome);
        }
        let text = bounded("answer", &self.text)?;
        update_change(session, &self.item, |tx, work_item| {
            let id = work_item.entry.id();
            let to = work_item.change.open_question().ok_or_else(|| {
                Error::invalid(format!("{id} has no open question; to tell its maker something, use revise"))
                    .hint("inbox")
            })?;
            work_item.put(tx, Step::Answered { to, text: text.clone() }).map(drop)
        })
        .map(Answered::Change)
    }
}
