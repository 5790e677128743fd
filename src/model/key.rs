//! Identity: a key of 50 bits, and the readable id made from it.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use sha2::{Digest, Sha256};

/// Crockford's alphabet, which has no letters that pass for digits.
const ALPHABET: &[u8; 32] = b"0123456789abcdefghjkmnpqrstvwxyz";
const LENGTH: usize = 10;
const SLUG_LENGTH: usize = 24;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key(u64);

super::as_text!(Key);

impl Key {
    /// Keeps the low 50 bits.
    pub const fn from_bits(bits: u64) -> Self {
        Self(bits & ((1 << (5 * LENGTH)) - 1))
    }

    pub fn bits(self) -> u64 {
        self.0
    }

    /// The key that every clone computes for one source.
    pub fn derived(source: &[&str]) -> Self {
        let mut hasher = Sha256::new();
        for part in source {
            hasher.update((part.len() as u64).to_be_bytes());
            hasher.update(part);
        }
        Self::from_bits(hasher.finalize()[..8].iter().fold(0, |bits, byte| bits << 8 | u64::from(*byte)))
    }

    /// What people see and type: a slug of the title, then the key.
    pub fn id(self, title: &str) -> String {
        match slug(title) {
            slug if slug.is_empty() => self.to_string(),
            slug => format!("{slug}-{self}"),
        }
    }

    /// The key at the end of an id, which outlives a change of title.
    pub fn of_id(id: &str) -> Option<Self> {
        id.rsplit('-').next()?.parse().ok()
    }

    /// The keys that start with `prefix`.
    pub fn range(prefix: &str) -> Option<RangeInclusive<Self>> {
        let padded = |filler: &str| format!("{prefix}{}", filler.repeat(LENGTH.saturating_sub(prefix.len()))).parse();
        (!prefix.is_empty()).then_some(padded("0").ok()?..=padded("z").ok()?)
    }
}

/// The first words of `title`, safe in a shell, a path, a URL and a ref name.
pub fn slug(title: &str) -> String {
    let mut slug = String::new();
    for word in title.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()) {
        if !slug.is_empty() {
            if slug.len() + 1 + word.len() > SLUG_LENGTH {
                break;
            }
            slug.push('-');
        }
        slug.push_str(&word[..word.len().min(SLUG_LENGTH)].to_ascii_lowercase());
    }
    slug
}

impl fmt::Display for Key {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let letter = |place: usize| char::from(ALPHABET[(self.0 >> (5 * place)) as usize & 31]);
        formatter.pad(&(0..LENGTH).rev().map(letter).collect::<String>())
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl FromStr for Key {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let digit = |letter: u8| ALPHABET.iter().position(|it| *it == letter);
        let bits = (text.len() == LENGTH).then(|| text.bytes().try_fold(0, |bits, it| Some(bits << 5 | digit(it)?)));
        bits.flatten().map(|bits| Self(bits as u64)).ok_or("a key is ten letters and digits")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_gives_its_key_back_whatever_the_title() {
        let key = Key::derived(&["list", "1"]);
        for title in ["Add the --lang flag", "日本語", "", "-rf /", &"x".repeat(99)] {
            let id = key.id(title);
            assert_eq!(Key::of_id(&id), Some(key));
            assert!(!id.starts_with('-') && id.len() <= 35, "{id}");
        }
    }

    #[test]
    fn sources_that_join_to_one_text_differ() {
        assert_ne!(Key::derived(&["ab", "c"]), Key::derived(&["a", "bc"]));
    }
}
