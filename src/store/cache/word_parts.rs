//! Finding a word inside a longer one, as `hook` in `webhook`, by an index of the endings of all distinct words.

use super::Map;
use crate::error::Result;

/// Shorter parts are in too many words to mean anything.
const MIN_LETTERS: usize = 3;
const MAX_LETTERS: usize = 48;
/// With more digits it is a number or a hash, and those would fill the index.
const MAX_DIGITS: usize = 2;
/// A part stands for no more words than these.
const MAX_WHOLES: u32 = 64;

impl Map<'_> {
    pub(super) fn index_parts(&self, text: &str) -> Result<()> {
        let is_word = |word: &&str| {
            (MIN_LETTERS + 1..=MAX_LETTERS).contains(&word.chars().count())
                && word.chars().filter(|letter| letter.is_numeric()).count() <= MAX_DIGITS
        };
        let mut seen = self.indexed_words.borrow_mut();
        for word in text.to_lowercase().split(|letter: char| !letter.is_alphanumeric()).filter(is_word) {
            if seen.contains(word) {
                continue;
            }
            seen.insert(word.to_owned());
            if !self.exists("SELECT 1 FROM word_parts WHERE ending = ?1 AND word = ?1", [word])? {
                for (at, _) in word.char_indices().rev().skip(MIN_LETTERS - 1) {
                    self.execute("INSERT INTO word_parts VALUES (?, ?)", [&word[at..], word])?;
                }
            }
        }
        Ok(())
    }

    /// The longer words that have `part` in them.
    pub(super) fn words_with(&self, part: &str) -> Result<Vec<String>> {
        if part.chars().count() < MIN_LETTERS {
            return Ok(Vec::new());
        }
        let sql =
            "SELECT word FROM word_parts WHERE ending >= ?1 AND ending < ?1 || char(1114111) AND word != ?1 LIMIT ?2";
        self.values(sql, rusqlite::params![part.to_lowercase(), MAX_WHOLES])
    }
}
