//! Ranked search of items and memory.

use rusqlite::params;

use super::Map;
use super::columns::limit;
use super::records::FILE;
use crate::error::Result;
use crate::model::record::{Body, Kind, Record, Spec, Subject};
use crate::model::{Item, Key};

const MAX_WORDS: usize = 24;
/// Ranking reads every match, so a search with more than these is ordered by title and age instead.
const MAX_RANKED: usize = 1000;
/// Recall goes by the rarest words that together are in no more contexts than these.
const MAX_RECALLED: usize = 200;
/// Counting a word costs a look-up, so only the first few compete.
const MAX_COUNTED: usize = 8;

#[derive(Debug, Clone)]
pub struct Hit {
    pub subject: Subject,
    /// `None` where the item itself matched.
    pub memory: Option<Record>,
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
        if matches!(body, Body::Context(_)) {
            self.execute("INSERT INTO recall (rowid, title, text) VALUES (?, ?, ?)", params![doc, title, text])?;
        }
        self.execute("INSERT INTO words (rowid, title, text) VALUES (?, ?, ?)", params![doc, title, text])
    }

    /// What has every word of `query`. Failing that, the last word may be the start of one.
    pub fn search(&self, query: &str, most: usize) -> Result<Vec<Hit>> {
        let words = phrases(query).collect::<Vec<_>>().join(" ");
        for query in [words.clone(), format!("{words}*")].iter().filter(|_| !words.is_empty()) {
            match self.matches("words", query, MAX_RANKED + 1)? {
                0 => {}
                1..=MAX_RANKED => return self.hits(self.best("words", query, most)?),
                _ => return self.hits(self.newest(query, most)?),
            }
        }
        Ok(Vec::new())
    }

    /// The contexts that have most in common with `text`.
    pub fn recall(&self, text: &str, most: usize) -> Result<Vec<Hit>> {
        let count = "SELECT count(*) FROM (SELECT 1 FROM records WHERE kind = 'context' LIMIT ?)";
        // Short words match nearly everything. The length includes two quotes.
        let words: Vec<_> = phrases(text).filter(|phrase| phrase.len() > 5).collect();
        let words = match self.value::<u32>(count, [MAX_RECALLED as u32 + 1])?.unwrap_or(0) as usize {
            0 => Vec::new(),
            1..=MAX_RECALLED => words,
            _ => self.rarest(words)?,
        };
        if words.is_empty() { Ok(Vec::new()) } else { self.hits(self.best("recall", &words.join(" OR "), most)?) }
    }

    fn rarest(&self, words: Vec<String>) -> Result<Vec<String>> {
        let count = |word: String| Ok((self.matches("recall", &word, MAX_RECALLED + 1)?, word));
        let (mut counted, mut total) = (words.into_iter().take(MAX_COUNTED).map(count).collect::<Result<Vec<_>>>()?, 0);
        counted.sort();
        counted.retain(|(count, _)| {
            total += count;
            *count > 0 && total <= MAX_RECALLED
        });
        Ok(counted.into_iter().map(|(_, word)| word).collect())
    }

    /// How many documents match, counted no further than `most`.
    fn matches(&self, index: &str, query: &str, most: usize) -> Result<usize> {
        let sql = format!("SELECT count(*) FROM (SELECT 1 FROM {index} WHERE {index} MATCH ? LIMIT ?)");
        Ok(self.value::<u32>(&sql, params![query, limit(Some(most))])?.unwrap_or(0) as usize)
    }

    fn best(&self, index: &str, query: &str, most: usize) -> Result<Vec<Scored>> {
        let sql = format!(
            "SELECT rowid, -bm25({index}, 4.0) AS score FROM {index} WHERE {index} MATCH ? ORDER BY score DESC LIMIT ?"
        );
        self.every(&sql, params![query, limit(Some(most))], |row| row.try_into())
    }

    /// Matches in a title score 1 and come first. The rest score 0.
    fn newest(&self, query: &str, most: usize) -> Result<Vec<Scored>> {
        let (in_title, mut found) = (format!("title : ({query})"), Vec::new());
        for (query, score) in [(in_title.clone(), 1.0), (format!("({query}) NOT {in_title}"), 0.0)] {
            let sql = "SELECT rowid FROM words WHERE words MATCH ? ORDER BY rowid DESC LIMIT ?";
            let docs = self.values::<i64>(sql, params![query, limit(Some(most - found.len()))])?;
            found.extend(docs.into_iter().map(|doc| (doc, score)));
        }
        Ok(found)
    }

    fn hits(&self, found: Vec<Scored>) -> Result<Vec<Hit>> {
        let (sql, mut hits) = (format!("{FILE} WHERE doc = ?"), Vec::new());
        for (doc, score) in found {
            // Most hits are items, whose records need not be read.
            if let Some(key) =
                self.value::<Key>("SELECT key FROM records WHERE doc = ? AND kind = ?", params![doc, Spec::NAME])?
            {
                hits.push(Hit { subject: key.into(), memory: None, score });
                continue;
            }
            for record in self.records_from(&sql, [doc])? {
                hits.push(Hit {
                    subject: record.subject,
                    memory: record.body.searchable().is_some().then_some(record),
                    score,
                });
            }
        }
        Ok(hits)
    }
}

/// A document and its score.
type Scored = (i64, f64);
