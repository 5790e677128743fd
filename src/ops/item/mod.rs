//! Making, reading, reshaping and ending items.

mod create;
mod end;
mod reshape;
mod show;
mod update;

pub use create::{CreateItem, Details};
pub use end::{CancelItem, Cancelled, FailItem, ReopenItem, cancel, fail, reopen};
pub use reshape::{Breakdown, InsertItem, Replan, Reshaped};
pub use show::{ItemList, ListItems, ShowItem, Shown, Trace, TraceItem};
pub use update::UpdateItem;
