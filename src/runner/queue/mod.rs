//! The merge queue's work on code: building and testing what would land, and moving a local target.

pub mod arrival;
pub mod local;
mod prefix;
mod round;

pub use prefix::Label;
pub use round::{Findings, Prefix, QueueEntry, Round};
