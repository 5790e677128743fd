//! The shapes that replies are made of.

mod details;
mod item;
pub mod lookups;
mod memory;

pub use details::{ApprovalView, Conditions, ItemDetails, Recovery, Runtime};
pub use item::{Brief, ItemReply, ItemView, LinkView, Unlocked, status_word};
pub use memory::{ArtifactView, ContextView, LogView, MemoryView, Provenance, StoryView, item_id};

pub use crate::model::clip;

/// A map has one project.
pub const PROJECT_ID: &str = "project";

/// A name, a tag or an id in a reply of bounded size. Only an outlandish one is cut.
fn clip_name(name: &str) -> String {
    clip(name, 200)
}
