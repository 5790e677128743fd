//! Finding, listing and counting items.

use std::collections::BTreeSet;
use std::ops::Deref;

use rusqlite::params;

use super::columns::{status_list, unsettled};
use super::{ItemFilter, Map, RecordFilter};
use crate::error::{Error, Result, quoted};
use crate::model::record::{Edit, Field, Spec};
use crate::model::{Counts, Item, Key, Status, Timestamp};

const RECENT_EDITS: usize = 100;

/// An item with what follows from the rest of the map.
#[derive(Debug, Clone, PartialEq)]
pub struct MapItem {
    pub item: Item,
    pub status: Status,
    /// A blocker of its own, or of an ancestor, is unmet.
    pub waiting: bool,
}

impl Deref for MapItem {
    type Target = Item;

    fn deref(&self) -> &Item {
        &self.item
    }
}

/// An item without its text, for work on many.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Row {
    pub key: Key,
    pub id: String,
    pub status: Status,
    /// Its parent, or the item that it reviews.
    pub holder: Option<Key>,
    pub is_review: bool,
}

/// So many candidates are named when an id is ambiguous.
const SHOWN: usize = 5;
/// A shorter start of a key would match by chance.
const SHORTEST_KEY: usize = 4;

impl Map<'_> {
    pub fn entry(&self, key: Key) -> Result<Option<MapItem>> {
        let sql = "SELECT item, status, waiting FROM items JOIN folds USING (key) WHERE key = ?";
        self.first(sql, [key], |row| Ok(MapItem { item: row.get(0)?, status: row.get(1)?, waiting: row.get(2)? }))
    }

    pub fn get(&self, key: Key) -> Result<MapItem> {
        self.entry(key)?.ok_or_else(|| Error::not_found(format!("no item has the key {key}")).hint("sync"))
    }

    /// Those of `keys` that name an item.
    pub fn entries(&self, keys: impl IntoIterator<Item = Key>) -> Result<Vec<MapItem>> {
        keys.into_iter().filter_map(|key| self.entry(key).transpose()).collect()
    }

    pub fn status(&self, key: Key) -> Result<Option<Status>> {
        self.value("SELECT status FROM items WHERE key = ?", [key])
    }

    /// The id of an item, or the bare key of one that is not here.
    pub fn id(&self, key: Key) -> Result<String> {
        Ok(self.value("SELECT id FROM items WHERE key = ?", [key])?.unwrap_or_else(|| key.to_string()))
    }

    /// The item that a user names: by id, by key, by its id in an imported list, or by a unique prefix.
    pub fn find(&self, name: &str) -> Result<MapItem> {
        let wanted = name.trim().to_lowercase();
        if let Some(entry) = Key::of_id(&wanted).map(|key| self.entry(key)).transpose()?.flatten() {
            return Ok(entry);
        }
        let most = SHOWN as i64 + 1;
        let (is_number, is_short) = (wanted.parse::<u64>().is_ok(), wanted.len() < SHORTEST_KEY);
        let issue = if is_number { format!("#{wanted}") } else { wanted.clone() };
        let by_alias = "SELECT key FROM items WHERE alias IN (?, ?) LIMIT ?";
        let mut keys: Vec<Key> = self.values(by_alias, params![wanted, issue, most])?;
        if keys.is_empty() && !wanted.is_empty() {
            // An id without a hyphen is a bare key, and a number is no part of a longer word.
            let by_id = "SELECT key FROM items WHERE id >= ?1 AND id < ?1 || char(127) AND instr(id, '-') LIMIT ?2";
            keys = self.values(by_id, params![if is_number { format!("{wanted}-") } else { wanted.clone() }, most])?;
            if let Some(range) = Key::range(&wanted).filter(|_| !is_short) {
                let by_key = "SELECT key FROM items WHERE key BETWEEN ? AND ? LIMIT ?";
                keys.extend(self.values::<Key>(by_key, params![range.start(), range.end(), most])?);
            }
            keys.sort();
            keys.dedup();
        }
        if keys.is_empty() && !is_short && !is_number {
            keys = self.lately_renamed_from(&wanted)?;
        }
        match keys[..] {
            [] => {
                Err(Error::not_found(format!("no item matches \"{name}\"")).hint(format!("search -- {}", quoted(name))))
            }
            [key] => self.get(key),
            _ => {
                let ids = keys.iter().take(SHOWN).map(|key| self.id(*key)).collect::<Result<Vec<_>>>()?;
                let more = if keys.len() > SHOWN { " and more" } else { "" };
                let message = format!("\"{name}\" matches several items: {}{more}", ids.join(", "));
                Err(Error::bad_request(message).hint(format!("item show {}", ids[0])))
            }
        }
    }

    /// The items with a former id that starts so. Only recent edits count, which keeps a miss cheap on any map.
    fn lately_renamed_from(&self, start: &str) -> Result<Vec<Key>> {
        let edits = self.records(&RecordFilter::of::<Edit>().at_most(RECENT_EDITS))?;
        let renames = edits.iter().filter(|it| it.get::<Edit>().is_some_and(|edit| edit.field == Field::Title));
        let mut keys = Vec::new();
        for key in BTreeSet::from_iter(renames.map(|record| record.subject.key)) {
            let history = self.history(key)?;
            let later = history.all::<Edit>().filter(|(_, edit)| edit.field == Field::Title);
            let later = later.filter_map(|(_, edit)| edit.value.as_ref()?.as_str());
            let mut titles = history.all::<Spec>().map(|(_, spec)| spec.title.as_str()).chain(later);
            if titles.any(|title| key.id(title).starts_with(start)) && self.entry(key)?.is_some() {
                keys.push(key);
            }
        }
        Ok(keys)
    }

    pub fn list(&self, filter: &ItemFilter) -> Result<Vec<MapItem>> {
        self.entries(self.keys(filter)?)
    }

    /// The ready items that are deferred beyond `now`, by themselves or with an open gate above them.
    pub fn deferred(&self, now: Timestamp) -> Result<Vec<Key>> {
        let sql = format!(
            "WITH RECURSIVE later (key, status) AS (
               SELECT key, status FROM items INDEXED BY items_ever_deferred
               WHERE deferred > 0 AND deferred > ? AND status IN ({})
               UNION SELECT part.key, part.status FROM later CROSS JOIN items AS part
               ON part.holder = later.key AND part.is_review = 0
             ) SELECT key FROM later WHERE status = {}",
            unsettled(),
            status_list([Status::Ready])
        );
        self.values(&sql, [now])
    }

    pub fn rows(&self, filter: &ItemFilter) -> Result<Vec<Row>> {
        let (from, conditions) = self.selection(filter)?;
        let sql = format!("SELECT key, id, status, holder, is_review FROM {from} {}", filter.order_and_page());
        self.every(&sql, conditions.values(), |row| {
            let (key, id, status, holder, is_review) = row.try_into()?;
            Ok(Row { key, id, status, holder, is_review })
        })
    }

    /// Of the whole map or of one plan, at a cost that does not grow with either.
    pub fn counts(&self, plan: Option<Key>) -> Result<Counts> {
        self.tally("SELECT status, count FROM tally WHERE plan = ?", [plan.map_or(-1, |plan| plan.bits() as i64)])
    }

    /// Of the items that pass `filter`, on all of its pages.
    pub fn counts_where(&self, filter: &ItemFilter) -> Result<Counts> {
        if !filter.except.is_empty() && filter.among.is_none() {
            let all = ItemFilter { except: Vec::new(), ..filter.clone() };
            let left_out = self.counts_where(&ItemFilter { among: Some(filter.except.clone()), ..all.clone() })?;
            let rest = |(status, count): (Status, u64)| (status, count - left_out.of(status));
            return Ok(self.counts_where(&all)?.counts.into_iter().map(rest).collect());
        }
        if filter.is_tallied() {
            let passes = |(status, _): &(Status, u64)| filter.statuses.is_empty() || filter.statuses.contains(status);
            return Ok(self.counts(filter.plan)?.counts.into_iter().filter(passes).collect());
        }
        if let Some(marks) = filter.sole_marks() {
            return self.count_marked(&marks, &filter.statuses);
        }
        let (from, conditions) = self.selection(filter)?;
        let sql = format!("SELECT status, count(*) FROM {from} GROUP BY status");
        self.tally(&sql, conditions.values())
    }

    pub(super) fn tally(&self, sql: &str, values: impl rusqlite::Params) -> Result<Counts> {
        Ok(self.every(sql, values, |row| Ok((row.get(0)?, row.get::<_, u32>(1)?.into())))?.into_iter().collect())
    }
}
