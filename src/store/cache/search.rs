//! Ranked search of items and memory.

use rusqlite::params;

use super::columns::{limit, unsettled};
use super::records::FILE;
use super::{ItemFilter, Map};
use crate::error::Result;
use crate::model::record::{Body, Kind, Record, Spec, Subject};
use crate::model::{Item, Key, spaced, title_words};

const MAX_WORDS: usize = 24;
/// Ranking reads every match, so a search with more than these is ordered by title and age instead.
const MAX_RANKED: usize = 1000;
/// Recall goes by the rarest words that together are in no more contexts than these.
const MAX_RECALLED: usize = 200;
/// Counting a word costs a look-up, so only the first few compete.
const MAX_COUNTED: usize = 8;

/// Items with a title like another are sought among this many of the latest that share a rare word with it.
const MAX_ALIKE: u32 = 20;

#[derive(Debug, Clone)]
pub struct Hit {
    pub subject: Subject,
    /// `None` where the item itself matched.
    pub memory: Option<Record>,
    /// Higher is better.
    pub score: f64,
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split_whitespace().filter(|word| word.contains(char::is_alphanumeric)).take(MAX_WORDS)
}

/// In quotes, so that no text is taken for the query language.
fn phrase(word: &str) -> String {
    format!("\"{}\"", spaced(word).replace(['"', '\0'], " "))
}

fn phrases(text: &str) -> impl Iterator<Item = String> {
    words(text).map(phrase)
}

impl Map<'_> {
    pub(super) fn index_item(&self, doc: i64, item: &Item) -> Result<()> {
        let before: Option<Option<i64>> = self.value("SELECT doc FROM items WHERE key = ?", [item.key])?;
        before.flatten().map(|old| self.execute("DELETE FROM words WHERE rowid = ?", [old])).transpose()?;
        let spec = &item.spec;
        let text = [&spec.description].into_iter().chain(&spec.labels).chain(&spec.alias).chain(&spec.files);
        let text = text.map(String::as_str).collect::<Vec<_>>().join("\n");
        self.index(doc, &spaced(&spec.title), &spaced(&text))
    }

    pub(super) fn index_memory(&self, doc: i64, body: &Body) -> Result<()> {
        let Some((title, text)) = body.searchable() else { return Ok(()) };
        let (title, text) = (spaced(title), spaced(&text));
        if matches!(body, Body::Context(_)) {
            self.execute("INSERT INTO recall (rowid, title, text) VALUES (?, ?, ?)", params![doc, title, text])?;
        }
        self.index(doc, &title, &text)
    }

    fn index(&self, doc: i64, title: &str, text: &str) -> Result<()> {
        self.index_parts(title).and_then(|()| self.index_parts(text))?;
        self.execute("INSERT INTO words (rowid, title, text) VALUES (?, ?, ?)", params![doc, title, text])
    }

    /// What has every word of `query`, and after that what has some only inside longer words.
    pub fn search(&self, query: &str, most: usize) -> Result<Vec<Hit>> {
        let whole = phrases(query).collect::<Vec<_>>().join(" ");
        if whole.is_empty() {
            return Ok(Vec::new());
        }
        let mut found = self.ranked(&whole, most)?;
        if found.len() < most {
            let ceiling = found.last().map_or(f64::INFINITY, |(_, score)| *score);
            let mut inside = self.ranked(&self.widened(query)?, most)?;
            inside.retain(|(doc, _)| found.iter().all(|(known, _)| known != doc));
            found.extend(inside.into_iter().map(|(doc, score)| (doc, score.min(ceiling))));
            found.truncate(most);
        }
        self.hits(found)
    }

    /// A query for each word or a longer one that has it. Failing that, the last may be the start of any word.
    fn widened(&self, query: &str) -> Result<String> {
        let choices = |word| {
            let longer = self.words_with(word)?;
            let all = Vec::from_iter(longer.iter().map(|word| phrase(word)).chain([phrase(word)]));
            Ok(format!("({})", all.join(" OR ")))
        };
        let widened = words(query).map(choices).collect::<Result<Vec<_>>>()?.join(" AND ");
        let is_found = self.matches("words", &widened, 1)? > 0;
        Ok(if is_found { widened } else { format!("{}*", phrases(query).collect::<Vec<_>>().join(" ")) })
    }

    fn ranked(&self, query: &str, most: usize) -> Result<Vec<Scored>> {
        match self.matches("words", query, MAX_RANKED + 1)? {
            0 => Ok(Vec::new()),
            1..=MAX_RANKED => self.best("words", query, most),
            _ => self.newest(query, most),
        }
    }

    /// The items that pass `filter` and have every word of `query` in their own text, the last reworded first.
    pub fn items_with(&self, query: &str, filter: &ItemFilter, most: usize) -> Result<Vec<Key>> {
        if words(query).next().is_none() {
            return Ok(Vec::new());
        }
        let mut all = filter.conditions_on_one()?;
        all.given("words MATCH ?", Some(self.widened(query)?));
        let sql =
            format!("SELECT items.key FROM {ITEMS_OF_WORDS} AND {} ORDER BY words.rowid DESC LIMIT {most}", all.sql());
        self.values(&sql, all.values())
    }

    /// The ids and titles of a few other open items that may say the same as `item`.
    pub fn open_items_like(&self, item: &Item) -> Result<Vec<(String, String)>> {
        let (id, open, mut words) = (item.id(), unsettled(), title_words(&item.spec.title));
        let slug = id.rsplit_once('-').map_or("", |(slug, _)| slug);
        let sql = "SELECT key FROM items WHERE id > ?1 || '-' AND id < ?1 || '.' LIMIT ?2";
        let mut keys: Vec<Key> = self.values(sql, params![slug, MAX_ALIKE])?;
        words.sort_by_key(|word| std::cmp::Reverse(word.len()));
        let count = |word: &String| Ok((self.matches("words", &phrase(word), 2 * MAX_ALIKE as usize)?, phrase(word)));
        let mut counted = words.iter().take(MAX_COUNTED).map(count).collect::<Result<Vec<_>>>()?;
        counted.sort();
        // A word that is there once is the item's own.
        for (_, word) in counted.iter().filter(|(count, _)| *count > 1).take(2) {
            let sql = "SELECT key FROM records
                WHERE doc IN (SELECT rowid FROM words WHERE words MATCH ? ORDER BY rowid DESC LIMIT ?)";
            keys.extend(self.values::<Key>(sql, params![word, MAX_ALIKE])?);
        }
        keys.sort();
        keys.dedup();
        let sql = format!(
            "SELECT id, item ->> '$.spec.title' FROM items JOIN folds USING (key) WHERE key = ? AND +status IN ({open}) AND item ->> '$.spec.title' IS NOT NULL"
        );
        let others = keys.into_iter().filter(|key| *key != item.key);
        others.filter_map(|key| self.first(&sql, [key], |row| row.try_into()).transpose()).collect()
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
                if record.body.is_memory() && self.is_undone(record.id)? {
                    continue;
                }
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

/// Each match that is an item's own text, with that item.
const ITEMS_OF_WORDS: &str = "words CROSS JOIN items NOT INDEXED
    WHERE items.key = (SELECT key FROM records WHERE records.doc = words.rowid) AND items.doc = words.rowid";

/// A document and its score.
type Scored = (i64, f64);
