//! The one rule for whether a holder is still alive: of a pick, a runner's claim, the merge queue or a planner's attempt.

use super::Timestamp;

#[derive(Clone, Copy, Debug)]
pub struct Lease<'a> {
    /// The last sign of life, by the clock of whoever asks.
    pub renewed: Timestamp,
    pub seconds: u64,
    /// The holder's clone, if it also holds a file lock there.
    pub clone: Option<&'a str>,
}

impl Lease<'_> {
    pub fn new(renewed: Timestamp, seconds: u64) -> Self {
        Self { renewed, seconds, clone: None }
    }

    /// In the holder's own clone its lock tells at once. Anywhere else, only the time can.
    pub fn is_live(&self, now: Timestamp, here: &str, is_locked: impl FnOnce() -> bool) -> bool {
        if self.clone == Some(here) { is_locked() } else { !self.has_run_out(now) }
    }

    pub fn has_run_out(&self, now: Timestamp) -> bool {
        now.seconds_since(self.renewed) >= self.seconds
    }

    /// The holder renews after a third of it, and at once if its clock was set back.
    pub fn needs_renewal(&self, now: Timestamp) -> bool {
        now < self.renewed || now >= self.renewed.plus_millis(self.seconds.saturating_mul(1000) / 3)
    }

    /// The holder stops work a little early, since a clock elsewhere may run fast.
    pub fn is_safe(&self, now: Timestamp) -> bool {
        now < self.renewed.plus_millis(self.seconds.saturating_mul(5000) / 6)
    }
}
