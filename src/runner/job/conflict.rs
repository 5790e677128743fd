//! What a maker is told of a conflict: the files, and what the other side did to them and why.

use super::Job;
use crate::error::Result;
use crate::git::Oid;
use crate::model::clip;
use crate::workspace::oid;

const MAX_COMMITS: usize = 10;
/// More paths than these could overflow git's command line.
const MAX_PATHS: usize = 200;
const MESSAGE_BYTES: usize = 3000;

impl Job<'_> {
    /// Points of feedback. The change is being put on `base`.
    pub(super) fn explain_conflict(&self, files: &[String], base: Oid) -> Result<Vec<String>> {
        let mut points = vec![format!("These files conflict:\n{}", files.join("\n"))];
        let before = self.input.change.made.as_ref().map(|made| oid(&made.base));
        let Some(before) = before.filter(|before| self.repo.has_object(*before)) else { return Ok(points) };
        let mut commits =
            self.repo.commits_touching(before, base, &files[..files.len().min(MAX_PATHS)], MAX_COMMITS + 1)?;
        let has_more = commits.len() > MAX_COMMITS;
        commits.truncate(MAX_COMMITS);
        for commit in commits.iter().rev() {
            let (id, message) = (commit.id.to_hex_with_len(12), clip(commit.message.trim(), MESSAGE_BYTES));
            points.push(format!("The other side has this commit in them; `git show {id}` has its diff.\n\n{message}"));
        }
        points.extend(
            has_more.then(|| format!("Earlier commits changed them too: `git log {before}..{base} -- <file>`.")),
        );
        Ok(points)
    }
}
