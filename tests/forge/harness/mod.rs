//! Forges for tests, on loopback: a real Gitea and a stand-in for GitHub.
//!
//! Each has the repository `acme/greeter`, whose `main` takes no pushes and requires the status `ci/test`.
//! Another test crate can use them with `#[path = "../forge/harness/mod.rs"] mod forges;`.

#![allow(dead_code, unused_imports, reason = "each test crate uses its own part")]

mod checkout;
mod gitea;
mod github;
pub mod templates;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::time::{Duration, Instant};

use git_planr::runner::forge::{Forge, Settings};

pub use self::checkout::{Checkout, git};
pub use self::gitea::Gitea;
pub use self::github::{Canned, GitHubStandIn};

pub const REPOSITORY: &str = "acme/greeter";
pub const REQUIRED_CHECK: &str = "ci/test";

/// Administers the repository.
pub const OWNER: &str = "acme";
/// May write, and no more.
pub const RUNNER: &str = "runner";
/// May only read.
pub const VISITOR: &str = "visitor";

#[derive(Clone, Copy, PartialEq)]
pub enum Verdict {
    Approve,
    RequestChanges,
    Comment,
    /// Written and not submitted.
    Draft,
}

/// What `main` demands besides [`REQUIRED_CHECK`].
#[derive(Clone, Copy, Default)]
pub struct Protection {
    pub approvals: usize,
    pub must_be_current: bool,
}

/// A forge, and what people and CI do on it.
pub trait TestForge {
    /// The value for `planr.forge`.
    fn kind(&self) -> &'static str;
    /// The value for `planr.forgeUrl`.
    fn url(&self) -> String;
    /// The variable that the client reads this forge's token from.
    fn token_variable(&self) -> &'static str;
    fn token(&self, user: &str) -> String;
    /// A remote that git can push to as [`RUNNER`].
    fn remote(&self) -> String;

    fn protect(&self, protection: Protection);
    fn forbid_squash(&self);
    /// For a forge that does not from the start.
    fn allow_rebase(&self) {}
    /// `state` is `pending`, `success`, `failure` or `error`.
    fn set_status(&self, commit: &str, name: &str, state: &str);
    fn comment(&self, number: u64, user: &str, body: &str);
    /// `on_line` is a path and what to say of its first line.
    fn review(&self, number: u64, user: &str, verdict: Verdict, body: &str, on_line: Option<(&str, &str)>);
    /// As an administrator who overrides the rules.
    fn merge_by_hand(&self, number: u64);
    fn close_by_hand(&self, number: u64);
    fn open_issue(&self) -> u64;
    fn is_issue_closed(&self, number: u64) -> bool;
    /// The numbers and head commits of the open pull requests.
    fn open_pulls(&self) -> Vec<(u64, String)>;

    fn settings(&self, user: &str) -> Settings {
        let mut environment = sealed_environment();
        environment.insert(self.token_variable().into(), self.token(user).into());
        Settings {
            remote_url: format!("{}/{REPOSITORY}.git", self.url()),
            forge: Some(self.kind().into()),
            forge_url: None,
            directory: std::env::temp_dir(),
            environment,
        }
    }

    fn client(&self, user: &str) -> Forge {
        Forge::new(self.settings(user)).unwrap()
    }
}

/// Enough to run git, with none of the developer's configuration or tokens.
pub fn sealed_environment() -> BTreeMap<OsString, OsString> {
    let fixed = [
        ("GIT_CONFIG_NOSYSTEM", "1"),
        ("GIT_TERMINAL_PROMPT", "0"),
        ("GIT_AUTHOR_NAME", "Test"),
        ("GIT_AUTHOR_EMAIL", "test@example.invalid"),
        ("GIT_COMMITTER_NAME", "Test"),
        ("GIT_COMMITTER_EMAIL", "test@example.invalid"),
    ];
    let kept = ["PATH", "SYSTEMROOT"].into_iter().filter_map(|name| Some((name.into(), std::env::var_os(name)?)));
    fixed.into_iter().map(|(name, value)| (name.into(), value.into())).chain(kept).collect()
}

/// Forges do much of their work in the background.
#[track_caller]
pub fn eventually<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(120);
    loop {
        if let Some(value) = attempt() {
            return value;
        }
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(100));
    }
}
