//! What stands behind a closed item: a command that was seen to pass, or only its worker's word.

use crate::model::Ending;
use crate::model::record::{COMPLETION_LOG, Log};
use crate::ops::outcome::WorkItem;
use crate::ops::prelude::*;
use crate::ops::work::{self, NO_COMMIT, Work};

crate::model::words! {
    /// From the strongest to the weakest.
    Proof {
        /// The merge queue ran the checks on the tree that landed.
        Tested = "tested",
        /// `done --run` saw its commands pass, on the commit that the item closed with.
        Run = "run",
        /// Likewise, but beside changes that were in no commit.
        Uncommitted = "uncommitted",
        /// A log names a command or a test, which git-planr did not see pass on that commit.
        Recorded = "recorded",
        /// It landed, and no check was run on what did.
        Untested = "untested",
        Missing = "missing",
    }
}

impl Proof {
    /// `None` for what is not closed work. A gate's evidence is its children's, and a review's is its verdict.
    pub fn of(map: &Map, entry: &MapItem) -> Result<Option<Self>> {
        if entry.spec.reviews.is_some() || !entry.status.satisfies() || map.gates(entry.key)?.has_children {
            return Ok(None);
        }
        if entry.has_landed() {
            let is_tested = WorkItem::of(map, entry.clone())?.change.arrival.is_some_and(|arrival| arrival.tested);
            return Ok(Some(if is_tested { Self::Tested } else { Self::Untested }));
        }
        if !matches!(entry.ending, Some(Ending::Closed { .. })) {
            return Ok(None);
        }
        let records = map.records(&RecordFilter::of::<Log>().on(entry.key))?;
        let logs = || records.iter().filter_map(|record| record.get::<Log>());
        let is_recorded = logs().any(|log| !log.commands.is_empty() || !log.tests.is_empty() || log.has_passed());
        Ok(Some(if is_recorded { of_runs(map, entry)?.unwrap_or(Self::Recorded) } else { Self::Missing }))
    }
}

/// The last hand-in that ran anything decides, among those of the item and of the fixes that its reviews called for.
fn of_runs(map: &Map, entry: &MapItem) -> Result<Option<Proof>> {
    let logs = work::logs_with_fixes(map, entry)?;
    let Some(log) = logs.iter().find(|log| log.kind == COMPLETION_LOG && !log.runs.is_empty()) else {
        return Ok(None);
    };
    let work = Work::of(map, &WorkItem::of(map, entry.clone())?)?;
    let has_passed =
        log.runs.iter().all(|run| run.exit_status == 0) && work.stands_for(log.commit.as_deref().unwrap_or(NO_COMMIT));
    Ok(has_passed.then(|| if log.runs.iter().any(|run| run.dirty) { Proof::Uncommitted } else { Proof::Run }))
}
