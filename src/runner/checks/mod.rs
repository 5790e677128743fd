//! The repository's own commands: setup, checks and teardown.

mod commands;
mod script;
mod trial;

pub use commands::{RepoCommands, Verdict};
pub use trial::{Tester, Trial};
