//! The user's editor, chosen and started as git does it.

use std::path::Path;
use std::process::Command;

use super::Repo;
use crate::error::{Error, Result};

impl Repo {
    /// Waits for the editor. What it draws goes to standard error, so that a reply on standard output stays whole.
    pub fn edit(&self, file: &Path) -> Result<()> {
        let named = self.git().args(["var", "GIT_EDITOR"]).output()?;
        if !named.succeeded() {
            return Err(Error::bad_request("git has no editor to start").hint_command("git config core.editor nano"));
        }
        let (editor, mut shell) = (named.text(), Command::new("sh"));
        shell.args(["-c", &format!("{editor} \"$@\""), &editor]).arg(file).stdout(std::io::stderr());
        let status = shell.status().map_err(|error| Error::from(error).during("cannot start the editor"))?;
        if status.success() { Ok(()) } else { Err(Error::bad_request(format!("`{editor}` ended with {status}"))) }
    }
}
