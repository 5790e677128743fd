//! Supervised commands, the agent contract and the adapters for agent programs.
#![cfg(unix)]

mod acp;
mod adapters;
mod contract;
mod process;
mod programs;
mod resume;
mod workshop;
