//! A patch file by file, cut to size so that no file hides another.

use std::fmt;

use super::prelude::*;

const HEADER: &str = "diff --git ";

/// What a patch says of one file.
#[derive(Debug)]
pub struct Section<'a> {
    pub path: String,
    pub text: &'a str,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct ChangedFile {
    pub path: String,
    /// Lines. Both are null for a binary file, and for one that was not compared.
    pub added: Option<usize>,
    pub removed: Option<usize>,
    /// Whether the diff has all of it. If not, ask for it as `file`.
    pub shown: bool,
}

pub struct Excerpt {
    pub text: String,
    /// Every file of the patch.
    pub files: Vec<ChangedFile>,
    /// Some of what was asked for did not fit.
    pub truncated: bool,
}

pub fn sections(patch: &str) -> Vec<Section<'_>> {
    let is_line_start = |at: &usize| *at == 0 || patch.as_bytes()[at - 1] == b'\n';
    let mut starts: Vec<_> = patch.match_indices(HEADER).map(|(at, _)| at).filter(is_line_start).collect();
    // A file that became a link has two headers.
    starts.dedup_by_key(|at| patch[*at..].lines().next());
    let ends = starts.iter().skip(1).copied().chain([patch.len()]);
    let texts = starts.iter().zip(ends).map(|(start, end)| &patch[*start..end]);
    texts.map(|text| Section { path: path_of(text), text }).collect()
}

fn path_of(section: &str) -> String {
    let mut head = section.lines().take_while(|line| !line.starts_with("@@ "));
    let paths = head.next().and_then(|line| line.strip_prefix(HEADER)).unwrap_or_default();
    if let Some(path) = head.find_map(|line| line.strip_prefix("rename to ").or(line.strip_prefix("copy to "))) {
        return unquoted(path);
    }
    // The two halves name one file.
    let path = unquoted(paths.get(paths.len() / 2 + 1..).unwrap_or(paths));
    path.strip_prefix("b/").unwrap_or(&path).to_owned()
}

/// Git quotes a path that has a quote, a backslash or a control character in it.
fn unquoted(path: &str) -> String {
    let Some(inner) = path.strip_prefix('"').and_then(|it| it.strip_suffix('"')) else { return path.to_owned() };
    let (mut letters, mut plain) = (inner.chars(), String::new());
    while let Some(letter) = letters.next() {
        plain.push(match (letter == '\\').then(|| letters.next()).flatten() {
            None => letter,
            Some(first @ '0'..='7') => {
                let digits = [first].into_iter().chain(letters.by_ref().take(2)).collect::<String>();
                u8::from_str_radix(&digits, 8).map_or(char::REPLACEMENT_CHARACTER, char::from)
            }
            Some(escaped) => "abtnvfr".find(escaped).map_or(escaped, |at| char::from(7 + at as u8)),
        });
    }
    plain
}

impl ChangedFile {
    pub fn not_compared(path: &str) -> Self {
        Self { path: path.to_owned(), added: None, removed: None, shown: false }
    }
}

impl From<&Section<'_>> for ChangedFile {
    fn from(section: &Section) -> Self {
        let (mut added, mut removed, mut is_in_hunk, mut is_binary) = (0, 0, false, false);
        for line in section.text.lines() {
            match line.as_bytes().first() {
                Some(b'@') => is_in_hunk = true,
                Some(b'd') => is_in_hunk = false,
                Some(b'B') => is_binary = true,
                Some(b'+') if is_in_hunk => added += 1,
                Some(b'-') if is_in_hunk => removed += 1,
                _ => {}
            }
        }
        let (added, removed) = (!is_binary).then_some((added, removed)).unzip();
        Self { path: section.path.clone(), added, removed, shown: false }
    }
}

impl fmt::Display for ChangedFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.added.zip(self.removed) {
            Some((added, removed)) => write!(f, "{} (+{added} -{removed})", self.path),
            None => f.write_str(&self.path),
        }
    }
}

impl Excerpt {
    /// Whole files, of which the largest are left out first. A file that is alone is cut off instead.
    pub fn of(patch: &str, only: Option<&str>, max_bytes: usize) -> Self {
        let sections = sections(patch);
        let mut files: Vec<_> = sections.iter().map(ChangedFile::from).collect();
        let mut wanted: Vec<_> = (0..files.len()).filter(|at| only.is_none_or(|it| it == files[*at].path)).collect();
        let summary = &patch[..patch.len() - sections.iter().map(|it| it.text.len()).sum::<usize>()];
        let has_room = patch.len() <= max_bytes || summary.len() <= max_bytes / 4;
        let mut text = if only.is_none() && has_room { summary.to_owned() } else { String::new() };

        let mut room = max_bytes - text.len();
        wanted.sort_by_key(|at| sections[*at].text.len());
        for at in &wanted {
            let Some(left) = room.checked_sub(sections[*at].text.len()) else { break };
            (room, files[*at].shown) = (left, true);
        }
        text.extend(sections.iter().zip(&files).filter(|(_, file)| file.shown).map(|(section, _)| section.text));
        let is_whole = wanted.iter().all(|at| files[*at].shown);
        if let ([alone], false) = (&wanted[..], is_whole) {
            text += &sections[*alone].text[..sections[*alone].text.floor_char_boundary(room)];
        }
        Self { text, files, truncated: !is_whole || (only.is_none() && !has_room) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn added(path: &str, lines: usize) -> String {
        let head = format!("diff --git a/{path} b/{path}\n--- /dev/null\n+++ b/{path}\n@@ -0,0 +1,{lines} @@\n");
        head + &"+diff --git é\n".repeat(lines)
    }

    #[test]
    fn every_size_names_every_file_and_keeps_to_its_limit() {
        let patch = format!(" a summary\n\n{}{}{}", added("a", 2), added("huge", 40), added("z", 1));
        for max_bytes in 0..=patch.len() {
            let Excerpt { text, files, truncated } = Excerpt::of(&patch, None, max_bytes);
            let named: Vec<_> = files.iter().map(ToString::to_string).collect();
            assert_eq!(named, ["a (+2 -0)", "huge (+40 -0)", "z (+1 -0)"]);
            assert!(text.len() <= max_bytes && truncated == (text != patch));
            assert!(max_bytes < 200 || text.ends_with(&added("z", 1)), "{max_bytes}");
            let alone = Excerpt::of(&patch, Some("huge"), max_bytes);
            assert!(alone.text.len() <= max_bytes && added("huge", 40).starts_with(&alone.text));
            assert_eq!(alone.truncated, alone.text != added("huge", 40));
        }
    }

    #[test]
    fn paths_are_read_as_git_writes_them() {
        let patch = "diff --git a/a b/c b/a b/c\n\
            diff --git \"a/t\\t\\\"\\033\" \"b/t\\t\\\"\\033\"\nBinary files differ\n\
            diff --git a/x b/long\nrename from x\nrename to long\n\
            diff --git a/l b/l\n--- a/l\n@@ -1 +0,0 @@\n-text\ndiff --git a/l b/l\n+++ b/l\n@@ -0,0 +1 @@\n+link\n";
        let named: Vec<_> = sections(patch).iter().map(|it| ChangedFile::from(it).to_string()).collect();
        assert_eq!(named, ["a b/c (+0 -0)", "t\t\"\u{1b}", "long (+0 -0)", "l (+1 -1)"]);
    }
}
