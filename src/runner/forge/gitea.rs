//! Gitea, and Forgejo by the API that it shares with Gitea.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Deserialize;
use serde_json::json;
use ureq::http::Method;

use super::checks::{CheckReport, Required};
use super::error::if_visible;
use super::host::{Host, Rules};
use super::http::{Api, MAX_PAGES, escape};
use super::{Error, Mergeability, Result, merge, wire};
use crate::formats::issues::Issue;

/// After any push to either branch, a pull request is "not mergeable" until a trial merge has run.
const TRIAL_MERGE_WAITS: [Duration; 3] = [Duration::from_millis(500), Duration::from_secs(1), Duration::from_secs(2)];

pub struct Gitea;

impl Host for Gitea {
    fn rules(&self, api: &Api, target: &str) -> Result<Rules> {
        let branch: Branch = api.get(&format!("/branches/{}", escape(target)))?;
        let mut rules = Rules { approvals: branch.required_approvals, ..Rules::default() };
        if branch.enable_status_check {
            // With no check named, every status counts.
            let patterns = branch.status_check_contexts.filter(|names| !names.is_empty());
            rules.checks = patterns.unwrap_or_else(|| vec!["*".into()]).into_iter().map(Required::matching).collect();
        }
        if !branch.user_can_merge {
            rules.obstacle = Some("does not take merges from the token's owner");
        }
        // Only administrators are told the rule's name.
        if !branch.effective_branch_protection_name.is_empty() {
            let path = format!("/branch_protections/{}", escape(&branch.effective_branch_protection_name));
            let protection = if_visible(api.get::<Protection>(&path))?;
            rules.must_be_current = protection.is_some_and(|protection| protection.block_on_outdated_branch);
        }
        Ok(rules)
    }

    fn reports(&self, api: &Api, commit: &str) -> Result<Vec<CheckReport>> {
        // The default order is by the second, and so not stable from page to page.
        let statuses: Vec<wire::Status> = api.list(&format!("/commits/{commit}/statuses?sort=highestindex"))?;
        Ok(statuses.into_iter().map(CheckReport::from).collect())
    }

    fn mergeability(&self, api: &Api, pull: &wire::Pull, rules: &Rules) -> Result<Mergeability> {
        let mut waits = TRIAL_MERGE_WAITS.into_iter();
        let mut reread = None;
        loop {
            let pull = reread.as_ref().unwrap_or(pull);
            let behind = pull.merge_base.as_ref() != Some(&pull.base.sha);
            if pull.mergeable == Some(true) {
                return Ok(if behind && rules.must_be_current { Mergeability::Behind } else { Mergeability::Clean });
            }
            // A draft is never mergeable, and a head that holds the target's tip cannot conflict with it.
            if pull.draft || !behind {
                return Ok(Mergeability::Unknown);
            }
            let Some(wait) = waits.next() else { return Ok(Mergeability::Conflict) };
            std::thread::sleep(wait);
            reread = Some(api.get(&format!("/pulls/{}", pull.number))?);
        }
    }

    fn open_pulls_near(&self, api: &Api, _: &str) -> Result<Vec<wire::Pull>> {
        api.list("/pulls?state=open")
    }

    fn comments(&self, api: &Api, number: u64, reviews: &[wire::Review]) -> Result<Vec<wire::Comment>> {
        // Neither of these lists is paged.
        let mut comments = Vec::new();
        for review in reviews.iter().filter(|review| review.comments_count > 0) {
            let on_lines: Vec<wire::Comment> = api.get(&format!("/pulls/{number}/reviews/{}/comments", review.id))?;
            comments.extend(
                (on_lines.into_iter())
                    .map(|comment| wire::Comment { line: comment.position.filter(|line| *line > 0), ..comment }),
            );
        }
        comments.extend(api.get::<Vec<_>>(&format!("/issues/{number}/comments"))?);
        Ok(comments)
    }

    /// This list tells neither its total nor its next page, and is absent where dependencies are turned off.
    fn blockers(&self, api: &Api, number: u64, _: &Issue) -> Result<Vec<Issue>> {
        let mut blockers = Vec::new();
        for page in 1..=MAX_PAGES {
            match if_visible(api.get::<Vec<Issue>>(&format!("/issues/{number}/dependencies?limit=50&page={page}")))? {
                Some(more) if !more.is_empty() => blockers.extend(more),
                _ => break,
            }
        }
        Ok(blockers)
    }

    fn may_write(&self, api: &Api, login: &str) -> Result<bool> {
        match if_visible(api.get::<wire::Access>(&format!("/collaborators/{}/permission", escape(login))))? {
            Some(access) => Ok(access.writes()),
            None => infer_write_access(api, login),
        }
    }

    fn merge(&self, api: &Api, request: &merge::Request) -> Result<Option<String>> {
        let body = json!({
            "Do": request.method,
            "head_commit_id": request.head,
            "MergeTitleField": request.title,
            "MergeMessageField": request.message,
            "delete_branch_after_merge": false,
        });
        api.send(Method::POST, &format!("/pulls/{}/merge", request.number), &body)?;
        Ok(None)
    }

    fn merge_commit(&self, _: &Api, pull: &wire::Pull) -> Result<Option<String>> {
        Ok(pull.merge_commit_sha.clone())
    }
}

/// Only administrators may ask for another person's access. The possible assignees are the writers, but also the
/// members of read-only teams, so one counts if seen in a team that writes, or known to be in no other team.
fn infer_write_access(api: &Api, login: &str) -> Result<bool> {
    let among = |users: Vec<wire::User>| users.iter().any(|user| user.login == login);
    if !if_visible(api.get("/assignees"))?.is_some_and(among) {
        return Ok(false);
    }
    let teams = match if_visible(api.get::<Vec<Team>>("/teams")) {
        // The repository belongs to a person, so it has no teams.
        Err(Error::Rejected { status: 405, .. }) => return Ok(true),
        teams => teams?,
    };
    let Some(teams) = teams else { return Ok(false) };
    let mut maybe_only_reads = false;
    for team in teams {
        let member = if_visible(api.list_from_root(&format!("/teams/{}/members", team.id)))?.map(among);
        if team.writes() && member == Some(true) {
            return Ok(true);
        }
        maybe_only_reads |= !team.writes() && member != Some(false);
    }
    Ok(!maybe_only_reads)
}

#[derive(Deserialize)]
struct Branch {
    required_approvals: usize,
    enable_status_check: bool,
    status_check_contexts: Option<Vec<String>>,
    user_can_merge: bool,
    #[serde(default)]
    effective_branch_protection_name: String,
}

#[derive(Deserialize)]
struct Protection {
    block_on_outdated_branch: bool,
}

#[derive(Deserialize)]
struct Team {
    id: u64,
    permission: String,
    units_map: Option<BTreeMap<String, String>>,
}

impl Team {
    fn writes(&self) -> bool {
        let on_code = self.units_map.as_ref().and_then(|units| units.get("repo.code"));
        matches!(self.permission.as_str(), "admin" | "owner")
            || on_code.is_some_and(|level| wire::is_write_level(level))
    }
}
