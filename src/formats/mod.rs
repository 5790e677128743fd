//! Files that people and other tools write: task lists, packages and plan Markdown.
//!
//! Everything here is pure. [`read`] tells the format from the content and gives one neutral [`TaskList`].

mod backlog;
mod beads;
mod detect;
mod error;
mod graph;
pub mod limits;
mod list;
mod markdown;
pub mod package;
pub mod plan;
pub mod planr;
pub mod proposal;
mod report;
pub mod settings;
mod taskmaster;
mod text;
pub mod toolchains;
mod values;

pub use detect::{Document, read, read_folder};
pub use error::{Cause, ParseError};
pub use list::{Comment, Format, Status, Task, TaskList};
pub use report::{Reason, SkipKind, Skipped, Tally, Warning, WarningCode};
pub use text::TextFile;

#[cfg(test)]
mod tests;
