//! The MCP server: the catalog's operations, grouped into a few tools that each take an `action`.

mod arguments;
mod hints;
mod lean;
mod long_replies;
mod schema;
mod server;
mod toolbox;
mod tools;

pub use server::serve;
