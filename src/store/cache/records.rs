//! Reading records back: a subject's history, lists of memory, and what was set aside.

use rusqlite::params;

use super::columns::{Conditions, limit};
use super::{Map, damaged};
use crate::error::Result;
use crate::model::record::{Area, Kind, Record, RecordFile, RecordPath, Subject};
use crate::model::{History, Key, Timestamp};

/// Lists come newest first.
#[derive(Debug, Clone, Default)]
pub struct RecordFilter {
    pub subject: Option<Subject>,
    pub area: Option<Area>,
    /// Empty for any.
    pub kinds: Vec<&'static str>,
    pub tag: Option<String>,
    pub since: Option<Timestamp>,
    pub offset: usize,
    pub limit: Option<usize>,
}

impl RecordFilter {
    pub fn of<T: Kind>() -> Self {
        Self { kinds: vec![T::NAME], ..Self::default() }
    }

    pub fn on(self, subject: impl Into<Subject>) -> Self {
        Self { subject: Some(subject.into()), ..self }
    }

    pub fn at_most(self, limit: usize) -> Self {
        Self { limit: Some(limit), ..self }
    }

    fn conditions(&self) -> Conditions {
        let mut all = Conditions::default();
        all.given("key = ?", self.subject.map(|subject| subject.key));
        all.given("area = ?", self.subject.map(|subject| subject.area).or(self.area).map(Area::word));
        all.given("tag = ?", self.tag.clone());
        all.given("at >= ?", self.since);
        match self.kinds[..] {
            [] => {}
            // These pile up on a subject, and have an index for that.
            [only @ ("log" | "context")] => all.require(format!("kind = '{only}'")),
            // A subject is the narrower index; the plus keeps SQLite off the other.
            _ if self.subject.is_some() => all.require(format!("+kind IN ('{}')", self.kinds.join("', '"))),
            _ => all.require(format!("kind IN ('{}')", self.kinds.join("', '"))),
        }
        if self.kinds == ["context"] {
            all.require("NOT EXISTS (SELECT 1 FROM undone WHERE undone.id = records.hash)");
        }
        all
    }
}

/// A file of the map that is set aside.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize, schemars::JsonSchema)]
pub struct Problem {
    pub path: String,
    pub cause: String,
}

pub(super) const FILE: &str = "SELECT area, key, seq, kind, hash, text FROM records";

impl Map<'_> {
    pub fn history(&self, subject: impl Into<Subject>) -> Result<History> {
        let Subject { area, key } = subject.into();
        let sql = format!("{FILE} WHERE key = ? AND area = ? AND role = 0");
        Ok(History::new(self.records_from(&sql, params![key, area.word()])?))
    }

    pub fn records(&self, filter: &RecordFilter) -> Result<Vec<Record>> {
        self.files(filter)?.iter().map(|file| file.read().map_err(damaged)).collect()
    }

    /// Up to two records of one kind whose ids start with `prefix`.
    pub fn records_starting<T: Kind>(&self, prefix: &str) -> Result<Vec<Record>> {
        let sql = format!("{FILE} WHERE kind = ?1 AND ?2 != '' AND hash >= ?2 AND hash < ?2 || 'g' LIMIT 2");
        let mut found = self.records_from(&sql, [T::NAME, prefix])?;
        if found.is_empty() && !prefix.is_empty() {
            // The stub of a redacted record goes by the hash of that record.
            found = self.records_from(&format!("{FILE} WHERE kind = ? AND instr(text, 'stands_for')"), [T::NAME])?;
            found.retain(|stub| stub.id.to_string().starts_with(prefix));
            found.truncate(2);
        }
        Ok(found)
    }

    /// Records as they are stored, byte for byte.
    pub fn files(&self, filter: &RecordFilter) -> Result<Vec<RecordFile>> {
        let conditions = filter.conditions();
        let order = if filter.subject.is_some() { "seq DESC, at DESC" } else { "at DESC, seq DESC" };
        let page = format!("LIMIT {} OFFSET {}", limit(filter.limit), limit(Some(filter.offset)));
        let sql = format!("{FILE} WHERE {} ORDER BY {order}, hash DESC {page}", conditions.sql());
        self.files_from(&sql, conditions.values())
    }

    /// How many records pass `filter`, on all of its pages.
    pub fn count_records(&self, filter: &RecordFilter) -> Result<usize> {
        let conditions = filter.conditions();
        let sql = format!("SELECT count(*) FROM records WHERE {}", conditions.sql());
        Ok(self.value::<u32>(&sql, conditions.values())?.unwrap_or(0) as usize)
    }

    /// The subjects that have a record of this kind.
    pub fn subjects_with<T: Kind>(&self, area: Area) -> Result<Vec<Key>> {
        let sql = "SELECT key FROM records WHERE kind = ? AND area = ? GROUP BY key ORDER BY min(at), key";
        self.values(sql, [T::NAME, area.word()])
    }

    pub fn last_seq(&self, subject: Subject) -> Result<u32> {
        let sql = "SELECT max(seq) FROM records WHERE key = ? AND area = ? AND role = ?";
        let last = |role: u8| self.value::<Option<u32>>(sql, params![subject.key, subject.area.word(), role]);
        Ok(last(0)?.max(last(1)?).flatten().unwrap_or(0))
    }

    /// Whether the map has the file at `path`, or has redacted it.
    pub fn knows(&self, path: &str) -> Result<bool> {
        let Some(RecordPath { subject, seq, hash, .. }) = RecordPath::parse(path) else { return Ok(false) };
        let sql = "SELECT 1 FROM records WHERE key = ?1 AND area = ?2 AND role IN (0, 1) AND seq = ?3 AND hash = ?4
            UNION ALL SELECT 1 FROM redacted WHERE path = ?5 UNION ALL SELECT 1 FROM problems WHERE path = ?5";
        self.exists(sql, params![subject.key, subject.area.word(), seq, hash.to_string(), path])
    }

    pub fn problems(&self) -> Result<Vec<Problem>> {
        self.every("SELECT path, cause FROM problems", [], |row| Ok(Problem { path: row.get(0)?, cause: row.get(1)? }))
    }

    pub fn has_newer_records(&self, subject: Subject) -> Result<bool> {
        self.exists("SELECT 1 FROM problems WHERE path > ?1 AND path < ?1 || '0' AND newer", [subject.folder()])
    }

    pub(super) fn records_from(&self, sql: &str, values: impl rusqlite::Params) -> Result<Vec<Record>> {
        self.files_from(sql, values)?.iter().map(|file| file.read().map_err(damaged)).collect()
    }

    fn files_from(&self, sql: &str, values: impl rusqlite::Params) -> Result<Vec<RecordFile>> {
        let rows: Vec<(String, Key, u32, String, String, String)> = self.every(sql, values, |row| row.try_into())?;
        let file = |(area, key, seq, kind, hash, text): (String, _, _, _, String, _)| {
            let subject = Subject::new(area.parse().map_err(damaged)?, key);
            let path = RecordPath { subject, seq, kind, hash: hash.parse().map_err(damaged)? };
            Ok(RecordFile { path: path.to_string(), text })
        };
        rows.into_iter().map(file).collect()
    }
}
