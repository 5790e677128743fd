//! From code back to the work that it was written for.

use std::path::{Component, Path, PathBuf};

use super::input::{Page, Paging};
use super::prelude::*;
use super::view::{ItemView, LogView};
use crate::error::quoted;
use crate::git::{Described, Repo};
use crate::model::record::{Area, Log};
use crate::store::notes::items_in;

/// Show the items that a commit, a file or a line was written for
#[derive(Debug, Default, Args)]
pub struct Why {
    /// A commit, a file, or a file and a line, as in src/main.rs:12
    #[arg(value_name = "COMMIT | FILE[:LINE]")]
    pub target: String,
    #[command(flatten)]
    pub page: Page,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct CommitView {
    pub id: String,
    pub subject: String,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Reason {
    #[serde(flatten)]
    pub item: ItemView,
    /// Those of the commits asked about that are tied to it. There are none if only a log names the file.
    pub commits: Vec<CommitView>,
    pub last_log: Option<LogView>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Reasons {
    pub target: String,
    /// The commit that was named, or that last changed the line.
    pub commit: Option<CommitView>,
    /// The most recent first.
    pub items: Vec<Reason>,
    #[serde(flatten)]
    pub paging: Paging,
}

enum Target {
    Commit(Vec<Described>),
    File(String, Vec<Described>),
}

impl CommitView {
    fn of(commit: &Described) -> Self {
        Self { id: commit.id.to_string(), subject: commit.message.lines().next().unwrap_or_default().to_owned() }
    }
}

impl Operation for Why {
    type Reply = Reasons;

    fn run(self, session: &Session) -> Result<Reasons> {
        session.require_map()?;
        let repo = session.code().ok_or_else(|| Error::not_found("there is no repository of code here"))?;
        let (file, commits) = match self.resolve(session, repo)? {
            Target::Commit(commits) => (None, commits),
            Target::File(path, commits) => (Some(path), commits),
        };
        let mut ties: Vec<(Key, Vec<CommitView>)> = Vec::new();
        for commit in &commits {
            let noted = session.store.items_tied_to(commit.id)?;
            for key in std::collections::BTreeSet::from_iter([noted, items_in(&commit.message)].concat()) {
                match ties.iter_mut().find(|(known, _)| *known == key) {
                    Some((_, tied)) => tied.push(CommitView::of(commit)),
                    None => ties.push((key, vec![CommitView::of(commit)])),
                }
            }
        }
        session.read(|map| {
            let mut found = Vec::new();
            let logged = file.as_deref().map(|path| logged_with(map, path)).transpose()?.unwrap_or_default();
            let mut seen = std::collections::HashSet::new();
            for (key, tied) in ties.iter().cloned().chain(logged).filter(|(key, _)| seen.insert(*key)) {
                match map.status(key)? {
                    Some(_) => found.push((key, tied)),
                    None => session.notice(format!("this map has no item {key}; `{}` may bring it", command("sync"))),
                }
            }
            let (found, paging) = self.page.of_list(found);
            let reason = |(key, commits)| {
                let last_log = LogView::latest(map, key, 1)?.pop().map(LogView::abridged);
                Ok(Reason { item: ItemView::at(map, key)?, commits, last_log })
            };
            Ok(Reasons {
                target: self.target.clone(),
                commit: commits.first().filter(|_| file.is_none()).map(CommitView::of),
                items: found.into_iter().map(reason).collect::<Result<_>>()?,
                paging,
            })
        })
    }
}

impl Why {
    /// A file that is there comes first, then a commit, then a file that is gone.
    fn resolve(&self, session: &Session, repo: &Repo) -> Result<Target> {
        let here = dunce::canonicalize(&session.setting().dir)?;
        let exists = |name: &str| !name.is_empty() && here.join(name).exists();
        let from_top = |name: &str| {
            let outside = || Error::bad_request(format!("{name} is not in this checkout"));
            repo.workdir().and_then(|top| below(top, &here.join(name))).ok_or_else(outside)
        };
        if !exists(&self.target) {
            let at_line = self.target.rsplit_once(':').and_then(|(file, line)| Some((file, line.parse().ok()?)));
            if let Some((file, line)) = at_line.filter(|(file, _)| exists(file)) {
                let uncommitted = || Error::not_found(format!("line {line} of {file} is not committed yet"));
                let blamed = repo.blame(&from_top(file)?, line).and_then(|commit| commit.ok_or_else(uncommitted));
                let commit = blamed.map_err(|error| error.hint(format!("why -- {}", quoted(file))))?;
                return repo.describe(commit).map(Target::Commit);
            }
            if let Some(commit) = repo.commit_named(&self.target)? {
                return repo.describe(commit).map(Target::Commit);
            }
        }
        let path = from_top(&self.target)?;
        let commits = repo.commits_changing(&path)?;
        if self.target.is_empty() || (commits.is_empty() && !exists(&self.target)) {
            return Err(Error::not_found(format!("\"{}\" is no commit and no file", self.target)).hint("why -h"));
        }
        Ok(Target::File(path, commits))
    }
}

/// `path` as git spells it from `top`. It need not exist.
fn below(top: &Path, path: &Path) -> Option<String> {
    let mut plain = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => _ = plain.pop(),
            _ => plain.push(part),
        }
    }
    let parts: Vec<_> = plain.strip_prefix(top).ok()?.iter().map(|part| part.to_string_lossy()).collect();
    Some(if parts.is_empty() { ".".to_owned() } else { parts.join("/") })
}

/// The items whose logs name this file. Work is often logged before it is committed.
fn logged_with(map: &Map, path: &str) -> Result<Vec<(Key, Vec<CommitView>)>> {
    let logs = map.records(&RecordFilter { area: Some(Area::Items), ..RecordFilter::of::<Log>() })?;
    let names_it = |log: &Log| log.files.iter().any(|file| file.trim_start_matches("./") == path);
    Ok(logs.iter().filter(|it| it.get().is_some_and(names_it)).map(|it| (it.subject.key, Vec::new())).collect())
}
