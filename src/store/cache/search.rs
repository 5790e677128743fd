//! Ranked search of items and memory.

use rusqlite::params;

use super::Map;
use super::columns::limit;
use super::records::FILE;
use crate::error::Result;
use crate::model::Item;
use crate::model::record::{Body, Record};

const MAX_WORDS: usize = 24;

#[derive(Debug, Clone)]
pub struct Hit {
    /// A piece of memory, or the record that last worded an item.
    pub record: Record,
    /// Higher is better.
    pub score: f64,
}

/// Each word in quotes, so that no text is taken for the query language.
fn phrases(text: &str) -> impl Iterator<Item = String> {
    let words = text.split_whitespace().filter(|word| word.contains(char::is_alphanumeric));
    words.map(|word| format!("\"{}\"", word.replace(['"', '\0'], " "))).take(MAX_WORDS)
}

impl Map<'_> {
    pub(super) fn index_item(&self, doc: i64, item: &Item) -> Result<()> {
        let before: Option<Option<i64>> = self.value("SELECT doc FROM items WHERE key = ?", [item.key])?;
        before.flatten().map(|old| self.execute("DELETE FROM words WHERE rowid = ?", [old])).transpose()?;
        let spec = &item.spec;
        let text = [&spec.description].into_iter().chain(&spec.labels).chain(&spec.alias).chain(&spec.files);
        let text = text.map(String::as_str).collect::<Vec<_>>().join("\n");
        self.execute("INSERT INTO words (rowid, title, text) VALUES (?, ?, ?)", params![doc, spec.title, text])
    }

    pub(super) fn index_memory(&self, doc: i64, body: &Body) -> Result<()> {
        let Some((title, text)) = body.searchable() else { return Ok(()) };
        let column = if matches!(body, Body::Context(_)) { "context" } else { "text" };
        self.execute(&format!("INSERT INTO words (rowid, title, {column}) VALUES (?, ?, ?)"), params![doc, title, text])
    }

    /// What has every word of `query`. Failing that, the last word may be the start of one.
    pub fn search(&self, query: &str, most: usize) -> Result<Vec<Hit>> {
        let query = phrases(query).collect::<Vec<_>>().join(" ");
        match self.hits(&query, most)? {
            none if none.is_empty() && !query.is_empty() => self.hits(&format!("{query}*"), most),
            hits => Ok(hits),
        }
    }

    /// The contexts that have most in common with `text`.
    pub fn recall(&self, text: &str, most: usize) -> Result<Vec<Hit>> {
        if !self.exists("SELECT 1 FROM records WHERE kind = 'context'", [])? {
            return Ok(Vec::new());
        }
        // Short words match nearly everything. The quotes count two.
        let words: Vec<_> = phrases(text).filter(|phrase| phrase.len() > 5).collect();
        if words.is_empty() { Ok(Vec::new()) } else { self.hits(&format!("context : ({})", words.join(" OR ")), most) }
    }

    fn hits(&self, query: &str, most: usize) -> Result<Vec<Hit>> {
        if query.is_empty() {
            return Ok(Vec::new());
        }
        let sql = "SELECT rowid, -bm25(words, 4.0) AS score FROM words WHERE words MATCH ? ORDER BY score DESC LIMIT ?";
        let values = params![query, limit(Some(most))];
        let mut hits = Vec::new();
        for (doc, score) in self.every::<(i64, f64)>(sql, values, |row| row.try_into())? {
            let records = self.records_from(&format!("{FILE} WHERE doc = ?"), [doc])?;
            hits.extend(records.into_iter().map(|record| Hit { record, score }));
        }
        Ok(hits)
    }
}
