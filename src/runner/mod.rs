//! The supervisor.

pub mod agent;
pub mod forge;
