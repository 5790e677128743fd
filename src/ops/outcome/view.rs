//! What the outcome operations reply with.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Conclusion, FollowUpView};
use crate::model::Timestamp;
use crate::model::outcome::{Delivery, Issue, Move, OutcomeResult, State, Status, Topic, total};
use crate::ops::inbox::Need;

/// An outcome: its brief, its plan and, once that is applied, how far it has come.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Outcome {
    pub id: String,
    pub status: Status,
    pub brief: String,
    pub issues: Vec<ProposedIssue>,
    /// Names these issues, for `apply`.
    pub proposal: Option<String>,
    /// Why the planner's latest try gave no plan. An earlier plan is then still `ready`.
    pub error: Option<String>,
    /// What the planner needs to know, for `answer`.
    pub question: Option<String>,
    pub created_at: Timestamp,
    pub created_by: String,
    #[serde(flatten)]
    pub conclusion: Conclusion,
    #[serde(flatten)]
    pub following: Option<Following>,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct ProposedIssue {
    /// Counting from 1.
    pub position: usize,
    /// The round that planned it. The first plan is 1.
    pub round: usize,
    #[serde(flatten)]
    pub issue: Issue,
    /// The id of its item, once that is open.
    pub number: Option<String>,
}

/// An outcome in a list.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct OutcomeRow {
    pub id: String,
    pub status: Status,
    pub result: Option<OutcomeResult>,
    /// The start of its first line.
    pub brief: String,
    pub issue_count: usize,
    pub error: Option<String>,
    pub created_at: Timestamp,
    pub totals: Option<Totals>,
}

/// How far some changes have come.
#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
pub struct Following {
    pub progress: Vec<ChangeView>,
    /// Newest first.
    pub exchanges: Vec<Exchange>,
    /// The latest, newest first.
    pub events: Vec<OutcomeEvent>,
    /// What makers found outside their tasks.
    pub follow_ups: Vec<FollowUpView>,
    pub totals: Totals,
    /// Why this clone's runner gets nowhere, while some of these changes wait for it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub held_up: Option<Need>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, JsonSchema)]
pub struct Totals {
    pub landed: usize,
    pub total: usize,
    pub agents_at_work: usize,
    /// The changes that are stuck or wait for `land`, a runner that is held up, and an outcome that falls short.
    pub needs_you: usize,
    /// Null unless some agent reported money.
    pub cost_usd: Option<f64>,
    pub rework: Option<ReworkView>,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct ChangeView {
    /// The id of its item.
    pub number: String,
    pub title: String,
    pub state: State,
    pub detail: String,
    /// The command that moves it on, where a person has to.
    pub command: Option<String>,
    /// What `command` does, for a page to offer as a button.
    #[serde(skip)]
    pub next_move: Option<Move>,
    /// The ids of the items that it still waits for.
    pub blocked_by: Vec<String>,
    /// The ids of all the items that it comes after.
    pub depends_on: Vec<String>,
    /// The ids of the unlanded changes whose code its base holds.
    pub built_on: Vec<String>,
    /// The id of its outcome, by which it can be landed with the others.
    #[serde(skip)]
    pub outcome: Option<String>,
    /// Its column in the graph: 1 if it starts at once, else one more than the last that it comes after.
    pub step: usize,
    /// Its pull request's URL, or else its branch.
    pub pull: Option<String>,
    /// The commit that landed, or else the latest on its branch.
    pub commit: Option<String>,
    /// Once it has landed: whether the merge queue ran one check or more on the very tree that landed.
    pub tested: Option<bool>,
    pub agent: Option<String>,
    pub cost_usd: Option<f64>,
    pub tokens: Option<u64>,
    /// Null unless its maker had to be called again because a prerequisite changed.
    pub rework: Option<ReworkView>,
}

/// The part of what was spent that went on work which had to be made again.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
pub struct ReworkView {
    /// Of makers.
    pub turns: u32,
    pub cost_usd: Option<f64>,
}

/// A question or a handoff.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Exchange {
    pub id: String,
    pub kind: Topic,
    /// The id of an item, or the name of a person.
    pub from: String,
    pub to: String,
    pub text: String,
    pub state: Delivery,
    pub reply: Option<String>,
    pub at: Timestamp,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct OutcomeEvent {
    /// The id of its record.
    pub id: String,
    pub at: Timestamp,
    /// Such as `pushed`, `checked`, `reviewed`, `landed` or `follow_up`.
    pub kind: String,
    /// Null for an event of the outcome itself.
    pub item: Option<String>,
    pub by: String,
    pub text: String,
}

impl Outcome {
    /// After a try that gave no plan: the words after `git planr` that have the planner go on.
    pub fn way_on(&self) -> String {
        way_on(&self.id, self.question.is_some())
    }

    /// Whether it can still change without a person.
    pub fn is_moving(&self) -> bool {
        self.status == Status::Planning
            || self.conclusion.job_due.is_some()
            || self.following.as_ref().is_some_and(Following::is_moving)
    }
}

pub fn way_on(id: &str, has_question: bool) -> String {
    if has_question { format!("answer {id} 'Your answer'") } else { format!("outcome retry {id}") }
}

impl ChangeView {
    /// `pull`, unless that is only a branch.
    pub fn pull_url(&self) -> Option<&str> {
        // A branch's name cannot hold a colon.
        self.pull.as_deref().filter(|pull| pull.contains("://"))
    }

    /// Whether it is assigned and has yet to end.
    pub fn depends_on_a_runner(&self) -> bool {
        !self.state.is_final() && self.state != State::Open
    }
}

impl ReworkView {
    pub(super) fn plus(self, other: Self) -> Self {
        Self { turns: self.turns + other.turns, cost_usd: total([self.cost_usd, other.cost_usd]) }
    }
}

impl Following {
    pub(super) fn add_held_up(&mut self, held_up: Option<Need>) {
        self.held_up = held_up.filter(|_| self.progress.iter().any(ChangeView::depends_on_a_runner));
        self.totals.needs_you += usize::from(self.held_up.is_some());
    }

    pub fn is_moving(&self) -> bool {
        self.progress.iter().any(|change| change.state.is_at_work() || change.state == State::Waiting)
    }
}
