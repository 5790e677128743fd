//! Names that come from the map and reach git. Each is checked as it is read.

use std::fmt;
use std::ops::Deref;

use serde::{Deserialize, Serialize};

/// A full commit id.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Commit(String);

impl Commit {
    pub fn short(&self) -> &str {
        &self.0[..8]
    }
}

impl TryFrom<String> for Commit {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let is_id = matches!(text.len(), 40 | 64) && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
        if is_id { Ok(Self(text)) } else { Err(format!("{text:?} is not a commit id")) }
    }
}

impl Deref for Commit {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Commit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// The branch of a change: `planr/` and one plain word. Where that cannot be used, `planr.2/` and so on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Branch {
    number: u16,
    word: String,
}

impl Branch {
    /// `id` is an item's id; whatever a ref or a folder could not be named with is left out.
    pub fn of(id: &str) -> Self {
        let word: String = id.chars().filter(|letter| is_plain(*letter)).collect();
        Self { number: 1, word: word.trim_start_matches('-').to_owned() }
    }

    /// The part after the slash, which also names the change's folder.
    pub fn word(&self) -> &str {
        &self.word
    }

    pub fn full(&self) -> String {
        format!("refs/heads/{self}")
    }

    pub fn first(&self) -> Self {
        Self { number: 1, ..self.clone() }
    }

    pub fn next(&self) -> Self {
        Self { number: self.number.saturating_add(1), ..self.clone() }
    }
}

fn is_plain(letter: char) -> bool {
    letter.is_ascii_lowercase() || letter.is_ascii_digit() || letter == '-'
}

impl TryFrom<String> for Branch {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let parse = || {
            let (folder, word) = text.split_once('/')?;
            let number = if folder == "planr" { 1 } else { folder.strip_prefix("planr.")?.parse().ok()? };
            let is_word = (1..200).contains(&word.len()) && word.chars().all(is_plain);
            Some(Self { number, word: word.to_owned() }).filter(|branch| is_word && branch.to_string() == text)
        };
        parse().ok_or_else(|| format!("{text:?} is not the branch of a change"))
    }
}

impl From<Branch> for String {
    fn from(branch: Branch) -> Self {
        branch.to_string()
    }
}

impl fmt::Display for Branch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.number {
            1 => write!(f, "planr/{}", self.word),
            number => write!(f, "planr.{number}/{}", self.word),
        }
    }
}

/// Whether `path` is relative, stays in the repository, and keeps out of `.git`.
pub(super) fn is_inner_path(path: &str) -> bool {
    let mut parts = path.trim_end_matches('/').split(['/', '\\']);
    !path.contains(char::is_control)
        && parts.all(|part| !matches!(part, "" | "." | "..") && !part.eq_ignore_ascii_case(".git"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_plain_names_are_read() {
        for text in [
            "main",
            "planr/",
            "planr/../main",
            "planr/a/b",
            "planr/a b",
            "planr.x/a",
            "planr.+2/a",
            "planr/a:refs/heads/main",
        ] {
            assert!(Branch::try_from(text.to_owned()).is_err(), "{text}");
        }
        assert_eq!(Branch::of("größe-k3").full(), "refs/heads/planr/gre-k3");
        for text in ["HEAD", "--all", "abc123", &"G".repeat(40)] {
            assert!(Commit::try_from(text.to_owned()).is_err(), "{text}");
        }
    }
}
