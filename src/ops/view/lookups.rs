//! Small views that a page needs beside an operation's reply.

use std::collections::HashMap;

use super::{Brief, ItemView};
use crate::model::outcome::gist;
use crate::model::record::{Area, Plan, Subject};
use crate::ops::input;
use crate::ops::outcome::{WorkItem, is_runner_active, planning};
use crate::ops::plan::find_plan;
use crate::ops::prelude::*;
use crate::ops::work::Work;

/// The counts of one plan or outcome, or else of the whole map.
pub fn counts(session: &Session, plan: Option<&str>) -> Result<Counts> {
    session.read(|map| map.counts(input::optional_plan(map, plan)?))
}

/// The item that `name` names, if it names exactly one.
pub fn item_named(session: &Session, name: &str) -> Result<Option<ItemView>> {
    session.read(|map| map.find(name).ok().map(|entry| ItemView::of(map, &entry)).transpose())
}

/// The items with these ids. One that the map lacks is left out.
pub fn briefs_by_id(session: &Session, ids: &[&String]) -> Result<HashMap<String, Brief>> {
    session.read(|map| {
        let found = ids.iter().filter_map(|id| Some(((*id).clone(), map.find(id).ok()?)));
        found.map(|(id, entry)| Ok((id, Brief::with_change_state(map, &entry)?))).collect()
    })
}

/// The title of a written plan, or the start of an outcome's brief.
pub fn plan_title(session: &Session, id: &str) -> Result<Option<String>> {
    session.read(|map| {
        let Ok(key) = find_plan(map, id) else { return Ok(None) };
        let history = map.history(Subject::new(Area::Plans, key))?;
        let title = history.latest::<Plan>().map(|(_, plan)| plan.title.clone());
        Ok(title.or_else(|| planning(map, key).ok().map(|planning| gist(&planning.brief))))
    })
}

/// The work that `land` would decide on.
pub fn change_work(session: &Session, id: &str) -> Result<Work> {
    session.read(|map| Ok(Work::of_change(&WorkItem::find(map, id)?)))
}

pub fn has_runner(session: &Session) -> Result<bool> {
    session.read(|map| is_runner_active(map, &session.state_dirs()?))
}
