//! What callers learn about a pull request. Its text comes from other people, unescaped.

use super::wire;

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
    /// Another of the target's rules that holds it up.
    pub block: Option<Block>,
    pub place: Place,
    /// What people with write access said, and bots that ask for changes, oldest first.
    pub remarks: Vec<Remark>,
    /// People whose words were left out, because they are not known to have write access.
    pub unheard: Vec<String>,
}

impl Inspection {
    /// What the pull request itself tells, before any rule is looked at.
    pub(super) fn of(pull: &wire::Pull, state: State) -> Self {
        Self {
            state,
            head: pull.head.sha.clone(),
            target: pull.base.name.clone(),
            draft: pull.draft,
            mergeability: Mergeability::Unknown,
            checks: Checks::Passed,
            approval: Approval::Enough,
            block: None,
            place: Place::Outside,
            remarks: Vec::new(),
            unheard: Vec::new(),
        }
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
    /// These ended without judging the code, and only a person can start them again.
    Stalled(Vec<FailedCheck>),
    Failed(Vec<FailedCheck>),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FailedCheck {
    pub name: String,
    pub summary: String,
    pub url: Option<String>,
    /// What [`Forge::output`](super::Forge::output) reads. A commit status has none.
    pub run: Option<CheckRun>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct CheckRun {
    pub id: u64,
    /// It is a job of GitHub Actions, and so has a log.
    pub is_job: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Block {
    /// Such as `a successful deployment to staging`.
    pub needs: String,
    /// Something is still running that may see to it.
    pub may_lift: bool,
}

/// Where a pull request stands with the forge's own merge queue.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Place {
    Outside,
    Inside,
    /// It is outside, since this removal, which may have been of an earlier commit.
    Removed(Removal),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Removal {
    /// In the forge's words.
    pub reason: String,
    /// The required checks that failed on the queue's commit.
    pub failed: Vec<FailedCheck>,
    pub is_queue_empty: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Approval {
    Enough,
    Missing,
    /// Holds until the reviewer approves or the review is dismissed, whatever is pushed meanwhile.
    ChangesRequested,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Remark {
    /// Unique in the repository, and the same after an edit.
    pub id: String,
    pub author: String,
    pub is_bots: bool,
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
