//! GitHub and GitHub Enterprise, by their REST API, and by GraphQL for what that does not tell.

pub mod blocks;
mod job_log;
mod probe;
pub mod queue;
mod rules;
mod runs;

use serde::Deserialize;
use serde_json::json;
use ureq::http::Method;

use super::checks::CheckReport;
use super::error::if_visible;
use super::host::{Host, Rules};
use super::http::{Api, escape};
use super::{CheckRun, Limits, Mergeability, Result, merge, wire};
use crate::formats::issues::Issue;

#[derive(Default)]
pub struct GitHub {
    protections: rules::Protections,
}

impl Host for GitHub {
    fn rules(&self, api: &Api, target: &str) -> Result<Rules> {
        rules::read(api, target, &self.protections)
    }

    fn probe(&self, api: &Api, target: &str, rules: &Rules) -> Result<Limits> {
        probe::limits(api, target, rules)
    }

    fn reports(&self, api: &Api, commit: &str) -> Result<Vec<CheckReport>> {
        runs::reports(api, commit)
    }

    fn output(&self, api: &Api, run: CheckRun) -> Result<String> {
        runs::output(api, run)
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

    fn blockers(&self, api: &Api, number: u64, issue: &Issue) -> Result<Vec<Issue>> {
        match &issue.issue_dependencies_summary {
            Some(counts) if counts.total_blocked_by > 0 => {
                api.list(&format!("/issues/{number}/dependencies/blocked_by"))
            }
            _ => Ok(Vec::new()),
        }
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

    /// Since the API's version 2026-03-10, a pull request does not name it.
    fn merge_commit(&self, api: &Api, pull: &wire::Pull) -> Result<Option<String>> {
        let events: Vec<Event> = api.list(&format!("/issues/{}/events", pull.number))?;
        Ok(events.into_iter().rfind(|event| event.event == "merged").and_then(|event| event.commit_id))
    }
}

#[derive(Deserialize)]
struct MergeResult {
    merged: bool,
    sha: String,
}

#[derive(Deserialize)]
struct Event {
    event: String,
    commit_id: Option<String>,
}

/// The reply to a GraphQL query that starts at one node.
#[derive(Deserialize)]
struct Node<T> {
    node: T,
}

/// A GraphQL connection, whose entries are null where the token may not see them.
#[derive(Deserialize)]
struct Nodes<T> {
    nodes: Vec<Option<T>>,
}
