//! The runner: it has agents plan, make and review changes, checks them, and lands them.
//!
//! [`run`] is the loop. It keeps no state outside the map and git, so it can be killed at any instant, and any number
//! can run at once.

pub mod agent;
mod checks;
mod config;
mod executor;
pub mod forge;
mod issues;
pub mod janitor;
mod job;
mod notify;
pub mod planner;
mod prerequisites;
pub mod process;
mod queue;
pub mod takeover;
mod verification;

pub use checks::run_by_hand;
pub use config::RunnerConfig;
pub use executor::{Options, Runner, run};
pub use issues::forge_issues;
