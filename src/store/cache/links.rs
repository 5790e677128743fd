//! What an item waits for, and what waits for it.

use std::collections::BTreeSet;

use rusqlite::params;

use super::columns::{limit, status_list, unsettled};
use super::{ItemFilter, Map, MapItem};
use crate::error::{Error, Result};
use crate::model::graph::{Graph, Links, Node};
use crate::model::record::Relation;
use crate::model::status::{Gates, MAX_DEPTH};
use crate::model::{Key, Status};

/// A blocker that is not here holds nothing up, unless it is here and cannot be read.
fn unmet() -> String {
    let satisfying = status_list(Status::ALL.iter().copied().filter(|status| status.satisfies()));
    format!(
        "SELECT source FROM links LEFT JOIN items ON key = source WHERE target = ? AND blocks = 1
        AND coalesce(status NOT IN ({satisfying}), source IN (SELECT key FROM damaged))"
    )
}

impl Map<'_> {
    pub fn gates(&self, key: Key) -> Result<Gates> {
        // Hops from one status to the next, so that ten thousand children cost what ten do.
        let next = "SELECT status FROM items WHERE holder = ? AND is_review = ? AND status > ? ORDER BY status LIMIT 1";
        let mut gates = Gates::default();
        for is_review in [false, true] {
            let mut after = -1;
            while let Some(status) = self.value::<Status>(next, params![key, is_review, after])? {
                gates.note(is_review, status);
                after = status as i64;
            }
        }
        Ok(gates)
    }

    /// Its children and its reviews.
    pub fn held_by(&self, key: Key) -> Result<Vec<Key>> {
        self.values("SELECT key FROM items WHERE holder = ?", [key])
    }

    /// Whether a child or review of `holder` other than `key` is unsettled.
    pub fn holds_open_beside(&self, holder: Key, key: Key) -> Result<bool> {
        let sql =
            "SELECT 1 FROM items INDEXED BY items_by_holder WHERE holder = ? AND is_review IN (0, 1) AND key != ?";
        self.exists(&format!("{sql} AND status IN ({})", unsettled()), [holder, key])
    }

    /// Closed items that have an unsettled child or review.
    pub fn settled_with_open_gates(&self) -> Result<Vec<Key>> {
        let sql = "SELECT b.key FROM items AS a INDEXED BY items_by_holder CROSS JOIN items AS b ON b.key = a.holder";
        let open = unsettled();
        self.values(
            &format!("{sql} WHERE a.holder IS NOT NULL AND a.status IN ({open}) AND b.status = ?"),
            [Status::Closed],
        )
    }

    /// The items that it blocks.
    pub fn dependents(&self, key: Key) -> Result<Vec<Key>> {
        self.linked_from(key, Relation::Blocks, None)
    }

    pub fn linked_from(&self, key: Key, relation: Relation, most: Option<usize>) -> Result<Vec<Key>> {
        let sql = "SELECT target FROM links WHERE source = ? AND blocks = ? LIMIT ?";
        self.values(sql, params![key, relation == Relation::Blocks, limit(most)])
    }

    /// Its own blockers that are not closed.
    pub fn unmet_blockers(&self, key: Key) -> Result<Vec<Key>> {
        self.values(&unmet(), [key])
    }

    /// Whether it, or an ancestor, waits for anything but `these`.
    pub fn waits_beyond(&self, entry: &MapItem, these: &BTreeSet<Key>) -> Result<bool> {
        let enough = format!("{} LIMIT ?", unmet());
        for it in if entry.waiting { self.lineage(entry)? } else { Vec::new() } {
            let blockers = self.values::<Key>(&enough, params![it.key, limit(Some(these.len() + 1))])?;
            if blockers.iter().any(|blocker| !these.contains(blocker)) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub(super) fn has_unmet_blocker(&self, key: Key) -> Result<bool> {
        self.exists(&unmet(), [key])
    }

    /// The item and its ancestors, nearest first. Their blockers are all its own.
    pub fn lineage(&self, entry: &MapItem) -> Result<Vec<MapItem>> {
        let mut lineage = vec![entry.clone()];
        while let Some(parent) = lineage.last().filter(|it| it.spec.reviews.is_none()).and_then(|it| it.spec.parent) {
            let is_new = lineage.len() <= MAX_DEPTH as usize && lineage.iter().all(|it| it.key != parent);
            let Some(parent) = self.entry(parent)?.filter(|_| is_new) else { break };
            lineage.push(parent);
        }
        Ok(lineage)
    }

    /// Pairs of a cancelled item and an unsettled one that waits for it, and so will wait for ever.
    pub fn stranded(&self) -> Result<Vec<(Key, Key)>> {
        let sql = format!(
            "SELECT source, target FROM items AS a CROSS JOIN links ON source = a.key AND blocks = 1
            CROSS JOIN items AS b ON b.key = target WHERE a.status = ? AND b.status IN ({})",
            unsettled()
        );
        self.every(&sql, [Status::Cancelled], |row| row.try_into())
    }

    /// Every link between two items of the map, as its source, relation and target.
    pub fn links(&self) -> Result<Vec<(Key, Relation, Key)>> {
        self.every("SELECT source, blocks, target FROM links CROSS JOIN items ON key = source", [], |row| {
            Ok((row.get(0)?, if row.get(1)? { Relation::Blocks } else { Relation::Related }, row.get(2)?))
        })
    }

    /// The unsettled items of the map, or of one plan.
    pub fn graph(&self, plan: Option<Key>) -> Result<Graph> {
        let rows = self.rows(&ItemFilter { plan, ..ItemFilter::unsettled() })?.into_iter();
        let nodes = rows.map(|it| Node { key: it.key, status: it.status, holder: it.holder, is_review: it.is_review });
        let sql = format!(
            "SELECT source, target FROM items CROSS JOIN links ON target = key AND blocks = 1 WHERE status IN ({}) {}",
            unsettled(),
            if plan.is_some() { "AND plan = ?" } else { "" }
        );
        let blocks: Vec<(Key, Key)> = self.every(&sql, rusqlite::params_from_iter(plan), |row| row.try_into())?;
        Ok(Graph::new(nodes.collect(), blocks))
    }

    /// A loop that `key` is on, settled items included, with each item before the one that waits for it.
    pub fn loop_through(&self, key: Key) -> Result<Option<Vec<Key>>> {
        Graph::loop_through(key, self)
    }
}

impl Links for Map<'_> {
    type Error = Error;

    fn dependents(&self, key: Key) -> Result<Vec<Key>> {
        Map::dependents(self, key)
    }

    fn children(&self, key: Key) -> Result<Vec<Key>> {
        self.values("SELECT key FROM items WHERE holder = ? AND is_review = 0", [key])
    }

    fn holder(&self, key: Key) -> Result<Option<Key>> {
        Ok(self.value("SELECT holder FROM items WHERE key = ?", [key])?.flatten())
    }
}
