//! The shapes that replies are made of.

mod item;
mod memory;
mod state;

pub use item::{Brief, ItemReply, ItemView, LinkView, Unlocked};
pub use memory::{ArtifactView, ContextView, LogView, MemoryView, Provenance, StoryView, item_id};
pub use state::{ApprovalView, Conditions, Recovery, Runtime, State};

pub use crate::model::clip;

/// A map has one project.
pub const PROJECT_ID: &str = "project";

/// A name, a tag or an id in a reply of bounded size. Only an outlandish one is cut.
fn clip_name(name: &str) -> String {
    clip(name, 200)
}
