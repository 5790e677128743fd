//! The critical lane, the bottlenecks and the loops, cached item by item.
//!
//! What is cached for an item depends only on what comes after it. So a write merely notes the items whose place
//! in the graph has changed, and the next question works out again what leads to those. Until then, and for one plan,
//! the answers come from the whole graph.

use std::collections::HashSet;

use rusqlite::params;

use super::Map;
use super::columns::{limit, unsettled};
use crate::error::Result;
use crate::model::Key;
use crate::model::graph::{Graph, Node, Pressure};

/// The columns of `items` that give the order of picking.
type Order = (i64, i64, i64, Key);

impl Map<'_> {
    /// The longest chain of work that is left, first item first.
    pub fn critical_lane(&self, plan: Option<Key>) -> Result<Vec<Key>> {
        if plan.is_some() || self.has_graph_changes()? {
            return Ok(self.graph(plan)?.critical_lane());
        }
        let first =
            "SELECT key FROM graph_summary WHERE chain > 0 ORDER BY chain DESC, rank, created, position, key LIMIT 1";
        let (mut lane, mut next) = (Vec::new(), self.value(first, [])?);
        while let Some(key) = next {
            lane.push(key);
            next = self.value("SELECT next FROM graph_summary WHERE key = ?", [key])?.flatten();
        }
        Ok(lane)
    }

    /// The `most` items that wait for nothing themselves and hold up the most.
    pub fn pressure(&self, plan: Option<Key>, most: usize) -> Result<Vec<Pressure>> {
        if plan.is_some() || self.has_graph_changes()? {
            return Ok(self.graph(plan)?.pressure(most));
        }
        let ranked = "SELECT key, holds_up FROM graph_summary WHERE holds_up > 0
            ORDER BY holds_up DESC, rank, created, position, key LIMIT ?";
        let direct = format!("{} ORDER BY rank, created, position, key", dependents());
        let pressure = |(key, total): (Key, u32)| {
            Ok(Pressure { key, direct: self.values(&direct, [key])?, total: total as usize })
        };
        self.every(ranked, [limit(Some(most))], |row| row.try_into())?.into_iter().map(pressure).collect()
    }

    /// One loop from each group of unsettled items that wait for each other.
    pub fn loops(&self) -> Result<Vec<Vec<Key>>> {
        let may_have_any =
            self.has_graph_changes()? || self.exists("SELECT 1 FROM graph_summary WHERE is_on_loop", [])?;
        Ok(if may_have_any { self.graph(None)?.loops() } else { Vec::new() })
    }

    pub(super) fn note_graph_change(&self, key: Key) -> Result<()> {
        self.execute("INSERT OR IGNORE INTO graph_changes VALUES (?)", [key])
    }

    pub(in crate::store) fn has_graph_changes(&self) -> Result<bool> {
        self.exists("SELECT 1 FROM graph_changes", [])
    }

    pub(in crate::store) fn update_graph_summary(&self) -> Result<()> {
        let graph_changes: HashSet<Key> = self.values("SELECT key FROM graph_changes", [])?.into_iter().collect();
        let counts = self.counts(None)?;
        // Item by item it costs several times as much, so past this share it is quicker to do them all.
        let most = 64 + (counts.total - counts.settled) as usize / 8;
        let outdated = self.reachable(graph_changes, &format!("{} {}", blockers(), tree()), most)?;
        let ahead =
            outdated.as_ref().map(|keys| self.reachable(keys.clone(), &format!("{} {}", dependents(), tree()), most));
        let graph = ahead.transpose()?.flatten().map_or_else(|| self.graph(None), |keys| self.graph_of(&keys))?;
        match &outdated {
            Some(keys) => {
                keys.iter().try_for_each(|key| self.execute("DELETE FROM graph_summary WHERE key = ?", [key]))?
            }
            None => self.execute("DELETE FROM graph_summary", [])?,
        }
        let mut summaries = graph.summaries(|key| outdated.as_ref().is_none_or(|keys| keys.contains(&key)));
        summaries.sort_by_key(|graph_summary| graph_summary.key);
        let insert =
            "INSERT INTO graph_summary SELECT key, ?, ?, ?, ?, rank, created, position FROM items WHERE key = ?";
        for it in summaries {
            self.execute(insert, params![it.chain, it.next, it.holds_up as i64, it.is_on_loop, it.key])?;
        }
        self.execute("DELETE FROM graph_changes", [])
    }

    /// `keys` with all that the query `step` leads to from them. `None` if that is more than `most` items.
    fn reachable(&self, mut keys: HashSet<Key>, step: &str, most: usize) -> Result<Option<HashSet<Key>>> {
        let mut unvisited = Vec::from_iter(keys.iter().copied());
        while let Some(key) = unvisited.pop().filter(|_| keys.len() <= most) {
            unvisited.extend(self.values::<Key>(step, [key])?.into_iter().filter(|key| keys.insert(*key)));
        }
        Ok((keys.len() <= most).then_some(keys))
    }

    /// The graph of those of `keys` that are unsettled.
    fn graph_of(&self, keys: &HashSet<Key>) -> Result<Graph> {
        let sql = "SELECT rank, created, position, key, status, holder, is_review FROM items WHERE key = ?";
        let (mut nodes, mut blocks) = (Vec::<(Order, Node)>::new(), Vec::new());
        for key in keys {
            nodes.extend(self.first(sql, [key], |row| {
                let (rank, created, position, key, status, holder, is_review) = row.try_into()?;
                Ok(((rank, created, position, key), Node { key, status, holder, is_review }))
            })?);
            blocks.extend(self.dependents(*key)?.into_iter().map(|dependent| (*key, dependent)));
        }
        nodes.retain(|(_, node)| !node.status.is_settled());
        nodes.sort_by_key(|(order, _)| *order);
        Ok(Graph::new(nodes.into_iter().map(|(_, node)| node).collect(), blocks))
    }
}

fn blockers() -> String {
    let open = unsettled();
    format!(
        "SELECT key FROM links CROSS JOIN items ON key = source WHERE target = ?1 AND blocks = 1 AND status IN ({open})"
    )
}

/// A holder starts before those that it holds and ends after them, so they lead to each other.
fn tree() -> String {
    let open = unsettled();
    format!(
        "UNION ALL SELECT key FROM items WHERE holder = ?1 AND +status IN ({open}) UNION ALL SELECT b.key
        FROM items AS a CROSS JOIN items AS b ON b.key = a.holder WHERE a.key = ?1 AND b.status IN ({open})"
    )
}

fn dependents() -> String {
    let open = unsettled();
    format!(
        "SELECT key FROM links CROSS JOIN items ON key = target WHERE source = ?1 AND blocks = 1 AND status IN ({open})"
    )
}
