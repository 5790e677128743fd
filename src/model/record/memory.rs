//! Records that remember something and change no state.

use super::{Body, body};
use crate::model::words;

pub const COMPLETION_LOG: &str = "completion";
pub const REVIEW_LOG: &str = "review";
pub const NOTE_TAG: &str = "note";
/// On a comment that was imported.
pub const COMMENT_TAG: &str = "comment";
pub const ANNOTATION_TAG: &str = "review_annotation";

body! {
    /// Evidence that work happened.
    Log {
        category: String,
        summary: String,
        files: Vec<String>,
        commands: Vec<String>,
        tests: Vec<String>,
        findings: Vec<String>,
        commit: Option<String>,
        /// What git-planr itself ran at `commit`. `commands` are only a worker's word.
        runs: Vec<CommandRun>,
    }
}

/// A command that git-planr ran, and how it ended.
#[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
pub struct CommandRun {
    pub command: String,
    pub exit_status: i32,
    /// The checkout had changes that the commit lacks.
    pub dirty: bool,
}

impl Log {
    /// Whether it hands in work whose commands were run and passed.
    pub fn has_passed(&self) -> bool {
        self.category == COMPLETION_LOG && !self.runs.is_empty() && self.runs.iter().all(|run| run.exit_status == 0)
    }
}

impl CommandRun {
    /// Such as "passed".
    pub fn verdict(&self) -> String {
        let ending = match self.exit_status {
            0 => "passed".to_owned(),
            status => format!("failed with status {status}"),
        };
        ending + if self.dirty { ", with uncommitted changes" } else { "" }
    }
}

words! {
    #[derive(Default)]
    Severity {
        #[default]
        Info = "info",
        Warning = "warning",
        Blocking = "blocking",
    }
}

body! {
    /// A reviewer's remark, and where it points.
    Annotation { severity: Severity, file: Option<String>, line: Option<u32>, author: Option<String> }
}

body! {
    /// A discovery, a note or an annotation.
    Context { tag: String, content: String, annotation: Option<Annotation> }
}

body! {
    Story { title: String, text: String }
}

body! {
    Artifact { name: String, category: String, mime_type: String, text: String }
}

impl Body {
    /// What a search finds a piece of memory by: a title, which may be empty, and a text.
    pub fn searchable(&self) -> Option<(&str, String)> {
        match self {
            Self::Log(log) => {
                let lists = [&log.findings, &log.files, &log.commands, &log.tests];
                let lines = [&log.summary].into_iter().chain(lists.into_iter().flatten());
                let lines = lines.chain(log.runs.iter().map(|run| &run.command));
                Some(("", lines.map(String::as_str).collect::<Vec<_>>().join("\n")))
            }
            Self::Context(context) => Some(("", context.content.clone())),
            Self::Story(story) => Some((&story.title, story.text.clone())),
            Self::Artifact(artifact) => Some((&artifact.name, artifact.text.clone())),
            _ => None,
        }
    }
}
