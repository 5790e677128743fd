//! The merge queue's work on code: building and testing what would land.

pub mod arrival;
mod prefix;
mod round;

pub use prefix::Label;
pub use round::{Prefix, QueueEntry, Round, RoundResult};
