//! Counting the records that the remote lacks, and sending them without making anyone wait.

use super::Store;
use crate::error::Result;
use crate::git::{Oid, parse_oid};

impl Store {
    /// How many records of a published map the remote was not seen to have. It needs no network.
    pub fn count_unsent(&self) -> Result<usize> {
        let Some(label) = super::Home::remote_name(&self.repo) else { return Ok(0) };
        let seen = self.repo.read_ref(&super::Home::seen_ref(&label, "map"))?;
        let (Some(ours), Some(theirs)) = (self.tree(self.tip()?)?, self.tree(seen)?) else { return Ok(0) };
        if ours == theirs {
            return Ok(0);
        }
        // It counts on from the last time, so that a large import is gone through only once.
        let since = self
            .last_count(theirs)
            .and_then(|(tree, count)| Some((self.repo.diff(Some(tree), Some(ours)).ok()?, count)));
        let (changes, counted) = match since.filter(|(changes, _)| changes.iter().all(|change| change.old.is_none())) {
            Some((changes, count)) if changes.is_empty() => return Ok(count),
            Some(since) => since,
            None => (self.repo.diff(Some(theirs), Some(ours))?, 0),
        };
        let count = counted + changes.iter().filter(|change| change.new.is_some()).count();
        let _ = std::fs::write(self.folder.join("unsent"), format!("{count} {theirs} {ours}"));
        Ok(count)
    }

    /// Our tree and its count, if they were last noted against `theirs`.
    fn last_count(&self, theirs: Oid) -> Option<(Oid, usize)> {
        let noted = std::fs::read_to_string(self.folder.join("unsent")).ok()?;
        let [count, base, ours] = noted.split(' ').collect::<Vec<_>>()[..] else { return None };
        (parse_oid(base) == Some(theirs)).then_some((parse_oid(ours)?, count.parse().ok()?))
    }

    /// Whether another command is at the remote now.
    pub fn is_exchanging(&self) -> bool {
        matches!(self.try_lock("network"), Ok(None))
    }

    /// Starts a process that runs [`Self::publish_in_turn`], and lets it outlive this one.
    pub fn publish_behind(&self) -> Result<()> {
        self.repo.detach_planr("publish")
    }

    /// As [`Self::publish`], unless another such call still waits for its turn, and so will send it all.
    pub fn publish_in_turn(&self) -> Result<usize> {
        let Some(place) = self.try_lock("next-to-publish")? else { return Ok(0) };
        let (home, _turn) = self.turn()?;
        drop(place);
        self.send(home)
    }
}
