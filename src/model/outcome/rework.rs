//! Counting the work that had to be done again.

use super::{Critic, Stage, Step, total};

/// What was spent only because a prerequisite changed after the change had been built on it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Rework {
    /// Of its maker.
    pub turns: u32,
    pub cost_usd: Option<f64>,
    phase: Phase,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Phase {
    #[default]
    None,
    /// It costs nothing if its checks pass now.
    Replayed,
    /// Its maker had to be called, so it needs another review too.
    Remade,
}

impl Rework {
    /// `stage` is where the change was before `step`.
    pub(super) fn note(&mut self, step: &Step, stage: Stage) {
        match (step, self.phase) {
            (Step::Restacked { .. }, Phase::None) => self.phase = Phase::Replayed,
            (_, Phase::None) => {}
            (Step::Spent { usd, .. }, phase) if phase == Phase::Remade || stage.is_makers() => {
                self.cost_usd = total([self.cost_usd, *usd]);
            }
            (Step::Made(made), _) if stage.is_makers() && !made.unfinished => {
                (self.turns, self.phase) = (self.turns + 1, Phase::Remade);
            }
            (Step::Checked { .. }, Phase::Replayed)
            | (Step::Approved { .. }, Phase::Remade)
            | (Step::RevisionRequested { .. } | Step::SentBack { source: Critic::Reviewer, .. }, _) => {
                self.phase = Phase::None;
            }
            _ => {}
        }
    }
}
