//! What callers learn about a pull request. Its text comes from other people, unescaped.

use super::{Result, wire};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Pull {
    pub number: u64,
    pub url: String,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Inspection {
    pub state: State,
    /// The commit that `checks` speaks of. It can lag a push by moments.
    pub head: String,
    /// The base branch, which a person may have changed.
    pub target: String,
    pub draft: bool,
    pub mergeability: Mergeability,
    pub checks: Checks,
    pub approval: Approval,
    /// What people with write access said, oldest first.
    pub remarks: Vec<Remark>,
    /// People whose words were left out, because they are not known to have write access.
    pub unheard: Vec<String>,
}

impl Inspection {
    /// What the pull request itself tells, before any rule is looked at.
    pub(super) fn of(pull: &wire::Pull) -> Result<Self> {
        Ok(Self {
            state: pull.state()?,
            head: pull.head.sha.clone(),
            target: pull.base.name.clone(),
            draft: pull.draft,
            mergeability: Mergeability::Unknown,
            checks: Checks::Passed,
            approval: Approval::Enough,
            remarks: Vec::new(),
            unheard: Vec::new(),
        })
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum State {
    Open,
    Merged { commit: String },
    Closed,
}

/// How the head stands to its target.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mergeability {
    /// It merges as it is, even if the target has moved.
    Clean,
    /// The host wants the target merged in first. Gitea tells only administrators; others get
    /// [`Refusal::Behind`](super::Refusal::Behind).
    Behind,
    /// Merge the target in, and let git say whether the conflict is real: Gitea answers alike while it is still trying.
    Conflict,
    /// The host has not worked it out yet.
    Unknown,
}

/// The checks that the target requires. Others do not count.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Checks {
    Passed,
    /// The names of those that are running or have not reported.
    Pending(Vec<String>),
    Failed(Vec<FailedCheck>),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FailedCheck {
    pub name: String,
    pub summary: String,
    pub url: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Approval {
    Enough,
    /// On GitHub this also stands for other rules that block a merge, such as an unresolved conversation.
    Missing,
    /// Holds until the reviewer approves or the review is dismissed, whatever is pushed meanwhile.
    ChangesRequested,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Remark {
    /// Unique in the repository, and the same after an edit.
    pub id: String,
    pub author: String,
    pub review_state: ReviewState,
    pub body: String,
    pub path: Option<String>,
    pub line: Option<u64>,
    pub url: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ReviewState {
    Approves,
    RequestsChanges,
    Comments,
}
