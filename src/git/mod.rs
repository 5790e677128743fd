//! The one doorway to gix and to the `git` program. It knows nothing of the map.
//!
//! gix reads and writes objects and refs in this process. The program does the network, which brings the user's
//! credentials, whatever touches a checkout, and refs in a reftable.

mod code;
mod command;
mod command_line;
mod config;
mod credential;
mod editor;
mod gc;
mod history;
mod home;
mod lfs;
mod object_files;
mod objects;
mod packed_refs_lock;
mod prompts;
mod refs;
mod reftable;
mod remote;
mod repo;
mod stash;
mod time_limits;
mod tree;
mod trust;
mod user_settings;
mod worktree;

pub use code::*;
pub use command::{Git, Output, REPOSITORY_VARIABLES, version};
pub use command_line::is_within_dry_push;
pub use credential::Credential;
pub use gix::ObjectId as Oid;
pub use history::Described;
pub use home::{HomeRemote, LIST_REMOTES};
pub use objects::{Author, Batch};
pub use prompts::NO_PROMPTS;
pub use remote::{Network, Pushed, RefUpdate, Transport};
pub use repo::Repo;
pub use tree::Change;
pub use user_settings::UserSettings;
pub use worktree::Worktree;

use crate::error::Error;

impl From<gix::Error> for Error {
    fn from(error: gix::Error) -> Self {
        // gix repeats a message at each layer that passes it on.
        let mut causes: Vec<_> = anyhow::Chain::new(&error).map(ToString::to_string).collect();
        causes.dedup();
        Self::internal(causes.join(": "))
    }
}

/// A full object id in hexadecimal, and nothing else that git would take for a revision.
pub fn parse_oid(hex: &str) -> Option<Oid> {
    Oid::from_hex(hex.as_bytes()).ok()
}
