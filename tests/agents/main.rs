//! Supervised commands, the agent contract and the adapters for agent programs.
#![cfg(unix)]

mod contract;
mod process;
mod workshop;
