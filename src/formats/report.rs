//! What a reader found, left out and decided, in a form that a script can check.

use schemars::JsonSchema;
use serde::Serialize;

use super::ParseError;

/// The list as it is written, before anything is skipped.
#[derive(Debug, Clone, Default, PartialEq, Serialize, JsonSchema)]
pub struct Tally {
    pub tasks: usize,
    pub done: usize,
    pub open: usize,
    /// Tasks with any other status.
    pub other: usize,
    /// Dependencies that the list spells out.
    pub blocking: usize,
    /// Links from a task to a parent.
    pub parent: usize,
    /// Blocking and parent links to an id that is not in the list.
    pub missing: usize,
    pub cycles: usize,
    pub duplicate_ids: usize,
    /// Links that follow from the order of the tasks.
    pub implied: usize,
    /// Parents that are no task in the list: numbered headings, and gates over long parallel runs.
    pub groups: usize,
    /// Tasks that are not in the list, but that open ones wait for.
    pub placeholders: usize,
}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Skipped {
    #[serde(rename = "type")]
    pub kind: SkipKind,
    /// The task, the task that has the link, or the file.
    pub id: String,
    /// Where a link points.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    pub reason: Reason,
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SkipKind {
    Item,
    Dependency,
    Parent,
    Relation,
    File,
    Checkbox,
    Comment,
    Record,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    Deleted,
    NotWork,
    Duplicate,
    NotATask,
    Unreadable,
    MissingTarget,
    /// One end of the link was skipped.
    SkippedTask,
    Cycle,
    /// A comment by someone who is not of the team.
    Outsider,
    /// The map has a later version from the same source.
    Outdated,
    AlreadyImported,
    Redacted,
    /// A record that no package may bring.
    NotPortable,
    /// A record that a package brings only when it is restored as a backup.
    NeedsRestore,
}

impl Skipped {
    pub fn new(kind: SkipKind, id: &str, reason: Reason, message: impl Into<String>) -> Self {
        Self { kind, id: id.to_owned(), target: None, reason, message: message.into() }
    }

    pub fn to(self, target: &str) -> Self {
        Self { target: Some(target.to_owned()), ..self }
    }
}

impl From<ParseError> for Skipped {
    fn from(error: ParseError) -> Self {
        Self::new(SkipKind::File, &error.file, Reason::Unreadable, error.to_string())
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Warning {
    pub code: WarningCode,
    /// The task that it is about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum WarningCode {
    Cycle,
    SeveralParents,
    DuplicateId,
    ReadAsBlocking,
    UnknownPriority,
    UnknownDate,
    SeveralAssignees,
    OtherStatus,
    Deferred,
    Assigned,
    Placeholder,
    NotRead,
    OtherForge,
    OpenUnderDoneParent,
    ParentCloses,
    OrderInProse,
    ListMoved,
    OtherList,
    WorkKept,
}

impl Warning {
    pub fn about(id: &str, code: WarningCode, message: impl Into<String>) -> Self {
        Self { code, id: Some(id.to_owned()), message: message.into() }
    }

    pub(super) fn duplicate_id(id: &str, copy: usize) -> Self {
        let message = format!("two tasks have the id {id}; links mean the first, and the other is {id}~{copy}");
        Self::about(id, WarningCode::DuplicateId, message)
    }

    pub fn general(code: WarningCode, message: impl Into<String>) -> Self {
        Self { code, id: None, message: message.into() }
    }
}
