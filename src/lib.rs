//! Plans, a task graph and reviews kept in git.

pub mod error;
pub mod formats;
pub mod git;
pub mod model;
pub mod runner;
pub mod store;
