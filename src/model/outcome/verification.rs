//! An outcome's records once its plan is applied: each verification, and the further rounds that follow from them.

use serde::{Deserialize, Serialize};

use super::{Commit, Criterion, Issue, gist, total};
use crate::model::{History, Key, Timestamp, counted};

/// A `basis` names the work that a step is about, and the step says nothing of any other.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "step", rename_all = "snake_case")]
pub enum Verification {
    Began {
        job: OutcomeJob,
    },
    /// A job's report is stored, and must not count twice.
    Reported {
        id: String,
        cost_usd: Option<f64>,
    },
    Verified(Verified),
    /// A further round was planned, and its issues were opened as these items.
    Extended {
        issues: Vec<Issue>,
        items: Vec<Key>,
    },
    Crashed {
        basis: String,
        why: String,
    },
    /// An agent met a rate limit, or the remote was out of reach.
    Deferred {
        seconds: u64,
    },
    Halted(Impasse),
    /// `user` lets their runners spend money on one more round.
    Continued {
        user: String,
        note: Option<String>,
        verifies_again: bool,
    },
}

/// What a runner does for an outcome as a whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum OutcomeJob {
    Verify,
    Plan,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Verified {
    pub basis: String,
    /// The commit of the target that the unlanded changes were put on.
    pub tip: Commit,
    pub criteria: Vec<Criterion>,
}

/// Why nothing more happens until a person answers, or the work changes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Impasse {
    pub basis: String,
    pub cause: Cause,
    pub why: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    /// A limit or a failure.
    Stuck,
    /// The changes cannot be put together.
    Conflict,
    /// The planner has a question.
    Question,
    /// The planner found nothing to plan.
    Refusal,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Round {
    pub issues: Vec<Issue>,
    pub items: Vec<Key>,
}

/// The fold of those records.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rounds {
    /// Those after the first, oldest first.
    pub further: Vec<Round>,
    /// The latest, which may be of other work than the present.
    pub verified: Option<Verified>,
    pub impasse: Option<Impasse>,
    /// The basis and the reason of each crash in a row.
    pub crashes: Vec<(String, String)>,
    pub deferred_until: Option<Timestamp>,
    /// What people have added to the brief, oldest first, and who asked for more.
    pub notes: Vec<String>,
    pub users: Vec<String>,
    /// No planner has dealt with the latest note.
    pub has_new_note: bool,
    /// A person has allowed a round that is yet to be planned.
    pub is_granted: bool,
    pub reports: Vec<String>,
    pub cost_usd: Option<f64>,
}

impl Rounds {
    pub fn fold(history: &History) -> Self {
        let mut rounds = Self::default();
        history.all::<Verification>().for_each(|(record, step)| rounds.apply(step.clone(), record.at()));
        rounds
    }

    pub fn apply(&mut self, step: Verification, at: Timestamp) {
        match step {
            Verification::Began { .. } => self.impasse = None,
            Verification::Reported { id, cost_usd } => {
                self.reports.push(id);
                self.cost_usd = total([self.cost_usd, cost_usd]);
            }
            Verification::Verified(verified) => {
                self.is_granted &= !verified.is_met();
                (self.verified, self.crashes) = (Some(verified), Vec::new());
            }
            Verification::Extended { issues, items } => {
                self.further.push(Round { issues, items });
                (self.has_new_note, self.is_granted, self.crashes) = Default::default();
            }
            Verification::Crashed { basis, why } => self.crashes.push((basis, why)),
            Verification::Deferred { seconds } => self.deferred_until = Some(at.plus_seconds(seconds)),
            Verification::Halted(impasse) => {
                if impasse.cause == Cause::Refusal {
                    (self.has_new_note, self.is_granted) = (false, false);
                }
                self.impasse = Some(impasse);
            }
            Verification::Continued { user, note, verifies_again } => {
                let question = self.impasse.take().filter(|impasse| impasse.cause == Cause::Question);
                self.has_new_note |= note.is_some();
                self.notes.extend(note.map(|note| match question {
                    Some(question) => format!("The planner asked: {}\n\nThe person answers: {note}", question.why),
                    None => format!("The person adds to the brief: {note}"),
                }));
                self.users.push(user);
                self.verified.take_if(|_| verifies_again);
                (self.is_granted, self.crashes, self.deferred_until) = (true, Vec::new(), None);
            }
        }
    }

    /// The first plan is one.
    pub fn count(&self) -> usize {
        1 + self.further.len()
    }
}

impl Verified {
    pub fn is_met(&self) -> bool {
        self.criteria.iter().all(Criterion::is_met)
    }

    /// Such as "1 of 3 criteria is unmet."
    pub fn tally(&self) -> String {
        match (self.criteria.iter().filter(|it| !it.is_met()).count(), self.criteria.len()) {
            (0, 1) => "Its criterion is met.".into(),
            (0, all) => format!("All {all} criteria are met."),
            (_, 1) => "Its criterion is unmet.".into(),
            (1, all) => format!("1 of {all} criteria is unmet."),
            (unmet, all) => format!("{unmet} of {all} criteria are unmet."),
        }
    }
}

impl Verification {
    /// The kind of event that it is, and a sentence about it. None for bookkeeping.
    pub fn event(&self) -> Option<(&'static str, String)> {
        Some(match self {
            Self::Reported { .. } => return None,
            Self::Began { job: OutcomeJob::Verify } => ("verifying", "Verifying the brief.".into()),
            Self::Began { job: OutcomeJob::Plan } => ("planning", "Planning a further round.".into()),
            Self::Verified(verified) => match verified.criteria.iter().find(|it| !it.is_met()) {
                None => ("verified", verified.tally()),
                Some(first) => {
                    ("verified", format!("{}: {}", verified.tally().trim_end_matches('.'), gist(&first.statement)))
                }
            },
            Self::Extended { items, .. } => ("applied", format!("Opened {}.", counted(items.len(), "further issue"))),
            Self::Crashed { why, .. } => ("crashed", gist(why)),
            Self::Deferred { seconds } => ("deferred", format!("Trying again in {seconds} s.")),
            Self::Halted(Impasse { cause: Cause::Question, why, .. }) => {
                ("needs_you", format!("The planner asks: {}", gist(why)))
            }
            Self::Halted(impasse) => ("needs_you", gist(&impasse.why)),
            Self::Continued { note: Some(note), .. } => ("continued", format!("Asked for more: {}", gist(note))),
            Self::Continued { .. } => ("continued", "Asked to carry on.".into()),
        })
    }
}
