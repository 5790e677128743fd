//! The scheduler: from the map, one runner's state and the time, to what that runner does next.
//!
//! It does no I/O, so it can run inside a transaction any number of times, and several runners can be simulated in one
//! process. `runner/executor` carries out what it decides.

mod decision;
mod landing;
mod leases;
mod news;
mod queueing;
mod runner_state;
mod safeguard;
mod scheduler;
#[cfg(test)]
mod simulation;
mod snapshot;
mod stacking;
pub mod verification;

pub use decision::{Decision, Start, Stored};
pub use landing::{Tested, announce_landing, record_landing};
pub use leases::Leases;
pub use news::REWORDED;
pub use queueing::TestAhead;
pub use runner_state::{ExternalEnding, FollowUp, Identity, JobKind, JobResult, Lock, RunnerState};
pub use scheduler::schedule;
pub use snapshot::{AssignedItem, QueueState, Snapshot, TargetState};
