//! Plans, a task graph and reviews kept in git.

pub mod formats;
pub mod runner;
