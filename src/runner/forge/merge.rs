//! Merging one exact commit under the host's rules.

use super::github::queue;
use super::{Approval, Checks, Error, Forge, Inspection, Mergeability, Place, Result, State};
pub use crate::model::outcome::MergeMethod;

#[derive(Debug, Clone, PartialEq, Eq)]
#[must_use]
pub enum Merge {
    /// By this call or before it; `commit` is on the target.
    Merged {
        commit: String,
    },
    /// The forge's own merge queue has it, and merges it later if it passes there.
    Queued,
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
    #[error("the pull request needs {0}")]
    Blocked(String),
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
    /// Merges the pull request if it is at `head` and meets its target's rules, or queues it where the target has a
    /// queue. Safe to repeat.
    pub fn merge(&self, number: u64, head: &str, method: MergeMethod, title: &str, message: &str) -> Result<Merge> {
        // Look first, since GitHub lets an administrator's token pass its rules without being asked to.
        if let Some(outcome) = foregone(self.inspect(number)?, head) {
            return Ok(outcome);
        }
        let pull = self.pull(number)?;
        let merged = match self.host.rules(&self.api, &pull.base.name)?.has_queue {
            true => match queue::enter(&self.api, &pull, head) {
                Ok(()) => return Ok(Merge::Queued),
                Err(error) => Err(error),
            },
            false => self.host.merge(&self.api, &Request { number, head, method, title, message }),
        };
        match merged {
            Ok(Some(commit)) => Ok(Merge::Merged { commit }),
            Ok(None) => Ok(foregone(self.inspect(number)?, head).unwrap_or(Merge::Refused(Refusal::TryAgain))),
            Err(Error::Rejected { status: 405 | 409 | 422, message, .. }) => {
                Ok(foregone(self.inspect(number)?, head).unwrap_or_else(|| Merge::Refused(from_wording(message))))
            }
            Err(error) => Err(error),
        }
    }

    /// Takes a pull request out of the forge's merge queue, if it is in one.
    pub fn dequeue(&self, number: u64) -> Result<()> {
        let pull = self.pull(number)?;
        let rules = self.host.rules(&self.api, &pull.base.name)?;
        let is_inside = || Ok(queue::place(&self.api, &pull, &rules)? == Place::Inside);
        if !pull.is_open() || !rules.has_queue || !is_inside()? {
            return Ok(());
        }
        match queue::leave(&self.api, &pull) {
            // It has just left, one way or the other, and the next look tells which.
            Err(Error::Rejected { .. }) => Ok(()),
            left => left,
        }
    }

    /// How a branch of several commits lands as one, where `method` is asked for.
    /// A rebase would keep them apart, and is refused if one of them is a merge that resolved a conflict.
    pub fn method_for_several(&self, target: &str, method: MergeMethod) -> Result<MergeMethod> {
        let may_squash = || -> Result<bool> {
            Ok(self.host.rules(&self.api, target)?.methods(&self.api.get("")?).contains(&MergeMethod::Squash))
        };
        Ok(if method == MergeMethod::Rebase && may_squash()? { MergeMethod::Squash } else { method })
    }
}

/// The outcome that is certain without asking the host to merge.
fn foregone(pull: Inspection, head: &str) -> Option<Merge> {
    let refusal = match pull {
        Inspection { state: State::Merged { commit }, .. } => return Some(Merge::Merged { commit }),
        Inspection { state: State::Closed, .. } => Refusal::Closed,
        _ if pull.head != head => Refusal::HeadMoved,
        Inspection { place: Place::Inside, .. } => return Some(Merge::Queued),
        Inspection { draft: true, .. } => Refusal::Draft,
        Inspection { mergeability: Mergeability::Conflict, .. } => Refusal::Conflict,
        Inspection { mergeability: Mergeability::Behind, .. } => Refusal::Behind,
        Inspection { checks: Checks::Failed(_), .. } => Refusal::ChecksFailed,
        Inspection { checks: Checks::Pending(_) | Checks::Stalled(_), .. } => Refusal::ChecksPending,
        Inspection { approval: Approval::ChangesRequested, .. } => Refusal::ChangesRequested,
        Inspection { approval: Approval::Missing, .. } => Refusal::ApprovalMissing,
        Inspection { block: Some(block), .. } => Refusal::Blocked(block.needs),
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
    } else if says("be rebased") {
        Refusal::Rule(format!(
            "{}; allow squash merges, or push a branch without merge commits",
            message.trim_end_matches('.')
        ))
    } else {
        Refusal::Rule(message)
    }
}
