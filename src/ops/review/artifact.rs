//! A review's written record, in the map and as a working copy.

use super::close::{ReviewMode, signature};
use crate::model::record::{Artifact, Verdict};
use crate::ops::memory::ArtifactReply;
use crate::ops::prelude::*;
use crate::ops::view::{ArtifactView, ContextView, LogView};
use crate::ops::working_copy;

const CATEGORY: &str = "review";
/// The record quotes this many of the target's latest logs, and of its annotations.
const QUOTED: usize = 20;

/// Write a closed review's record to .planr/reviews/
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReviewArtifact {
    /// The review
    pub review: String,
}

impl Operation for ReviewArtifact {
    type Reply = ArtifactReply;

    fn run(self, session: &Session) -> Result<ArtifactReply> {
        let (id, artifact) = session.read(|map| {
            let review = session.find(map, &self.review)?;
            let filter = RecordFilter { tag: Some(CATEGORY.to_owned()), ..RecordFilter::of::<Artifact>() };
            let Some(record) = map.records(&filter.on(review.key).at_most(1))?.pop() else {
                let cause = format!("{} is no review with a verdict", review.id());
                return Err(Error::not_found(cause).hint("item list --work-type review"));
            };
            Ok((review.id(), ArtifactView::of(map, &record)?))
        })?;
        Ok(ArtifactReply { artifact: with_working_copy(session, &id, artifact) })
    }
}

/// The map has the artifact whether or not the copy can be written.
pub(super) fn with_working_copy(session: &Session, review: &str, artifact: ArtifactView) -> ArtifactView {
    let path = format!(".planr/reviews/{review}.review.md");
    let written = working_copy::write(session, &path, artifact.content.as_deref().unwrap_or_default());
    if let Err(error) = &written {
        session.notice(error.to_string());
    }
    let path = (written.is_ok() && session.checkout().is_some()).then_some(path);
    ArtifactView { content: artifact.content.filter(|_| path.is_none()), path, ..artifact }
}

pub(super) fn put(
    tx: &mut Tx,
    review: &MapItem,
    target: &MapItem,
    verdict: &Verdict,
    mode: ReviewMode,
) -> Result<ArtifactView> {
    let evidence = LogView::latest(tx, target.key, QUOTED)?.into_iter().rev().map(LogView::abridged).map(|log| {
        let details = [("Files", log.files), ("Commands", log.commands), ("Tests", log.tests)];
        let details = details.iter().filter(|(_, lines)| !lines.is_empty());
        details.fold(log.summary, |text, (label, lines)| format!("{text}\n- {label}: {}", lines.join(", ")))
    });
    let remarks = ContextView::latest(tx, target.key, QUOTED)?.into_iter().rev().map(ContextView::abridged);
    let annotations = remarks.filter_map(|context| {
        let remark = context.remark?;
        let line = remark.line.map(|line| format!(":{line}")).unwrap_or_default();
        let place = remark.file.map(|file| format!(" at {file}{line}")).unwrap_or_default();
        Some(format!("{}{place}: {}", remark.severity, context.content))
    });
    let facts = [
        format!("Item: {}", target.id()),
        format!("Verdict: {}", verdict.verdict),
        format!("Reviewer: {} ({mode})", signature(verdict, tx.by())),
        format!("Commit: {}", verdict.commit.as_deref().unwrap_or("none")),
        format!("Date: {}", tx.now()),
    ];
    let mut text = format!("# {}\n\n{}", review.spec.title, bullets(&facts));
    let sections = [
        ("Findings", verdict.findings.clone()),
        ("Annotations", annotations.collect()),
        ("Evidence", evidence.collect()),
    ];
    for (heading, lines) in sections.iter().filter(|(_, lines)| !lines.is_empty()) {
        text += &format!("\n## {heading}\n\n{}", bullets(lines));
    }
    let name = format!("{}.review.md", review.id());
    let artifact = Artifact { name, category: CATEGORY.to_owned(), mime_type: "text/markdown".to_owned(), text };
    ArtifactView::put(tx, review.key, artifact)
}

fn bullets(lines: &[String]) -> String {
    lines.iter().map(|line| format!("- {}\n", line.replace('\n', "\n  "))).collect()
}
