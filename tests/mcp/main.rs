//! The MCP server, and the setting up of its clients.
#![cfg(unix)]

mod client;
mod guides;
mod install;
mod outcome;
mod replies;
mod size;
#[path = "../support/mod.rs"]
mod support;
mod tools;
