//! What an agent is asked to do: the JSON file at `PLANR_TASK`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::model::outcome::{Criterion, Utterance};
use crate::ops::outcome::Backlog;
use crate::ops::pick::Fact;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Planner,
    Maker,
    Reviewer,
    Verifier,
}

impl Role {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Planner => "planner",
            Self::Maker => "maker",
            Self::Reviewer => "reviewer",
            Self::Verifier => "verifier",
        }
    }

    /// Whether it judges what makers wrote, and so must load no settings that they could have planted.
    pub fn is_judge(self) -> bool {
        matches!(self, Self::Reviewer | Self::Verifier)
    }
}

/// Why an agent is called to an item.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    Start,
    Revise,
    /// The checkout holds a merge with conflict markers.
    CatchUp,
    Answer,
}

/// Start from [`Task::plan`], [`Task::make`], [`Task::review`] or [`Task::verify`], and fill in the lists.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Task {
    pub role: Role,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub brief: Option<String>,
    /// The outcome's acceptance criteria.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub acceptance: Vec<String>,
    /// For the planner of a further round: each criterion with its evidence, and the issues so far.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub criteria: Vec<Criterion>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub issues: Vec<EarlierIssue>,
    /// For a planner: the other work in the map.
    #[serde(skip_serializing_if = "Backlog::is_empty")]
    pub backlog: Backlog,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub item: Option<Item>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<Reason>,
    /// The commit that a reviewer or a verifier compares the checkout's `HEAD` with.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base: Option<String>,
    /// Failed checks, findings and people's notes; for a planner, why its last proposal was sent back.
    pub feedback: Vec<String>,
    pub messages: Vec<Message>,
    /// What the item's prerequisites did, the contexts that bear on it, and its logs.
    pub context: Vec<Fact>,
    /// All that was said about the item, oldest first.
    pub conversation: Vec<Utterance>,
    /// For each part that was cut short, the command that shows it whole.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub omitted: BTreeMap<&'static str, String>,
    /// The commands of the required checks.
    pub checks: Vec<String>,
    /// The outcome's other items, whose makers this one can ask or hand work to.
    pub related: Vec<Related>,
    /// Work in the maker's folder that is not in the change, such as ignored files or a stash.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub left_out: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Item {
    pub id: String,
    pub title: String,
    pub description: String,
    pub files: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct EarlierIssue {
    pub title: String,
    /// `made`, `closed`, `cancelled` or `dropped`.
    pub state: &'static str,
    /// What its maker said of it.
    pub summary: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Related {
    pub id: String,
    pub title: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Message {
    pub id: String,
    /// Such as `question`, `handoff` or `answer`.
    pub kind: String,
    pub from: String,
    pub text: String,
}

impl Task {
    pub fn plan(brief: impl Into<String>) -> Self {
        Self { brief: Some(brief.into()), ..Self::empty(Role::Planner) }
    }

    pub fn make(item: Item, reason: Reason) -> Self {
        Self { item: Some(item), reason: Some(reason), ..Self::empty(Role::Maker) }
    }

    pub fn review(item: Item, base: impl Into<String>) -> Self {
        Self { item: Some(item), reason: Some(Reason::Start), base: Some(base.into()), ..Self::empty(Role::Reviewer) }
    }

    pub fn verify(brief: impl Into<String>, acceptance: Vec<String>, base: impl Into<String>) -> Self {
        Self { brief: Some(brief.into()), acceptance, base: Some(base.into()), ..Self::empty(Role::Verifier) }
    }

    fn empty(role: Role) -> Self {
        Self {
            role,
            brief: None,
            acceptance: Vec::new(),
            criteria: Vec::new(),
            issues: Vec::new(),
            backlog: Backlog::default(),
            item: None,
            reason: None,
            base: None,
            feedback: Vec::new(),
            messages: Vec::new(),
            context: Vec::new(),
            conversation: Vec::new(),
            omitted: BTreeMap::new(),
            checks: Vec::new(),
            related: Vec::new(),
            left_out: Vec::new(),
        }
    }
}
