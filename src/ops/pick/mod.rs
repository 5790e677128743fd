//! Taking an item, holding it, and getting it back from a worker that is gone.

mod background;
mod choose;
mod lease;
mod packet;
mod recover;

pub use background::{Briefing, Fact, own_contexts};
pub use choose::{Empty, Peek, PickItem, Picked, Reason, Scope, claim};
pub use lease::{Heartbeat, Held, Pause, Progress, ReleasePick, Released, Resume, beat, release, touch};
pub use packet::Packet;
pub use recover::{Finding, Stale, StalePicks, Sweep, Swept};
