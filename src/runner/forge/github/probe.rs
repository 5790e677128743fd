//! Trying the token on what the runner will need, before any work is paid for.

use serde::de::IgnoredAny;

use crate::runner::forge::error::if_visible;
use crate::runner::forge::host::Rules;
use crate::runner::forge::http::{Api, escape};
use crate::runner::forge::{Error, Limits, Result};

pub fn limits(api: &Api, target: &str, rules: &Rules) -> Result<Limits> {
    let may_read =
        |path: String| if_visible(api.get::<IgnoredAny>(&format!("{path}?per_page=1"))).map(|it| it.is_some());
    let (tip, has_checks) = (format!("/commits/{}", escape(target)), !rules.checks.is_empty());
    for (list, what) in [("check-runs", "check runs"), ("statuses", "commit statuses")] {
        if has_checks && !may_read(format!("{tip}/{list}"))? {
            return Err(Error::CannotLand(format!(
                "{target} requires checks, and the token cannot read {what}; a fine-grained token has no permission \
                 for check runs, so use a classic one with the scopes repo and workflow, or a GitHub App's that may \
                 read checks and statuses"
            )));
        }
    }
    if !may_read("/pulls".into())? {
        return Err(Error::CannotLand("the token cannot read pull requests; it must be able to write them".into()));
    }
    // Only classic and OAuth tokens have scopes. A push over ssh, or with another token, needs none of this one's.
    let lacks_scope = |scopes: String| scopes.split(',').all(|scope| scope.trim() != "workflow");
    Ok(Limits {
        cannot_read_logs: (has_checks || !rules.workflows.is_empty()) && !may_read("/actions/runs".into())?,
        cannot_edit_workflows: api.header("", "x-oauth-scopes")?.is_some_and(lacks_scope) && api.git_has_our_token(),
    })
}
