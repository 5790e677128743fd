//! Asking the user's credential helpers.

use std::ffi::OsStr;
use std::path::Path;
use std::time::Duration;

use super::Git;

/// Not `Debug`, so that it cannot reach a log.
pub struct Credential {
    pub username: Option<String>,
    pub password: String,
}

impl Credential {
    /// What `git credential fill` has for `url` without asking a person. Git gets `environment` in place of ours.
    pub fn stored_for(
        url: &str,
        dir: &Path,
        environment: impl IntoIterator<Item = (impl AsRef<OsStr>, impl AsRef<OsStr>)>,
    ) -> Option<Self> {
        let git = Git::in_dir(dir).only_env(environment).timeout(Duration::from_secs(60));
        let git = git.env("GIT_TERMINAL_PROMPT", "0").env("GIT_ASKPASS", "").env("GCM_INTERACTIVE", "never");
        let git = git.args(["-c", "credential.interactive=false", "credential", "fill"]);
        let answer = git.input(format!("url={url}\n\n")).run().ok()?;
        let field = |name| answer.lines().find_map(|line| line.strip_prefix(name)).filter(|value| !value.is_empty());
        Some(Self { username: field("username=").map(str::to_owned), password: field("password=")?.to_owned() })
    }
}
