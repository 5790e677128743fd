//! Listing a repository's refs, and what its history says of a file.

use super::{Git, Oid, Repo, parse_oid};
use crate::error::{Error, Result};

#[derive(Debug, Clone)]
pub struct Described {
    pub id: Oid,
    pub message: String,
}

impl Repo {
    /// The full names of the refs under these prefixes, or that match these globs.
    pub fn ref_names(&self, patterns: &[&str]) -> Result<Vec<String>> {
        let listed = self.git().args(["for-each-ref", "--format=%(refname)"]).args(patterns).run()?;
        Ok(listed.lines().map(str::to_owned).collect())
    }

    pub fn drop_reflog(&self, name: &str) -> Result<()> {
        if let Some(table) = &self.reftable {
            return table.drop_reflog(self, name);
        }
        let log = self.common_dir().join("logs").join(name);
        if log.is_file() { Ok(std::fs::remove_file(log)?) } else { Ok(()) }
    }

    pub fn describe(&self, commit: Oid) -> Result<Vec<Described>> {
        self.log(&["--max-count=1", &commit.to_string(), "--"])
    }

    /// The commits that changed a file or a folder, newest first. `path` is from the top of the checkout.
    pub fn commits_changing(&self, path: &str) -> Result<Vec<Described>> {
        if self.head().is_none() { Ok(Vec::new()) } else { self.log(&["--follow", "HEAD", "--", path]) }
    }

    /// The last `most` commits that `tip` has and `known` lacks, of those that changed any of `paths`.
    pub fn commits_touching(&self, known: Oid, tip: Oid, paths: &[String], most: usize) -> Result<Vec<Described>> {
        let (count, range) = (format!("--max-count={most}"), format!("{known}..{tip}"));
        self.log(&Vec::from_iter(
            ["--no-merges", &count, &range, "--"].into_iter().chain(paths.iter().map(String::as_str)),
        ))
    }

    fn log(&self, arguments: &[&str]) -> Result<Vec<Described>> {
        let said = self.literal().args(["log", "-z", "--no-show-signature", "--format=%H %B"]).args(arguments).run()?;
        let commits = said.split('\0').filter_map(|entry| entry.split_once(' '));
        Ok(commits.filter_map(|(id, text)| Some(Described { id: parse_oid(id)?, message: text.to_owned() })).collect())
    }

    /// The commit that last changed a line of a file in the checkout; `None` if that change is not committed.
    pub fn blame(&self, path: &str, line: u32) -> Result<Option<Oid>> {
        let output = self.literal().args(["blame", "--porcelain", &format!("-L{line},{line}"), "--", path]).output()?;
        if !output.succeeded() {
            return Err(Error::not_found(output.cause()));
        }
        Ok(output.text().split(' ').next().and_then(parse_oid).filter(|id| !id.is_null()))
    }

    fn literal(&self) -> Git {
        self.git().arg("--literal-pathspecs")
    }
}
