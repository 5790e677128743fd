//! What can happen to a change. Each step is a record on the change's item.

use serde::{Deserialize, Serialize};

use super::{Branch, Commit, gist};
use crate::model::record::{RecordId, body};

body! {
    /// `user` lets their runners spend money on the item.
    Assign { user: String }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "step", rename_all = "snake_case")]
pub enum Step {
    RevisionRequested {
        message: String,
    },
    Retried,
    Stopped,
    TakenOver,

    /// A runner took the change, by the pick that this names.
    Claimed(Claim),
    Spent {
        usd: Option<f64>,
        tokens: Option<u64>,
    },
    Made(Made),
    /// The target was merged in without a conflict.
    CaughtUp {
        from: Commit,
        commit: Commit,
        base: Commit,
    },
    Checked {
        commit: Commit,
    },
    /// `reviewed` is false where the rules ask for no review.
    Approved {
        commit: Commit,
        reviewed: bool,
    },
    SentBack {
        commit: Commit,
        source: Critic,
        feedback: Vec<String>,
        /// The ids of the remarks on the pull request that `feedback` holds.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        remarks: Vec<String>,
    },
    /// The target has to be merged in before it can land.
    FellBehind {
        commit: Commit,
    },
    Published {
        commit: Commit,
        number: u64,
        url: String,
    },
    /// Its pull request was closed.
    Withdrawn,
    Readied {
        commit: Commit,
    },
    Enqueued {
        commit: Commit,
        by_person: bool,
    },
    Crashed {
        why: String,
    },
    /// An agent met a rate limit.
    Deferred {
        seconds: u64,
    },
    /// Something outside holds the change up, and the runner keeps looking.
    Waiting(Wait),
    Unblocked,
    /// Nothing more happens until a person answers.
    Halted {
        why: String,
    },
    /// The maker opened an item for work outside its task.
    Found {
        item: String,
        title: String,
    },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Claim {
    pub pick: RecordId,
    /// The clone whose runner holds it. There, a free lock proves that the runner is gone.
    pub clone: String,
    pub branch: Branch,
    pub maker: String,
    pub reviewer: String,
}

/// The end of a maker's turn, or commits that a person added.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Made {
    pub commit: Commit,
    /// The target's commit that it builds on.
    pub base: Commit,
    pub summary: Option<String>,
    /// How many points of feedback the maker was given; more may have come since.
    pub heard: usize,
    pub edits_rules: bool,
    /// The turn was cut short, and this is only what it had so far.
    pub unfinished: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Critic {
    Checks,
    Reviewer,
    Queue,
    Person,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Wait {
    pub why: String,
    pub on_person: bool,
}

impl Step {
    /// Its texts that may quote an agent, a check or git.
    pub fn quotations(&mut self) -> Vec<&mut String> {
        match self {
            Self::Made(made) => made.summary.iter_mut().collect(),
            Self::SentBack { feedback, .. } => feedback.iter_mut().collect(),
            Self::Crashed { why } | Self::Halted { why } | Self::Waiting(Wait { why, .. }) => vec![why],
            _ => Vec::new(),
        }
    }

    /// The kind of event that it is, and a sentence about it. None for bookkeeping.
    pub fn event(&self) -> Option<(&'static str, String)> {
        Some(match self {
            Self::RevisionRequested { message } => ("revision_requested", format!("Sent back: {}", gist(message))),
            Self::Retried => ("retried", "Asked to carry on.".into()),
            Self::Stopped => ("stopped", "Stopped.".into()),
            Self::TakenOver => ("taken_over", "Taken over by a person.".into()),
            Self::Claimed(claim) => ("started", format!("Taken up by {}.", claim.maker)),
            Self::Spent { .. } | Self::Withdrawn | Self::Unblocked => return None,
            Self::Made(Made { commit, summary: Some(summary), .. }) => {
                ("pushed", format!("Committed {}: {}", commit.short(), gist(summary)))
            }
            Self::Made(made) => ("pushed", format!("Committed {}.", made.commit.short())),
            Self::CaughtUp { commit, .. } => ("caught_up", format!("Merged the target in, as {}.", commit.short())),
            Self::Checked { commit } => ("checked", format!("No required check failed on {}.", commit.short())),
            Self::Approved { reviewed: false, .. } => return None,
            Self::Approved { commit, .. } => ("reviewed", format!("The reviewer found {} complete.", commit.short())),
            Self::SentBack { source, feedback, .. } => {
                let first = gist(feedback.first().map_or("", String::as_str));
                match source {
                    Critic::Checks => ("check_failed", first),
                    Critic::Reviewer => ("reviewed", format!("The reviewer sent it back: {first}")),
                    Critic::Queue => ("ejected", format!("Left the merge queue. {first}")),
                    Critic::Person => ("revision_requested", format!("Sent back: {first}")),
                }
            }
            Self::FellBehind { .. } => ("fell_behind", "The target has moved, and must be merged in.".into()),
            Self::Published { url, .. } => ("published", format!("Up for merging at {url}")),
            Self::Readied { .. } => ("ready", "Ready to merge.".into()),
            Self::Enqueued { commit, by_person: true } => ("queued", format!("Asked to land {}.", commit.short())),
            Self::Enqueued { .. } => ("queued", "Entered the merge queue.".into()),
            Self::Crashed { why } => ("crashed", gist(why)),
            Self::Deferred { seconds } => ("rate_limited", format!("The agent met a rate limit of {seconds} s.")),
            Self::Waiting(Wait { why, on_person: true }) | Self::Halted { why } => ("needs_you", gist(why)),
            Self::Waiting(wait) => ("waiting", gist(&wait.why)),
            Self::Found { item, title } => ("follow_up", format!("Opened {item} for other work: {}", gist(title))),
        })
    }
}
