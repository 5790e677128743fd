//! The HTTP server and its pages, as a real process on loopback.

#[path = "../mcp/client.rs"]
#[allow(dead_code, reason = "the MCP tests use the rest")]
mod mcp;
#[path = "../support/mod.rs"]
mod support;

mod api;
mod events;
mod guard;
mod manual;
mod pages;
mod parity;
mod plans;
mod seen;
mod server;
mod states;
