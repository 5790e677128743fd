//! Before anything is spent: is there an agent, and will a change be able to land?

use super::Notices;
use crate::error::{Error, Result};
use crate::git::{self, Repo};
use crate::model::outcome::{Landing, RULES_FILE};
use crate::runner::RunnerConfig;
use crate::runner::agent::Role;
use crate::workspace::{PendingRules, Target, commands_at};

pub fn check_agents(config: &RunnerConfig, target: &Target, notices: &mut Notices) -> Result<()> {
    let roles: &[Role] = if target.rules.review { &[Role::Maker, Role::Reviewer] } else { &[Role::Maker] };
    config.preflight(roles)?;
    config.take_unconfined_warning().into_iter().for_each(|warning| notices.warn(warning));
    for role in roles {
        let agent = config.agent(*role)?;
        if target.rules.max_cost_usd.is_some() && agent.never_reports_cost() {
            notices.warn(format!("{} reports no cost, so max_cost_usd cannot limit it.", agent.name()));
        }
    }
    Ok(())
}

pub fn check_git(repo: &Repo, target: &Target, is_shared: bool) -> Result<()> {
    let ((version, said), oldest @ [major, minor]) = (git::version()?, git::OLDEST_FOR_LANDING);
    if version < oldest {
        return Err(Error::bad_request(format!("the runner needs git {major}.{minor} or later, and this is {said}")));
    }
    if !repo.knows_committer()? {
        return Err(Error::bad_request("git does not know who you are, so it cannot commit")
            .hint_command("git config user.name \"$USER\" && git config user.email \"$USER@localhost\""));
    }
    if repo.signs_commits() {
        repo.commit_tree(repo.tree_of(target.tip)?, &[], "Try the signing key")?;
    }
    // On a shared map the first claim proves the right to push. Otherwise a dry run has to.
    target.origin.iter().filter(|_| !is_shared).try_for_each(|origin| origin.try_push(repo, target.tip))
}

/// What a person should know of the rules, though they can be followed.
pub fn advice(repo: &Repo, target: &Target, has_agents: bool) -> Result<Option<String>> {
    if let Some(pending) = PendingRules::of(repo, Some(target))? {
        return Ok(Some(pending.to_string()));
    }
    if !target.rules.checks.is_empty() || target.landing == Landing::PullRequest || !has_agents {
        return Ok(None);
    }
    let found = commands_at(repo, target.tip)?.and_then(|found| found.checks.into_iter().next());
    let (example, source) =
        (found.map(|it| format!(", such as `{}`,", it.run)).unwrap_or_default(), target.full_name());
    Ok(Some(format!(
        "No checks are required, so nothing is tested. Add a [[check]]{example} to {RULES_FILE} on {source}."
    )))
}
