//! Outcomes: a brief, the issues that a planner proposes for it, and the life of each change until it lands.

mod change;
mod closing;
mod conversation;
mod criterion;
mod forge_queue;
mod message;
mod names;
mod planning;
mod progress;
pub mod proposal;
mod queue;
mod rework;
mod rules;
mod stack;
mod standing;
mod step;
mod talk;
#[cfg(test)]
mod tests;
mod verification;
mod wording;

pub use change::{Change, Halt, Pull, Stage, total};
pub use closing::{CLOSES_TRAILER, issue_reference};
pub use conversation::{Speech, Utterance, conversation, is_agents_name, makers_name, rewordings, unheard_annotations};
pub use criterion::{Assessment, Criterion, Observation};
pub use message::{CHANGE_TRAILER, Message};
pub use names::{Branch, Commit};
pub use planning::{Attempt, Opened, Planning, PlanningState, Status};
pub use progress::{Move, Progress, State};
pub use proposal::{Issue, Proposal};
pub use queue::QueueClaim;
pub use rework::Rework;
pub use rules::{Check, Landing, MergeMethod, RULES_FILE, Rules, StartAfter};
pub use stack::{Clash, Layer, MAX_LAYERS, Stack, Stacks, Standing};
pub use standing::{IssueWork, OutcomeResult, OutcomeStanding, WorkState};
pub use step::{Arrival, Asker, Assign, Claim, Critic, Made, Protocol, Step, Wait};
pub use talk::{Delivery, Letter, Mail, Mailbox, Talk, Topic};
pub use verification::{Cause, Impasse, OutcomeJob, Rounds, Verification, Verified};
pub use wording::{gist, sentence};
