//! The commands of outcomes and the runner.

mod change;
mod conclusion;
mod edit;
mod first_run;
mod land;
mod plan;
mod progress;
pub mod question;
mod render;
mod run;
mod watch;

pub use progress::state_style;

use std::sync::OnceLock;

pub use change::{Clean, Diff, Logs, Takeover};
pub use first_run::offer_in_init;
pub use land::Land;
pub use plan::{Answer, Go, Outcome};
pub use run::RunAgents;

use super::groups::group;
use crate::ops::outcome;
use crate::runner::process::Stop;

/// As a shell reports a command that Ctrl-C ended.
const INTERRUPTED: u8 = 130;

group! {
    Message {
        Ask(outcome::Ask),
        Handoff(outcome::Handoff),
        Answer(outcome::AnswerMessage),
        Decline(outcome::DeclineMessage),
        List(outcome::ListMessages),
    }
}

/// Raised by Ctrl-C or a request to end. A second one ends the program at once; its agents still end after it.
pub(super) fn interruption() -> &'static Stop {
    static STOP: OnceLock<Stop> = OnceLock::new();
    STOP.get_or_init(|| {
        let stop = Stop::new();
        let raised = stop.clone();
        // Without a handler the signal kills us, which loses no work either.
        let _ = ctrlc::set_handler(move || match raised.is_raised() {
            true => std::process::exit(INTERRUPTED.into()),
            false => raised.raise(),
        });
        stop
    })
}
