//! The lines of git config that make plain git carry the map and its notes.

use super::{NOTES_REF, Store};
use crate::error::Result;

/// A key, and one of its values.
pub type ConfigLine = (String, String);

/// With this, git copies a note to the commit that an amend or a rebase makes.
const REWRITE_KEY: &str = "notes.rewriteRef";
/// A glob, or git warns at each of those until there is a note. Version 0.1 gave the plain name.
const REWRITTEN: &str = "refs/notes/plan[r]";

impl Store {
    pub fn missing_settings(&self) -> Result<Vec<ConfigLine>> {
        let repo = self.repo.reopen()?;
        let refspecs =
            self.home.iter().flat_map(|it| it.refspecs().map(|spec| (format!("remote.{}.fetch", it.remote), spec)));
        let wanted = refspecs.chain([(REWRITE_KEY.to_owned(), REWRITTEN.to_owned())]);
        Ok(wanted.filter(|(key, value)| !repo.config_values(key).contains(value)).collect())
    }

    /// Adds what is missing, and drops what was made for another remote or ref.
    pub fn add_settings(&self) -> Result<()> {
        let _lock = self.lock("setup")?;
        let missing = self.missing_settings()?;
        if missing.is_empty() {
            return Ok(());
        }
        let current: Vec<_> = self.home.iter().flat_map(|home| home.refspecs()).collect();
        for (key, value) in self.settings()?.iter().filter(|(_, it)| it != REWRITTEN && !current.contains(it)) {
            self.repo.remove_config(key, value)?;
        }
        missing.iter().try_for_each(|(key, value)| self.repo.add_config(key, value))
    }

    /// Replaces the line of version 0.1, if this clone has it.
    pub(super) fn renew_settings(&self) -> Result<()> {
        if self.repo.local_config_values(REWRITE_KEY).iter().any(|value| value == NOTES_REF) {
            let _lock = self.lock("setup")?;
            let both = format!("^({NOTES_REF}|{})$", regex::escape(REWRITTEN));
            self.repo.replace_config(REWRITE_KEY, &both, REWRITTEN)?;
        }
        Ok(())
    }

    /// Those that this clone's config has, for any remote.
    pub fn settings(&self) -> Result<Vec<ConfigLine>> {
        let mut lines = self.repo.local_config_matching(r"^(remote\..*\.fetch|notes\.rewriteref)$")?;
        lines.retain(|(_, it)| [REWRITTEN, NOTES_REF].contains(&it.as_str()) || it.contains(":refs/planr-remotes"));
        Ok(lines)
    }
}
