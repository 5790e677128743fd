//! Keeping statuses current at a cost that follows the change, not the map.

use std::collections::{HashSet, VecDeque};

use rusqlite::params;

use super::{Map, MapItem};
use crate::error::Result;
use crate::model::status::{Gates, MAX_DEPTH, standing};
use crate::model::{Day, Item, Key, Person, Status};

impl Map<'_> {
    /// Stores an item's fold, and tells which items' statuses that bears on. `doc` is its new search document.
    pub(super) fn store_item(&self, item: &Item, doc: Option<i64>) -> Result<Vec<Key>> {
        let (key, spec) = (item.key, &item.spec);
        let before = self.entry(key)?;
        let status = before.as_ref().map_or(Status::Pending, |entry| entry.status);
        let upsert = "INSERT INTO items VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, -1, 0, ?10, ?11, ?12, ?13, ?14,
            ?15, ?16, ?17, ?18)
            ON CONFLICT DO UPDATE SET rank = ?3, created = ?4, position = ?5, work_type = ?6, plan = ?7, holder = ?8,
            is_review = ?9, contested = ?10, approval = ?11, id = ?12, alias = ?13, doc = coalesce(?14, doc),
            updated = ?15, due = ?16, assignee = ?17, deferred = ?18";
        let approval = item.approval.as_ref().map(|approval| approval.status.word());
        let is_same_row = before.as_ref().is_some_and(|MapItem { item: old, .. }| {
            (&old.spec, old.created, old.contested, &old.approval)
                == (spec, item.created, item.contested, &item.approval)
        });
        if !is_same_row || doc.is_some() {
            let (rank, alias) = (-i64::from(spec.priority), spec.alias.as_deref().map(str::to_lowercase));
            let (holder, is_review) = (spec.holder(), spec.reviews.is_some());
            let (due, deferred) = (spec.due.map_or(i64::MAX, Day::number), spec.deferred_until.unwrap_or_default());
            let assignee = spec.assignee.as_ref().map(Person::key).unwrap_or_default();
            #[rustfmt::skip]
            self.execute(upsert, params![
                key, status, rank, item.created, spec.position, spec.work_type(), spec.plan, holder, is_review,
                item.contested, approval, item.id(), alias, doc, item.updated, due, assignee, deferred,
            ])?;
        } else {
            self.execute("UPDATE items SET updated = ? WHERE key = ?", params![item.updated, key])?;
        }
        self.execute("INSERT OR REPLACE INTO folds VALUES (?, ?)", params![key, serde_json::to_string(item)?])?;

        let old = before.as_ref().map(|entry| &entry.item.spec);
        if old.is_none_or(|old| (&old.after, &old.related) != (&spec.after, &spec.related)) {
            self.store_links(item, old.is_some())?;
        }
        if old.map_or((&[][..], &None), |old| (&old.labels[..], &old.assignee)) != (&spec.labels[..], &spec.assignee) {
            self.store_marks(key, spec)?;
        }
        if old.is_none_or(|old| old.plan != spec.plan) {
            old.map(|old| self.count(old.plan, status, -1)).transpose()?;
            self.count(spec.plan, status, 1)?;
        }
        if !is_same_row {
            // What it waited for before can no longer be found from it.
            let left = old.into_iter().flat_map(|old| old.after.iter().copied().chain(old.holder()));
            left.chain([key]).try_for_each(|key| self.note_graph_change(key))?;
        }
        let Some(old) = old else {
            // A link to an item that was not here held nothing up.
            return Ok([key].into_iter().chain(spec.holder()).chain(self.dependents(key)?).collect());
        };
        let is_moved = (old.parent, old.reviews) != (spec.parent, spec.reviews);
        let holders = [old.holder(), spec.holder()].into_iter().flatten().filter(|_| is_moved);
        Ok(holders.chain([key]).collect())
    }

    fn store_links(&self, item: &Item, had_links: bool) -> Result<()> {
        if had_links {
            self.execute("DELETE FROM links WHERE target = ?", [item.key])?;
        }
        for (blocks, sources) in [(true, &item.spec.after), (false, &item.spec.related)] {
            for source in sources {
                self.execute("INSERT INTO links VALUES (?, ?, ?)", params![item.key, blocks, source])?;
            }
        }
        Ok(())
    }

    fn count(&self, plan: Option<Key>, status: Status, change: i64) -> Result<()> {
        let add = "INSERT INTO tally VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET count = count + ?3";
        let mut scopes = [Some(-1), plan.map(|plan| plan.bits() as i64)].into_iter().flatten();
        scopes.try_for_each(|scope| self.execute(add, params![scope, status, change]))
    }

    /// Works out these items' statuses again, and those of whatever a change reaches.
    ///
    /// The rules have one solution: an item's being settled depends only on those it holds, and a loop of holders
    /// counts its depth up to the limit, where gates no longer apply. So the order of the work does not matter.
    pub(super) fn refresh(&self, touched: Vec<Key>) -> Result<()> {
        let mut queued = HashSet::new();
        let mut queue: VecDeque<_> = touched.into_iter().filter(|key| queued.insert(*key)).collect();
        while let Some(key) = queue.pop_front() {
            queued.remove(&key);
            queue.extend(self.update_status(key)?.into_iter().filter(|key| queued.insert(*key)));
        }
        Ok(())
    }

    /// The items that this transaction has made ready.
    pub fn made_ready(&self) -> Result<Vec<Key>> {
        let (mut seen, mut ready) = (HashSet::new(), Vec::new());
        for key in self.readied.borrow().iter().filter(|key| seen.insert(**key)) {
            ready.extend((self.status(*key)? == Some(Status::Ready)).then_some(*key));
        }
        Ok(ready)
    }

    pub(in crate::store) fn forget_made_ready(&self) {
        self.readied.take();
    }

    /// Returns which other items must be looked at in turn.
    fn update_status(&self, key: Key) -> Result<Vec<Key>> {
        let (Some(MapItem { item, status: was, .. }), Some((was_depth, was_waiting))) =
            (self.entry(key)?, self.depth_and_waiting(key)?)
        else {
            return Ok(Vec::new());
        };
        let above = item.spec.holder().map(|holder| self.depth_and_waiting(holder)).transpose()?.flatten();
        let depth = above.map_or(0, |(depth, _)| (depth.max(0) + 1).min(MAX_DEPTH.into()));
        let is_too_deep = depth == i64::from(MAX_DEPTH);
        let inherits = item.spec.reviews.is_none() && above.is_some_and(|(_, waiting)| waiting);
        let waiting = is_too_deep || inherits || (!item.spec.after.is_empty() && self.has_unmet_blocker(key)?);
        let status = standing(&item, if is_too_deep { Gates::default() } else { self.gates(key)? }, waiting);
        // A damaged item can still be cancelled, since that frees nothing and may be the only way to be rid of it.
        let status = if status != Status::Cancelled && self.is_damaged(key)? { Status::Blocked } else { status };

        let mut reached = Vec::new();
        if (status, depth, waiting) != (was, was_depth, was_waiting) {
            let update = "UPDATE items SET status = ?, depth = ?, waiting = ? WHERE key = ?";
            self.execute(update, params![status, depth, waiting, key])?;
        }
        if status != was {
            self.readied.borrow_mut().extend((status == Status::Ready).then_some(key));
            self.count(item.spec.plan, was, -1)?;
            self.count(item.spec.plan, status, 1)?;
        }
        let part = |it: Status| (it.is_settled(), it == Status::Pending, it == Status::Blocked);
        if part(status) != part(was) {
            self.note_graph_change(key)?;
        }
        if (depth, waiting) != (was_depth, was_waiting) {
            reached.extend(self.held_by(key)?);
        }
        if status != was && (status.is_settled() || was.is_settled()) {
            reached.extend(item.spec.holder());
        }
        if status.satisfies() != was.satisfies() {
            reached.extend(self.dependents(key)?);
        }
        Ok(reached)
    }

    /// An item's depth, which is -1 until it is first worked out, and whether it waits.
    fn depth_and_waiting(&self, key: Key) -> Result<Option<(i64, bool)>> {
        self.first("SELECT depth, waiting FROM items WHERE key = ?", [key], |row| row.try_into())
    }
}
