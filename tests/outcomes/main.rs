//! Outcomes from a brief to landed code, with the real binary, real git and a scripted agent.

#![cfg(unix)]

mod agents;
mod branches;
mod checks;
#[cfg(target_os = "linux")]
mod confined;
mod conversation;
mod crashes;
mod deferred;
mod diagnostics;
mod editing;
mod first_run;
#[path = "../forge/harness/mod.rs"]
mod forges;
mod github;
mod held_up;
mod landing;
mod machines;
mod packet;
mod people;
mod planners;
mod planning;
mod pulls;
mod quotations;
mod random_git;
mod repositories;
mod reshaping;
#[path = "../support/scratch.rs"]
mod scratch;
mod screen;
mod stacks;
mod stages;
mod started;
mod steering;
mod takeovers;
mod targets;
mod unruly_git;
mod upgrades;
mod verification;
mod worktrees;
mod world;
