//! Labels and assignees, indexed so that a list of them reads only what it shows.

use rusqlite::params;

use super::Map;
use super::columns::status_list;
use crate::error::Result;
use crate::model::record::Spec;
use crate::model::{Counts, Key, Person, Status};

pub fn label(label: &str) -> String {
    format!("#{}", label.to_lowercase())
}

/// `key` is a person's.
pub fn assignee(key: &str) -> String {
    format!("@{key}")
}

impl Map<'_> {
    /// Triggers keep the other columns as the item's are.
    pub(super) fn store_marks(&self, key: Key, spec: &Spec) -> Result<()> {
        self.execute("DELETE FROM marks WHERE key = ?", [key])?;
        let insert = "INSERT OR IGNORE INTO marks
            SELECT key, ?, status, rank, created, position, updated, due FROM items WHERE key = ?";
        let labels = spec.labels.iter().map(|it| label(it));
        for mark in labels.chain(spec.assignee.iter().map(|it| assignee(&it.key()))) {
            self.execute(insert, params![mark, key])?;
        }
        spec.assignee.as_ref().map_or(Ok(()), |person| self.note_person(person))
    }

    /// Of the items that have one of `marks`. No `statuses` stand for any.
    pub(super) fn count_marked(&self, marks: &[String], statuses: &[Status]) -> Result<Counts> {
        let statuses = status_list(if statuses.is_empty() { Status::ALL } else { statuses }.iter().copied());
        let sql = format!(
            "SELECT status, count FROM mark_tally
             WHERE mark IN (SELECT value FROM json_each(?)) AND status IN ({statuses})"
        );
        self.tally(&sql, [serde_json::to_string(marks)?])
    }

    pub(super) fn note_person(&self, person: &Person) -> Result<()> {
        self.execute("INSERT OR IGNORE INTO people VALUES (?)", [person.to_string()])
    }

    /// Whoever has written to the map or has been an item's assignee.
    pub fn people(&self) -> Result<Vec<Person>> {
        let known: Vec<String> = self.values("SELECT person FROM people", [])?;
        Ok(known.iter().filter_map(|text| Person::named(text)).collect())
    }
}
