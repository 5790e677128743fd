//! Logs, contexts, stories and artifacts, as replies show them.

use super::{PROJECT_ID, clip, clip_name};
use crate::model::record::{Area, Artifact, CommandRun, Context, Kind, Log, Record, RecordId, Story, Subject};
use crate::ops::prelude::*;

/// The id of the item that a record is about, if any.
pub fn item_id(map: &Map, subject: Subject) -> Result<Option<String>> {
    (subject.area == Area::Items).then(|| map.id(subject.key)).transpose()
}

/// What every piece of memory has beside its body.
pub struct Provenance {
    pub id: RecordId,
    pub item_id: Option<String>,
    pub worker_id: String,
    pub worker_name: String,
    pub created_at: Timestamp,
}

/// One kind of memory. A kind says how it is shown, and all are written and read in the same way.
pub trait MemoryView: Sized {
    type Body: Kind + Clone + Default;

    fn new(provenance: Provenance, body: Self::Body) -> Self;

    /// What a list shows of it.
    fn listed(self) -> Self {
        self
    }

    fn of(map: &Map, record: &Record) -> Result<Self> {
        let (item_id, worker_id) = (item_id(map, record.subject)?, record.by().to_owned());
        let provenance = Provenance {
            id: record.id,
            item_id,
            worker_id,
            worker_name: record.writer_name().to_owned(),
            created_at: record.at(),
        };
        Ok(Self::new(provenance, record.get().cloned().unwrap_or_default()))
    }

    /// The record is read back, since an agent's text may have been masked on its way in.
    fn put(tx: &mut Tx, subject: impl Into<Subject>, body: Self::Body) -> Result<Self> {
        let record = tx.put_and_read(subject, body)?;
        Self::of(tx, &record)
    }

    /// Those of `records` that are of this kind.
    fn list(map: &Map, records: &[Record]) -> Result<Vec<Self>> {
        let own = records.iter().filter(|record| record.get::<Self::Body>().is_some());
        own.map(|record| Self::of(map, record).map(Self::listed)).collect()
    }

    /// The last `most` of an item, newest first.
    fn latest(map: &Map, key: Key, most: usize) -> Result<Vec<Self>> {
        Self::list(map, &map.records(&RecordFilter::of::<Self::Body>().on(key).at_most(most))?)
    }

    /// The one whose id starts with `prefix`.
    fn find(map: &Map, prefix: &str) -> Result<Self> {
        let kind = Self::Body::NAME;
        let error = match &map.records_starting::<Self::Body>(&prefix.trim().to_lowercase())?[..] {
            [record] => return Self::of(map, record),
            [] => Error::not_found(format!("no {kind} matches \"{prefix}\"")),
            _ => Error::bad_request(format!("\"{prefix}\" matches more than one {kind}")),
        };
        Err(error.hint(format!("{kind} list")))
    }
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct LogView {
    pub id: RecordId,
    pub item_id: Option<String>,
    pub kind: String,
    pub summary: String,
    pub files: Vec<String>,
    pub commands: Vec<String>,
    /// What `done --run` ran. `commands` are only recorded.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub runs: Vec<CommandRun>,
    pub tests: Vec<String>,
    pub review_findings: Vec<String>,
    pub commit: Option<String>,
    pub worker_id: String,
    pub worker_name: String,
    pub created_at: Timestamp,
}

impl MemoryView for LogView {
    type Body = Log;

    fn new(Provenance { id, item_id, worker_id, worker_name, created_at }: Provenance, log: Log) -> Self {
        let Log { category: kind, summary, files, commands, tests, findings: review_findings, commit, runs } = log;
        Self {
            id,
            item_id,
            kind,
            summary,
            files,
            commands,
            runs,
            tests,
            review_findings,
            commit,
            worker_id,
            worker_name,
            created_at,
        }
    }
}

impl LogView {
    /// Cut down for a packet. Findings get the most room, since a fix works from them.
    pub fn abridged(self) -> Self {
        let few = |lines: &[String], count: usize, bytes: usize| -> Vec<String> {
            let more = (lines.len() > count).then(|| format!("… and {} more", lines.len() - count));
            lines.iter().take(count).map(|line| clip(line, bytes)).chain(more).collect()
        };
        Self {
            kind: clip_name(&self.kind),
            commit: self.commit.as_deref().map(clip_name),
            worker_id: clip_name(&self.worker_id),
            worker_name: clip_name(&self.worker_name),
            summary: clip(&self.summary, 400),
            files: few(&self.files, 6, 100),
            commands: few(&self.commands, 3, 160),
            // A failure is the last of its log.
            runs: Vec::from_iter(
                self.runs[self.runs.len().saturating_sub(3)..]
                    .iter()
                    .map(|run| CommandRun { command: clip(&run.command, 160), ..*run }),
            ),
            tests: few(&self.tests, 3, 100),
            review_findings: few(&self.review_findings, 8, 360),
            ..self
        }
    }
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct ContextView {
    pub id: RecordId,
    pub item_id: Option<String>,
    /// Its tag.
    pub kind: String,
    pub content: String,
    pub worker_id: String,
    pub worker_name: String,
    pub created_at: Timestamp,
    #[serde(flatten)]
    pub remark: Option<Remark>,
    /// How well it matches, where it was searched for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub score: Option<f64>,
}

/// What a reviewer's annotation has beyond a context.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Remark {
    pub message: String,
    pub severity: crate::model::record::Severity,
    pub file: Option<String>,
    pub line: Option<u32>,
    pub author: String,
}

impl MemoryView for ContextView {
    type Body = Context;

    fn new(Provenance { id, item_id, worker_id, worker_name, created_at }: Provenance, context: Context) -> Self {
        let Context { tag: kind, content, annotation } = context;
        let remark = annotation.map(|it| Remark {
            message: content.clone(),
            severity: it.severity,
            file: it.file,
            line: it.line,
            author: it.author.unwrap_or_else(|| worker_name.clone()),
        });
        Self { id, item_id, kind, content, worker_id, worker_name, created_at, remark, score: None }
    }
}

impl ContextView {
    pub fn abridged(self) -> Self {
        let remark = self.remark.map(|remark| Remark {
            message: clip(&remark.message, 120),
            file: remark.file.as_deref().map(clip_name),
            author: clip_name(&remark.author),
            ..remark
        });
        let (kind, worker_id) = (clip_name(&self.kind), clip_name(&self.worker_id));
        Self {
            content: clip(&self.content, 400),
            kind,
            worker_id,
            worker_name: clip_name(&self.worker_name),
            remark,
            ..self
        }
    }
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct ArtifactView {
    pub id: RecordId,
    pub item_id: Option<String>,
    pub project_id: &'static str,
    pub name: String,
    pub kind: String,
    pub mime_type: String,
    pub size_bytes: usize,
    /// Its working copy, if it has one.
    pub path: Option<String>,
    pub created_at: Timestamp,
    /// Left out of lists.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub content: Option<String>,
}

impl MemoryView for ArtifactView {
    type Body = Artifact;

    fn new(Provenance { id, item_id, created_at, .. }: Provenance, artifact: Artifact) -> Self {
        let Artifact { name, category: kind, mime_type, text } = artifact;
        let (project_id, size_bytes, content) = (PROJECT_ID, text.len(), Some(text));
        Self { id, item_id, project_id, name, kind, mime_type, size_bytes, path: None, created_at, content }
    }

    fn listed(self) -> Self {
        Self { content: None, ..self }
    }
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct StoryView {
    pub id: RecordId,
    pub item_id: Option<String>,
    pub title: String,
    /// Only its start, in a list.
    pub text: String,
    pub worker_id: String,
    pub worker_name: String,
    pub created_at: Timestamp,
}

impl MemoryView for StoryView {
    type Body = Story;

    fn new(
        Provenance { id, item_id, worker_id, worker_name, created_at }: Provenance,
        Story { title, text }: Story,
    ) -> Self {
        Self { id, item_id, title, text, worker_id, worker_name, created_at }
    }

    fn listed(self) -> Self {
        Self { text: clip(&self.text, 200), ..self }
    }
}
