//! Sharing the map between real clones, with real git.

mod concurrent;
mod damage;
mod doctor;
mod exchange;
mod helpers;
mod home;
mod hooks;
mod http;
mod lfs;
mod managers;
mod manual;
mod mirror;
mod notes;
mod overwritten;
mod picks;
mod prompts;
mod redact;
mod reftable;
mod setups;
mod slow;
mod ssh;
#[path = "../support/mod.rs"]
mod support;
mod trust;
mod uninstall;
mod unsent;
mod upgrade;
