//! The promises of docs/guarantees.md. `cargo test` runs a quick share, and `.ci/long` the full counts.

#![cfg(unix)]

mod clocks;
mod disk;
mod flushes;
mod forgery;
mod fuzz;
mod gates;
mod hostile;
mod kills;
mod limits;
mod remote;
mod repositories;
mod rig;
mod simulation;
mod stored;
#[path = "../support/mod.rs"]
mod support;
mod together;
