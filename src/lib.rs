//! Plans, a task graph and reviews kept in git.

pub mod cli;
pub mod error;
pub mod formats;
pub mod git;
pub mod mcp;
pub mod model;
pub mod ops;
pub mod runner;
pub mod store;
pub mod web;
mod whole_file;
pub mod workspace;
