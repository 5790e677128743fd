//! Tells a rebase that kept a difference from an amend that changed it.

use crate::error::Result;
use crate::git::{Oid, Repo};

impl Repo {
    /// Whether `new` is what the commits up to `old` give when they are rebased without a conflict or an edit.
    pub fn is_clean_replay(&self, old: Oid, new: Oid) -> Result<bool> {
        if self.tree_of(old)? == self.tree_of(new)? {
            return Ok(true);
        }
        let Some(old_base) = self.merge_base(old, new)? else { return Ok(false) };
        let rebased = self.rev_list(&["--first-parent", &format!("{old_base}..{old}")])?.len();
        let Some(new_base) = self.commit_named(&format!("{new}~{rebased}"))?.filter(|_| rebased > 0) else {
            return Ok(false);
        };
        let replay = self.replay(old_base, old, new_base)?;
        Ok(replay.conflict.is_none() && replay.tree == self.tree_of(new)?)
    }
}
