//! What the GitHub stand-in knows. Branches and merges are real, in its bare repository.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use regex::Regex;
use serde_json::{Value, json};
use time::OffsetDateTime;
use time::format_description::well_known::Rfc3339;

use super::super::checkout::try_git;
use super::super::{Protection, REPOSITORY, git};
use super::Canned;

#[derive(Default)]
pub struct Model {
    pub bare: PathBuf,
    pub protection: Protection,
    pub squash_forbidden: bool,
    pub rebase_allowed: bool,
    /// What `/rules/branches/main` lists. Their checks and merge methods are not enforced.
    pub rules: Vec<Value>,
    /// What the older branch protection asks, which REST does not show: `conversations`, or the type of a rule.
    pub protected_by: Vec<&'static str>,
    /// For each conversation on a pull request, whether it is resolved.
    pub threads: Vec<bool>,
    pub queue: Vec<u64>,
    /// For each issue, whether it is closed.
    pub issues: BTreeMap<u64, bool>,
    /// A token is refused any path that holds one of these, as a fine-grained one is `/check-runs`.
    pub denied: Vec<&'static str>,
    /// Those of a classic token.
    pub scopes: Option<&'static str>,
    pub logs: BTreeMap<usize, String>,
    pub logs_url: String,
    /// The headers of each request to the server of the logs.
    pub downloads: Vec<String>,
    /// The versions of the API that were asked for.
    pub versions: BTreeSet<String>,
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
    pub body: String,
    pub from_fork: bool,
    pub draft: bool,
    /// The head commit when it was closed or merged.
    pub ended_at: Option<String>,
    pub merge_commit: Option<String>,
    /// The event of its last removal from the queue.
    pub removal: Option<Value>,
}

impl Pull {
    pub fn is_open(&self) -> bool {
        self.ended_at.is_none()
    }
}

impl Model {
    /// Gives the entry a time, and an id that is unique in its own list alone, or among all check runs.
    pub fn append(&mut self, path: &str, mut entry: Value) -> usize {
        let clock = self.lists.values().map(Vec::len).sum::<usize>() as i64;
        let at = OffsetDateTime::from_unix_timestamp(clock).unwrap().format(&Rfc3339).unwrap();
        let list = self.lists.entry(path.into()).or_default();
        let id = 1 + if path.ends_with("/check-runs") { clock as usize } else { list.len() };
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
        if self.merged_tree(pull).is_none() {
            "dirty"
        } else if pull.target != "main" {
            "clean"
        } else if self.protection.must_be_current
            && try_git(&self.bare, &["merge-base", "--is-ancestor", "main", &head]).is_err()
        {
            "behind"
        } else if self.is_blocked(number, &head) {
            "blocked"
        } else {
            "clean"
        }
    }

    /// A pull request as lists show it, without its merge state. As in the version 2026-03-10, it names no merge commit.
    pub fn summary(&self, number: u64) -> Value {
        let pull = &self.pulls[&number];
        json!({
            "number": number,
            "html_url": format!("https://github.example/{REPOSITORY}/pull/{number}"),
            "state": if pull.is_open() { "open" } else { "closed" },
            "draft": pull.draft,
            "head": { "ref": pull.branch, "sha": self.head(pull), "repo": { "id": if pull.from_fork { 2 } else { 1 } } },
            "base": { "ref": pull.target, "sha": self.tip(&pull.target), "repo": { "id": 1 } },
            "node_id": format!("PR_{number}"),
            "body": pull.body,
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
        self.queue.retain(|queued| *queued != number);
    }

    pub fn merge(&mut self, number: u64, method: &str, message: &str) -> String {
        let pull = &self.pulls[&number];
        let (tree, head, base) = (self.merged_tree(pull).unwrap(), self.head(pull), self.tip(&pull.target).unwrap());
        let mut args = vec!["commit-tree", &tree, "-m", message, "-p", &base];
        if method == "merge" {
            args.extend(["-p", &head]);
        }
        let commit = git(&self.bare, &args);
        self.land(number, commit)
    }

    /// Replays each commit but the merges, and so meets any conflict that one of those resolved.
    pub fn rebase(&mut self, number: u64) -> Option<String> {
        let pull = &self.pulls[&number];
        let (mut tip, range) = (self.tip(&pull.target)?, format!("{}..{}", pull.target, self.head(pull)));
        for commit in git(&self.bare, &["rev-list", "--reverse", "--no-merges", &range]).lines() {
            let base = format!("--merge-base={commit}^");
            let tree = try_git(&self.bare, &["merge-tree", "--write-tree", &base, &tip, commit]).ok()?;
            let message = git(&self.bare, &["log", "-1", "--format=%B", commit]);
            tip = git(&self.bare, &["commit-tree", &tree, "-m", &message, "-p", &tip]);
        }
        Some(self.land(number, tip))
    }

    fn land(&mut self, number: u64, commit: String) -> String {
        let pull = &self.pulls[&number];
        let messages = git(&self.bare, &["log", "--format=%B", &format!("{}..{commit}", pull.target)]);
        git(&self.bare, &["update-ref", &format!("refs/heads/{}", pull.target), &commit]);
        let keyword = format!(r"(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? (?:{REPOSITORY})?#(\d+)");
        for found in Regex::new(&keyword).unwrap().captures_iter(&format!("{}\n{messages}", pull.body)) {
            self.issues.insert(found[1].parse().unwrap(), true);
        }
        self.close(number);
        self.pulls.get_mut(&number).unwrap().merge_commit = Some(commit.clone());
        self.append(&format!("/issues/{number}/events"), json!({ "event": "merged", "commit_id": commit }));
        self.append(&format!("/issues/{number}/events"), json!({ "event": "closed", "commit_id": null }));
        commit
    }

    /// The queue writes the message itself.
    pub fn merge_first_in_queue(&mut self) {
        let number = self.queue[0];
        self.remove_from_queue(number, "merged", None);
        self.merge(number, "squash", &format!("From the queue (#{number})"));
    }

    /// `tested` is the queue's own commit, on which the checks ran.
    pub fn remove_from_queue(&mut self, number: u64, reason: &str, tested: Option<&str>) {
        self.queue.retain(|queued| *queued != number);
        let event = json!({ "reason": reason, "beforeCommit": tested.map(|commit| json!({ "oid": commit })) });
        self.pulls.get_mut(&number).unwrap().removal = Some(event);
    }
}
