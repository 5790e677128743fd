//! Where an applied outcome stands: whether its brief is known to be true, and what is to be done about it.

use super::{Cause, Change, Commit, Criterion, Halt, Impasse, OutcomeJob, Rounds, Stage, Verified};
use crate::model::{Item, Key, Status, words};

words! {
    OutcomeResult {
        Working = "working",
        Verifying = "verifying",
        Met = "met",
        Unmet = "unmet",
        Unverified = "unverified",
        Cancelled = "cancelled",
    }
}

/// What one item gives to the combined result.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct IssueWork {
    pub key: Key,
    pub state: WorkState,
    /// The first commit that held its present difference, so that a clean replay changes nothing.
    pub difference: Option<Commit>,
    pub head: Option<Commit>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WorkState {
    /// It is yet to be made, or is being made again.
    Open,
    /// It is being checked, reviewed or replayed.
    Underway,
    Ready,
    Landed,
    Closed,
    Cancelled,
}

#[derive(Clone, Debug, Default)]
pub struct OutcomeStanding {
    pub acceptance: Vec<String>,
    pub parts: Vec<IssueWork>,
    /// Those who assigned its issues, or asked for more.
    pub users: Vec<String>,
    /// The person opened only some of the first plan.
    pub has_dropped: bool,
    pub is_cancelled: bool,
    pub rounds: Rounds,
}

impl IssueWork {
    /// `is_ready` if it has passed on prerequisites that have too, and its maker has no message to read.
    pub fn new(item: &Item, status: Status, change: &Change, is_ready: bool) -> Self {
        let is_remade = matches!(change.stage, Stage::Make | Stage::Revise | Stage::Adopt);
        let state = match status {
            _ if item.has_landed() => WorkState::Landed,
            Status::Cancelled => WorkState::Cancelled,
            _ if status.is_settled() => WorkState::Closed,
            _ if is_remade || status == Status::Failed || change.halt == Some(Halt::TakenOver) => WorkState::Open,
            _ if is_ready => WorkState::Ready,
            _ => WorkState::Underway,
        };
        Self {
            key: item.key,
            state,
            difference: change.replayed_from.first().or(change.head()).cloned(),
            head: change.head().cloned(),
        }
    }

    pub fn has_ended(&self) -> bool {
        matches!(self.state, WorkState::Landed | WorkState::Closed | WorkState::Cancelled)
    }
}

impl OutcomeStanding {
    /// Names the work as it is now. A landing or a clean replay keeps the name, and a revision or a cancel does not.
    pub fn basis(&self) -> String {
        self.name(|part| match part.state {
            WorkState::Underway | WorkState::Ready | WorkState::Landed => {
                part.difference.as_deref().unwrap_or_default().into()
            }
            WorkState::Open => "open".into(),
            WorkState::Closed => "closed".into(),
            WorkState::Cancelled => "cancelled".into(),
        })
    }

    /// The basis of a conflict, which a landing or a replay may end too.
    pub fn conflict_basis(&self) -> String {
        let basis = self.basis();
        self.name(|part| format!("{basis} {} {}", part.has_ended(), part.head.as_deref().unwrap_or_default()))
    }

    fn name(&self, say: impl Fn(&IssueWork) -> String) -> String {
        let mut lines: Vec<_> = self.parts.iter().map(|part| format!("{} {}", part.key, say(part))).collect();
        lines.sort();
        Key::derived(&["basis", &lines.join("\n")]).to_string()
    }

    /// Whether every issue is ready or has ended.
    pub fn is_complete(&self) -> bool {
        self.parts.iter().all(|part| part.has_ended() || part.state == WorkState::Ready)
    }

    pub fn is_given_up(&self) -> bool {
        self.is_cancelled || self.parts.iter().all(|part| part.state == WorkState::Cancelled)
    }

    pub fn verified(&self) -> Option<&Verified> {
        self.evidence().filter(|_| !self.is_cancelled)
    }

    /// It is still worth showing after a person has accepted the outcome as it is, by cancelling it.
    fn evidence(&self) -> Option<&Verified> {
        self.rounds.verified.as_ref().filter(|verified| verified.basis == self.basis())
    }

    pub fn impasse(&self) -> Option<&Impasse> {
        let holds = |impasse: &&Impasse| match impasse.cause {
            Cause::Conflict => self.is_complete() && impasse.basis == self.conflict_basis(),
            Cause::Stuck | Cause::Question | Cause::Refusal => impasse.basis == self.basis(),
        };
        self.rounds.impasse.as_ref().filter(holds).filter(|_| !self.is_given_up())
    }

    /// An impasse, unless it only says that a brief which is met needs nothing more.
    pub fn need(&self) -> Option<&Impasse> {
        self.impasse().filter(|_| self.rounds.has_new_note || !self.verified().is_some_and(Verified::is_met))
    }

    /// What the planner of a further round has asked, until it is answered.
    pub fn question(&self) -> Option<&String> {
        self.impasse().filter(|impasse| impasse.cause == Cause::Question).map(|impasse| &impasse.why)
    }

    /// The reasons for the crashes in a row on the present work.
    pub fn crashes(&self) -> Vec<&str> {
        let basis = self.basis();
        self.rounds.crashes.iter().filter(|(of, _)| *of == basis).map(|(_, why)| why.as_str()).collect()
    }

    /// What a runner has to do, once every issue is ready or has ended.
    pub fn job_ahead(&self) -> Option<OutcomeJob> {
        match self.verified() {
            _ if self.is_given_up() || self.users.is_empty() || self.impasse().is_some() => None,
            _ if self.rounds.has_new_note => Some(OutcomeJob::Plan),
            Some(verified) => (!verified.is_met()).then_some(OutcomeJob::Plan),
            None => (!self.acceptance.is_empty()).then_some(OutcomeJob::Verify),
        }
    }

    pub fn job_due(&self) -> Option<OutcomeJob> {
        self.job_ahead().filter(|_| self.is_complete())
    }

    pub fn result(&self) -> OutcomeResult {
        match (self.verified(), self.job_ahead()) {
            _ if self.is_given_up() => OutcomeResult::Cancelled,
            (_, Some(OutcomeJob::Plan)) => OutcomeResult::Working,
            (Some(verified), _) if verified.is_met() => OutcomeResult::Met,
            (Some(_), _) => OutcomeResult::Unmet,
            _ if !self.is_complete() => OutcomeResult::Working,
            (_, Some(OutcomeJob::Verify)) => OutcomeResult::Verifying,
            (None, None) => OutcomeResult::Unverified,
        }
    }

    /// Each criterion, with the evidence that still holds.
    pub fn criteria(&self) -> Vec<Criterion> {
        match self.evidence() {
            Some(verified) => verified.criteria.clone(),
            None => self.acceptance.iter().map(|statement| Criterion::unverified(statement)).collect(),
        }
    }
}
