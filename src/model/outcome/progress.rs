//! The state that people see. It is never stored: it follows from an item's status and its change's stage.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Change, Critic, Halt, Stage, gist};
use crate::model::Timestamp;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "ProgressState")]
pub enum State {
    Blocked,
    Waiting,
    Open,
    Working,
    Checking,
    Reviewing,
    Revising,
    CatchingUp,
    Queued,
    Ready,
    NeedsYou,
    Landed,
    Closed,
}

impl State {
    pub fn label(self) -> &'static str {
        match self {
            Self::Blocked => "Blocked",
            Self::Waiting => "Waiting for an agent",
            Self::Open => "Open",
            Self::Working => "Agent working",
            Self::Checking => "Checking",
            Self::Reviewing => "In review",
            Self::Revising => "Revising",
            Self::CatchingUp => "Catching up",
            Self::Queued => "In the merge queue",
            Self::Ready => "Ready to merge",
            Self::NeedsYou => "Needs you",
            Self::Landed => "Landed",
            Self::Closed => "Closed",
        }
    }

    pub fn is_at_work(self) -> bool {
        matches!(
            self,
            Self::Working | Self::Checking | Self::Reviewing | Self::Revising | Self::CatchingUp | Self::Queued
        )
    }

    /// A ready change counts, because with `auto_merge` on it would have been queued already.
    pub fn waits_for_a_person(self) -> bool {
        matches!(self, Self::NeedsYou | Self::Ready)
    }

    pub fn is_final(self) -> bool {
        matches!(self, Self::Landed | Self::Closed)
    }
}

/// A command that moves a change on, given its id.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Move {
    Assign,
    /// It takes a text too. `retry` also works.
    Answer,
    Retry,
    Land,
}

impl Move {
    fn words(self, id: &str) -> String {
        match self {
            Self::Assign => format!("assign {id}"),
            Self::Answer => format!("answer {id} 'Your answer'"),
            Self::Retry => format!("retry {id}"),
            Self::Land => format!("land {id}"),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Progress {
    pub state: State,
    pub detail: String,
    /// The words after `git planr` that move it on, where a person has to.
    pub answer: Option<String>,
    /// The same answer, where a page can offer it as a button.
    pub next_move: Option<Move>,
}

impl Progress {
    pub fn landed(commit: &str, branch: &str, change: &Change) -> Self {
        Self::new(State::Landed, how_landed(commit, branch, change))
    }

    pub fn blocked(blockers: &[String]) -> Self {
        Self::new(State::Blocked, format!("Waits for {}.", blockers.join(", ")))
    }

    /// The progress of a change that nothing else in the map holds up. `is_claimed` means that a live runner has it.
    pub fn of_change(id: &str, is_claimed: bool, change: &Change, now: Timestamp) -> Self {
        if !is_claimed && !change.is_assigned() {
            return Self::new(State::Open, "Nobody is working on it.").calling_for(Move::Assign, id);
        }
        let halted = |why: &str| Self::new(State::NeedsYou, why).calling_for(Move::Retry, id);
        match (&change.halt, &change.wait) {
            (Some(Halt::Stopped), _) => return halted("It was stopped."),
            (Some(Halt::TakenOver), _) => return halted("A person has taken it over."),
            (Some(Halt::Stuck(why)), _) if change.open_question().is_some() => {
                return Self::new(State::NeedsYou, why).calling_for(Move::Answer, id);
            }
            (Some(Halt::Stuck(why)), _) if !change.withheld.is_empty() && why.contains(&change.withheld[0]) => {
                return halted(&format!("{why} If that is as it should be, retry with --overrule."));
            }
            (Some(Halt::Stuck(why) | Halt::Target(_, why)), _) => return halted(why),
            (None, Some(wait)) if wait.on_person => return Self::needs_you(&wait.why, "run --until-idle".into()),
            _ => {}
        }
        let waiting = |otherwise: &str| change.wait.as_ref().map_or(otherwise.to_owned(), |wait| wait.why.clone());
        let (maker, reviewer) = change.claim.as_ref().map_or(("", ""), |claim| (&claim.maker, &claim.reviewer));
        match change.stage {
            Stage::Ready => Self::new(State::Ready, how_ready(change)).calling_for(Move::Land, id),
            Stage::Queued if change.tested == Some(false) => Self::new(State::Queued, waiting("It is about to land.")),
            Stage::Queued => Self::new(State::Queued, waiting("It is tested with the changes ahead of it.")),
            Stage::AtForge => Self::new(State::Checking, waiting("The forge's required checks have yet to report.")),
            _ if let Some(until) = change.deferred_until.filter(|until| now < *until) => Self::new(
                State::Waiting,
                format!("The agent met a rate limit, and carries on at {}.", until.spoken(now)),
            ),
            Stage::Revise if !is_claimed && !change.feedback.is_empty() => Self::new(
                State::Waiting,
                format!("{} It waits for a runner to carry on.", super::sentence(&why_revising(change))),
            ),
            _ if !is_claimed && change.claim.is_some() => {
                Self::new(State::Waiting, "It waits for a runner to carry on.")
            }
            _ if !is_claimed => Self::new(State::Waiting, "It starts when a runner has an agent free."),
            Stage::Make | Stage::Revise if !change.withheld.is_empty() => {
                Self::new(State::Revising, format!("Held back: {}", gist(&change.withheld.join(" "))))
            }
            Stage::Make => Self::new(State::Working, format!("{maker} is making the change.")),
            Stage::Revise => Self::new(State::Revising, why_revising(change)),
            Stage::CatchUp if !change.layers().is_empty() => {
                Self::new(State::CatchingUp, "What it is built on has changed, and it is catching up.")
            }
            Stage::CatchUp => Self::new(State::CatchingUp, "The target has moved, and it is catching up."),
            Stage::Adopt => Self::new(State::Working, "The work in its folder is being taken in."),
            Stage::Check => Self::new(State::Checking, "The required checks are running."),
            Stage::Cleared => Self::new(State::Checking, waiting("Its pull request is being opened.")),
            Stage::Review => Self::new(State::Reviewing, format!("{reviewer} is reviewing the change.")),
        }
    }

    pub fn new(state: State, detail: impl Into<String>) -> Self {
        Self { state, detail: detail.into(), answer: None, next_move: None }
    }

    fn calling_for(self, next: Move, id: &str) -> Self {
        Self { answer: Some(next.words(id)), next_move: Some(next), ..self }
    }

    pub fn needs_you(why: impl Into<String>, answer: String) -> Self {
        Self { answer: Some(answer), ..Self::new(State::NeedsYou, why) }
    }
}

fn how_ready(change: &Change) -> String {
    let tested = match change.tested {
        Some(true) => "It has passed the required checks.",
        Some(false) => untested(change),
        None => "It waits to be landed.",
    };
    let edits_rules = change.made.as_ref().is_some_and(|made| made.edits_rules);
    let rules = if edits_rules { " It changes the repository's rules, so only a person lands it." } else { "" };
    format!("{tested}{rules}{}", left_out(change, "Left out of it"))
}

fn how_landed(commit: &str, branch: &str, change: &Change) -> String {
    let mut text = format!("Landed on {branch} as {}.", commit.get(..8).unwrap_or(commit));
    if let Some(arrival) = change.arrival {
        let unqueued = match change.is_in_forges_queue() {
            true => "The forge's merge queue put it on other commits, so only the forge tested this result.",
            false => "It did not come through the merge queue, so this result was not tested.",
        };
        let remarks = [
            (!arrival.by_queue, unqueued),
            (arrival.by_queue && !arrival.tested, untested(change)),
            (arrival.unpushed, "That is in one clone only, until someone pushes it."),
        ];
        text.extend(remarks.iter().filter(|(holds, _)| *holds).flat_map(|(_, remark)| [" ", remark]));
    }
    if change.was_dropped {
        text += &format!(" A force push later took it off {branch}.");
    }
    text + &left_out(change, "Left out of it, and saved where it was made")
}

fn untested(change: &Change) -> &'static str {
    if change.pull.is_some() {
        "Nothing was tested outside the forge."
    } else {
        "Nothing was tested: no check is required."
    }
}

fn left_out(change: &Change, heading: &str) -> String {
    let made = change.made.as_ref().filter(|made| !made.left_out.is_empty());
    made.map(|made| format!(" {heading}: {}.", made.left_out.join(", "))).unwrap_or_default()
}

fn why_revising(change: &Change) -> String {
    let critic = match change.critic {
        Some(Critic::Checks) => "the checks",
        Some(Critic::Reviewer) => "the reviewer",
        Some(Critic::Queue) => "the merge queue",
        Some(Critic::Person) | None => "a person",
    };
    format!("Sent back by {critic}: {}", gist(change.feedback.first().map_or("", String::as_str)))
}
