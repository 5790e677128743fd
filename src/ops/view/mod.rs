//! The shapes that replies are made of.

mod item;
mod memory;
mod state;

pub use item::{Brief, ItemReply, ItemView, LinkView, Unlocked};
pub use memory::{ArtifactView, ContextView, LogView, item_id, record_named};
pub use state::{ApprovalView, Conditions, Recovery, Runtime, State};

/// A map has one project.
pub const PROJECT_ID: &str = "project";

/// At most `bytes` of `text`, with an ellipsis where it was cut.
pub fn clip(text: &str, bytes: usize) -> String {
    if text.len() <= bytes { text.to_owned() } else { format!("{}…", &text[..text.floor_char_boundary(bytes)]) }
}
