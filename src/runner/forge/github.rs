//! GitHub and GitHub Enterprise, by their REST API.

use serde::Deserialize;
use serde_json::json;
use ureq::http::Method;

use super::checks::{CheckReport, CheckState, Required};
use super::error::if_visible;
use super::host::{Host, Rules};
use super::http::{Api, escape};
use super::{MergeMethod, Mergeability, Result, merge, wire};

pub struct GitHub;

impl Host for GitHub {
    /// Branch protection and rulesets both apply.
    fn rules(&self, api: &Api, target: &str) -> Result<Rules> {
        let target = escape(target);
        let branch: Branch = api.get(&format!("/branches/{target}"))?;
        let required = branch.protection.and_then(|protection| protection.required_status_checks);
        let mut rules = Rules { checks: required.unwrap_or_default().into_list(), ..Rules::default() };
        // Older servers have no rulesets, and nor do private repositories on the free plan.
        for rule in if_visible(api.list::<Rule>(&format!("/rules/branches/{target}")))?.unwrap_or_default() {
            rule.add_to(&mut rules);
        }
        Ok(rules)
    }

    fn reports(&self, api: &Api, commit: &str) -> Result<Vec<CheckReport>> {
        let statuses: Vec<wire::Status> = api.list(&format!("/commits/{commit}/statuses"))?;
        let runs = api.list_within(&format!("/commits/{commit}/check-runs"), |page: CheckRuns| page.check_runs)?;
        Ok(statuses.into_iter().map(CheckReport::from).chain(runs.into_iter().map(CheckReport::from)).collect())
    }

    fn mergeability(&self, _: &Api, pull: &wire::Pull, _: &Rules) -> Result<Mergeability> {
        Ok(match (pull.mergeable, pull.mergeable_state.as_deref()) {
            (Some(false), _) => Mergeability::Conflict,
            (None, _) | (_, Some("unknown")) => Mergeability::Unknown,
            (_, Some("behind")) => Mergeability::Behind,
            _ => Mergeability::Clean,
        })
    }

    fn open_pulls_near(&self, api: &Api, branch: &str) -> Result<Vec<wire::Pull>> {
        // The owner in the remote's URL is out of date after a transfer, and would match nothing.
        let owner = api.get::<wire::Repository>("")?.owner.login;
        let mut pulls = api.list(&format!("/pulls?state=open&head={}", escape(&format!("{owner}:{branch}"))))?;
        pulls.extend(api.list(&format!("/pulls?state=open&base={}", escape(branch)))?);
        Ok(pulls)
    }

    fn comments(&self, api: &Api, number: u64, _: &[wire::Review]) -> Result<Vec<wire::Comment>> {
        let mut comments = api.list(&format!("/pulls/{number}/comments"))?;
        comments.extend(api.list(&format!("/issues/{number}/comments"))?);
        Ok(comments)
    }

    fn may_write(&self, api: &Api, login: &str) -> Result<bool> {
        let access = if_visible(api.get::<wire::Access>(&format!("/collaborators/{}/permission", escape(login))))?;
        Ok(access.is_some_and(|access| access.writes()))
    }

    fn merge(&self, api: &Api, request: &merge::Request) -> Result<Option<String>> {
        let body = json!({
            "sha": request.head,
            "merge_method": request.method,
            "commit_title": request.title,
            "commit_message": request.message,
        });
        let result: MergeResult = api.send(Method::PUT, &format!("/pulls/{}/merge", request.number), &body)?.json()?;
        Ok(result.merged.then_some(result.sha))
    }
}

#[derive(Deserialize)]
struct MergeResult {
    merged: bool,
    sha: String,
}

#[derive(Deserialize)]
struct Branch {
    protection: Option<Protection>,
}

#[derive(Deserialize)]
struct Protection {
    required_status_checks: Option<RequiredChecks>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct RequiredChecks {
    enforcement_level: Option<String>,
    contexts: Vec<String>,
    checks: Vec<Check>,
}

impl RequiredChecks {
    /// Where a server sends `checks`, that repeats `contexts` and adds the apps.
    fn into_list(self) -> Vec<Required> {
        if self.enforcement_level.as_deref() == Some("off") {
            Vec::new()
        } else if self.checks.is_empty() {
            self.contexts.into_iter().map(|name| Required::named(name, None)).collect()
        } else {
            self.checks.into_iter().map(Required::from).collect()
        }
    }
}

#[derive(Deserialize)]
struct Check {
    context: String,
    #[serde(alias = "integration_id")]
    app_id: Option<i64>,
}

impl From<Check> for Required {
    fn from(check: Check) -> Self {
        Self::named(check.context, check.app_id)
    }
}

#[derive(Deserialize)]
struct Rule {
    #[serde(rename = "type")]
    kind: String,
    #[serde(default)]
    parameters: Parameters,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Parameters {
    required_status_checks: Vec<Check>,
    required_approving_review_count: usize,
    allowed_merge_methods: Option<Vec<String>>,
}

impl Rule {
    fn add_to(self, rules: &mut Rules) {
        rules.checks.extend(self.parameters.required_status_checks.into_iter().map(Required::from));
        rules.approvals = rules.approvals.max(self.parameters.required_approving_review_count);
        if let Some(allowed) = self.parameters.allowed_merge_methods {
            let banned = MergeMethod::ALL.into_iter().filter(|method| !allowed.contains(&method.to_string()));
            rules.banned_methods.extend(banned);
        }
        match self.kind.as_str() {
            "required_linear_history" => rules.banned_methods.push(MergeMethod::Merge),
            "merge_queue" => rules.obstacle = Some("requires GitHub's own merge queue, which is not supported"),
            _ => {}
        }
    }
}

#[derive(Deserialize)]
struct CheckRuns {
    check_runs: Vec<CheckRun>,
}

#[derive(Deserialize)]
struct CheckRun {
    id: u64,
    name: String,
    conclusion: Option<String>,
    html_url: Option<String>,
    app: Option<wire::Id>,
    output: Output,
}

#[derive(Deserialize)]
struct Output {
    title: Option<String>,
    summary: Option<String>,
}

impl From<CheckRun> for CheckReport {
    fn from(run: CheckRun) -> Self {
        let outcome = match run.conclusion.as_deref() {
            None => CheckState::Pending,
            Some("success" | "neutral" | "skipped") => CheckState::Passed,
            Some(_) => CheckState::Failed,
        };
        let parts = [run.conclusion, run.output.title, run.output.summary];
        let summary = parts.into_iter().flatten().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(": ");
        let app = Some(run.app.map_or(0, |app| app.id));
        Self { id: run.id, name: run.name, app, outcome, summary, url: run.html_url }
    }
}
