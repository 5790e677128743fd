//! Making, reading, reshaping and ending items.

mod cancel;
mod create;
mod end;
mod reshape;
mod show;
mod update;

pub use cancel::{CancelItem, Cancelled, cancel};
pub use create::{CreateItem, Details};
pub use end::{FailItem, ReopenItem, fail, reopen};
pub use reshape::{Breakdown, InsertItem, Replan, Reshaped};
pub use show::{ItemList, ListItems, ShowItem, Shown, Trace, TraceItem};
pub use update::UpdateItem;
