//! The map in one repository, through the real program.

#[path = "../support/mod.rs"]
mod support;

mod diagnostics;
#[cfg(unix)]
mod everyday;
#[cfg(unix)]
mod fold;
mod gates;
mod guards;
#[cfg(unix)]
mod habits;
mod items;
mod layers;
mod leases;
mod manual;
mod memory;
mod picks;
mod reference;
mod reviews;
mod rewrites;
mod shareable;
mod terminal;
mod undo;
mod views;
