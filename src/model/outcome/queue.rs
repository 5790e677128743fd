//! The claim on a target's merge queue, which one runner holds at a time.

use crate::model::record::{Area, Subject, body};
use crate::model::{History, Key, Timestamp};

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

    pub fn latest(history: &History) -> Option<&Self> {
        history.latest::<Self>().map(|(_, claim)| claim).filter(|claim| claim.lease_seconds > 0)
    }

    /// The latest claim, unless it has run out. `by_own_clock` puts the time that a claim states on the clock of `now`.
    pub fn live(
        history: &History,
        now: Timestamp,
        by_own_clock: impl Fn(Key, Timestamp) -> Timestamp,
    ) -> Option<&Self> {
        let (record, claim) = history.latest::<Self>()?;
        (now.seconds_since(by_own_clock(record.subject.key, record.at())) < claim.lease_seconds).then_some(claim)
    }
}
