//! The map as a whole, and what a close would do to it.

mod analysis;
mod effect;
mod show;

pub use analysis::{CriticalLane, Lane, PressureList, ShowPressure};
pub use effect::{ClosePreview, PreviewClose, Unlocks, WouldUnlock, would_unlock};
pub use show::{MapStatus, Overview, ShowMap, WholeMap};
