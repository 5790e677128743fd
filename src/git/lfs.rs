//! Calls of `git lfs` that mend a clone in which it had no pre-push hook.

use super::{Network, Repo};
use crate::error::{Code, Error, Result};

impl Repo {
    /// It stops at the first hook of the user's that it meets, which is no failure.
    pub fn install_lfs_hooks(&self) -> Result<()> {
        self.git().args(["lfs", "update"]).output().map(drop)
    }

    /// Uploads the content of all that `commits` reach, as far as this clone has it.
    pub fn push_all_lfs(&self, remote: &str, commits: &[String], network: Network) -> Result<()> {
        // Given no commit, it would upload the content of every local branch.
        for some in commits.chunks(200) {
            let git = self.networked(network).args(["-c", "lfs.allowIncompletePush=true"]);
            let output = git.args(["lfs", "push", "--all", "--", remote]).args(some).output()?;
            if !output.succeeded() {
                let cause = format!("{remote} may lack Git LFS content: {}", output.cause());
                return Err(Error::new(Code::Unreachable, cause).hint("doctor --fix"));
            }
        }
        Ok(())
    }
}
