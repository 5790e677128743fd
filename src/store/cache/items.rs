//! Finding, listing and counting items.

use std::ops::Deref;

use rusqlite::params;

use super::Map;
use super::columns::{Conditions, limit, status_list};
use crate::error::{Error, Result, quoted};
use crate::model::outcome::Assign;
use crate::model::record::{Decision, Kind};
use crate::model::{Counts, Item, Key, Status};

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

/// Lists come in the order of picking: by priority, then oldest first.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ItemFilter {
    /// Empty for any.
    pub statuses: Vec<Status>,
    pub work_type: Option<String>,
    pub plan: Option<Key>,
    /// The children of this item.
    pub parent: Option<Key>,
    /// The reviews of this item.
    pub reviews: Option<Key>,
    pub label: Option<String>,
    pub worker: Option<String>,
    pub origin: Option<String>,
    /// Leaves out the reviews of this worker's own work.
    pub not_made_by: Option<String>,
    /// Leaves out what is assigned to runners.
    pub unassigned: bool,
    /// Empty for any item, with an approval or without.
    pub approvals: Vec<Decision>,
    pub contested: bool,
    pub offset: usize,
    pub limit: Option<usize>,
}

impl ItemFilter {
    pub fn with_status(statuses: &[Status]) -> Self {
        Self { statuses: statuses.to_vec(), ..Self::default() }
    }

    pub fn unsettled() -> Self {
        Self { statuses: Status::ALL.iter().copied().filter(|it| !it.is_settled()).collect(), ..Self::default() }
    }

    /// Whether it narrows by nothing but status and plan.
    fn is_tallied(&self) -> bool {
        *self == Self { plan: self.plan, offset: self.offset, limit: self.limit, ..Self::with_status(&self.statuses) }
    }

    fn conditions(&self) -> Conditions {
        let mut all = Conditions::default();
        // A holder is the narrower index; the plus keeps SQLite off the other.
        let status = if self.parent.or(self.reviews).is_some() { "+status" } else { "status" };
        match self.statuses[..] {
            // Named one by one, they let SQLite read the start of each status's index and not sort them all.
            [] if self.limit.is_some() && self.is_tallied() => {
                all.require(format!("status IN ({})", status_list(Status::ALL.iter().copied())));
            }
            [] => {}
            [only] => all.require(format!("{status} = {}", status_list([only]))),
            _ => all.require(format!("{status} IN ({})", status_list(self.statuses.iter().copied()))),
        }
        let folded = |test: &str| format!("EXISTS (SELECT 1 FROM folds AS f WHERE f.key = items.key AND {test})");
        all.given("work_type = ?", self.work_type.clone());
        all.given("plan = ?", self.plan);
        all.given("holder = ? AND is_review = 0", self.parent);
        all.given("holder = ? AND is_review = 1", self.reviews);
        all.given(&folded("? IN (SELECT value FROM json_each(f.item, '$.spec.labels'))"), self.label.clone());
        all.given(&folded("f.item ->> '$.hold.worker' = ?"), self.worker.clone());
        all.given(&folded("f.item ->> '$.spec.origin' = ?"), self.origin.clone());
        let is_own = folded("f.item ->> '$.spec.maker' = ?");
        all.given(&format!("NOT (is_review AND {is_own})"), self.not_made_by.clone());
        if !self.approvals.is_empty() {
            let words: Vec<_> = self.approvals.iter().map(|decision| format!("'{decision}'")).collect();
            all.require(format!("approval IS NOT NULL AND approval IN ({})", words.join(", ")));
        }
        if self.unassigned {
            let kind = Assign::NAME;
            all.require(format!(
                "NOT EXISTS (SELECT 1 FROM records AS r WHERE r.key = items.key AND +r.kind = '{kind}')"
            ));
        }
        if self.contested {
            all.require("contested");
        }
        all
    }

    fn query(&self, columns: &str, conditions: &Conditions) -> String {
        let page = format!("LIMIT {} OFFSET {}", limit(self.limit), limit(Some(self.offset)));
        format!("SELECT {columns} FROM items WHERE {} ORDER BY rank, created, position, key {page}", conditions.sql())
    }
}

/// So many candidates are named when an id is ambiguous.
const SHOWN: usize = 5;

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
        let mut keys: Vec<Key> = self.values("SELECT key FROM items WHERE alias = ? LIMIT ?", params![wanted, most])?;
        if keys.is_empty() && !wanted.is_empty() {
            let by_id = "SELECT key FROM items WHERE id >= ?1 AND id < ?1 || char(127) LIMIT ?2";
            keys = self.values(by_id, params![wanted, most])?;
            if let Some(range) = Key::range(&wanted) {
                let by_key = "SELECT key FROM items WHERE key BETWEEN ? AND ? LIMIT ?";
                keys.extend(self.values::<Key>(by_key, params![range.start(), range.end(), most])?);
            }
            keys.sort();
            keys.dedup();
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

    pub fn list(&self, filter: &ItemFilter) -> Result<Vec<MapItem>> {
        let conditions = filter.conditions();
        self.entries(self.values::<Key>(&filter.query("key", &conditions), conditions.values())?)
    }

    pub fn rows(&self, filter: &ItemFilter) -> Result<Vec<Row>> {
        let conditions = filter.conditions();
        self.every(&filter.query("key, id, status, holder, is_review", &conditions), conditions.values(), |row| {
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
        if filter.is_tallied() {
            let passes = |(status, _): &(Status, u64)| filter.statuses.is_empty() || filter.statuses.contains(status);
            return Ok(self.counts(filter.plan)?.counts.into_iter().filter(passes).collect());
        }
        let conditions = filter.conditions();
        let sql = format!("SELECT status, count(*) FROM items WHERE {} GROUP BY status", conditions.sql());
        self.tally(&sql, conditions.values())
    }

    fn tally(&self, sql: &str, values: impl rusqlite::Params) -> Result<Counts> {
        Ok(self.every(sql, values, |row| Ok((row.get(0)?, row.get::<_, u32>(1)?.into())))?.into_iter().collect())
    }
}
