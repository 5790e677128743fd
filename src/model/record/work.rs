//! Records that move an item from its pick to its end.

use super::{RecordId, body};
use crate::model::{Timestamp, words};

body! {
    /// A lease on an item for the record's writer.
    Pick {
        /// The remote took it by compare-and-swap.
        confirmed: bool,
        lease_seconds: u32,
        /// The commit that the worker started from.
        head: Option<String>,
    }
}

words! {
    #[derive(Default)]
    Activity {
        #[default]
        Holding = "holding",
        Running = "running",
        Paused = "paused",
    }
}

body! {
    /// A sign of life. It repeats all that earlier ones said, so that only the last needs reading.
    Beat {
        pick: RecordId,
        activity: Activity,
        percent: Option<u8>,
        note: Option<String>,
        /// When the lease was last sent to the remote.
        renewed: Option<Timestamp>,
    }
}

body! {
    /// Gives up the picks that it replaces.
    Release { reason: String }
}

body! {
    /// The work is handed in, and waits for its reviews and then its close.
    Submit { commit: Option<String> }
}

words! {
    /// From the mildest to the strictest.
    #[derive(Default)]
    Judgement {
        Complete = "complete",
        #[default]
        Unclear = "unclear",
        NotComplete = "not-complete",
    }
}

body! {
    /// Closes a review.
    Verdict {
        verdict: Judgement,
        findings: Vec<String>,
        reviewer: String,
        /// The work that was judged.
        commit: Option<String>,
        /// What called, unless it was a person: an agent, or a token by its name.
        via: Option<String>,
    }
}

words! {
    /// From the mildest to the strictest.
    #[derive(Default)]
    Decision {
        Approved = "approved",
        #[default]
        Requested = "requested",
        Denied = "denied",
    }
}

body! {
    Approval {
        status: Decision,
        person: Option<String>,
        comment: Option<String>,
        /// The work that was approved. Without one, it was approved ahead of any work.
        commit: Option<String>,
    }
}

body! {
    /// Takes effect while no child, review or approval of its item is open.
    Close {
        partial: bool,
        commit: Option<String>,
        /// Another tracker closed it, whatever its gates.
        imported: bool,
    }
}

body! {
    /// The change is on its target branch. Nothing undoes this.
    Land { commit: String, branch: String }
}

body! {
    Cancel { reason: String, imported: bool }
}

body! {
    Fail { reason: String }
}

body! {
    /// Undoes the endings and picks that it replaces.
    Reopen {
        reason: String,
        /// It spends one of the item's retries.
        retry: bool,
    }
}

body! {
    /// A person has seen these conflicts.
    Dismiss { conflicts: Vec<RecordId> }
}
