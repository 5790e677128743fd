//! Making, reading, reshaping and ending items.

mod cancel;
mod create;
mod duplicate;
mod end;
mod list;
mod reserved;
mod reshape;
mod show;
mod undo;
mod update;

pub use cancel::{CancelItem, Cancelled, cancel};
pub use create::{CreateItem, Details};
pub use duplicate::CloseDuplicate;
pub use end::{FailItem, ReopenItem, fail, reopen};
pub use list::{ItemList, ListItems};
pub use reserved::{deferred_until, stop_older_runners, why_reserved};
pub use reshape::{Breakdown, InsertItem, Replan, Reshaped};
pub use show::{ShowItem, Shown, Trace, TraceItem};
pub use undo::{Undo, Undone};
pub use update::{UpdateItem, Updated};
