//! A commit that the user has asked for, in their own checkout.

use crate::error::{Error, Result};
use crate::git::Repo;

impl Repo {
    /// Commits one file as `git commit <path>` does, with the user's hooks. What else they have staged stays staged,
    /// and after a refusal the index is as it was.
    pub fn commit_only(&self, path: &str, message: &str) -> Result<()> {
        let is_new = self.git().args(["ls-files", "--", path]).run()?.is_empty();
        if is_new {
            self.git().args(["add", "--force", "--intent-to-add", "--", path]).checked()?;
        }
        let output = self.git().args(["commit", "--quiet", "--only", "--message", message, "--", path]).output()?;
        if output.succeeded() {
            return Ok(());
        }
        if is_new {
            self.git().args(["update-index", "--force-remove", "--", path]).checked()?;
        }
        let cause = Some(output.cause()).filter(|cause| !cause.is_empty());
        Err(Error::invalid(format!("git did not commit {path}: {}", cause.as_deref().unwrap_or("a hook refused"))))
    }
}
