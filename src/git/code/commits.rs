//! How commits of code relate.

use gix::objs::{CommitRef, Kind};

use crate::error::{Error, Result};
use crate::git::{Oid, Repo, parse_oid};

impl Repo {
    pub fn parents(&self, commit: Oid) -> Result<Vec<Oid>> {
        let data = self.object(commit, Kind::Commit)?;
        Ok(CommitRef::from_bytes(&data, commit.kind())?.parents().collect())
    }

    pub fn message(&self, commit: Oid) -> Result<String> {
        let data = self.object(commit, Kind::Commit)?;
        Ok(CommitRef::from_bytes(&data, commit.kind())?.message.to_string())
    }

    pub fn is_signed(&self, commit: Oid) -> Result<bool> {
        let data = self.object(commit, Kind::Commit)?;
        let headers = CommitRef::from_bytes(&data, commit.kind())?.extra_headers;
        Ok(headers.iter().any(|(name, _)| name.starts_with(b"gpgsig")))
    }

    /// `None` if they share no history, or a shallow clone does not have it.
    pub fn merge_base(&self, one: Oid, other: Oid) -> Result<Option<Oid>> {
        // The usual cases need no process.
        if one == other || self.parents(other)?.contains(&one) {
            return Ok(Some(one));
        }
        if self.parents(one)?.contains(&other) {
            return Ok(Some(other));
        }
        let output = self.git().args(["merge-base", &one.to_string(), &other.to_string()]).output()?;
        match output.status {
            Some(0 | 1) => Ok(parse_oid(&output.text())),
            _ => Err(Error::internal(format!("cannot relate {one} to {other}: {}", output.cause()))),
        }
    }

    /// Whether `commit` is `tip` or one of its ancestors.
    pub fn contains(&self, tip: Oid, commit: Oid) -> Result<bool> {
        Ok(self.has_object(commit) && self.merge_base(commit, tip)? == Some(commit))
    }

    pub fn is_shallow(&self) -> bool {
        self.common_dir().join("shallow").exists()
    }

    /// The commits that `tip` has and `known` lacks, newest first.
    pub fn commits_between(&self, known: Oid, tip: Oid) -> Result<Vec<Oid>> {
        self.rev_list(&[&format!("{known}..{tip}")])
    }

    /// Those of them whose message has this very line.
    pub fn commits_saying(&self, line: &str, known: Oid, tip: Oid) -> Result<Vec<Oid>> {
        self.rev_list(&[
            "--extended-regexp",
            &format!("--grep=^{}$", regex::escape(line).replace(r"\-", "-")),
            &format!("{known}..{tip}"),
        ])
    }

    /// Those of them that were committed under this name.
    pub fn commits_by(&self, committer: &str, known: Oid, tip: Oid) -> Result<Vec<Oid>> {
        self.rev_list(&["--fixed-strings", &format!("--committer={committer} <"), &format!("{known}..{tip}")])
    }

    /// The commits that a ref has been at, newest first.
    pub fn reflog(&self, name: &str) -> Result<Vec<Oid>> {
        self.rev_list(&["--walk-reflogs", name])
    }

    /// The values of the trailer `key` in the commits that `tip` has and `known` lacks.
    pub fn trailers(&self, key: &str, known: Option<Oid>, tip: Oid) -> Result<Vec<String>> {
        let format = format!("--format=%(trailers:key={},valueonly)", key.trim_end_matches(':'));
        let git = self.git().args(["log", "--no-show-signature", &format, &tip.to_string()]);
        Ok(git
            .args(known.map(|known| format!("^{known}")))
            .arg("--")
            .run()?
            .split_whitespace()
            .map(String::from)
            .collect())
    }

    pub(super) fn rev_list(&self, arguments: &[&str]) -> Result<Vec<Oid>> {
        Ok(self.git().arg("rev-list").args(arguments).arg("--").run()?.lines().filter_map(parse_oid).collect())
    }
}

pub fn is_branch_name(name: &str) -> bool {
    !name.starts_with('-') && gix::refs::FullName::try_from(format!("refs/heads/{name}")).is_ok()
}
