//! The diff of an item's work as evidence for its review: which files it changed, and which of them it claims.

use std::collections::BTreeSet;

use super::feedback::reviewed;
use crate::git::DiffLayout;
use crate::model::record::{Context, Log};
use crate::ops::diff::{DiffSource, Wanted, WorkDiff};
use crate::ops::patch::ChangedFile;
use crate::ops::prelude::*;
use crate::ops::view::{ContextView, ItemView, LogView, MemoryView, clip};
use crate::ops::work::EVIDENCE_LOG;
use crate::ops::{input, shareable};

const PULL_TAG: &str = "pull_request";
/// The most files in any list but `files`.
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
        let (source, item, pulls) = session.read(|map| {
            let entry = reviewed(session, map, &self.item)?;
            let pulls = RecordFilter { tag: Some(PULL_TAG.to_owned()), ..RecordFilter::of::<Context>() };
            let pulls = ContextView::list(map, &map.records(&pulls.on(entry.key))?)?;
            Ok((DiffSource::read(map, entry.clone())?, ItemView::of(map, &entry)?, pulls))
        })?;
        let git = match WorkDiff::of(session, &source)? {
            _ if source.awaits_a_runners_commit() => {
                GitEvidence { message: "No agent has committed anything yet.".to_owned(), ..GitEvidence::default() }
            }
            Some(diff) => self.describe(&diff, &source)?,
            None => GitEvidence { message: "There is no checkout here.".to_owned(), ..GitEvidence::default() },
        };
        let provenance = Provenance {
            logged_files: source.logged_files.into_iter().collect(),
            agent_owned_files: source.claims.into_iter().collect(),
            pr_urls: Vec::from_iter(BTreeSet::from_iter(pulls.into_iter().map(|pull| pull.content))),
        };
        Ok(Changes { item, git, provenance })
    }
}

impl ShowChanges {
    fn describe(&self, diff: &WorkDiff, source: &DiffSource) -> Result<GitEvidence> {
        let wanted = Wanted::new(self.file.as_deref(), self.max_bytes.unwrap_or(DEFAULT_BYTES));
        let excerpt = self.diff.then(|| diff.excerpt(&diff.text(wanted, DiffLayout::Patch)?, wanted)).transpose()?;
        let (patch, files) = excerpt.map(|excerpt| (excerpt.text, excerpt.files)).unzip();
        let unrelated = diff.uncommitted.iter().map(|file| &file.path).filter(|path| !source.claims(path));
        Ok(GitEvidence {
            available: true,
            message: diff.summary(),
            branch: diff.branch.clone(),
            base: diff.base.map(|id| id.to_string()),
            commit: diff.commit.map(|id| id.to_string()),
            dirty: !diff.uncommitted.is_empty(),
            diff_stat: clip(&diff.text(wanted, DiffLayout::Stat)?, DEFAULT_BYTES),
            diff: patch,
            files: files.unwrap_or_default(),
            changed_files: diff.changed.iter().take(MAX_FILES).cloned().collect(),
            scoped_files: diff.claimed.iter().take(MAX_FILES).cloned().collect(),
            unrelated_dirty_files: unrelated.take(MAX_FILES).cloned().collect(),
        })
    }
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
