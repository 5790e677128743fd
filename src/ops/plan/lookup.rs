//! From a name that a user gives to the key of a written plan or an outcome, and back to its id.

use crate::error::{Error, Result, quoted};
use crate::model::Key;
use crate::model::outcome::{Planning, PlanningState};
use crate::model::record::{Area, Plan, Subject};
use crate::store::Map;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum PlanKind {
    Written,
    Outcome,
}

impl PlanKind {
    fn area(self) -> Area {
        match self {
            Self::Written => Area::Plans,
            Self::Outcome => Area::Outcomes,
        }
    }

    fn keys(self, map: &Map) -> Result<Vec<Key>> {
        match self {
            Self::Written => map.subjects_with::<Plan>(self.area()),
            Self::Outcome => map.subjects_with::<Planning>(self.area()),
        }
    }

    /// `None` if no plan of this kind has the key.
    fn id(self, map: &Map, key: Key) -> Result<Option<String>> {
        let history = map.history(Subject::new(self.area(), key))?;
        Ok(match self {
            Self::Written => history.latest::<Plan>().map(|(_, plan)| key.id(&plan.title)),
            Self::Outcome => PlanningState::fold(&history).map(|state| key.id(&state.brief)),
        })
    }
}

/// The id of the outcome or the written plan with this key.
pub fn plan_id(map: &Map, key: Key) -> Result<String> {
    match PlanKind::Outcome.id(map, key)? {
        Some(id) => Ok(id),
        None => Ok(PlanKind::Written.id(map, key)?.unwrap_or_else(|| key.to_string())),
    }
}

/// A written plan or an outcome.
pub fn find_plan(map: &Map, name: &str) -> Result<Key> {
    resolve(map, name, &[PlanKind::Written, PlanKind::Outcome], "plan")
}

pub fn find_outcome(map: &Map, name: &str) -> Result<Key> {
    resolve(map, name, &[PlanKind::Outcome], "outcome")
}

/// `name` is an id, a key, a unique prefix of either, or the path of a working copy. `noun` is also the command
/// that lists the choices.
fn resolve(map: &Map, name: &str, kinds: &[PlanKind], noun: &str) -> Result<Key> {
    let below = name.split_once(".planr/plans/").and_then(|(_, below)| below.split('/').next());
    let wanted = below.map_or(name, |below| below.trim_end_matches(".md")).trim().to_lowercase();
    let error = match matching(map, &wanted, kinds)?[..] {
        [key] => return Ok(key),
        [] => Error::not_found(format!("no {noun} matches {}", quoted(name))),
        ref several => Error::bad_request(format!("{} matches {} {noun}s", quoted(name), several.len())),
    };
    Err(error.hint(format!("{noun} list")))
}

fn matching(map: &Map, wanted: &str, kinds: &[PlanKind]) -> Result<Vec<Key>> {
    // A whole key needs no search, and still counts after the title in front of it has changed.
    if let Some(key) = Key::of_id(wanted) {
        for kind in kinds {
            if kind.id(map, key)?.is_some() {
                return Ok(vec![key]);
            }
        }
    }
    let mut keys = Vec::new();
    for kind in kinds.iter().filter(|_| !wanted.is_empty()) {
        for key in kind.keys(map)? {
            if key.to_string().starts_with(wanted) || kind.id(map, key)?.is_some_and(|id| id.starts_with(wanted)) {
                keys.push(key);
            }
        }
    }
    Ok(keys)
}
