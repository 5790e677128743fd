//! Why a file was refused, and where.

use super::limits;

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("{file}{}: {cause}", line.map(|line| format!(":{line}")).unwrap_or_default())]
pub struct ParseError {
    pub file: String,
    pub line: Option<usize>,
    pub cause: Cause,
}

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum Cause {
    #[error("not UTF-8 text; save it as UTF-8")]
    NotText,
    #[error("{0}")]
    Syntax(String),
    #[error("JSON, but not a package or a list from beads, Task Master, GitHub or Gitea")]
    UnknownJson,
    #[error("no tasks found; a task is a line like `- [ ] title` or a heading like `### TASK-001: title`")]
    NoTasks,
    #[error("JSON inside a code fence is not read; save it as a file of its own, and import that")]
    FencedJson,
    #[error("no Backlog.md task files found; to import one list, name its file")]
    NoTaskFiles,
    #[error("no row of headings found; one of the first rows must name a column Title, Summary, Task or Name")]
    NoHeadings,
    #[error("the date {0} may have its day or its month first; add --date-order dmy or --date-order mdy")]
    AmbiguousDate(String),
    #[error("an unresolved merge conflict starts here")]
    MergeConflict,
    #[error("package format {0} is newer than this program reads")]
    NewerPackage(u64),
    #[error("larger than the limit of {} MiB", limits::BYTES >> 20)]
    TooLarge,
    #[error("more than the limit of {} tasks", limits::TASKS)]
    TooManyTasks,
    #[error("more than the limit of {} links", limits::LINKS)]
    TooManyLinks,
    #[error("tasks are nested deeper than the limit of {} levels", limits::DEPTH)]
    TooDeep,
}

impl Cause {
    pub fn in_file(self, file: &str) -> ParseError {
        ParseError { file: file.to_owned(), line: None, cause: self }
    }

    pub fn at(self, file: &str, line: usize) -> ParseError {
        ParseError { line: Some(line).filter(|line| *line > 0), ..self.in_file(file) }
    }
}

impl ParseError {
    pub(super) fn json(file: &str, error: &serde_json::Error) -> Self {
        let message = error.to_string();
        let why = message.rsplit_once(" at line ").map_or(&*message, |(why, _)| why);
        let why: String = why.chars().take(200).collect();
        Cause::Syntax(format!("{why} (column {})", error.column())).at(file, error.line())
    }
}
