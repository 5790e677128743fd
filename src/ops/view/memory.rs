//! Logs, contexts and artifacts, as replies show them.

use super::{PROJECT_ID, clip, clip_name};
use crate::model::record::{Area, Artifact, Context, Kind, Log, Record, RecordId, Subject};
use crate::ops::prelude::*;

/// The id of the item that a record is about, if any.
pub fn item_id(map: &Map, subject: Subject) -> Result<Option<String>> {
    (subject.area == Area::Items).then(|| map.id(subject.key)).transpose()
}

/// The record of one kind whose id starts with `prefix`.
pub fn record_named<T: Kind>(map: &Map, prefix: &str) -> Result<Record> {
    let (kind, mut found) = (T::NAME, map.records_starting::<T>(&prefix.trim().to_lowercase())?);
    match found.pop() {
        Some(record) if found.is_empty() => Ok(record),
        Some(_) => Err(Error::bad_request(format!("\"{prefix}\" matches more than one {kind}"))),
        None => Err(Error::not_found(format!("no {kind} matches \"{prefix}\""))),
    }
    .map_err(|error| error.hint(format!("{kind} list")))
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct LogView {
    pub id: RecordId,
    pub item_id: Option<String>,
    pub kind: String,
    pub summary: String,
    pub files: Vec<String>,
    pub commands: Vec<String>,
    pub tests: Vec<String>,
    pub review_findings: Vec<String>,
    pub commit: Option<String>,
    pub worker_id: String,
    pub created_at: Timestamp,
}

impl LogView {
    pub fn new(item_id: Option<String>, id: RecordId, by: &str, at: Timestamp, log: Log) -> Self {
        let Log { category: kind, summary, files, commands, tests, findings: review_findings, commit } = log;
        let worker_id = by.to_owned();
        Self { id, item_id, kind, summary, files, commands, tests, review_findings, commit, worker_id, created_at: at }
    }

    pub fn list(map: &Map, records: &[Record]) -> Result<Vec<Self>> {
        let logs = records.iter().filter_map(|record| Some((record, record.get::<Log>()?.clone())));
        logs.map(|(it, log)| Ok(Self::new(item_id(map, it.subject)?, it.id, it.by(), it.at(), log))).collect()
    }

    /// The last `most` of an item, newest first.
    pub fn latest(map: &Map, key: Key, most: usize) -> Result<Vec<Self>> {
        Self::list(map, &map.records(&RecordFilter::of::<Log>().on(key).at_most(most))?)
    }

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
            summary: clip(&self.summary, 400),
            files: few(&self.files, 6, 100),
            commands: few(&self.commands, 3, 160),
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

impl ContextView {
    pub fn new(item_id: Option<String>, id: RecordId, by: &str, at: Timestamp, context: Context) -> Self {
        let Context { tag: kind, content, annotation } = context;
        let remark = annotation.map(|it| Remark {
            message: content.clone(),
            severity: it.severity,
            file: it.file,
            line: it.line,
            author: it.author.unwrap_or_else(|| by.to_owned()),
        });
        Self { id, item_id, kind, content, worker_id: by.to_owned(), created_at: at, remark, score: None }
    }

    pub fn list(map: &Map, records: &[Record]) -> Result<Vec<Self>> {
        let contexts = records.iter().filter_map(|record| Some((record, record.get::<Context>()?.clone())));
        contexts.map(|(it, body)| Ok(Self::new(item_id(map, it.subject)?, it.id, it.by(), it.at(), body))).collect()
    }

    /// The last `most` of an item, newest first.
    pub fn latest(map: &Map, key: Key, most: usize) -> Result<Vec<Self>> {
        Self::list(map, &map.records(&RecordFilter::of::<Context>().on(key).at_most(most))?)
    }

    pub fn abridged(self) -> Self {
        let remark = self.remark.map(|remark| Remark {
            message: clip(&remark.message, 120),
            file: remark.file.as_deref().map(clip_name),
            author: clip_name(&remark.author),
            ..remark
        });
        let (kind, worker_id) = (clip_name(&self.kind), clip_name(&self.worker_id));
        Self { content: clip(&self.content, 400), kind, worker_id, remark, ..self }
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

impl ArtifactView {
    pub fn new(item_id: Option<String>, id: RecordId, at: Timestamp, artifact: Artifact) -> Self {
        let Artifact { name, category: kind, mime_type, text } = artifact;
        let (project_id, size_bytes, content) = (PROJECT_ID, text.len(), Some(text));
        Self { id, item_id, project_id, name, kind, mime_type, size_bytes, path: None, created_at: at, content }
    }

    pub fn of(map: &Map, record: &Record) -> Result<Self> {
        let artifact = record.get().cloned().unwrap_or_default();
        Ok(Self::new(item_id(map, record.subject)?, record.id, record.at(), artifact))
    }
}
