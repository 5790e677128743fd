//! What the GitHub stand-in knows. Branches and merges are real, in its bare repository.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::{Value, json};
use time::OffsetDateTime;
use time::format_description::well_known::Rfc3339;

use super::super::checkout::try_git;
use super::super::{Protection, REPOSITORY, REQUIRED_CHECK, VISITOR, git};
use super::Canned;

#[derive(Default)]
pub struct Model {
    pub bare: PathBuf,
    pub protection: Protection,
    pub squash_forbidden: bool,
    /// What `/rules/branches/main` lists. The stand-in does not enforce these.
    pub rules: Vec<Value>,
    pub pulls: BTreeMap<u64, Pull>,
    /// Statuses, check runs, reviews and comments, by the path that lists them.
    pub lists: BTreeMap<String, Vec<Value>>,
    pub canned: Vec<(String, Canned)>,
    /// Every request so far, with the status of its answer.
    pub requests: Vec<(String, u16)>,
    /// The host in paging links, where that is not the stand-in's own.
    pub advertised_url: Option<String>,
}

#[derive(Default)]
pub struct Pull {
    pub branch: String,
    pub target: String,
    pub from_fork: bool,
    pub draft: bool,
    /// The head commit when it was closed or merged.
    pub ended_at: Option<String>,
    pub merge_commit: Option<String>,
}

impl Pull {
    pub fn is_open(&self) -> bool {
        self.ended_at.is_none()
    }
}

impl Model {
    /// Gives the entry a time, and an id that is unique in its own list alone.
    pub fn append(&mut self, path: &str, mut entry: Value) -> usize {
        let clock = self.lists.values().map(Vec::len).sum::<usize>() as i64;
        let at = OffsetDateTime::from_unix_timestamp(clock).unwrap().format(&Rfc3339).unwrap();
        let list = self.lists.entry(path.into()).or_default();
        let id = list.len() + 1;
        entry["id"] = id.into();
        entry[if path.ends_with("/reviews") { "submitted_at" } else { "created_at" }] = at.into();
        entry["html_url"] = format!("https://github.example{path}/{id}").into();
        list.push(entry);
        id
    }

    pub fn list(&self, path: &str) -> &[Value] {
        self.lists.get(path).map_or(&[], Vec::as_slice)
    }

    pub fn tip(&self, branch: &str) -> Option<String> {
        try_git(&self.bare, &["rev-parse", "--verify", &format!("refs/heads/{branch}")]).ok()
    }

    pub fn head(&self, pull: &Pull) -> String {
        pull.ended_at.clone().or_else(|| self.tip(&pull.branch)).expect("an open pull request lost its branch")
    }

    fn merged_tree(&self, pull: &Pull) -> Option<String> {
        try_git(&self.bare, &["merge-tree", "--write-tree", &pull.target, &self.head(pull)]).ok()
    }

    pub fn mergeable_state(&self, number: u64) -> &'static str {
        let pull = &self.pulls[&number];
        let head = self.head(pull);
        let statuses = self.list(&format!("/commits/{head}/statuses"));
        let status = statuses.iter().rfind(|status| status["context"] == REQUIRED_CHECK);
        let reviews = self.list(&format!("/pulls/{number}/reviews"));
        let approves = |review: &&Value| review["state"] == "APPROVED" && review["user"]["login"] != VISITOR;
        if self.merged_tree(pull).is_none() {
            "dirty"
        } else if pull.target != "main" {
            "clean"
        } else if self.protection.must_be_current
            && try_git(&self.bare, &["merge-base", "--is-ancestor", "main", &head]).is_err()
        {
            "behind"
        } else if status.is_none_or(|status| status["state"] != "success")
            || reviews.iter().filter(approves).count() < self.protection.approvals
        {
            "blocked"
        } else {
            "clean"
        }
    }

    /// A pull request as lists show it, without its merge state.
    pub fn summary(&self, number: u64) -> Value {
        let pull = &self.pulls[&number];
        json!({
            "number": number,
            "html_url": format!("https://github.example/{REPOSITORY}/pull/{number}"),
            "state": if pull.is_open() { "open" } else { "closed" },
            "draft": pull.draft,
            "head": { "ref": pull.branch, "sha": self.head(pull), "repo": { "id": if pull.from_fork { 2 } else { 1 } } },
            "base": { "ref": pull.target, "sha": self.tip(&pull.target), "repo": { "id": 1 } },
            // GitHub fills this in before the merge too, with a trial commit.
            "merge_commit_sha": pull.merge_commit.clone().unwrap_or_else(|| "f".repeat(40)),
        })
    }

    pub fn detail(&self, number: u64) -> Value {
        let pull = &self.pulls[&number];
        let state = pull.is_open().then(|| self.mergeable_state(number));
        let mut detail = self.summary(number);
        detail["merged"] = pull.merge_commit.is_some().into();
        detail["mergeable"] = state.map(|state| state != "dirty").into();
        detail["mergeable_state"] = state.unwrap_or("unknown").into();
        detail
    }

    pub fn close(&mut self, number: u64) {
        let head = self.head(&self.pulls[&number]);
        self.pulls.get_mut(&number).unwrap().ended_at = Some(head);
    }

    pub fn merge(&mut self, number: u64, method: &str, message: &str) -> String {
        let pull = &self.pulls[&number];
        let (tree, head, base) = (self.merged_tree(pull).unwrap(), self.head(pull), self.tip(&pull.target).unwrap());
        let mut args = vec!["commit-tree", &tree, "-m", message, "-p", &base];
        if method == "merge" {
            args.extend(["-p", &head]);
        }
        let commit = git(&self.bare, &args);
        git(&self.bare, &["update-ref", &format!("refs/heads/{}", pull.target), &commit, &base]);
        self.close(number);
        self.pulls.get_mut(&number).unwrap().merge_commit = Some(commit.clone());
        commit
    }
}
