//! Showing and listing outcomes.

use super::lookup::outcome_keys;
use super::{Outcome, OutcomeRow, find_outcome};
use crate::ops::input::{Page, Paging};
use crate::ops::prelude::*;

#[derive(Debug, Serialize, JsonSchema)]
pub struct OutcomeReply {
    pub plan: Outcome,
}

impl OutcomeReply {
    pub fn read(session: &Session, key: Key) -> Result<Self> {
        let state_dirs = session.state_dirs()?;
        session.read(|map| Ok(Self { plan: Outcome::read(map, &state_dirs, key)? }))
    }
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
        let state_dirs = session.state_dirs()?;
        session.read(|map| {
            let (keys, paging) = self.page.of_list(outcome_keys(map)?.into_iter().rev().collect());
            let plans = keys.into_iter().map(|key| Outcome::read(map, &state_dirs, key).map(Outcome::into_row));
            Ok(OutcomeList { plans: plans.collect::<Result<_>>()?, paging })
        })
    }
}
