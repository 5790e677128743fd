//! The issues that a planner proposes, and the checks that code makes of them.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::names::is_inner_path;
use crate::model::Key;

pub const MAX_BRIEF_CHARS: usize = 8000;
pub const MAX_ISSUES: usize = 12;
pub const MAX_CRITERIA: usize = 20;
const MAX_CRITERION_CHARS: usize = 1000;
const MAX_TITLE_CHARS: usize = 200;
const MAX_ISSUE_BYTES: usize = 32_000;

/// What a person decides on: the issues, and how to tell afterwards that the brief is true.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Proposal {
    pub issues: Vec<Issue>,
    /// Statements about the brief as a whole. A plan without any is never verified.
    pub acceptance: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Issue {
    pub title: String,
    pub body: String,
    pub labels: Vec<String>,
    /// What has to be true for it to be done.
    pub done: Vec<String>,
    /// The files that it will most likely change.
    pub files: Vec<String>,
    /// Positions of earlier issues, counting from 1.
    pub depends_on: Vec<usize>,
    /// Those of `depends_on` that nobody asked for, and that only keep two issues from changing one file at once.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub shared_files: Vec<SharedFile>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SharedFile {
    /// The position of the earlier issue.
    pub with: usize,
    pub path: String,
}

impl Issue {
    /// The text of the item that is opened for it.
    pub fn description(&self) -> String {
        let points: Vec<_> = self.done.iter().map(|point| format!("- {}", point.replace('\n', "\n  "))).collect();
        format!("{}\n\n## Definition of done\n\n{}", self.body, points.join("\n"))
    }

    /// The dependencies that its author gave it.
    pub fn stated_dependencies(&self) -> impl Iterator<Item = usize> {
        self.depends_on.iter().copied().filter(|earlier| self.shared_files.iter().all(|file| file.with != *earlier))
    }

    /// A path that both would change.
    fn collision<'a>(&'a self, other: &'a Self) -> Option<&'a String> {
        let holds = |folder: &str, path: &str| {
            path.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        let pairs = self.files.iter().flat_map(|ours| other.files.iter().map(move |theirs| (ours, theirs)));
        let mut shared = pairs
            .filter_map(|(ours, theirs)| holds(ours, theirs).then_some(theirs).or(holds(theirs, ours).then_some(ours)));
        shared.find(|path| !is_everyones(path))
    }
}

impl Proposal {
    /// Reads a planner's `{"issues": …, "acceptance": …}`, or gives every reason to send it back.
    pub fn read(proposal: &Value) -> Result<Self, Vec<String>> {
        let mut reader = Reader { entry: proposal, faults: Vec::new() };
        let acceptance = reader.acceptance();
        match validate(proposal) {
            Ok(issues) if reader.faults.is_empty() => Ok(Self { issues, acceptance }),
            read => Err([read.err().unwrap_or_default(), reader.faults].concat()),
        }
    }

    /// It follows from the content alone, so a plan that comes out the same again keeps it.
    pub fn name(&self) -> String {
        let issues = serde_json::json!(self.issues).to_string();
        let parts = ["proposal", &issues].into_iter().chain(self.acceptance.iter().map(String::as_str));
        Key::derived(&Vec::from_iter(parts)).to_string()
    }

    /// Each way in which it differs from `seen`.
    pub fn differences(&self, seen: &Self) -> Vec<String> {
        let mut all = differences(&seen.issues, &self.issues);
        all.extend((seen.acceptance != self.acceptance).then(|| "the acceptance criteria have changed".to_owned()));
        all
    }
}

/// Nearly every change adds a few lines to such a file. A conflict there costs less than a plan that is one chain.
fn is_everyones(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path).to_lowercase();
    let (stem, ending) = (name.split('.').next().unwrap_or_default(), name.rsplit_once('.').map(|(_, ending)| ending));
    ["readme", "changelog", "changes", "history", "news", "release_notes", "release-notes", "releases"].contains(&stem)
        && ending.is_none_or(|ending| ["md", "markdown", "mdx", "rst", "txt", "adoc"].contains(&ending))
        // Without an ending and in lower case, it may well be a folder of code.
        && (ending.is_some() || path.ends_with(&name.to_uppercase()) || name == "changelog")
}

/// Each way in which `now` differs from `seen`. Issues are known by their titles.
fn differences(seen: &[Issue], now: &[Issue]) -> Vec<String> {
    let gone = seen.iter().filter(|old| now.iter().all(|issue| issue.title != old.title));
    let others = now.iter().enumerate().filter_map(|(at, issue)| {
        let how = match seen.iter().position(|old| old.title == issue.title) {
            None => "is new",
            Some(was) if seen[was] != *issue => "has changed",
            Some(was) if was != at => "has moved",
            Some(_) => return None,
        };
        Some(format!("#{} \"{}\" {how}", at + 1, issue.title))
    });
    others.chain(gone.map(|old| format!("\"{}\" is gone", old.title))).collect()
}

/// Reads a planner's `{"issues": …}`, or gives every reason to send it back.
pub fn validate(proposal: &Value) -> Result<Vec<Issue>, Vec<String>> {
    let Some(entries) = proposal["issues"].as_array() else { return Err(vec!["`issues` is not a list".into()]) };
    if !(1..=MAX_ISSUES).contains(&entries.len()) {
        return Err(vec![format!("a plan has 1 to {MAX_ISSUES} issues, and this one has {}", entries.len())]);
    }
    let (mut issues, mut reasons) = (Vec::<Issue>::new(), Vec::new());
    for (position, entry) in (1..).zip(entries) {
        let mut reader = Reader { entry, faults: Vec::new() };
        let issue = reader.issue(position);
        if !issue.title.is_empty() && issues.iter().any(|earlier| earlier.title == issue.title) {
            reader.faults.push("an earlier issue has the same title".into());
        }
        reasons.extend(reader.faults.into_iter().map(|fault| format!("issue {position}: {fault}")));
        issues.push(issue);
    }
    if !reasons.is_empty() {
        return Err(reasons);
    }
    let everything: Vec<_> = (1..=issues.len()).collect();
    Ok(keep(&issues, &everything).into_iter().map(|(_, issue)| issue).collect())
}

/// The issues at `positions`, ordered wherever their files collide. One that came after a dropped issue comes after
/// what that one did.
pub fn keep(issues: &[Issue], positions: &[usize]) -> Vec<(usize, Issue)> {
    let mut kept: Vec<(usize, Issue)> = Vec::new();
    let mut upstream: Vec<BTreeSet<usize>> = vec![BTreeSet::new(); issues.len() + 1];
    // A kept issue stands for itself, and a dropped one for the kept issues that it came after.
    let mut stands_for: Vec<BTreeSet<usize>> = upstream.clone();
    for (position, issue) in (1..).zip(issues) {
        let stated = issue.stated_dependencies().filter(|earlier| *earlier < position);
        let after: BTreeSet<usize> = stated.flat_map(|earlier| stands_for[earlier].clone()).collect();
        if !positions.contains(&position) {
            stands_for[position] = after;
            continue;
        }
        stands_for[position].insert(position);
        let mut issue = Issue { depends_on: after.into_iter().collect(), shared_files: Vec::new(), ..issue.clone() };
        let through = |earlier: usize| upstream[earlier].iter().copied().chain([earlier]);
        let mut waits_for: BTreeSet<usize> = issue.depends_on.iter().flat_map(|earlier| through(*earlier)).collect();
        // Latest first, so that one added link can stand for several.
        for (earlier, other) in kept.iter().rev() {
            if let Some(path) = issue.collision(other).filter(|_| !waits_for.contains(earlier)).cloned() {
                issue.shared_files.insert(0, SharedFile { with: *earlier, path });
                issue.depends_on.push(*earlier);
                waits_for.extend(through(*earlier));
            }
        }
        issue.depends_on.sort_unstable();
        upstream[position] = waits_for;
        kept.push((position, issue));
    }
    kept
}

struct Reader<'a> {
    entry: &'a Value,
    faults: Vec<String>,
}

impl<'a> Reader<'a> {
    fn issue(&mut self, position: usize) -> Issue {
        let issue = Issue {
            title: self.text("title").split_whitespace().collect::<Vec<_>>().join(" "),
            body: self.text("body"),
            labels: self.texts("labels"),
            done: self.texts("done"),
            files: self.files(),
            depends_on: self.earlier(position),
            shared_files: Vec::new(),
        };
        if issue.title.chars().count() > MAX_TITLE_CHARS {
            self.faults.push(format!("`title` is longer than {MAX_TITLE_CHARS} characters"));
        }
        if issue.done.is_empty() {
            self.faults.push("`done` must say what has to be true".into());
        }
        if self.entry.to_string().len() > MAX_ISSUE_BYTES {
            self.faults.push(format!("it is longer than {MAX_ISSUE_BYTES} bytes"));
        }
        issue
    }

    fn acceptance(&mut self) -> Vec<String> {
        let mut criteria = Vec::new();
        for text in self.texts("acceptance") {
            let statement = text.split_whitespace().collect::<Vec<_>>().join(" ");
            if !criteria.contains(&statement) {
                criteria.push(statement);
            }
        }
        if criteria.len() > MAX_CRITERIA {
            self.faults.push(format!("`acceptance` has {} criteria; the limit is {MAX_CRITERIA}", criteria.len()));
        }
        if criteria.iter().any(|statement| statement.chars().count() > MAX_CRITERION_CHARS) {
            self.faults.push(format!("a criterion in `acceptance` is longer than {MAX_CRITERION_CHARS} characters"));
        }
        criteria
    }

    fn text(&mut self, name: &str) -> String {
        let text = self.entry[name].as_str().unwrap_or_default().trim();
        if text.is_empty() {
            self.faults.push(format!("`{name}` must be text"));
        }
        text.to_owned()
    }

    /// A lone value counts as a list of one.
    fn list(&self, name: &str) -> &'a [Value] {
        match &self.entry[name] {
            Value::Null => &[],
            Value::Array(values) => values,
            value => std::slice::from_ref(value),
        }
    }

    fn texts(&mut self, name: &str) -> Vec<String> {
        let values = self.list(name);
        if !values.iter().all(Value::is_string) {
            self.faults.push(format!("`{name}` must be a list of strings"));
        }
        values.iter().filter_map(Value::as_str).map(str::trim).filter(|text| !text.is_empty()).map(Into::into).collect()
    }

    fn files(&mut self) -> Vec<String> {
        let plain = |path: String| path.trim_start_matches("./").trim_end_matches('/').to_owned();
        let files: Vec<_> = self.texts("files").into_iter().map(plain).collect();
        let outside = files.iter().filter(|path| !is_inner_path(path));
        self.faults.extend(outside.map(|path| format!("{path:?} is not a path relative to the repository's root")));
        files
    }

    fn earlier(&mut self, position: usize) -> Vec<usize> {
        let mut positions = Vec::new();
        for value in self.list("depends_on") {
            match value.as_u64().and_then(|number| usize::try_from(number).ok()) {
                Some(earlier) if (1..position).contains(&earlier) => positions.push(earlier),
                _ => self.faults.push(format!("`depends_on` has {value}, which is not an earlier issue's position")),
            }
        }
        positions
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    fn entry(title: &str, files: &[&str], depends_on: &[usize]) -> Value {
        json!({ "title": title, "body": "b", "done": "d", "files": files, "depends_on": depends_on })
    }

    #[test]
    fn colliding_issues_are_chained_without_needless_links() {
        let entries = [
            entry("a", &["./src/a.rs"], &[]),
            entry("b", &["src/"], &[]),
            entry("c", &["src/a.rs"], &[]),
            entry("d", &["src2"], &[]),
        ];
        let issues = validate(&json!({ "issues": entries })).unwrap();
        let links: Vec<_> = issues.iter().map(|issue| issue.depends_on.clone()).collect();
        assert_eq!(links, [vec![], vec![1], vec![2], vec![]]);
        assert_eq!(issues[1].shared_files, [SharedFile { with: 1, path: "src/a.rs".into() }]);
        assert_eq!(issues[0].description(), "b\n\n## Definition of done\n\n- d");
    }

    fn links(issues: &[Issue], positions: &[usize]) -> Vec<Vec<usize>> {
        keep(issues, positions).into_iter().map(|(_, issue)| issue.depends_on).collect()
    }

    #[test]
    fn a_dropped_issue_passes_on_only_what_was_asked_for() {
        let entries = [entry("a", &[], &[]), entry("b", &["x"], &[1]), entry("c", &[], &[2]), entry("d", &["x"], &[])];
        let issues = validate(&json!({ "issues": entries })).unwrap();
        assert_eq!(links(&issues, &[1, 2, 3, 4]), [vec![], vec![1], vec![2], vec![2]]);
        assert_eq!(links(&issues, &[1, 3, 4]), [vec![], vec![1], vec![]]);
    }

    #[test]
    fn a_readme_or_a_changelog_chains_nothing() {
        let chains = |path: &str| {
            let issues = validate(&json!({ "issues": [entry("a", &[path], &[]), entry("b", &[path], &[])] }));
            !issues.unwrap()[1].depends_on.is_empty()
        };
        for path in ["README.md", "docs/Readme.rst", "README.de.md", "CHANGELOG.md", "NEWS", "debian/changelog"] {
            assert!(!chains(path), "{path}");
        }
        for path in ["src/history.rs", "src/news", "docs/guide.md", "Cargo.toml"] {
            assert!(chains(path), "{path}");
        }
    }

    #[test]
    fn every_fault_is_reported() {
        let entries = [entry("a", &["/etc/passwd"], &[1]), entry("a", &[], &[3]), json!(7)];
        let reasons = validate(&json!({ "issues": entries })).unwrap_err().join("\n");
        for expected in
            ["1: \"/etc/passwd\"", "1: `depends_on` has 1", "2: `depends_on` has 3", "same title", "3: `title`"]
        {
            assert!(reasons.contains(expected), "{expected} in {reasons}");
        }
        assert!(validate(&json!({ "issues": vec![entry("a", &[], &[]); 13] })).unwrap_err()[0].contains("has 13"));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn kept_issues_that_share_a_file_never_run_together(
            drafts in prop::collection::vec((0..4u8, 0..12usize, any::<bool>()), 1..12),
        ) {
            let issue = |&(file, after, _): &(u8, usize, bool)| {
                Issue { files: vec![file.to_string()], depends_on: vec![after], ..Issue::default() }
            };
            let positions: Vec<_> = (1..).zip(&drafts).filter(|(_, draft)| draft.2).map(|(at, _)| at).collect();
            let kept = keep(&drafts.iter().map(issue).collect::<Vec<_>>(), &positions);
            for (position, issue) in &kept {
                prop_assert!(issue.depends_on.iter().all(|earlier| earlier < position && positions.contains(earlier)));
                let mut upstream = issue.depends_on.clone();
                for (earlier, other) in kept.iter().rev().filter(|(earlier, _)| earlier < position) {
                    prop_assert!(other.files != issue.files || upstream.contains(earlier));
                    if upstream.contains(earlier) {
                        upstream.extend(&other.depends_on);
                    }
                }
            }
        }
    }
}
