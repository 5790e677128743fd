//! The questions that each kind of host answers in its own way.

use super::checks::{CheckReport, Required};
use super::http::Api;
use super::{MergeMethod, Mergeability, Result, merge, wire};

pub trait Host: Sync {
    fn rules(&self, api: &Api, target: &str) -> Result<Rules>;

    /// Everything that has reported on a commit, superseded reports included.
    fn reports(&self, api: &Api, commit: &str) -> Result<Vec<CheckReport>>;

    fn mergeability(&self, api: &Api, pull: &wire::Pull, rules: &Rules) -> Result<Mergeability>;

    /// At least the open pull requests whose head or base is `branch`.
    fn open_pulls_near(&self, api: &Api, branch: &str) -> Result<Vec<wire::Pull>>;

    /// The comments in the conversation and on lines.
    fn comments(&self, api: &Api, number: u64, reviews: &[wire::Review]) -> Result<Vec<wire::Comment>>;

    /// False also where the host will not say.
    fn may_write(&self, api: &Api, login: &str) -> Result<bool>;

    /// Returns the new commit, if the host's answer names it.
    fn merge(&self, api: &Api, request: &merge::Request) -> Result<Option<String>>;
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
}
