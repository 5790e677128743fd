//! Moving work in and out: task lists of other tools, and packages.

mod backlog_folder;
mod export;
mod extras;
mod identity;
mod import;
mod narrower;
mod package;
mod pending_import;
mod report;
mod source;
mod table;
mod tasks;
mod template;

pub use export::{Export, Exported, PackageFormat};
pub use identity::Origin;
pub use import::{Import, Imported};
pub use report::{Amounts, ImportReport};
pub use source::Source;
pub use tasks::{Applied, TaskImport};

use crate::error::{Code, Error};
use crate::formats::ParseError;

/// Hears how far a long job is: its stage, and how many of that stage's steps are done, of how many if known.
pub type Progress<'a> = &'a dyn Fn(&'static str, usize, Option<usize>);

pub const UNWATCHED: Progress<'static> = &|_, _, _| {};

impl From<ParseError> for Error {
    fn from(error: ParseError) -> Self {
        Self::new(Code::ParseError, error.to_string())
    }
}
