//! Files that people and other tools write: task lists, packages and plan Markdown.
//!
//! Everything here is pure. [`read`] tells the format from the content and gives one neutral [`TaskList`].

pub mod backlog;
mod beads;
mod detect;
mod error;
mod graph;
pub mod issues;
mod item_form;
pub mod limits;
mod list;
mod markdown;
mod options;
pub mod package;
pub mod plan;
pub mod planr;
pub mod proposal;
mod report;
pub mod settings;
mod table;
mod taskmaster;
mod text;
pub mod toolchains;
mod values;

pub use detect::{Document, read};
pub use error::{Cause, ParseError};
pub use item_form::ItemForm;
pub use list::{Column, Comment, Format, INDEFINITELY, PLACEHOLDER_LABEL, Status, Task, TaskList};
pub use markdown::without_section;
pub use options::Options;
pub use report::{Reason, SkipKind, Skipped, Tally, Warning, WarningCode};
pub use text::TextFile;
pub use values::priority;

#[cfg(test)]
mod tests;
