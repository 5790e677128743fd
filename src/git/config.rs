//! Changing a repository's own config.

use super::Repo;
use crate::error::Result;

impl Repo {
    /// Gives a key this one value, in place of any that it has.
    pub fn set_config(&self, key: &str, value: &str) -> Result<()> {
        self.git().args(["config", "--replace-all", key, value]).run().map(drop)
    }

    /// Removes one value of a key, and leaves its others.
    pub fn remove_config(&self, key: &str, value: &str) -> Result<()> {
        self.git().args(["config", "--local", "--fixed-value", "--unset-all", key, value]).run().map(drop)
    }
}
