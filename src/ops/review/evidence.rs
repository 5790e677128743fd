//! What git says of an item's work. Only files that the item claims count as its evidence.

use std::collections::BTreeSet;

use super::feedback::reviewed;
use super::request::with_fixes;
use crate::git::{Git, Oid, Repo, parse_oid};
use crate::model::record::{Context, Log};
use crate::ops::patch::{self, ChangedFile, Excerpt};
use crate::ops::prelude::*;
use crate::ops::seen::Work;
use crate::ops::view::{ContextView, ItemView, LogView, clip};
use crate::ops::{input, shareable};

const PULL_TAG: &str = "pull_request";
const EVIDENCE_LOG: &str = "evidence";
/// The most files in a diff, and in any list but `files`.
const MAX_FILES: usize = 500;
const DEFAULT_BYTES: usize = 512 << 10;

/// Show the git changes that belong to an item
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ShowChanges {
    /// The item, or its review
    pub item: String,
    /// Include the patch
    #[serde(default)]
    pub diff: bool,
    /// Only this one of its `files`
    pub file: Option<String>,
    /// Leave out the largest files until the patch fits in this many bytes [default: 524288]
    pub max_bytes: Option<usize>,
}

/// Record the branch, commit and changed files that belong to an item
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GatherEvidence {
    /// The item, or its review
    pub item: String,
    /// A pull request to record with it
    #[arg(long, value_name = "URL")]
    pub pr_url: Option<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Changes {
    pub item: ItemView,
    pub git: GitEvidence,
    pub provenance: Provenance,
}

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct GitEvidence {
    pub available: bool,
    pub message: String,
    pub branch: Option<String>,
    /// Where the work began.
    pub base: Option<String>,
    pub commit: Option<String>,
    pub dirty: bool,
    /// All that changed since the work began, committed or not.
    pub changed_files: Vec<String>,
    /// Those of them that the item claims.
    pub scoped_files: Vec<String>,
    pub unrelated_dirty_files: Vec<String>,
    /// Of the scoped files, as is `diff`.
    pub diff_stat: String,
    pub diff: Option<String>,
    /// With `diff`: every scoped file, also those that it has no room for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<ChangedFile>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Provenance {
    pub logged_files: Vec<String>,
    /// The logged files, and those that the item names.
    pub agent_owned_files: Vec<String>,
    pub pr_urls: Vec<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct EvidenceReply {
    pub evidence: Changes,
    pub log: LogView,
    pub pr_context: Option<ContextView>,
}

impl Operation for ShowChanges {
    type Reply = Changes;

    fn run(self, session: &Session) -> Result<Changes> {
        let (entry, item, provenance, last_commit) = session.read(|map| {
            let entry = reviewed(session, map, &self.item)?;
            let logs = logs_with_fixes(map, &entry)?;
            let logged = BTreeSet::from_iter(logs.iter().flat_map(|log| log.files.clone()));
            let pulls = RecordFilter { tag: Some(PULL_TAG.to_owned()), ..RecordFilter::of::<Context>() };
            let pulls = ContextView::list(map, &map.records(&pulls.on(entry.key))?)?;
            let provenance = Provenance {
                agent_owned_files: logged.union(&entry.spec.files.iter().cloned().collect()).cloned().collect(),
                logged_files: logged.into_iter().collect(),
                pr_urls: Vec::from_iter(BTreeSet::from_iter(pulls.into_iter().map(|pull| pull.content))),
            };
            let last_commit = Work::logged(&entry, logs).commit().map(str::to_owned);
            Ok((entry.clone(), ItemView::of(map, &entry)?, provenance, last_commit))
        })?;
        let git = match session.code().filter(|repo| repo.workdir().is_some()) {
            Some(repo) => {
                let known = |hex: Option<&str>| parse_oid(hex?).filter(|commit| repo.has_object(*commit));
                let base = known(entry.hold.as_ref().and_then(|hold| hold.head.as_deref()));
                inspect(repo, base, known(last_commit.as_deref()), &provenance.agent_owned_files, &self)?
            }
            None => GitEvidence { message: "There is no checkout here.".to_owned(), ..GitEvidence::default() },
        };
        Ok(Changes { item, git, provenance })
    }
}

/// The logs of an item and of its fixes, newest first, without earlier gatherings of evidence.
pub fn logs_with_fixes(map: &Map, entry: &MapItem) -> Result<Vec<LogView>> {
    let parts = with_fixes(map, entry)?;
    let mut logs = parts.iter().map(|it| LogView::latest(map, it.key, MAX_FILES)).collect::<Result<Vec<_>>>()?.concat();
    logs.retain(|log| log.kind != EVIDENCE_LOG);
    logs.sort_by_key(|log| std::cmp::Reverse(log.created_at));
    Ok(logs)
}

/// Git that leaves the index alone, runs no diff helper, and takes paths as they are.
fn reading(repo: &Repo) -> Git {
    repo.git().args(["--no-optional-locks", "--literal-pathspecs", "-c", "diff.autoRefreshIndex=false"])
}

fn diffing(repo: &Repo) -> Git {
    patch::diff(reading(repo)).arg("--no-renames")
}

fn inspect(
    repo: &Repo,
    base: Option<Oid>,
    logged: Option<Oid>,
    owned: &[String],
    asked: &ShowChanges,
) -> Result<GitEvidence> {
    let (head, commit) = (repo.head(), logged.or(repo.head()));
    let status = reading(repo).args(["status", "--porcelain", "-z", "--no-renames", "--untracked-files=all"]).run()?;
    let status: Vec<_> = status.split('\0').filter_map(|line| line.split_at_checked(3)).collect();
    // Work that was logged on another commit than this checkout's is that commit, not what lies around here.
    let is_here = commit == head || commit == base;
    let range = base.or(head).into_iter().chain(commit.filter(|_| !is_here)).map(|id| id.to_string());
    let range: Vec<_> = range.collect();
    let committed = match base.zip(if is_here { head } else { commit }) {
        Some((from, to)) => diffing(repo).args(["--name-only", "-z", &from.to_string(), &to.to_string()]).run()?,
        None => String::new(),
    };
    let dirty = status.iter().map(|(_, path)| *path);
    let changed = committed.split_terminator('\0').chain(dirty.clone().filter(|_| is_here)).collect::<BTreeSet<_>>();
    // Paths from the map only choose among those that git named, and never reach git themselves.
    let is_owned =
        |path: &&str| owned.iter().any(|own| std::path::Path::new(path).starts_with(own.trim_start_matches("./")));
    let scoped: Vec<_> = changed.iter().copied().filter(is_owned).collect();
    let only = asked.file.as_deref().filter(|path| !path.is_empty());
    let compared = scoped.iter().copied().filter(|path| only.is_none_or(|it| it == *path));
    let compared: BTreeSet<_> = compared.take(MAX_FILES).collect();
    let untracked = status.iter().filter(|(state, path)| *state == "?? " && compared.contains(path));

    let show = |layout: &str| -> Result<String> {
        let mut text = String::new();
        if !compared.is_empty() && !range.is_empty() {
            text += &String::from_utf8_lossy(
                &diffing(repo).arg(layout).args(&range).arg("--").args(&compared).checked()?.stdout,
            );
        }
        for (_, path) in untracked.clone() {
            let added = diffing(repo).args([layout, "--no-index", "--", "/dev/null", path]).output()?;
            text += &String::from_utf8_lossy(&added.stdout);
        }
        Ok(text)
    };
    let (mut diff, mut files) = (None, Vec::new());
    if asked.diff {
        let excerpt = Excerpt::of(&show("--patch")?, only, asked.max_bytes.unwrap_or(DEFAULT_BYTES));
        let others = scoped.iter().filter(|path| !compared.contains(*path));
        let others = others.map(|it| ChangedFile { path: (*it).to_owned(), added: None, removed: None, shown: false });
        (diff, files) = (Some(excerpt.text), excerpt.files.into_iter().chain(others).collect());
        patch::ensure_changed(&files, only)?;
    }
    let listed = |paths: &mut dyn Iterator<Item = &str>| paths.take(MAX_FILES).map(str::to_owned).collect();
    Ok(GitEvidence {
        available: true,
        message: format!("{} of {} changed files belong to this item.", scoped.len(), changed.len()),
        branch: repo.branch(),
        base: base.map(|id| id.to_string()),
        commit: commit.map(|id| id.to_string()),
        dirty: !status.is_empty(),
        diff_stat: clip(&show("--stat")?, DEFAULT_BYTES),
        diff,
        files,
        changed_files: listed(&mut changed.iter().copied()),
        scoped_files: listed(&mut scoped.iter().copied()),
        unrelated_dirty_files: listed(&mut dirty.filter(|path| !is_owned(path))),
    })
}

impl Operation for GatherEvidence {
    type Reply = EvidenceReply;

    fn run(self, session: &Session) -> Result<EvidenceReply> {
        let mut evidence = ShowChanges { item: self.item.clone(), ..ShowChanges::default() }.run(session)?;
        let url = self.pr_url.as_deref().map(|url| input::line("URL", &shareable::without_credentials(session, url)));
        let (git, url) = (&evidence.git, url.transpose()?);
        let place = git.branch.as_ref().map(|branch| format!(" On {branch}.")).unwrap_or_default();
        let log = Log {
            category: EVIDENCE_LOG.to_owned(),
            summary: format!("{}{place}{}", git.message, if git.dirty { " The checkout is dirty." } else { "" }),
            files: git.scoped_files.clone(),
            commit: git.commit.clone(),
            ..Log::default()
        };
        let (log, pr_context) = session.write(|tx| {
            let entry = reviewed(session, tx, &self.item)?;
            let pull = url.clone().map(|content| Context { tag: PULL_TAG.to_owned(), content, annotation: None });
            let pull = pull.map(|pull| ContextView::put(tx, entry.key, pull)).transpose()?;
            Ok((LogView::put(tx, entry.key, log.clone())?, pull))
        })?;
        let urls = &mut evidence.provenance.pr_urls;
        urls.extend(url.filter(|url| !urls.contains(url)));
        Ok(EvidenceReply { evidence, log, pr_context })
    }
}
