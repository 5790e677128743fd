//! The work that makers found outside their tasks. It is opened unassigned, so a person has to hear of it.

use super::WorkItem;
use crate::model::outcome::{Assign, Change};
use crate::model::record::FOLLOW_UP;
use crate::ops::inbox::Need;
use crate::ops::prelude::*;

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct FollowUpView {
    pub id: String,
    pub title: String,
    pub status: Status,
    /// The id of the item whose maker found it.
    pub found_by: String,
    /// Whether nobody has taken it up or turned it down.
    pub is_undecided: bool,
}

impl FollowUpView {
    pub fn all_of(map: &Map, finder: &WorkItem) -> Result<Vec<Self>> {
        let view = |entry: MapItem| {
            let (id, title, found_by) = (entry.id(), entry.spec.title.clone(), finder.entry.id());
            Ok(Self { id, title, status: entry.status, found_by, is_undecided: is_undecided(map, &entry)? })
        };
        map.entries(finder.change.follow_ups.iter().filter_map(|id| Key::of_id(id)))?.into_iter().map(view).collect()
    }
}

/// Taking its label off keeps it in the backlog, and out of the inbox.
fn is_undecided(map: &Map, entry: &MapItem) -> Result<bool> {
    let is_labelled = entry.spec.labels.iter().any(|label| label == FOLLOW_UP);
    Ok(entry.status == Status::Ready && is_labelled && !map.history(entry.key)?.has::<Assign>())
}

pub fn needs(map: &Map) -> Result<Vec<Need>> {
    let mut needs = Vec::new();
    for entry in map.entries(map.ready_follow_ups()?)? {
        let Some(&finder) = entry.spec.related.first() else { continue };
        let is_found =
            Change::fold(&map.history(finder)?).follow_ups.iter().any(|id| Key::of_id(id) == Some(entry.key));
        if is_found && is_undecided(map, &entry)? {
            let why = format!("The maker of {} found this outside its task.", map.id(finder)?);
            needs.push(Need::new("follow_up", &entry, &why, format!("assign {}", entry.id())));
        }
    }
    Ok(needs)
}
