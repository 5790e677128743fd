//! A clone in which a test makes branches.

use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

use super::sealed_environment;

/// What git printed: on standard output if it succeeded, else on standard error.
pub fn try_git(directory: &Path, args: &[&str]) -> Result<String, String> {
    let output =
        Command::new("git").args(args).current_dir(directory).env_clear().envs(sealed_environment()).output().unwrap();
    let text = |bytes| String::from_utf8_lossy(bytes).trim().to_string();
    if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) }
}

#[track_caller]
pub fn git(directory: &Path, args: &[&str]) -> String {
    try_git(directory, args).unwrap_or_else(|error| panic!("git {args:?}: {error}"))
}

pub struct Checkout(TempDir);

impl Checkout {
    pub fn of(remote: &str) -> Self {
        let directory = TempDir::new().unwrap();
        git(directory.path(), &["clone", remote, "."]);
        Self(directory)
    }

    /// Gives an empty remote its `main`.
    pub fn seed(remote: &str) {
        let checkout = Self::of(remote);
        checkout.git(&["symbolic-ref", "HEAD", "refs/heads/main"]);
        checkout.push_more("README.md", "# Greeter\n");
    }

    pub fn git(&self, args: &[&str]) -> String {
        git(self.0.path(), args)
    }

    pub fn try_git(&self, args: &[&str]) -> Result<String, String> {
        try_git(self.0.path(), args)
    }

    /// Pushes a new branch, one commit past `main` as last fetched, and returns that commit.
    pub fn push_branch(&self, branch: &str, file: &str, text: &str) -> String {
        self.git(&["switch", "--create", branch, "origin/main"]);
        self.push_more(file, text)
    }

    /// Pushes one more commit on the current branch, and returns it.
    pub fn push_more(&self, file: &str, text: &str) -> String {
        std::fs::write(self.0.path().join(file), text).unwrap();
        self.git(&["add", file]);
        self.git(&["commit", "--message", &format!("Write {file}")]);
        self.git(&["push", "origin", "HEAD"]);
        self.git(&["rev-parse", "HEAD"])
    }

    pub fn fetch_main(&self) -> String {
        self.git(&["fetch", "origin"]);
        self.git(&["rev-parse", "origin/main"])
    }
}
