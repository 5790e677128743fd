//! Exchanging records with the remote on request.

use super::prelude::*;
use super::{conflicts, doctor, plan, project, redact};

/// Fetch the remote's map, merge it, and push what it lacks
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SyncMap {
    /// Share the map through this remote although it lacks the map or is another project's; two maps merge for good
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
            session.require_person("moving the map to another repository")?;
            session.store.adopt_home()?;
        }
        session.store.take_back()?;
        plan::keep_copies_current(session);
        let received = session.store.absorb_fetched().unwrap_or(0);
        let synced = session.store.sync()?;
        // A redaction has arrived since the last sync.
        if session.store.may_have_mirrored_refs() {
            redact::remove_pooled_checkouts(session);
            if let Err(error) = session.store.remove_mirrored_refs() {
                session.notice(format!("text that was redacted may still be in other refs: {error}"));
            }
        }
        plan::keep_copies_current(session);
        let conflicts = session.read(|map| Ok([conflicts::of_items(map)?, conflicts::of_plans(map)?].concat()))?;
        conflicts::tell_overtaken(session, &conflicts);
        for fault in [doctor::lost_records(session), doctor::altered_records(session)?].into_iter().flatten() {
            session.notice(format!("{fault}; `{}` accepts that", command("doctor --fix")));
        }
        project::connect(session);
        let remote = session.store.home().map(|home| home.remote.clone()).unwrap_or_default();
        if synced.are_notes_refused {
            session.notice(format!("{remote} did not take the notes that tie commits to items"));
        }
        Ok(SyncReply { remote, received: received + synced.received, sent: synced.sent, conflicts: conflicts.len() })
    }
}
