//! Giving a project that has no rules its first ones. They name commands that will be run, so no server offers this.

use super::prelude::*;
use super::working_copy;
use crate::formats::toolchains::FoundCommands;
use crate::model::outcome::{Landing, RULES_FILE};
use crate::whole_file;
use crate::workspace::{self, Freshness, PendingRules, RULES_COMMIT_MESSAGE, Target};

/// Where a checkout stands with the rules.
#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct FirstRules {
    /// The project's own commands, if neither the target nor the checkout had a file of rules.
    pub found: Option<FoundCommands>,
    /// Whether this call wrote them to `.planr/config.toml`.
    pub written: bool,
    /// Why the checkout's rules are not in force.
    pub pending: Option<PendingRules>,
    /// The target has no file of rules.
    #[serde(skip)]
    pub has_none_in_force: bool,
}

impl FirstRules {
    /// With `or_uncommitted`, the checkout's files count if the target's tell nothing.
    pub fn read(session: &Session, or_uncommitted: bool) -> Result<Self> {
        let (Some(repo), Some(top)) = (session.code(), session.checkout()) else { return Ok(Self::default()) };
        let target = match session.target(Freshness::LastFetched) {
            Err(error) if error.code == Code::NotFound => None,
            // The runner says what is wrong with rules or settings.
            Err(_) => return Ok(Self::default()),
            Ok(target) => Some(target),
        };
        let tip = target.as_ref().map(|target| target.tip);
        let has_none_in_force = tip.map(|tip| workspace::rules_file(repo, tip)).transpose()?.flatten().is_none();
        let is_free = working_copy::locate(session, RULES_FILE).is_ok_and(|path| path.is_some_and(|it| !it.exists()));
        // A forge has checks of its own.
        let is_forges = matches!(target, Some(Target { landing: Landing::PullRequest, .. }));
        let mut found = None;
        if has_none_in_force && is_free && !is_forges {
            found = tip.map(|tip| workspace::commands_at(repo, tip)).transpose()?.flatten();
            found = found.or_else(|| or_uncommitted.then(|| workspace::commands_in(top))?);
        }
        Ok(Self { found, written: false, pending: PendingRules::of(repo, target.as_ref())?, has_none_in_force })
    }

    /// Writes what was found, and never over a file.
    pub fn write(self, session: &Session) -> Result<Self> {
        let (Some(found), Some(path)) = (&self.found, working_copy::locate(session, RULES_FILE)?) else {
            return Ok(self);
        };
        std::fs::create_dir_all(path.with_file_name(""))
            .and_then(|()| whole_file::write_new(&path, &found.to_toml()))
            .map_err(|error| Error::from(error).during(format!("cannot write {RULES_FILE}")))?;
        Ok(Self { written: true, pending: Self::read(session, false)?.pending, ..self })
    }

    /// Commits the file of rules, and nothing else, on the branch that is checked out.
    pub fn commit(session: &Session) -> Result<()> {
        session.code().map_or(Ok(()), |repo| repo.commit_only(RULES_FILE, RULES_COMMIT_MESSAGE))
    }
}
