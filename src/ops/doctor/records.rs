//! Checks of the map's records.

use super::{Check, Doctor};
use crate::model::counted;
use crate::ops::conflicts;
use crate::ops::prelude::*;

/// At most this many of the files that are set aside are named.
const NAMED: usize = 10;

pub fn lost_records(session: &Session) -> Option<String> {
    let fault = "another program overwrote this clone's map, and neither git nor the cache has the earlier one, so \
                 records that were never sent are lost";
    session.store.may_have_lost_records().then(|| fault.to_owned())
}

/// The caller has just fetched, so the remote has no intact copy of these.
pub fn altered_records(session: &Session) -> Result<Option<String>> {
    let count = session.store.count_altered()?;
    Ok((count > 0)
        .then(|| format!("the text of {} was replaced, and no intact copy is left", counted(count, "record"))))
}

pub(super) fn set_aside_and_races(session: &Session) -> Result<Vec<Check>> {
    let (problems, races) = session.store.read(|map| Ok((map.problems()?, conflicts::all(map)?.len())))?;
    let aside = |text| Check::warning("records", text, None);
    let mut checks =
        Vec::from_iter(problems.iter().take(NAMED).map(|it| aside(format!("{} is set aside: {}", it.path, it.cause))));
    checks.extend((problems.len() > NAMED).then(|| aside(format!("{} more are set aside", problems.len() - NAMED))));
    checks
        .extend((races > 0).then(|| Check::warning("conflicts", format!("to look at: {races}"), command("conflicts"))));
    Ok(checks)
}

impl Doctor {
    pub(super) fn losses(&self, session: &Session) -> Option<Check> {
        let fault = match session.store.take_back() {
            Ok(()) => Ok(lost_records(session)?),
            Err(error) => Err(error),
        };
        Some(Check::of("records", || self.mendable("records", fault?, || session.store.dismiss_lost_records())))
    }

    pub(super) fn alterations(&self, session: &Session) -> Option<Check> {
        let (store, fault) = (&session.store, altered_records(session).ok()??);
        Some(Check::of("records", || {
            if !store.is_local() {
                // A remote that is out of reach may have intact copies.
                store.pull().map_err(|error| error.during("altered records cannot be compared with the remote's"))?;
            }
            self.mendable("records", fault, || {
                store.accept_altered(session.worker())?;
                if store.is_shared() { store.publish().map(drop) } else { Ok(()) }
            })
        }))
    }
}
