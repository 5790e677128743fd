//! Reading from the map how changes are built on each other, and putting them together.

use super::WorkItem;
use crate::git::Repo;
use crate::model::outcome::{Branch, MAX_LAYERS, Stacks};
use crate::model::record::{ANNOTATION_TAG, Context};
use crate::model::schedule::AssignedItem;
use crate::ops::prelude::*;
use crate::workspace::{Origin, Part};

/// A change that has yet to land, and the branch that has it.
#[derive(Clone)]
pub struct Unlanded {
    pub id: String,
    pub part: Part,
    branch: Branch,
}

impl WorkItem {
    pub(super) fn as_assigned(&self, map: &Map) -> Result<AssignedItem> {
        let mut item = AssignedItem::new(&self.entry, self.entry.status, &self.history);
        (item.blockers, item.awaits_approval) = (self.blockers(map)?, self.awaits_approval());
        if item.news.awaits_annotations() {
            let filter = RecordFilter::of::<Context>().on(self.key());
            item.news.add_annotations(&map.records(&RecordFilter { tag: Some(ANNOTATION_TAG.into()), ..filter })?);
        }
        item.is_read_only = map.has_newer_records(self.key().into())?;
        item.deferred_until = crate::ops::item::deferred_until(map, &self.entry)?;
        Ok(item)
    }
}

/// These items, and all that they are or should be built on.
pub fn stacks_of(map: &Map, keys: &[Key]) -> Result<Stacks> {
    let mut stacks = Stacks::default();
    extend_stacks(map, &mut stacks, keys.to_vec()).map(|()| stacks)
}

/// Gives the items that bear on it.
pub(super) fn add_to_stacks(item: &AssignedItem, stacks: &mut Stacks) -> Vec<Key> {
    stacks.insert(item.key, &item.change, &item.blockers, item.standing());
    let bears = item.change.layers().iter().map(|layer| layer.item).chain(item.blockers.iter().copied());
    bears.take(if item.status.is_settled() { 0 } else { 2 * MAX_LAYERS + 1 }).collect()
}

pub(super) fn extend_stacks(map: &Map, stacks: &mut Stacks, keys: Vec<Key>) -> Result<()> {
    let mut next = Vec::from_iter(keys.into_iter().map(|key| (key, true)));
    while let Some((key, is_asked_for)) = next.pop() {
        let Some(entry) = (if stacks.has(key) { None } else { map.entry(key)? }) else { continue };
        let item = WorkItem::of(map, entry)?.as_assigned(map)?;
        let bearing = add_to_stacks(&item, stacks);
        // What is behind an item that has no commit cannot matter yet, and may be a long chain.
        if is_asked_for || stacks.has_commit(key) {
            next.extend(bearing.into_iter().map(|key| (key, false)));
        }
    }
    Ok(())
}

impl Unlanded {
    /// Those of `keys` that have a commit, in their order.
    pub fn read(map: &Map, keys: &[Key]) -> Result<Vec<Self>> {
        let mut all = Vec::new();
        for key in keys {
            let Some(entry) = map.entry(*key)? else { continue };
            let work_item = WorkItem::of(map, entry)?;
            let (id, branch) = (work_item.entry.id(), work_item.branch());
            all.extend(work_item.change.made.map(|made| Self { id, part: Part { item: *key, made }, branch }));
        }
        Ok(all)
    }

    /// Fetches its commits if need be, and tells whether this clone has them now.
    pub fn bring(&self, repo: &Repo, origin: Option<&Origin>) -> Result<bool> {
        let version = self.part.version();
        let is_here = || repo.lacking([version.base, version.commit]).is_empty();
        if let Some(origin) = origin.filter(|_| !is_here()) {
            origin.fetch_change(repo, &self.branch)?;
        }
        Ok(is_here())
    }
}
