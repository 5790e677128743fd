//! What a caller tells the client.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use crate::git::UserSettings;

/// Where the forge is and where its token may be found. Not `Debug`, since it holds secrets.
#[derive(Clone)]
pub struct Settings {
    /// The remote's URL, in any form that git takes.
    pub remote_url: String,
    /// `planr.forge`: `github`, `gitea` or `forgejo`. Needed unless the host is a well-known one.
    pub forge: Option<String>,
    /// `planr.forgeUrl`: the forge's front page. Needed where the remote's URL does not lead to it.
    pub forge_url: Option<String>,
    /// Where git runs, so that the repository's own settings and credential helpers apply.
    pub directory: PathBuf,
    /// Searched for tokens, and given to git.
    pub environment: BTreeMap<OsString, OsString>,
}

impl Settings {
    /// Settings with this process's environment.
    pub fn new(remote_url: impl Into<String>, directory: impl Into<PathBuf>) -> Self {
        Self {
            remote_url: remote_url.into(),
            forge: None,
            forge_url: None,
            directory: directory.into(),
            environment: std::env::vars_os().collect(),
        }
    }

    pub(super) fn of_git(&self) -> UserSettings<'_> {
        UserSettings { dir: &self.directory, environment: &self.environment }
    }

    /// A blank variable counts as unset: that is how CI passes a secret that does not exist.
    pub(super) fn variable(&self, name: &str) -> Option<&str> {
        let value = self.environment.get(OsStr::new(name))?.to_str()?.trim();
        (!value.is_empty()).then_some(value)
    }
}
