//! The neutral task list that every reader gives.

use schemars::JsonSchema;
use serde::Serialize;
use time::{Date, OffsetDateTime};

use super::{Skipped, Tally, Warning};

/// The day until which a task is deferred when its list names none.
pub const INDEFINITELY: Date = time::macros::date!(9999 - 12 - 31);
/// On an item that stands for a blocker that is not in its list.
pub const PLACEHOLDER_LABEL: &str = "not-imported";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Format {
    Beads,
    Markdown,
    SpecKit,
    Kiro,
    #[serde(rename = "openspec")]
    OpenSpec,
    TaskMaster,
    BacklogMd,
    Issues,
    Jira,
    Linear,
    Csv,
    Planr,
    GitPlanr,
}

impl Format {
    pub fn name(self) -> &'static str {
        match self {
            Self::Beads => "beads",
            Self::Markdown => "Markdown",
            Self::SpecKit => "spec-kit",
            Self::Kiro => "Kiro",
            Self::TaskMaster => "Task Master",
            Self::BacklogMd => "Backlog.md",
            Self::OpenSpec => "OpenSpec",
            Self::Issues => "issues",
            Self::Jira => "Jira",
            Self::Linear => "Linear",
            Self::Csv => "CSV",
            Self::Planr => "Planr",
            Self::GitPlanr => "git-planr",
        }
    }

    /// Whether one file is the whole list, numbered by hand or by a model. There a task that is gone was removed,
    /// and a number may pass to another task. A tracker gives ids for good, and may export only some of its tasks.
    pub fn is_whole_list(self) -> bool {
        matches!(self, Self::Markdown | Self::SpecKit | Self::Kiro | Self::OpenSpec | Self::TaskMaster | Self::Csv)
    }
}

/// Ids are unique, every link points to a task of the list, and no tasks wait for each other.
#[derive(Debug, Clone, PartialEq)]
pub struct TaskList {
    pub format: Format,
    /// What the ids are unique within, where the content says. Otherwise only the file's place does.
    pub namespace: Option<String>,
    pub tasks: Vec<Task>,
    pub tally: Tally,
    pub skipped: Vec<Skipped>,
    pub warnings: Vec<Warning>,
    /// The ids that the list has deleted, each with the time if it says.
    pub deleted: Vec<(String, Option<OffsetDateTime>)>,
    /// What it remembers of the whole project, by name.
    pub memories: Vec<(String, String)>,
}

impl TaskList {
    pub fn empty(format: Format) -> Self {
        let (namespace, tasks, tally, skipped, warnings, deleted, memories) = Default::default();
        Self { format, namespace, tasks, tally, skipped, warnings, deleted, memories }
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Task {
    /// Identity within the list, the same however the id is spelled.
    pub id: String,
    /// The id as the list spells it, if it gives one.
    pub name: Option<String>,
    pub title: String,
    pub description: String,
    pub status: Status,
    /// Higher is picked first; ordinary work is 0.
    pub priority: i32,
    pub labels: Vec<String>,
    pub work_type: Option<String>,
    pub parent: Option<String>,
    /// The tasks that this one waits for.
    pub after: Vec<String>,
    /// Pointers that hold nothing up.
    pub related: Vec<String>,
    /// On a review: the task under review.
    pub reviews: Option<String>,
    pub refs: Vec<String>,
    /// The issue on the forge that its landing closes.
    pub closes: Option<String>,
    pub assignee: Option<String>,
    pub due: Option<Date>,
    pub deferred: Option<Date>,
    pub created: Option<OffsetDateTime>,
    pub updated: Option<OffsetDateTime>,
    pub comments: Vec<Comment>,
    /// The list knows it only as what another task waits for.
    pub is_placeholder: bool,
    /// What its export has no column or field for.
    pub lacks: Vec<Column>,
}

crate::model::words! {
    /// What an export may leave out.
    Column {
        Id = "id",
        Description = "description",
        Status = "status",
        /// Whether and how it ended, apart from the name of its status.
        Resolution = "resolution",
        Priority = "priority",
        Assignee = "assignee",
        Labels = "labels",
        /// A milestone, project or component.
        Group = "group",
        Kind = "type",
        Created = "created",
        Due = "due",
        Parent = "parent",
        BlockedBy = "blocked_by",
        Blocks = "blocks",
        Related = "related",
        Link = "link",
        /// A spreadsheet's own columns.
        Other = "other",
    }
}

impl Task {
    /// What a message calls it.
    pub fn shown(&self) -> &str {
        self.name.as_deref().unwrap_or(&self.title)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    #[default]
    Open,
    /// Unfinished under another name, such as `in_progress`.
    Other(String),
    Done,
    PartlyDone,
    Cancelled,
}

impl Status {
    pub fn is_settled(&self) -> bool {
        *self >= Self::Done
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Comment {
    pub author: String,
    pub text: String,
    pub at: Option<OffsetDateTime>,
}
