//! A repository's rules: the file `.planr/config.toml` on its target branch.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::names::is_inner_path;

pub const RULES_FILE: &str = ".planr/config.toml";
const WEEK_SECONDS: u64 = 7 * 24 * 3600;

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rules {
    pub branch: Option<String>,
    pub land: Option<Landing>,
    pub auto_merge: bool,
    pub review: bool,
    pub start_after: StartAfter,
    pub max_agents: usize,
    pub max_revisions: u32,
    /// Rounds of planning that an outcome gets without a person. The first plan is one.
    pub max_rounds: usize,
    pub planner_timeout_seconds: u64,
    pub agent_timeout_seconds: u64,
    /// How long a silent runner keeps its changes.
    pub runner_lease_seconds: u64,
    pub max_cost_usd: Option<f64>,
    pub setup: Option<String>,
    pub teardown: Option<String>,
    pub copy: Vec<String>,
    pub merge_method: MergeMethod,
    #[serde(rename = "check")]
    pub checks: Vec<Check>,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Check {
    pub name: String,
    pub run: String,
    #[serde(default = "half_an_hour")]
    pub timeout_seconds: u64,
    #[serde(default)]
    pub retries: u32,
    #[serde(default)]
    pub exclusive: bool,
}

impl Check {
    pub const USUAL_TIMEOUT_SECONDS: u64 = 1800;
}

fn half_an_hour() -> u64 {
    Check::USUAL_TIMEOUT_SECONDS
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Landing {
    Local,
    Push,
    PullRequest,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum MergeMethod {
    Squash,
    Merge,
    Rebase,
}

/// How far its prerequisites must have come before a change is begun.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum StartAfter {
    Made,
    Ready,
    Landed,
}

impl Default for Rules {
    fn default() -> Self {
        Self {
            branch: None,
            land: None,
            auto_merge: false,
            review: true,
            start_after: StartAfter::Ready,
            max_agents: 6,
            max_revisions: 2,
            max_rounds: 2,
            planner_timeout_seconds: 1200,
            agent_timeout_seconds: 3600,
            runner_lease_seconds: 180,
            max_cost_usd: None,
            setup: None,
            teardown: None,
            copy: Vec::new(),
            merge_method: MergeMethod::Squash,
            checks: Vec::new(),
        }
    }
}

impl Rules {
    /// An unknown key is an error, since a misspelt check would otherwise let untested code land.
    pub fn parse(text: &str) -> Result<Self, String> {
        let rules: Self = toml::from_str(text).map_err(|error| error.to_string().trim_end().to_owned())?;
        rules.fault().map_or(Ok(rules), Err)
    }

    fn fault(&self) -> Option<String> {
        let mut times = [
            ("planner_timeout_seconds", self.planner_timeout_seconds),
            ("agent_timeout_seconds", self.agent_timeout_seconds),
            ("runner_lease_seconds", self.runner_lease_seconds),
        ]
        .into_iter()
        .chain(self.checks.iter().map(|check| ("timeout_seconds", check.timeout_seconds)));
        if let Some((name, _)) = times.find(|(_, seconds)| !(1..=WEEK_SECONDS).contains(seconds)) {
            return Some(format!("`{name}` must be between 1 and {WEEK_SECONDS}"));
        }
        if self.max_agents == 0 {
            return Some("`max_agents` must be at least 1".into());
        }
        if self.max_rounds == 0 {
            return Some("`max_rounds` must be at least 1".into());
        }
        if self.max_cost_usd.is_some_and(|cost| !(cost.is_finite() && cost > 0.0)) {
            return Some("`max_cost_usd` must be above 0".into());
        }
        if let Some(path) = self.copy.iter().find(|path| !is_inner_path(path)) {
            return Some(format!("`copy` names {path:?}, which is not a path inside the repository"));
        }
        let mut names = BTreeSet::new();
        self.checks.iter().find_map(|check| {
            if check.name.trim().is_empty() || check.run.trim().is_empty() {
                return Some("a check needs a `name` and a command to `run`".into());
            }
            (!names.insert(&check.name)).then(|| format!("two checks are named {:?}", check.name))
        })
    }
}

impl MergeMethod {
    pub const ALL: [Self; 3] = [Self::Squash, Self::Merge, Self::Rebase];
}

impl fmt::Display for MergeMethod {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for Landing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl FromStr for Landing {
    type Err = serde::de::value::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Self::deserialize(serde::de::value::StrDeserializer::new(text))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_rule_is_optional() {
        assert_eq!(Rules::parse(""), Ok(Rules::default()));
        let rules = Rules::parse("land = 'pull-request'\nmax_cost_usd = 20\n[[check]]\nname = 't'\nrun = 'x'").unwrap();
        assert_eq!((rules.land, rules.max_cost_usd), (Some(Landing::PullRequest), Some(20.0)));
        assert_eq!(rules.checks[0].timeout_seconds, 1800);
    }

    #[test]
    fn a_mistake_is_named() {
        for (text, named) in [
            ("[[checks]]\nname = 't'\nrun = 'x'", "checks"),
            ("max_agents = 0", "max_agents"),
            ("max_rounds = 0", "max_rounds"),
            ("agent_timeout_seconds = 0", "agent_timeout_seconds"),
            ("max_cost_usd = nan", "max_cost_usd"),
            ("copy = ['../secret']", "../secret"),
            ("copy = ['.git/config']", ".git/config"),
            ("[[check]]\nname = 't'\nrun = ' '", "run"),
            ("[[check]]\nname = 't'\nrun = 'x'\n[[check]]\nname = 't'\nrun = 'y'", "two checks"),
        ] {
            assert!(Rules::parse(text).unwrap_err().contains(named), "{text}");
        }
    }
}
