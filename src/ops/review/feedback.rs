//! Remarks on work under review. They never close or approve anything.

use crate::model::record::{ANNOTATION_TAG, Annotation, Context, Log, REVIEW_LOG, Severity};
use crate::ops::prelude::*;
use crate::ops::view::{ContextView, LogView};
use crate::ops::{input, shareable};

#[derive(Debug, Clone, Default, Args, Deserialize, JsonSchema)]
pub struct Remark {
    /// What you noticed
    #[arg(long, allow_hyphen_values = true)]
    pub message: String,
    /// info, warning or blocking
    #[arg(long, default_value = "info")]
    #[serde(default, deserialize_with = "any_spelling")]
    pub severity: Severity,
    /// The file that it is about
    #[arg(long, value_name = "PATH")]
    pub file: Option<String>,
    /// The line in that file
    #[arg(long, value_name = "N")]
    pub line: Option<u32>,
    /// Who says so [default: you]
    #[arg(long, value_name = "NAME")]
    pub author: Option<String>,
}

/// Linters and hooks spell severities in any case, and call the worst one `error`.
fn any_spelling<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Severity, D::Error> {
    match String::deserialize(deserializer)? {
        word if word.eq_ignore_ascii_case("error") => Ok(Severity::Blocking),
        word => word.parse().map_err(serde::de::Error::custom),
    }
}

impl Remark {
    fn put(&self, session: &Session, tx: &mut Tx, key: Key, reviewer: Option<&str>) -> Result<ContextView> {
        let file = self.file.as_deref().map(|file| shareable::path(session, file));
        let author = input::optional(self.author.as_deref().or(reviewer));
        let annotation = Some(Annotation { severity: self.severity, file, line: self.line, author });
        let content = input::text("message", &self.message)?;
        ContextView::put(tx, key, Context { tag: ANNOTATION_TAG.to_owned(), content, annotation })
    }
}

/// Leave a remark on an item under review
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Annotate {
    /// The item, or its review
    pub item: String,
    #[command(flatten)]
    #[serde(flatten)]
    pub remark: Remark,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Annotated {
    pub annotation: ContextView,
}

/// The item that is named, or the one under it if that is a review.
pub(super) fn reviewed(session: &Session, map: &Map, name: &str) -> Result<MapItem> {
    let named = session.find(map, name)?;
    named.spec.reviews.map_or(Ok(named), |target| map.get(target))
}

impl Operation for Annotate {
    type Reply = Annotated;

    fn run(self, session: &Session) -> Result<Annotated> {
        session.write(|tx| {
            Ok(Annotated { annotation: self.remark.put(session, tx, reviewed(session, tx, &self.item)?.key, None)? })
        })
    }
}

/// What a hook or another tool thinks of the work.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Feedback {
    pub reviewer: Option<String>,
    pub verdict: Option<String>,
    pub findings: Vec<String>,
    pub annotations: Vec<Remark>,
}

/// Record a tool's feedback as annotations and a log; it closes and approves nothing
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Ingest {
    /// The item, or its review
    pub item: String,
    pub feedback: Feedback,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Ingested {
    pub item_id: String,
    pub reviewer: String,
    pub verdict: Option<String>,
    pub findings: Vec<String>,
    pub annotations: Vec<ContextView>,
    pub log: LogView,
    /// Always false, as is `auto_approved`.
    pub auto_closed: bool,
    pub auto_approved: bool,
    pub next: Vec<String>,
}

impl Operation for Ingest {
    type Reply = Ingested;

    fn run(self, session: &Session) -> Result<Ingested> {
        let Feedback { reviewer, verdict, findings, annotations } = &self.feedback;
        if verdict.is_none() && findings.is_empty() && annotations.is_empty() {
            return Err(Error::bad_request("the feedback has no verdict, findings or annotations"));
        }
        let reviewer = input::line("reviewer", reviewer.as_deref().unwrap_or(session.worker()))?;
        session.write(|tx| {
            let entry = reviewed(session, tx, &self.item)?;
            let put = annotations.iter().map(|remark| remark.put(session, tx, entry.key, Some(&reviewer)));
            let annotations = put.collect::<Result<_>>()?;
            let summary = format!("Feedback from {reviewer}: {}", verdict.as_deref().unwrap_or("no verdict"));
            let log = Log { category: REVIEW_LOG.to_owned(), summary, findings: findings.clone(), ..Log::default() };
            Ok(Ingested {
                item_id: entry.id(),
                reviewer: reviewer.clone(),
                verdict: verdict.clone(),
                findings: findings.clone(),
                annotations,
                log: LogView::put(tx, entry.key, log)?,
                auto_closed: false,
                auto_approved: false,
                next: vec![command(format!("trace item {}", entry.id()))],
            })
        })
    }
}
