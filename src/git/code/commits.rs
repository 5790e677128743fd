//! How commits of code relate, and merging them without a checkout.

use gix::objs::{CommitRef, Kind};

use crate::error::{Error, Result};
use crate::git::{Oid, Repo, parse_oid};

impl Repo {
    pub fn parents(&self, commit: Oid) -> Result<Vec<Oid>> {
        let data = self.object(commit, Kind::Commit)?;
        Ok(CommitRef::from_bytes(&data, commit.kind())?.parents().collect())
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
        Ok(parse_oid(&self.git().args(["merge-base", &one.to_string(), &other.to_string()]).output()?.text()))
    }

    /// Whether `commit` is `tip` or one of its ancestors.
    pub fn contains(&self, tip: Oid, commit: Oid) -> Result<bool> {
        Ok(self.has_object(commit) && self.merge_base(commit, tip)? == Some(commit))
    }

    pub fn is_shallow(&self) -> bool {
        self.common_dir().join("shallow").exists()
    }

    /// The tree of a merge, or `None` on a conflict. Without `base`, git finds it.
    pub fn merged_tree(&self, ours: Oid, theirs: Oid, base: Option<Oid>) -> Result<Option<Oid>> {
        if self.parents(theirs)? == [ours] && base.is_none_or(|base| base == ours) {
            return self.tree_of(theirs).map(Some);
        }
        let git = self.git().args(["merge-tree", "--write-tree", "--no-messages"]);
        let git = git.args(base.map(|base| format!("--merge-base={base}")));
        let output = git.args([ours.to_string(), theirs.to_string()]).output()?;
        match (output.status, output.text().lines().next().and_then(parse_oid)) {
            (Some(0), Some(tree)) => Ok(Some(tree)),
            (Some(1), Some(_)) => Ok(None),
            _ => Err(Error::internal(format!("cannot merge {theirs} into {ours}: {}", output.cause()))),
        }
    }
}

pub fn is_branch_name(name: &str) -> bool {
    !name.starts_with('-') && gix::refs::FullName::try_from(format!("refs/heads/{name}")).is_ok()
}
