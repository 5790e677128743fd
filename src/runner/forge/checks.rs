//! Judging a commit's reports against the checks that its target requires.

use std::collections::BTreeMap;

use super::{CheckRun, Checks, FailedCheck, wire};

pub struct Required {
    name: String,
    is_pattern: bool,
    app: Option<i64>,
}

impl Required {
    /// GitHub's kind: an exact name, perhaps from one app alone. It writes -1 for any app.
    pub fn named(name: String, app: Option<i64>) -> Self {
        Self { name, is_pattern: false, app: app.filter(|id| *id > 0) }
    }

    /// Gitea's kind: a glob that at least one report must match, and every match must pass.
    pub fn matching(name: String) -> Self {
        Self { name, is_pattern: true, app: None }
    }

    fn covers(&self, report: &CheckReport) -> bool {
        // A check's name is no path, so a wildcard passes over its slashes.
        let flat = |name: &str| name.replace('/', "\0");
        let named =
            self.name == report.name || self.is_pattern && fast_glob::glob_match(flat(&self.name), flat(&report.name));
        named && self.app.zip(report.app).is_none_or(|(wanted, actual)| wanted == actual)
    }
}

/// A commit status or a check run.
pub struct CheckReport {
    /// Higher in a later report of the same check.
    pub id: u64,
    pub name: String,
    /// The app behind a check run; a status names none.
    pub app: Option<i64>,
    pub outcome: CheckState,
    pub summary: String,
    pub url: Option<String>,
    pub run: Option<CheckRun>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum CheckState {
    Passed,
    Pending,
    /// It has ended without judging the code.
    Stalled,
    Failed,
}

impl From<wire::Status> for CheckReport {
    fn from(status: wire::Status) -> Self {
        let outcome = match status.state.as_str() {
            // Gitea merges over a warning.
            "success" | "skipped" | "warning" => CheckState::Passed,
            "pending" => CheckState::Pending,
            _ => CheckState::Failed,
        };
        let summary = status.description.unwrap_or_default();
        let url = status.target_url.filter(|url| !url.is_empty());
        Self { id: status.id, name: status.context, app: None, outcome, summary, url, run: None }
    }
}

/// A failure is told at once, without waiting for the other checks.
pub fn judge(required: &[Required], reports: &[CheckReport]) -> Checks {
    let mut latest = BTreeMap::new();
    for report in reports.iter().filter(|report| required.iter().any(|check| check.covers(report))) {
        let kept = latest.entry((&report.name, report.app)).or_insert(report);
        if report.id > kept.id {
            *kept = report;
        }
    }
    let with = |outcome| latest.values().filter(move |report| report.outcome == outcome);
    let told = |outcome| -> Vec<_> {
        let check = |report: &&CheckReport| {
            let CheckReport { name, summary, url, run, .. } = report;
            FailedCheck { name: name.clone(), summary: summary.clone(), url: url.clone(), run: *run }
        };
        with(outcome).map(check).collect()
    };
    match (told(CheckState::Failed), told(CheckState::Stalled)) {
        (failed, _) if !failed.is_empty() => return Checks::Failed(failed),
        (_, stalled) if !stalled.is_empty() => return Checks::Stalled(stalled),
        _ => {}
    }
    let silent = required.iter().filter(|check| !latest.values().any(|report| check.covers(report)));
    let mut pending: Vec<_> =
        silent.map(|check| &check.name).chain(with(CheckState::Pending).map(|report| &report.name)).cloned().collect();
    pending.sort();
    pending.dedup();
    if pending.is_empty() { Checks::Passed } else { Checks::Pending(pending) }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn only_the_last_report_of_each_required_check_counts(
            history in prop::collection::vec((0..3usize, 0..4usize), 0..12),
            turn in 0..12usize,
        ) {
            let (names, outcomes) = (["a", "b", "optional"], [CheckState::Passed, CheckState::Pending, CheckState::Stalled, CheckState::Failed]);
            let report = |(id, &(name, outcome)): (u64, &(usize, usize))| {
                CheckReport { id, name: names[name].into(), app: None, outcome: outcomes[outcome], summary: "".into(), url: None, run: None }
            };
            let mut reports: Vec<_> = (0..).zip(&history).map(report).collect();
            reports.rotate_left(turn.min(history.len()));
            let last = [0, 1].map(|check| history.iter().rfind(|entry| entry.0 == check).map(|entry| outcomes[entry.1]));

            let verdict = judge(&["a", "b"].map(|name| Required::named(name.into(), None)), &reports);
            prop_assert_eq!(verdict == Checks::Passed, last == [Some(CheckState::Passed); 2]);
            prop_assert_eq!(matches!(verdict, Checks::Failed(_)), last.contains(&Some(CheckState::Failed)));
        }
    }
}
