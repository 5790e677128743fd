//! The questions that each kind of host answers in its own way.

use super::checks::{CheckReport, Required};
use super::http::Api;
use super::{CheckRun, Limits, MergeMethod, Mergeability, Result, merge, wire};
use crate::formats::issues::Issue;

pub trait Host: Send + Sync {
    fn rules(&self, api: &Api, target: &str) -> Result<Rules>;

    /// Fails if the token lacks what every landing on `target` takes.
    fn probe(&self, _api: &Api, _target: &str, _rules: &Rules) -> Result<Limits> {
        Ok(Limits::default())
    }

    /// Everything that has reported on a commit, superseded reports included.
    fn reports(&self, api: &Api, commit: &str) -> Result<Vec<CheckReport>>;

    /// What a failed run printed or noted.
    fn output(&self, _api: &Api, _run: CheckRun) -> Result<String> {
        Ok(String::new())
    }

    fn mergeability(&self, api: &Api, pull: &wire::Pull, rules: &Rules) -> Result<Mergeability>;

    /// At least the open pull requests whose head or base is `branch`.
    fn open_pulls_near(&self, api: &Api, branch: &str) -> Result<Vec<wire::Pull>>;

    /// The comments in the conversation and on lines.
    fn comments(&self, api: &Api, number: u64, reviews: &[wire::Review]) -> Result<Vec<wire::Comment>>;

    /// The issues that the issue `number` waits for.
    fn blockers(&self, api: &Api, number: u64, issue: &Issue) -> Result<Vec<Issue>>;

    /// False also where the host will not say.
    fn may_write(&self, api: &Api, login: &str) -> Result<bool>;

    /// Returns the new commit, if the host's answer names it.
    fn merge(&self, api: &Api, request: &merge::Request) -> Result<Option<String>>;

    /// The commit that a merged pull request became.
    fn merge_commit(&self, api: &Api, pull: &wire::Pull) -> Result<Option<String>>;
}

/// What a target branch demands, as far as the token may see.
#[derive(Default)]
pub struct Rules {
    pub checks: Vec<Required>,
    pub approvals: usize,
    pub must_be_current: bool,
    pub banned_methods: Vec<MergeMethod>,
    /// Why no merge can succeed, worded to follow the branch's name.
    pub obstacle: Option<&'static str>,
    /// GitHub only, like all that follow.
    pub has_queue: bool,
    pub signatures: bool,
    pub resolved_conversations: bool,
    /// The paths of the workflows that must pass.
    pub workflows: Vec<String>,
    /// Where it must have been deployed.
    pub environments: Vec<String>,
    /// What else it needs, of which the runner cannot tell whether it is there.
    pub unverifiable: Vec<String>,
}

impl Rules {
    pub fn methods(&self, repository: &wire::Repository) -> Vec<MergeMethod> {
        let is_allowed = |method: &MergeMethod| repository.allows(*method) && !self.banned_methods.contains(method);
        MergeMethod::ALL.into_iter().filter(is_allowed).collect()
    }
}
