//! What the runner's sandbox means for a turn.

use std::fs;

use anyhow::Result;

use super::{Ending, Role, Turn, TurnReport};
use crate::runner::process::{Access, Confinement};

/// A paragraph of the prompt.
pub const NOTICE: &str = "You run in a sandbox. Outside the checkout and the usual caches, files are read-only or \
    hidden, and what you write elsewhere is thrown away. If that keeps you from the task, name the path in your result.";

/// The turn's confinement, opened for the agent `setting`. The runner must write nothing to the turn's own folders
/// once the agent has started, since a link there could lead anywhere.
pub fn terms(setting: &str, turn: &Turn) -> Result<Confinement> {
    let mut access = Access::of_agent(setting);
    access.own = vec![turn.checkout.to_owned(), turn.file("")];
    if turn.task.role == Role::Maker && turn.confinement.is_built_in() {
        let conversation = turn.scratch.join("conversation");
        fs::create_dir_all(&conversation)?;
        access.own.push(conversation);
    }
    Ok(turn.confinement.with(access))
}

/// Says how to allow what may have made the turn fail.
pub fn advised(confinement: &Confinement, mut report: TurnReport) -> TurnReport {
    match &mut report.ending {
        Ending::Crashed { why } if why.starts_with("it exited") => *why = confinement.with_advice(why.clone()),
        Ending::Crashed { why } | Ending::Refusal(why) | Ending::Made { needs_you: Some(why), .. } => {
            *why = confinement.with_advice_on(why, why.clone());
        }
        _ => {}
    }
    report
}
