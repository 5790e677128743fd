//! Answering the question that a maker or a reviewer has stopped at.

use super::ChangeReply;
use super::change::update_change;
use super::plan::bounded;
use crate::model::outcome::Step;
use crate::ops::prelude::*;

/// Answer the question of a maker or a reviewer, which then carries on
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AnswerQuestion {
    /// The item that waits for the answer
    pub item: String,
    /// The answer
    #[arg(allow_hyphen_values = true)]
    pub text: String,
}

impl Operation for AnswerQuestion {
    type Reply = ChangeReply;

    fn run(self, session: &Session) -> Result<ChangeReply> {
        if session.caller().is_runners_agent() {
            return Err(Error::new(Code::Forbidden, "a runner's agent cannot answer a question that is for a person"));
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
    }
}
