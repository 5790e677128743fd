//! Coding agents that people run themselves: their settings, and what to tell them.

mod client;
mod install;
mod prime;
mod prompt;

pub use client::{Client, Clients};
pub use install::{Change, Install, Installation, Installed};
pub use prime::{Prime, Primer};
pub use prompt::{Interface, MCP_GUIDE, Prompt, ShowPrompt};
