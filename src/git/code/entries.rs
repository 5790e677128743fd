//! The lists of files that git prints and reads with `-z`. A file's name need not be UTF-8.

use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::git::{Git, Oid, Repo, parse_oid};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mode(u32);

impl Mode {
    /// In `update-index --index-info`, it removes the entry.
    pub const ABSENT: Self = Self(0);
    pub const FILE: Self = Self(0o100_644);
    pub const SUBMODULE: Self = Self(0o160_000);

    pub fn is_file(self) -> bool {
        self != Self::ABSENT && self != Self::SUBMODULE
    }

    fn parse(octal: &str) -> Option<Self> {
        u32::from_str_radix(octal, 8).ok().map(Self)
    }
}

/// An entry of an index.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct IndexEntry {
    pub path: PathBuf,
    pub mode: Mode,
    pub id: Oid,
    /// Above 0, one side of a conflict.
    pub stage: u8,
    /// It has the skip-worktree bit, as in a sparse checkout.
    pub is_skipped: bool,
}

impl IndexEntry {
    pub fn new(path: impl Into<PathBuf>, mode: Mode, id: Oid) -> Self {
        Self { path: path.into(), mode, id, stage: 0, is_skipped: false }
    }

    /// A line of `ls-files --stage`, with or without the tag of `-t`.
    pub(super) fn parse(line: &[u8]) -> Result<Self> {
        let parse = || {
            let (words, name) = line.split_at(line.iter().position(|byte| *byte == b'\t')?);
            let mut words = str::from_utf8(words).ok()?.rsplit(' ');
            let (stage, id, mode) =
                (words.next()?.parse().ok()?, parse_oid(words.next()?)?, Mode::parse(words.next()?)?);
            Some(Self { path: path(&name[1..]).ok()?, mode, id, stage, is_skipped: words.next() == Some("S") })
        };
        parse().ok_or_else(|| unreadable(line))
    }
}

/// A file that differs between two trees, or between an index and its folder.
#[derive(Clone, Debug)]
pub struct Delta {
    pub path: PathBuf,
    pub old: (Mode, Oid),
    pub new: (Mode, Oid),
}

impl Git {
    pub(super) fn index_entries(self) -> Result<Vec<IndexEntry>> {
        fields(&self.args(["ls-files", "-z", "--stage", "-t"]).checked()?.stdout).map(IndexEntry::parse).collect()
    }

    /// Writes `entries` into the index, in their order.
    pub(super) fn put_entries(self, entries: &[IndexEntry]) -> Result<()> {
        if entries.is_empty() {
            return Ok(());
        }
        let line = |it: &IndexEntry| {
            [format!("{:o} {} {}\t", it.mode.0, it.id, it.stage).into_bytes(), nul_separated([&it.path])].concat()
        };
        let lines: Vec<_> = entries.iter().flat_map(line).collect();
        self.args(["update-index", "-z", "--index-info"]).input(lines).checked().map(drop)
    }

    /// Runs a `diff-tree` or a `diff-files`.
    pub(super) fn deltas(self) -> Result<Vec<Delta>> {
        let output = self.args(["-z", "--raw", "--no-abbrev", "--no-renames"]).checked()?;
        let delta = |[words, name]: &[&[u8]; 2]| {
            let words: Vec<_> = str::from_utf8(words).ok()?.trim_start_matches(':').split(' ').collect();
            let side = |at: usize| Mode::parse(words.get(at)?).zip(parse_oid(words.get(at + 2)?));
            Some(Delta { path: path(name).ok()?, old: side(0)?, new: side(1)? })
        };
        let fields: Vec<_> = fields(&output.stdout).collect();
        fields.as_chunks().0.iter().map(|pair| delta(pair).ok_or_else(|| unreadable(pair[0]))).collect()
    }

    /// Runs a `git config` that lists settings. One without a value is true.
    pub(in crate::git) fn settings(self, pattern: &str) -> Result<Vec<(String, String)>> {
        let listed = self.args(["-z", "--get-regexp", pattern]).output()?.text();
        let pairs = listed.split_terminator('\0').map(|it| it.split_once('\n').unwrap_or((it, "true")));
        Ok(pairs.map(|(key, value)| (key.to_owned(), value.to_owned())).collect())
    }
}

impl Repo {
    pub fn deltas(&self, old: Oid, new: Oid) -> Result<Vec<Delta>> {
        let git = self.git().args(["diff-tree", "-r", "--ignore-submodules=none"]);
        git.args([old.to_string(), new.to_string()]).deltas()
    }

    /// The settings whose keys match `pattern`: those in force, or those in the blob `file`.
    pub fn settings(&self, file: Option<Oid>, pattern: &str) -> Result<Vec<(String, String)>> {
        let in_file = file.map(|file| ["--no-includes".to_owned(), format!("--blob={file}")]);
        self.git().arg("config").args(in_file.into_iter().flatten()).settings(pattern)
    }

    /// Whether any file of `commit` has this line of text. It is not put on a command line, which other users can read.
    pub fn has_text(&self, commit: Oid, line: &str) -> Result<bool> {
        let git = self.git().args(["grep", "--quiet", "--no-recurse-submodules", "-F", "-f", "-"]);
        Ok(git.arg(commit.to_string()).input(line).output()?.succeeded())
    }

    /// Writes what `HEAD` has changed since `base` to `file`.
    pub fn write_diff(&self, base: &str, file: &Path) -> Result<()> {
        // With its own attributes, a change could mark its files as binary and so hide them.
        let git = self.git().env("GIT_ATTR_SOURCE", base);
        // The change's own setup has been in this repository, and may have configured commands.
        let git = git.env("GIT_ALLOW_PROTOCOL", "").args(self.unattended()).plain_diff();
        let git = git.args(["--submodule=short", "--patch-with-stat", "--output"]).arg(file);
        git.args(["--end-of-options", &format!("{base}...HEAD"), "--"]).checked().map(drop)
    }

    /// Has a partial clone fetch both sides of a difference, which git does for a count of its lines.
    pub fn bring_files(&self, old: Oid, new: Oid) -> Result<()> {
        if self.deltas(old, new)?.iter().all(|it| !it.old.0.is_file() || self.has_object(it.old.1)) {
            return Ok(());
        }
        let git = self.git().without_prompts().args(["diff-tree", "-r", "--shortstat"]);
        git.args([old.to_string(), new.to_string()]).checked().map(drop)
    }

    /// In a partial clone only the git program can bring a file that is missing.
    pub fn file(&self, id: Oid) -> Result<Vec<u8>> {
        self.blob(id).or_else(|_| Ok(self.git().args(["cat-file", "blob", &id.to_string()]).checked()?.stdout))
    }
}

/// `text` as a value, or the name of a subsection, in a config file.
pub fn config_value(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n"))
}

pub fn paths(listed: &[u8]) -> Result<Vec<PathBuf>> {
    fields(listed).map(path).collect()
}

pub fn nul_separated(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Vec<u8> {
    paths.into_iter().flat_map(|path| [path.as_ref().as_os_str().as_encoded_bytes(), b"\0"].concat()).collect()
}

pub(super) fn fields(listed: &[u8]) -> impl Iterator<Item = &[u8]> {
    listed.split(|byte| *byte == 0).filter(|field| !field.is_empty())
}

fn path(name: &[u8]) -> Result<PathBuf> {
    Ok(gix::path::from_byte_slice(name).map_err(|_| unreadable(name))?.to_owned())
}

fn unreadable(printed: &[u8]) -> Error {
    Error::internal(format!("cannot read what git printed: {:?}", String::from_utf8_lossy(printed)))
}
