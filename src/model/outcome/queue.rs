//! The claim on a target's merge queue, which one runner holds at a time.
//!
//! On an outcome, the same record claims the verifying of it and the planning of a further round.

use crate::model::Key;
use crate::model::record::{Area, Subject, body};

body! {
    /// The latest holds. Writing it again renews it, and one of no seconds gives the queue up.
    QueueClaim {
        /// Differs for every runner.
        token: String,
        /// There, a free lock proves that the runner is gone.
        clone: String,
        lease_seconds: u64,
    }
}

impl QueueClaim {
    pub fn subject(branch: &str) -> Subject {
        Subject::new(Area::Queues, Key::derived(&["queue", branch]))
    }
}
