//! Changing a repository's own config, and reading it as it is now.

use std::path::Path;

use super::{Git, Repo};
use crate::error::Result;

impl Repo {
    /// Gives a key this one value, in place of any that it has.
    pub fn set_config(&self, key: &str, value: &str) -> Result<()> {
        self.git_config().args(["--replace-all", key, value]).run().map(drop)
    }

    /// Sets a key in another file, such as one that the config includes.
    pub fn set_config_in(&self, file: &Path, key: &str, value: &str) -> Result<()> {
        self.git_config().arg("--file").arg(file).args([key, value]).run().map(drop)
    }

    /// Adds a value to those that a key has.
    pub fn add_config(&self, key: &str, value: &str) -> Result<()> {
        self.git_config().args(["--add", key, value]).run().map(drop)
    }

    /// Puts one value in place of those that match the regular expression `old`, and leaves the others.
    pub fn replace_config(&self, key: &str, old: &str, new: &str) -> Result<()> {
        self.git_config().args(["--replace-all", key, new, old]).run().map(drop)
    }

    /// Removes one value of a key, and leaves its others.
    pub fn remove_config(&self, key: &str, value: &str) -> Result<()> {
        self.git_config().args(["--local", "--fixed-value", "--unset-all", key, value]).run().map(drop)
    }

    /// The keys that match a regular expression, with their values, from all of git's config files.
    pub fn config_matching(&self, pattern: &str) -> Result<Vec<(String, String)>> {
        self.git_config().settings(pattern)
    }

    /// Like [`Self::config_matching`], from this repository's own file only.
    pub fn local_config_matching(&self, pattern: &str) -> Result<Vec<(String, String)>> {
        self.git_config().arg("--local").settings(pattern)
    }

    /// The first remote that `git remote` lists.
    pub fn first_remote(&self) -> Result<Option<String>> {
        Ok(self.git().arg("remote").run()?.lines().next().map(str::to_owned))
    }

    fn git_config(&self) -> Git {
        self.git().arg("config")
    }
}
