//! The repository's own commands: setup, checks and teardown.

mod script;
mod tools;
mod trial;

pub use tools::{Tools, Verdict};
pub use trial::{Tester, Trial, have_passed};
