//! An outcome's own records, from the brief to the opened issues.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Issue, Proposal, Rounds, gist, total};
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
        /// What the planner needs to know. `why` quotes it, for versions that know no questions.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        question: Option<String>,
        cost_usd: Option<f64>,
    },
    Applied {
        attempt: String,
        opened: Vec<Opened>,
    },
    Cancelled,
}

/// One call for a plan.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Attempt {
    pub token: String,
    /// The clone that plans. There, a free lock proves that the planner is gone.
    pub clone: String,
    pub timeout_seconds: u64,
    /// What a person wants changed.
    pub note: Option<String>,
    /// A person's answer to the planner's question.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub answer: Option<String>,
    /// A person wrote its proposal, and no planner was called.
    #[serde(default, skip_serializing_if = "crate::model::record::is_default")]
    pub is_edit: bool,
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
    /// The token of each attempt, and when it began.
    began: Vec<(String, Timestamp)>,
    /// People's notes, and the planner's questions with their answers, in order.
    pub notes: Vec<String>,
    question: Option<String>,
    /// Every proposal with its attempt's token, oldest first.
    proposals: Vec<(String, Proposal)>,
    failure: Option<String>,
    applied: Option<String>,
    pub opened: Vec<Opened>,
    is_cancelled: bool,
    /// Of all its planners and verifiers.
    pub cost_usd: Option<f64>,
}

impl PlanningState {
    /// `None` unless the history is an outcome's.
    pub fn fold(history: &History) -> Option<Self> {
        let mut planning = Self::default();
        history.all::<Planning>().for_each(|(record, step)| planning.apply(step, record.at()));
        planning.cost_usd = total([planning.cost_usd, Rounds::fold(history).cost_usd]);
        history.has::<Planning>().then_some(planning)
    }

    fn apply(&mut self, step: &Planning, at: Timestamp) {
        match step.clone() {
            Planning::Briefed { brief } => self.brief = brief,
            Planning::Began(attempt) => {
                self.notes.extend(exchange(self.question.take(), &attempt));
                self.notes.extend(attempt.note.clone());
                self.began.push((attempt.token.clone(), at));
                (self.attempt, self.failure) = (Some((attempt, at)), None);
            }
            Planning::Proposed { attempt, issues, acceptance, cost_usd } => {
                self.cost_usd = total([self.cost_usd, cost_usd]);
                self.proposals.push((attempt, Proposal { issues, acceptance }));
            }
            Planning::Failed { attempt, why, question, cost_usd } => {
                self.cost_usd = total([self.cost_usd, cost_usd]);
                if self.token() == Some(&attempt) {
                    (self.failure, self.question) = (Some(why), question);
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
    fn token(&self) -> Option<&String> {
        self.applied.as_ref().or(self.attempt.as_ref().map(|(attempt, _)| &attempt.token))
    }

    /// Whether a plan from this attempt would still be of use.
    pub fn awaits(&self, token: &String) -> bool {
        !self.is_cancelled && self.token() == Some(token)
    }

    /// The attempt whose proposal stands, and when it began: the one that was applied, else the latest that has one.
    /// So an attempt that fails costs no plan.
    pub fn standing_attempt(&self) -> Option<&(String, Timestamp)> {
        let counts = |token: &String| self.applied.as_ref().is_none_or(|applied| applied == token);
        self.began.iter().rfind(|(token, _)| counts(token) && self.proposal_of(token).is_some())
    }

    /// The proposal that stands, or that will again if the planner who is at work fails.
    pub fn standing(&self) -> Option<&Proposal> {
        self.proposal_of(&self.standing_attempt()?.0)
    }

    fn proposal_of(&self, token: &String) -> Option<&Proposal> {
        self.proposals.iter().find(|(its, _)| its == token).map(|(_, proposal)| proposal)
    }

    /// What the planner has asked, for as long as an answer is of use.
    pub fn question(&self) -> Option<&String> {
        self.question.as_ref().filter(|_| !self.is_cancelled && self.applied.is_none())
    }

    pub fn is_cancelled(&self) -> bool {
        self.is_cancelled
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

    /// The status, and why the latest attempt failed, for a reader in the clone `here`. `by_own_clock` puts the time that
    /// an attempt states on the clock of `now`, and `is_locked` looks at the lock of one that was made here.
    pub fn status(
        &self,
        (now, here): (Timestamp, &str),
        by_own_clock: impl Fn(Timestamp) -> Timestamp,
        is_locked: impl FnOnce(&Attempt) -> bool,
    ) -> (Status, Option<String>) {
        let failed = |why: String| (if self.standing().is_some() { Status::Ready } else { Status::Failed }, Some(why));
        match (&self.failure, &self.attempt) {
            _ if self.is_cancelled => (Status::Cancelled, None),
            _ if self.applied.is_some() => (Status::Applied, None),
            _ if self.token().and_then(|token| self.proposal_of(token)).is_some() => (Status::Ready, None),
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

/// A question with what became of it, for the next planner. An answer is kept even if two clones raced to give one.
fn exchange(question: Option<String>, next: &Attempt) -> Option<String> {
    let asked = question.map(|question| format!("The planner asked: {question}\n\n"));
    match (&next.answer, asked) {
        (Some(answer), asked) => Some(format!("{}The person answered: {answer}", asked.unwrap_or_default())),
        (None, asked) => {
            asked.map(|asked| asked + "The person gave no direct answer, and is not to be asked it again.")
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
            Self::Began(Attempt { answer: Some(answer), .. }) => ("planning", format!("Answered: {}", gist(answer))),
            Self::Began(Attempt { is_edit: true, .. }) => ("plan_edited", "The plan was edited.".into()),
            Self::Began(_) => ("planning", "Planning began.".into()),
            Self::Proposed { issues, .. } => ("planned", format!("Proposed {}.", counted(issues.len(), "issue"))),
            Self::Failed { why, question: Some(_), .. } => ("plan_question", gist(why)),
            Self::Failed { why, .. } => ("plan_failed", gist(why)),
            Self::Applied { opened, .. } => ("applied", format!("Opened {}.", counted(opened.len(), "issue"))),
            Self::Cancelled => ("cancelled", "The outcome was cancelled.".into()),
        })
    }
}
