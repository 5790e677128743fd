//! The shapes that replies are made of.

mod item;
mod memory;
mod state;

pub use item::{Brief, ItemReply, ItemView, LinkView, Unlocked};
pub use memory::{ArtifactView, ContextView, LogView, item_id, record_named};
pub use state::{ApprovalView, Conditions, Recovery, Runtime, State};

/// A map has one project.
pub const PROJECT_ID: &str = "project";

/// As much of `text` as takes `bytes` in JSON, with an ellipsis where it was cut.
pub fn clip(text: &str, bytes: usize) -> String {
    let mut used = 0;
    let cut = text.char_indices().find(|(_, letter)| {
        used += match letter {
            '"' | '\\' | '\n' | '\r' | '\t' => 2,
            ..' ' => 6,
            _ => letter.len_utf8(),
        };
        used > bytes
    });
    cut.map_or_else(|| text.to_owned(), |(at, _)| format!("{}…", &text[..at]))
}

/// A name, a tag or an id in a reply of bounded size. Only an outlandish one is cut.
fn clip_name(name: &str) -> String {
    clip(name, 200)
}
