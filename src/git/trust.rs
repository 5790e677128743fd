//! Refusing a repository that git refuses, by `safe.directory` and `safe.bareRepository`.
//!
//! Git makes no such check once it is given `--git-dir`, and would run the commands in a stranger's config.

use std::path::Path;

use super::{Git, Repo};
use crate::error::{Code, Error, Result, quoted};

impl Repo {
    /// Where gix does not trust the repository, git decides: it also knows of `-c`, and takes `GIT_DIR` for consent.
    pub(super) fn trusted(self) -> Result<Self> {
        if self.inner.git_dir_trust() == gix::sec::Trust::Full {
            return Ok(self);
        }
        let is_this = |path: &Path| dunce::canonicalize(path).is_ok_and(|path| path == self.git_dir());
        if std::env::var_os("GIT_DIR").is_some_and(|named| is_this(named.as_ref())) {
            return self.reopen();
        }
        let top = self.workdir().unwrap_or(self.git_dir());
        let said = Git::in_dir(top).args(["rev-parse", "--absolute-git-dir"]).output()?;
        if is_this(said.text().as_ref()) {
            return self.reopen();
        }
        let top = top.to_string_lossy();
        if said.stderr.contains("safe.bareRepository") {
            return Err(
                Error::new(Code::Forbidden, said.cause()).hint_command(format!("export GIT_DIR={}", quoted(&top)))
            );
        }
        let refusal = Error::new(Code::Forbidden, format!("git does not trust {top}, which belongs to another user"));
        Err(refusal.hint_command(format!("git config --global --add safe.directory {}", quoted(&top))))
    }
}
