//! How the GitHub stand-in enforces the rules of `main`.

use std::collections::BTreeMap;

use serde_json::Value;

use super::super::{REQUIRED_CHECK, VISITOR, git};
use super::model::Model;

impl Model {
    /// Whether a ruleset has a rule of this type, or the older protection has its like.
    pub fn requires(&self, kind: &str) -> bool {
        self.protected_by.contains(&kind) || self.rules.iter().any(|rule| rule["type"] == kind)
    }

    pub fn review_decision(&self, number: u64) -> Option<&'static str> {
        let decides = |review: &&Value| !["COMMENTED", "PENDING"].contains(&review["state"].as_str().unwrap());
        let reviews = self.list(&format!("/pulls/{number}/reviews")).iter().filter(decides);
        let mut last: BTreeMap<_, _> =
            reviews.map(|it| (it["user"]["login"].as_str().unwrap(), &it["state"])).collect();
        last.remove(VISITOR);
        let count = |state: &str| last.values().filter(|it| ***it == state).count();
        match self.protection.approvals {
            _ if count("CHANGES_REQUESTED") > 0 => Some("CHANGES_REQUESTED"),
            0 => None,
            needed => Some(if count("APPROVED") < needed { "REVIEW_REQUIRED" } else { "APPROVED" }),
        }
    }

    /// The commits of a pull request, oldest first, each with whether it is signed.
    pub fn commits(&self, number: u64) -> Vec<(String, bool)> {
        let pull = &self.pulls[&number];
        let listed = git(&self.bare, &["rev-list", "--reverse", &format!("{}..{}", pull.target, self.head(pull))]);
        let is_signed = |commit| git(&self.bare, &["cat-file", "commit", commit]).contains("\ngpgsig ");
        listed.lines().map(|commit| (commit.to_owned(), is_signed(commit))).collect()
    }

    pub fn is_blocked(&self, number: u64, head: &str) -> bool {
        let latest = |list: &str, field: &str| {
            self.list(&format!("/commits/{head}/{list}")).iter().rfind(|it| it[field] == REQUIRED_CHECK).cloned()
        };
        let states = [
            latest("statuses", "context").map(|it| it["state"].clone()),
            latest("check-runs", "name").map(|it| it["conclusion"].clone()),
        ];
        let has_passed = states.iter().any(Option::is_some) && states.iter().flatten().all(|state| state == "success");
        let is_deployed = self.list("/deployments/1/statuses").iter().any(|status| status["state"] == "success");
        let wants_resolution = self.requires("conversations")
            || self.rules.iter().any(|rule| rule["parameters"]["required_review_thread_resolution"] == true);
        !has_passed
            || self.review_decision(number).is_some_and(|decision| decision != "APPROVED")
            || wants_resolution && self.threads.contains(&false)
            || self.requires("required_signatures") && self.commits(number).iter().any(|(_, is_signed)| !is_signed)
            || self.requires("workflows") && self.list("/actions/runs").last().is_none_or(|it| it["conclusion"] != "success")
            || self.requires("required_deployments") && !is_deployed
            // No scanner ever reports here.
            || self.requires("code_scanning")
    }
}
