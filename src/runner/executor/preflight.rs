//! Before anything is spent: is there an agent, and will a change be able to land?

use super::Notices;
use crate::error::{Error, Result};
use crate::git::{self, Repo};
use crate::model::outcome::{Landing, RULES_FILE};
use crate::runner::RunnerConfig;
use crate::runner::agent::Role;
use crate::workspace::{Target, rules_file};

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
    let Target { branch, tip, origin, rules, landing } = target;
    let source = origin.as_ref().map_or(branch.clone(), |origin| format!("{}/{branch}", origin.name));
    let in_force = rules_file(repo, *tip)?.and_then(|file| repo.blob(file).ok());
    let written = repo.workdir().and_then(|top| std::fs::read(top.join(RULES_FILE)).ok());
    let text = |bytes: &Option<Vec<u8>>| bytes.as_deref().map(|bytes| String::from_utf8_lossy(bytes).replace('\r', ""));
    if written.is_some() && text(&written) != text(&in_force) {
        return Ok(Some(format!(
            "The rules come from {RULES_FILE} as committed on {source}, which differs from yours."
        )));
    }
    let is_untested = rules.checks.is_empty() && *landing != Landing::PullRequest && has_agents;
    Ok(is_untested
        .then(|| format!("No checks are required, so nothing is tested. Add a [[check]] to {RULES_FILE} on {source}.")))
}
