//! The operations: one typed request, reply and role for each, written once for the CLI, MCP and HTTP.
//!
//! A request's doc comments are its help text and its schema's descriptions.

pub mod approval;
mod caller;
mod catalog;
pub mod clients;
pub mod confined;
pub mod conflicts;
pub mod diff;
pub mod doctor;
pub mod events;
pub mod feed;
pub mod finish;
pub mod first_rules;
mod guard;
pub mod hook;
pub mod inbox;
pub mod input;
pub mod item;
pub mod link;
pub mod map;
pub mod memory;
pub mod outcome;
pub mod patch;
mod people;
pub mod pick;
pub mod plan;
pub mod project;
pub mod redact;
pub mod review;
mod rewrites;
pub mod rules;
pub mod search;
pub mod seen;
mod session;
pub mod shareable;
pub mod status;
pub mod sync;
pub mod token;
pub mod transfer;
pub mod uninstall;
pub mod verdict;
pub mod view;
pub mod why;
pub mod work;
pub mod working_copy;

pub use caller::Caller;
pub use catalog::{Endpoint, Role, catalog};
use schemars::JsonSchema;
use serde::Serialize;
pub use session::{Session, Setting, WithNotices};

use crate::error::Result;

pub trait Operation {
    type Reply: Serialize + JsonSchema;

    fn run(self, session: &Session) -> Result<Self::Reply>;
}

/// What nearly every operation's file needs.
pub(crate) mod prelude {
    pub use clap::Args;
    pub use schemars::JsonSchema;
    pub use serde::{Deserialize, Serialize};

    pub use super::view::MemoryView;
    pub use super::{Operation, Session};
    pub use crate::error::{Code, Error, Result, command};
    pub use crate::model::{Counts, Key, Status, Timestamp};
    pub use crate::store::{ItemFilter, Map, MapItem, RecordFilter, Tx};
}
