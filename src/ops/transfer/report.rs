//! What an import brings, changes and leaves out.

use crate::formats::package::Template;
use crate::formats::{Format, Skipped, Tally, Warning};
use crate::model::record::{Area, Artifact, Context, Kind, Log, RecordFile, RecordPath};
use crate::ops::prelude::*;

#[derive(Debug, Clone, Default, PartialEq, Serialize, JsonSchema)]
pub struct Amounts {
    pub items: usize,
    /// Links to the new items.
    pub links: usize,
    pub logs: usize,
    /// Comments are among them.
    pub contexts: usize,
    pub review_artifacts: usize,
    pub plans: usize,
}

impl Amounts {
    /// Counts the memory among `files`.
    pub(super) fn add_memory(&mut self, files: &[RecordFile]) {
        for path in files.iter().filter_map(|file| RecordPath::parse(&file.path)) {
            match &*path.kind {
                Log::NAME => self.logs += 1,
                Context::NAME => self.contexts += 1,
                Artifact::NAME if path.subject.area == Area::Items => self.review_artifacts += 1,
                _ => {}
            }
        }
    }
}

#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "Report")]
pub struct ImportReport {
    pub format: Format,
    /// The name that the list's ids are unique within.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub list: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub template: Option<Template>,
    /// The list as it is written, before anything is skipped.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<Tally>,
    /// What is new to the map. A preview says what would be.
    pub created: Amounts,
    /// Items that were here already, and that the file changes.
    pub updated: Vec<String>,
    /// Items that are cancelled because the list no longer has them.
    pub removed: Vec<String>,
    pub skipped: Vec<Skipped>,
    pub warnings: Vec<Warning>,
}

impl ImportReport {
    pub(super) fn empty(format: Format) -> Self {
        let (created, updated, removed, skipped, warnings) = Default::default();
        Self { format, list: None, template: None, source: None, created, updated, removed, skipped, warnings }
    }
}
