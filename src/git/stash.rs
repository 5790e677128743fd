//! What the user's stashes hold.

use super::{Oid, Repo, parse_oid};
use crate::error::Result;

impl Repo {
    /// For each stash that took untracked files along, their tree. Without a stash it starts no process.
    pub fn stashed_untracked(&self) -> Result<Vec<Oid>> {
        if self.read_ref("refs/stash")?.is_none() {
            return Ok(Vec::new());
        }
        let parents = self.git().args(["rev-list", "--walk-reflogs", "--parents", "refs/stash", "--"]).run()?;
        // A stash's third parent has the untracked files.
        parents.lines().filter_map(|line| parse_oid(line.split(' ').nth(3)?)).map(|it| self.tree_of(it)).collect()
    }
}
