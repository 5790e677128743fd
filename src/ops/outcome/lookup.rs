//! Reading the state of an outcome's planning, and its status.

use super::outcome_subject;
use crate::error::{Error, Result};
use crate::model::Key;
use crate::model::outcome::{Attempt, Planning, PlanningState, Status};
use crate::model::record::Area;
use crate::ops::Session;
use crate::ops::plan::find_outcome;
use crate::store::{Map, now};
use crate::workspace::StateDirs;

pub fn planning(map: &Map, key: Key) -> Result<PlanningState> {
    let planning = PlanningState::fold(&map.history(outcome_subject(key))?);
    planning.ok_or_else(|| Error::not_found(format!("no outcome has the key {key}")).hint("outcome list"))
}

/// Oldest first.
pub fn outcome_keys(map: &Map) -> Result<Vec<Key>> {
    map.subjects_with::<Planning>(Area::Outcomes)
}

/// The status, and why the latest attempt failed.
pub fn status(map: &Map, key: Key, planning: &PlanningState, state_dirs: &StateDirs) -> (Status, Option<String>) {
    let is_locked = |attempt: &Attempt| !state_dirs.planner_lock(&attempt.token).is_abandoned();
    planning.status((now(), &state_dirs.clone), |stated| map.by_own_clock(key, stated), is_locked)
}

/// The outcome that `name` names, if its status is one of `wanted`.
pub fn find_with_status(session: &Session, map: &Map, name: &str, wanted: &[Status]) -> Result<Key> {
    let key = find_outcome(map, name)?;
    let planning = planning(map, key)?;
    let (id, (status, _)) = (key.id(&planning.brief), status(map, key, &planning, &session.state_dirs()?));
    let (state, next) = match status {
        _ if wanted.contains(&status) => return Ok(key),
        Status::Planning => ("is still being planned", format!("outcome show {id} --watch")),
        Status::Ready => ("has a plan that is ready", format!("outcome show {id}")),
        Status::Failed if planning.question().is_some() => ("waits for an answer", format!("outcome show {id}")),
        Status::Failed => ("has no plan, since planning failed", format!("outcome retry {id}")),
        Status::Applied => ("has been applied", format!("outcome show {id}")),
        Status::Cancelled => ("was cancelled", "outcome list".to_owned()),
    };
    Err(Error::invalid(format!("{id} {state}")).hint(next))
}
