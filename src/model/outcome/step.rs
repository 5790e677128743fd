//! What can happen to a change. Each step is a record on the change's item.

use serde::{Deserialize, Serialize};

use super::{Branch, Commit, Layer, Stack, gist, sentence};
use crate::error::{Code, Error};
use crate::model::Key;
use crate::model::record::{RecordId, body, is_default};

body! {
    /// `user` lets their runners spend money on the item.
    Assign { user: String }
}

body! {
    /// A runner that keeps a change as a base and one commit has been at work on this item or queue.
    ///
    /// Version 0.1 would skip the steps that it does not know and land the wrong thing, but it stops at a new kind.
    Protocol { version: u32 }
}

impl Protocol {
    pub const CURRENT: Self = Self { version: 2 };
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "step", rename_all = "snake_case")]
pub enum Step {
    RevisionRequested {
        message: String,
    },
    /// A person's answer to the question that the change was halted for.
    Answered {
        to: Asker,
        text: String,
    },
    Retried,
    Stopped,
    TakenOver,
    /// A person lets these findings of the screen pass.
    Overruled {
        findings: Vec<String>,
    },

    /// A runner took the change, by the pick that this names.
    Claimed(Claim),
    Spent {
        usd: Option<f64>,
        tokens: Option<u64>,
    },
    Made(Made),
    /// The screen keeps the work on the machine that made it.
    Withheld {
        findings: Vec<String>,
        summary: Option<String>,
    },
    /// The same difference was put on a newer base, without a conflict.
    CaughtUp {
        from: Commit,
        commit: Commit,
        base: Commit,
        #[serde(default, skip_serializing_if = "is_default")]
        kept: Option<Commit>,
        #[serde(default, skip_serializing_if = "is_default")]
        branch: Option<Branch>,
        #[serde(default, skip_serializing_if = "is_default")]
        stack: Option<Stack>,
    },
    Checked {
        commit: Commit,
        /// Whether any check was required. Version 0.1 did not say.
        #[serde(default, skip_serializing_if = "is_default")]
        tested: Option<bool>,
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
    /// It has to be put on the target's latest commit before it can go on.
    FellBehind {
        commit: Commit,
    },
    /// Its prerequisites are no longer what it was built on, so it has to be put on them anew.
    Restacked {
        commit: Commit,
    },
    /// It does not go together with this change, and was made to depend on it.
    Clashed {
        with: Key,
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
    /// A runner is about to land `tree`, in a step apart from the record of it. For `seconds`, nothing can stop that.
    Landing {
        tree: Commit,
        seconds: u64,
    },
    /// That landing did not happen.
    Missed,
    /// It goes with the item's `land` record.
    Arrived(Arrival),
    /// Its code is on the target, and never passed.
    Bypassed {
        why: String,
    },
    /// The target, at `tip`, is at fault. The change goes on by itself when that moves.
    AwaitsTarget {
        tip: Commit,
        why: String,
        /// The prerequisite that has landed and is not there, if that is the fault.
        #[serde(default, skip_serializing_if = "is_default")]
        lacks: Option<Key>,
    },
    TargetMoved,
    /// It had landed, and a force push took it off the target.
    Dropped,
    Restored,
    /// A job's report is stored, and must not count twice.
    Reported {
        job: String,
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
    /// An agent has a question for a person. `Halted` follows, which every version obeys.
    Asked {
        asker: Asker,
        question: String,
    },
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
    /// The commit that it builds on: one of the target, or that with `stack`.
    pub base: Commit,
    #[serde(default, skip_serializing_if = "is_default")]
    pub stack: Option<Stack>,
    pub summary: Option<String>,
    /// How many points of feedback the maker was given; more may have come since.
    pub heard: usize,
    pub edits_rules: bool,
    /// The turn was cut short, and this is only what it had so far.
    pub unfinished: bool,
    /// The last commit that a person pushed to its branch, which stays in its history.
    #[serde(default, skip_serializing_if = "is_default")]
    pub kept: Option<Commit>,
    /// Its branch, if that had to take a new name.
    #[serde(default, skip_serializing_if = "is_default")]
    pub branch: Option<Branch>,
    /// Work in its folder that is not in the commit, such as ignored files or a stash.
    #[serde(default, skip_serializing_if = "is_default")]
    pub left_out: Vec<String>,
    /// The annotations and rewordings that the maker was given in this turn for the first time.
    #[serde(default, skip_serializing_if = "is_default")]
    pub heard_records: Vec<RecordId>,
}

impl Made {
    pub fn new(commit: Commit, base: Commit) -> Self {
        let (stack, summary, heard, edits_rules, unfinished, kept, branch, left_out, heard_records) =
            Default::default();
        Self { commit, base, stack, summary, heard, edits_rules, unfinished, kept, branch, left_out, heard_records }
    }

    /// The commit of the target that its base is, or was made from.
    pub fn footing(&self) -> &Commit {
        self.stack.as_ref().map_or(&self.base, |stack| &stack.target)
    }

    /// The prerequisites that had yet to land when its base was made.
    pub fn layers(&self) -> &[Layer] {
        self.stack.as_ref().map_or(&[], |stack| &stack.layers)
    }
}

/// How a change came to be on the target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Arrival {
    /// The merge queue landed the very tree that it had built.
    pub by_queue: bool,
    /// That tree passed one check or more.
    pub tested: bool,
    /// It is on a branch of one clone, which has a remote that was not given it.
    pub unpushed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Critic {
    Checks,
    Reviewer,
    Queue,
    Person,
}

crate::model::words! {
    Asker { Maker = "maker", Reviewer = "reviewer" }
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
            Self::Made(made) => made.summary.iter_mut().chain(&mut made.left_out).collect(),
            Self::Withheld { summary, .. } => summary.iter_mut().collect(),
            Self::Bypassed { why } | Self::AwaitsTarget { why, .. } => vec![why],
            Self::Asked { question, .. } => vec![question],
            Self::SentBack { feedback, .. } => feedback.iter_mut().collect(),
            Self::Crashed { why } | Self::Halted { why } | Self::Waiting(Wait { why, .. }) => vec![why],
            _ => Vec::new(),
        }
    }

    /// Whether recording it twice would do harm. The others are passed over once their stage has ended.
    pub fn adds_up(&self) -> bool {
        matches!(
            self,
            Self::Spent { .. } | Self::Crashed { .. } | Self::Made(_) | Self::Withheld { .. } | Self::SentBack { .. }
        )
    }

    /// What to record for an error of the runner's own. An outage is waited out, and a fault may pass by itself.
    pub fn for_error(error: &Error) -> Option<Self> {
        let why = sentence(&error.message);
        match error.code {
            Code::Unreachable => None,
            Code::InternalError | Code::Locked => Some(Self::Crashed { why }),
            _ => Some(Self::Halted { why }),
        }
    }

    /// The kind of event that it is, and a sentence about it. None for bookkeeping.
    pub fn event(&self) -> Option<(&'static str, String)> {
        Some(match self {
            Self::RevisionRequested { message } => ("revision_requested", format!("Sent back: {}", gist(message))),
            Self::Asked { .. } => return None,
            Self::Answered { to, text } => ("answered", format!("Answered the {to}: {}", gist(text))),
            Self::Retried => ("retried", "Asked to carry on.".into()),
            Self::Stopped => ("stopped", "Stopped.".into()),
            Self::TakenOver => ("taken_over", "Taken over by a person.".into()),
            Self::Claimed(_) => ("started", "A runner took it up.".into()),
            Self::Overruled { findings } => ("overruled", format!("Let pass: {}", gist(&findings.join(" ")))),
            Self::Withheld { findings, .. } => ("withheld", format!("Held back: {}", gist(&findings.join(" ")))),
            Self::TargetMoved => ("retried", "The target has moved, so it goes on.".into()),
            Self::Spent { .. } | Self::Withdrawn | Self::Unblocked => return None,
            Self::Landing { .. } | Self::Missed | Self::Arrived(_) | Self::Reported { .. } => return None,
            Self::Restored => ("restored", "It is on the target again.".into()),
            Self::Dropped => ("dropped", "A force push took it off the target.".into()),
            Self::Bypassed { why } | Self::AwaitsTarget { why, .. } => ("needs_you", gist(why)),
            Self::Made(Made { commit, summary: Some(summary), .. }) => {
                ("pushed", format!("Committed {}: {}", commit.short(), gist(summary)))
            }
            Self::Made(made) => ("pushed", format!("Committed {}.", made.commit.short())),
            Self::CaughtUp { commit, stack: Some(_), .. } => {
                ("caught_up", format!("Moved onto its prerequisites, as {}.", commit.short()))
            }
            Self::CaughtUp { commit, .. } => ("caught_up", format!("Moved onto the target, as {}.", commit.short())),
            Self::Checked { tested: Some(false), .. } => {
                ("checked", "Nothing was tested: no check is required.".into())
            }
            Self::Checked { commit, .. } => ("checked", format!("No required check failed on {}.", commit.short())),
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
            Self::FellBehind { .. } => ("fell_behind", "The target has moved, and it has to catch up.".into()),
            Self::Restacked { .. } => ("fell_behind", "Its prerequisites have changed, and it has to follow.".into()),
            Self::Clashed { with } => {
                ("clashed", format!("It does not go together with {with}, and now depends on that."))
            }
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
