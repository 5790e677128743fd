//! What a reader cannot tell from the content.

use crate::model::dates::DateOrder;

#[derive(Debug, Clone, Default)]
pub struct Options {
    /// Markdown tasks do not wait for those written before them.
    pub parallel: bool,
    pub date_order: Option<DateOrder>,
    /// The columns of a Backlog.md board, from its config.
    pub statuses: Vec<String>,
    /// Where this repository lives: its remote's URL, then any other address of its forge.
    pub home_urls: Vec<String>,
}
