//! What the user's settings of git and ssh make of a remote's URL, and of a commit.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::time::Duration;

use super::Git;
use crate::error::quoted;

/// The settings that git finds in `dir`, when it gets `environment` in place of ours.
pub struct UserSettings<'a> {
    pub dir: &'a Path,
    pub environment: &'a BTreeMap<OsString, OsString>,
}

impl UserSettings<'_> {
    pub fn signs_commits(&self) -> bool {
        self.ask(&["config", "--type=bool", "commit.gpgSign"]).is_some_and(|value| value == "true")
    }

    /// `url` after `url.<base>.insteadOf`.
    pub fn rewritten(&self, url: &str) -> String {
        self.ask(&["ls-remote", "--get-url", "--end-of-options", url]).unwrap_or_else(|| url.to_owned())
    }

    /// The host and port that ssh would connect to for `alias`. It connects to nothing.
    pub fn ssh_host(&self, alias: &str) -> Option<(String, u16)> {
        if alias.starts_with('-') {
            return None;
        }
        let variable = |name| self.environment.get(OsStr::new(name))?.to_str().filter(|it| !it.is_empty());
        let ssh = variable("GIT_SSH_COMMAND").map(str::to_owned).or_else(|| self.ask(&["config", "core.sshCommand"]));
        let ssh = ssh.or_else(|| variable("GIT_SSH").map(quoted)).unwrap_or_else(|| "ssh".into());
        // As an alias, the command runs in the shell that git would use for it, on any system.
        let settings = self.ask(&["-c", &format!("alias.planr-ssh=!{ssh} -G"), "planr-ssh", alias])?;
        let value = |name| settings.lines().find_map(|line| line.strip_prefix(name)).map(str::trim);
        Some((value("hostname ")?.to_lowercase(), value("port ")?.parse().ok()?))
    }

    fn ask(&self, arguments: &[&str]) -> Option<String> {
        let git = Git::in_dir(self.dir).only_env(self.environment).without_prompts().timeout(Duration::from_secs(10));
        git.args(arguments).run().ok().filter(|answer| !answer.is_empty())
    }
}
