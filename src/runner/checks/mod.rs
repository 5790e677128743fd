//! The repository's own commands: setup, checks and teardown.

mod by_hand;
mod commands;
mod script;
mod trial;

pub use by_hand::run_by_hand;
pub use commands::{RepoCommands, Verdict};
pub use trial::{Tester, Trial};
