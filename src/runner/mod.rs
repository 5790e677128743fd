//! The supervisor.

pub mod agent;
pub mod forge;
pub mod process;
