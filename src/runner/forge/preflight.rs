//! Finding out, before any work, what would keep a change from landing.

use super::{Error, Forge, MergeMethod, Result, wire};

/// What the token cannot do, though changes can land without that.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Limits {
    pub cannot_read_logs: bool,
    pub cannot_edit_workflows: bool,
}

impl Limits {
    pub const WORKFLOWS: &str = ".github/workflows";
    const SCOPE: &str = "Add that scope, as `gh auth refresh --scopes workflow` does, or push over ssh.";

    pub fn warnings(self) -> Vec<String> {
        let logs = "The token cannot read Actions, so a maker gets a failed job's annotations and not its log.";
        let workflows = format!(
            "The token lacks the workflow scope, so a change to {} cannot be pushed. {}",
            Self::WORKFLOWS,
            Self::SCOPE
        );
        let all = [(self.cannot_read_logs, logs.to_owned()), (self.cannot_edit_workflows, workflows)];
        all.into_iter().filter_map(|(holds, warning)| holds.then_some(warning)).collect()
    }

    /// Why a change of these files could not be pushed.
    pub fn obstacle_for(self, files: &[String]) -> Option<String> {
        let is_workflow = |file: &&String| file.trim_start_matches("./").starts_with(Self::WORKFLOWS);
        let file = files.iter().find(is_workflow).filter(|_| self.cannot_edit_workflows)?;
        Some(format!("It is to change {file}, and the token lacks the workflow scope to push that. {}", Self::SCOPE))
    }
}

impl Forge {
    /// Makes sure that the token works, and that its owner may land on `target` by `method`.
    pub fn preflight(&self, target: &str, method: MergeMethod) -> Result<()> {
        let repository: wire::Repository = self.api.get("")?;
        if repository.archived {
            return Err(Error::CannotLand("the repository is archived".into()));
        }
        // For an app's token GitHub reports no right at all, not even to read, which tells nothing.
        if repository.permissions.as_ref().is_some_and(|may| may.pull && !may.push) {
            return Err(Error::CannotLand("the token may read the repository but not push to it".into()));
        }
        if repository.has_pull_requests == Some(false) {
            return Err(Error::CannotLand("the repository has pull requests turned off".into()));
        }
        let rules = self.host.rules(&self.api, target)?;
        if let Some(obstacle) = rules.obstacle {
            return Err(Error::CannotLand(format!("{target} {obstacle}")));
        }
        if rules.signatures && !self.api.settings.of_git().signs_commits() {
            return Err(Error::CannotLand(format!(
                "{target} requires signed commits; give git a signing key that the forge knows, and run \
                 `git config commit.gpgSign true`"
            )));
        }
        // The forge's own queue merges by the method that it was given.
        let allowed = rules.methods(&repository);
        if !rules.has_queue && !allowed.contains(&method) {
            return Err(Error::MethodNotAllowed { method, allowed });
        }
        let limits = self.host.probe(&self.api, target, &rules)?;
        self.limits.get_or_init(|| limits);
        Ok(())
    }

    /// As [`Self::preflight`] found them.
    pub fn limits(&self) -> Limits {
        self.limits.get().copied().unwrap_or_default()
    }
}
