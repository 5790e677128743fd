//! Who wrote what and when: a worker's last writes, and what a period brought.

use rusqlite::params;

use super::Map;
use super::columns::{limit, status_list};
use super::records::FILE;
use crate::error::Result;
use crate::model::record::{Body, Kind, Land, Record, RecordId};
use crate::model::{Key, Status, Timestamp};

impl Map<'_> {
    pub(super) fn note_activity(&self, doc: i64, record: &Record) -> Result<()> {
        let (header, id) = (&record.header, record.id.to_string());
        // A sign of life is no deed.
        if header.at.is_some() && !header.by.is_empty() && !matches!(record.body, Body::Beat(_)) {
            self.execute("INSERT INTO writes VALUES (?, ?, ?, ?)", params![header.by, record.at(), doc, id])?;
        }
        if let Some(undone) = header.undoes {
            // What takes a note back is no note itself.
            for id in [undone.to_string()].into_iter().chain(record.body.is_memory().then_some(id)) {
                self.execute("INSERT OR IGNORE INTO undone VALUES (?)", [id])?;
            }
        }
        if let Some((usd, tokens)) = record.body.spending() {
            let tokens = tokens.map(|tokens| tokens as f64);
            self.execute("INSERT INTO spending VALUES (?, ?, ?, ?)", params![record.at(), doc, usd, tokens])?;
        }
        header.author.as_ref().map_or(Ok(()), |person| self.note_person(person))
    }

    /// The records of a worker's last write up to a time. Those of one write share their time.
    pub fn last_write(&self, worker: &str, until: Timestamp) -> Result<Vec<Record>> {
        let sql = format!(
            "{FILE} WHERE doc IN (SELECT doc FROM writes WHERE writer = ?1
             AND at = (SELECT max(at) FROM writes WHERE writer = ?1 AND at <= ?2)) ORDER BY doc"
        );
        self.records_from(&sql, params![worker, until])
    }

    /// Up to two records whose ids start with `prefix`, of those that name their writer.
    pub fn written_records(&self, prefix: &str) -> Result<Vec<Record>> {
        let sql = format!("{FILE} WHERE doc IN (SELECT doc FROM writes WHERE id >= ?1 AND id < ?1 || 'g' LIMIT 2)");
        self.records_from(&sql, [prefix])
    }

    pub fn is_undone(&self, record: RecordId) -> Result<bool> {
        self.exists("SELECT 1 FROM undone WHERE id = ?", [record.to_string()])
    }

    /// How many items have one of `statuses` by a record of this kind from `since` on, and the last `most` of them.
    pub fn ended_since<T: Kind>(&self, since: Timestamp, statuses: &[Status], most: usize) -> Result<(u32, Vec<Key>)> {
        let (statuses, land) = (status_list(statuses.iter().copied()), Land::NAME);
        let sql = format!(
            "SELECT key, count(*) OVER () FROM records INDEXED BY records_by_kind CROSS JOIN items USING (key)
             WHERE kind = ?1 AND at >= ?2 AND +status IN ({statuses}) AND (?1 = '{land}' OR NOT EXISTS (
               SELECT 1 FROM records AS r WHERE r.key = items.key AND r.area = 'items' AND r.role = 0 AND +r.kind = '{land}'
             )) GROUP BY key ORDER BY max(at) DESC, key LIMIT ?3"
        );
        let rows: Vec<(Key, u32)> =
            self.every(&sql, params![T::NAME, since, limit(Some(most))], |row| row.try_into())?;
        Ok((rows.first().map_or(0, |(_, total)| *total), rows.into_iter().map(|(key, _)| key).collect()))
    }

    /// The dollars and the tokens that agents have reported. Either is `None` if none did.
    pub fn spent_since(&self, since: Timestamp) -> Result<(Option<f64>, Option<u64>)> {
        let sql = "SELECT sum(usd), sum(tokens) FROM spending WHERE at >= ?";
        let sums: Option<(Option<f64>, Option<f64>)> = self.first(sql, [since], |row| row.try_into())?;
        let (usd, tokens) = sums.unwrap_or_default();
        Ok((usd, tokens.map(|tokens| tokens as u64)))
    }
}
