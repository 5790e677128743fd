//! An outcome's own records, from the brief to the opened issues.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Issue, Proposal, gist, total};
use crate::model::{History, Key, Lease, Timestamp, counted};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "step", rename_all = "snake_case")]
pub enum Planning {
    Briefed {
        brief: String,
    },
    Began(Attempt),
    Proposed {
        attempt: String,
        issues: Vec<Issue>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        acceptance: Vec<String>,
        cost_usd: Option<f64>,
    },
    Failed {
        attempt: String,
        why: String,
        cost_usd: Option<f64>,
    },
    Applied {
        attempt: String,
        opened: Vec<Opened>,
    },
    Cancelled,
}

/// One call for a plan.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Attempt {
    pub token: String,
    /// The clone that plans. There, a free lock proves that the planner is gone.
    pub clone: String,
    pub timeout_seconds: u64,
    /// What a person wants changed.
    pub note: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Opened {
    pub position: usize,
    pub item: Key,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "OutcomeStatus")]
pub enum Status {
    Planning,
    Ready,
    Failed,
    Applied,
    Cancelled,
}

impl Status {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Planning => "planning",
            Self::Ready => "ready",
            Self::Failed => "failed",
            Self::Applied => "applied",
            Self::Cancelled => "cancelled",
        }
    }
}

/// The fold of an outcome's records.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PlanningState {
    pub brief: String,
    /// The latest, and when it began.
    pub attempt: Option<(Attempt, Timestamp)>,
    pub notes: Vec<String>,
    /// Every proposal with its attempt's token, oldest first.
    proposals: Vec<(String, Proposal)>,
    failure: Option<String>,
    applied: Option<String>,
    pub opened: Vec<Opened>,
    is_cancelled: bool,
    pub cost_usd: Option<f64>,
}

impl PlanningState {
    /// `None` unless the history is an outcome's.
    pub fn fold(history: &History) -> Option<Self> {
        let mut planning = Self::default();
        history.all::<Planning>().for_each(|(record, step)| planning.apply(step, record.at()));
        history.has::<Planning>().then_some(planning)
    }

    fn apply(&mut self, step: &Planning, at: Timestamp) {
        match step.clone() {
            Planning::Briefed { brief } => self.brief = brief,
            Planning::Began(attempt) => {
                self.notes.extend(attempt.note.clone());
                (self.attempt, self.failure) = (Some((attempt, at)), None);
            }
            Planning::Proposed { attempt, issues, acceptance, cost_usd } => {
                self.cost_usd = total([self.cost_usd, cost_usd]);
                self.proposals.push((attempt, Proposal { issues, acceptance }));
            }
            Planning::Failed { attempt, why, cost_usd } => {
                self.cost_usd = total([self.cost_usd, cost_usd]);
                if self.token() == Some(&attempt) {
                    self.failure = Some(why);
                }
            }
            // Two clones may apply at once. What either kept is open.
            Planning::Applied { attempt, opened } => {
                self.applied.get_or_insert(attempt);
                for entry in opened {
                    if !self.opened.contains(&entry) {
                        self.opened.push(entry);
                    }
                }
                self.opened.sort_by_key(|entry| entry.position);
            }
            Planning::Cancelled => self.is_cancelled = true,
        }
    }

    /// The attempt that counts: the one that was applied, else the latest.
    pub fn token(&self) -> Option<&String> {
        self.applied.as_ref().or(self.attempt.as_ref().map(|(attempt, _)| &attempt.token))
    }

    /// Whether a plan from this attempt would still be of use.
    pub fn awaits(&self, token: &String) -> bool {
        !self.is_cancelled && self.token() == Some(token)
    }

    /// The proposal that stands.
    pub fn standing(&self) -> Option<&Proposal> {
        self.proposals.iter().find(|(token, _)| Some(token) == self.token()).map(|(_, proposal)| proposal)
    }

    /// The issues of the first round.
    pub fn issues(&self) -> &[Issue] {
        self.standing().map_or(&[], |proposal| &proposal.issues)
    }

    /// The criteria that every round is held to.
    pub fn acceptance(&self) -> &[String] {
        self.standing().map_or(&[], |proposal| &proposal.acceptance)
    }

    /// The name of the proposal that stands, by which a decision says that it has seen it.
    pub fn proposal(&self) -> Option<String> {
        self.standing().map(Proposal::name)
    }

    /// The proposal that stands or once stood under this name.
    pub fn proposed_as(&self, name: &str) -> Option<&Proposal> {
        self.proposals.iter().map(|(_, proposal)| proposal).find(|proposal| proposal.name() == name)
    }

    /// What a planner that is asked again should start from.
    pub fn last_proposal(&self) -> Option<&Proposal> {
        self.proposals.last().map(|(_, proposal)| proposal)
    }

    /// The status, and why a failed plan failed, for a reader in the clone `here`. `by_own_clock` puts the time that an
    /// attempt states on the clock of `now`, and `is_locked` looks at the lock of one that was made here.
    pub fn status(
        &self,
        (now, here): (Timestamp, &str),
        by_own_clock: impl Fn(Timestamp) -> Timestamp,
        is_locked: impl FnOnce(&Attempt) -> bool,
    ) -> (Status, Option<String>) {
        let failed = |why: String| (Status::Failed, Some(why));
        match (&self.failure, &self.attempt) {
            _ if self.is_cancelled => (Status::Cancelled, None),
            _ if self.applied.is_some() => (Status::Applied, None),
            _ if !self.issues().is_empty() => (Status::Ready, None),
            (Some(why), _) => failed(why.clone()),
            (None, None) => failed("No planner was started.".into()),
            (None, Some((attempt, began))) => {
                let lease =
                    Lease { clone: Some(&attempt.clone), ..Lease::new(by_own_clock(*began), attempt.timeout_seconds) };
                match lease.is_live(now, here, || is_locked(attempt)) {
                    // It is never renewed, so it limits even a planner that is alive.
                    _ if lease.has_run_out(now) => failed(attempt.overdue()),
                    true => (Status::Planning, None),
                    false => failed("The planner's process ended before it wrote a plan.".into()),
                }
            }
        }
    }
}

impl Attempt {
    pub fn overdue(&self) -> String {
        match self.timeout_seconds {
            seconds if seconds < 120 => format!("The planner wrote no plan within {seconds} s."),
            seconds => format!("The planner wrote no plan within {} minutes.", seconds / 60),
        }
    }
}

impl Planning {
    /// The kind of event that it is, and a sentence about it.
    pub fn event(&self) -> Option<(&'static str, String)> {
        Some(match self {
            Self::Briefed { .. } => return None,
            Self::Began(Attempt { note: Some(note), .. }) => ("planning", format!("Planning again: {}", gist(note))),
            Self::Began(_) => ("planning", "Planning began.".into()),
            Self::Proposed { issues, .. } => ("planned", format!("Proposed {}.", counted(issues.len(), "issue"))),
            Self::Failed { why, .. } => ("plan_failed", gist(why)),
            Self::Applied { opened, .. } => ("applied", format!("Opened {}.", counted(opened.len(), "issue"))),
            Self::Cancelled => ("cancelled", "The outcome was cancelled.".into()),
        })
    }
}
