//! What an agent needs at the start of a conversation, or after its context was compacted.

use super::prompt::cli_guide;
use crate::ops::prelude::*;
use crate::ops::view::Brief;

const MOST_SHOWN: usize = 5;

/// Print the working rules and where you stand, for the start of an agent's conversation
#[derive(Debug, Default, Args)]
pub struct Prime {}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Primer {
    pub prompt: String,
    pub worker_id: String,
    /// Up to five items that this worker has picked.
    pub held: Vec<Brief>,
    /// The first five that are ready, and not assigned to a runner.
    pub ready: Vec<Brief>,
    pub remaining: Counts,
}

impl Operation for Prime {
    type Reply = Primer;

    fn run(self, session: &Session) -> Result<Primer> {
        session.read(|map| {
            let first = |filter| -> Result<Vec<Brief>> {
                Ok(map.list(&ItemFilter { limit: Some(MOST_SHOWN), ..filter })?.iter().map(Brief::of).collect())
            };
            let (worker_id, picked) = (session.worker().to_owned(), [Status::Picked, Status::Running]);
            Ok(Primer {
                prompt: cli_guide(),
                held: first(ItemFilter { worker: Some(worker_id.clone()), ..ItemFilter::with_status(&picked) })?,
                ready: first(ItemFilter { unassigned: true, ..ItemFilter::with_status(&[Status::Ready]) })?,
                remaining: map.counts(None)?,
                worker_id,
            })
        })
    }
}
