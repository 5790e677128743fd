//! Leaving other clones a gap to push in.
//!
//! The last winner can push again at once, while a loser must fetch first. So a clone that picks without a pause
//! wins every race, and never even learns that others are waiting.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Store, now};
use crate::model::Timestamp;

/// After so many pushes in a row, the next one waits.
const STREAK: u32 = 4;
/// The gap in multiples of a push: enough for another clone to notice, fetch and push.
const GAP: u64 = 3;
const MAX_GAP_MILLIS: u64 = 2_000;

/// This clone's last successful push.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
struct PushStreak {
    streak: u32,
    ended: Timestamp,
    took_millis: u64,
}

impl PushStreak {
    /// A push that lost more than once has met real contention, and not just a stale view.
    fn then(self, began: Timestamp, ended: Timestamp, retries: u32) -> Self {
        let is_in_a_row = self.streak < STREAK && began <= self.ended.plus_millis(self.took_millis);
        let streak = match retries {
            2.. => STREAK,
            _ if is_in_a_row => self.streak + 1,
            _ => 1,
        };
        Self { streak, ended, took_millis: ended.millis().abs_diff(began.millis()) }
    }

    fn pause(self, now: Timestamp) -> Duration {
        let gap = if self.streak < STREAK { 0 } else { self.took_millis.saturating_mul(GAP).min(MAX_GAP_MILLIS) };
        Duration::from_millis(gap.saturating_sub(now.millis().abs_diff(self.ended.millis())))
    }
}

// The note is only a courtesy, so one that is lost fails nothing.
impl Store {
    pub(super) fn wait_after_streak(&self) {
        std::thread::sleep(self.push_streak().pause(now()));
    }

    pub(super) fn note_push(&self, began: Timestamp, retries: u32) {
        let note = serde_json::to_vec(&self.push_streak().then(began, now(), retries));
        let _ = note.map(|note| std::fs::write(self.folder.join("pace"), note));
    }

    fn push_streak(&self) -> PushStreak {
        serde_json::from_slice(&std::fs::read(self.folder.join("pace")).unwrap_or_default()).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The pauses before pushes of 300 ms, each asked for `rest` after the last and won after `retries`.
    fn pauses(rest: u64, retries: u32) -> Vec<u64> {
        let mut last = PushStreak::default();
        let push = |_| {
            let asked = last.ended.plus_millis(rest);
            let pause = last.pause(asked).as_millis() as u64;
            last = last.then(asked.plus_millis(pause), asked.plus_millis(pause + 300), retries);
            pause
        };
        (0..9).map(push).collect()
    }

    #[test]
    fn only_a_clone_that_pushes_without_a_rest_waits() {
        assert_eq!(pauses(10, 0), [0, 0, 0, 0, 890, 0, 0, 0, 890]);
        assert_eq!(pauses(400, 1), [0; 9]);
        assert_eq!(pauses(400, 2)[..3], [0, 500, 500]);
        assert_eq!(pauses(1000, 2), [0; 9]);
    }
}
