//! Merging one exact commit under the host's rules.

use super::{Approval, Checks, Error, Forge, Inspection, Mergeability, Result, State};
pub use crate::model::outcome::MergeMethod;

#[derive(Debug, Clone, PartialEq, Eq)]
#[must_use]
pub enum Merge {
    /// By this call or before it; `commit` is on the target.
    Merged {
        commit: String,
    },
    Refused(Refusal),
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("the pull request was closed")]
    Closed,
    #[error("the pull request is at another commit")]
    HeadMoved,
    #[error("the pull request is a draft")]
    Draft,
    #[error("the branch conflicts with its target")]
    Conflict,
    #[error("the branch is behind its target")]
    Behind,
    #[error("a required check failed")]
    ChecksFailed,
    #[error("a required check has not finished")]
    ChecksPending,
    #[error("a reviewer asked for changes")]
    ChangesRequested,
    #[error("the pull request lacks an approval")]
    ApprovalMissing,
    #[error("the forge is not ready to merge yet")]
    TryAgain,
    /// Any other rule, in the host's words.
    #[error("the forge refused to merge: {0}")]
    Rule(String),
}

pub(super) struct Request<'a> {
    pub number: u64,
    pub head: &'a str,
    pub method: MergeMethod,
    pub title: &'a str,
    pub message: &'a str,
}

impl Forge {
    /// Merges the pull request if it is at `head` and meets its target's rules. Safe to repeat.
    pub fn merge(&self, number: u64, head: &str, method: MergeMethod, title: &str, message: &str) -> Result<Merge> {
        // Look first, since GitHub lets an administrator's token pass its rules without being asked to.
        if let Some(outcome) = foregone(self.inspect(number)?, head) {
            return Ok(outcome);
        }
        match self.host.merge(&self.api, &Request { number, head, method, title, message }) {
            Ok(Some(commit)) => Ok(Merge::Merged { commit }),
            Ok(None) => Ok(foregone(self.inspect(number)?, head).unwrap_or(Merge::Refused(Refusal::TryAgain))),
            Err(Error::Rejected { status: 405 | 409 | 422, message, .. }) => {
                Ok(foregone(self.inspect(number)?, head).unwrap_or_else(|| Merge::Refused(from_wording(message))))
            }
            Err(error) => Err(error),
        }
    }
}

/// The outcome that is certain without asking the host to merge.
fn foregone(pull: Inspection, head: &str) -> Option<Merge> {
    let refusal = match pull {
        Inspection { state: State::Merged { commit }, .. } => return Some(Merge::Merged { commit }),
        Inspection { state: State::Closed, .. } => Refusal::Closed,
        _ if pull.head != head => Refusal::HeadMoved,
        Inspection { draft: true, .. } => Refusal::Draft,
        Inspection { mergeability: Mergeability::Conflict, .. } => Refusal::Conflict,
        Inspection { mergeability: Mergeability::Behind, .. } => Refusal::Behind,
        Inspection { checks: Checks::Failed(_), .. } => Refusal::ChecksFailed,
        Inspection { checks: Checks::Pending(_), .. } => Refusal::ChecksPending,
        Inspection { approval: Approval::ChangesRequested, .. } => Refusal::ChangesRequested,
        Inspection { approval: Approval::Missing, .. } => Refusal::ApprovalMissing,
        Inspection { mergeability: Mergeability::Unknown, .. } => Refusal::TryAgain,
        _ => return None,
    };
    Some(Merge::Refused(refusal))
}

/// The last resort, for races and hidden rules: hosts give all of these one status and no code.
fn from_wording(message: String) -> Refusal {
    let says = |words| message.to_lowercase().contains(words);
    if says("behind the base branch") {
        Refusal::Behind
    } else if says("enough approvals") {
        Refusal::ApprovalMissing
    } else if ["try again later", "branch was modified", "out of date"].into_iter().any(says) {
        Refusal::TryAgain
    } else {
        Refusal::Rule(message)
    }
}
