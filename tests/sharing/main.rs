//! Sharing the map between real clones, with real git.

mod concurrent;
mod doctor;
mod exchange;
mod helpers;
mod hooks;
mod managers;
mod manual;
mod notes;
mod picks;
mod redact;
mod setups;
#[path = "../support/mod.rs"]
mod support;
mod uninstall;
