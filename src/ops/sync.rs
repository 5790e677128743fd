//! Exchanging records with the remote on request.

use super::prelude::*;
use super::{conflicts, plan, project};

/// Fetch the remote's map, merge it, and push what it lacks
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SyncMap {
    /// Share the map through this remote although it seems to be another project's; two maps merge for good
    #[arg(long)]
    #[serde(skip)]
    pub adopt: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct SyncReply {
    pub remote: String,
    /// Records that came from the remote.
    pub received: usize,
    pub sent: usize,
    /// Races that need a look.
    pub conflicts: usize,
}

impl Operation for SyncMap {
    type Reply = SyncReply;

    fn run(self, session: &Session) -> Result<SyncReply> {
        if self.adopt {
            session.require_person("moving the map to another project")?;
            session.store.adopt_home()?;
        }
        if session.store.tip()?.is_some() {
            plan::keep_copies_current(session);
        }
        let received = session.store.absorb_fetched().unwrap_or(0);
        let synced = session.store.sync()?;
        if session.store.may_have_strays()
            && let Err(error) = session.store.remove_strays()
        {
            session.notice(format!("text that was redacted may still be in other refs: {error}"));
        }
        plan::keep_copies_current(session);
        let conflicts = session.read(|map| Ok(conflicts::of_items(map)?.len() + conflicts::of_plans(map)?.len()))?;
        project::connect(session);
        let remote = session.store.home().map(|home| home.remote.clone()).unwrap_or_default();
        if synced.are_notes_refused {
            session.notice(format!("{remote} did not take the notes that tie commits to items"));
        }
        Ok(SyncReply { remote, received: received + synced.received, sent: synced.sent, conflicts })
    }
}
