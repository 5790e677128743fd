//! What an item's work changes, as the review page shows it.

use maud::{Markup, html};

use super::diff;
use super::parts::*;
use crate::error::{self, Result};
use crate::model::Key;
use crate::ops::outcome::ShowDiff;
use crate::ops::patch::ChangedFile;
use crate::ops::review::ShowChanges;
use crate::ops::seen::Work;
use crate::ops::view::ContextView;
use crate::ops::{Operation, Session};

const PAGE_BYTES: usize = 512 << 10;
/// For a file that has the page to itself.
const FILE_BYTES: usize = 8 << 20;

#[derive(Default)]
pub struct Changes {
    about: Markup,
    pub patch: String,
    left_out: Vec<ChangedFile>,
    /// The command that prints all of it.
    whole: String,
    is_one_file: bool,
}

impl Changes {
    /// Without a diff, the rest of the page is still of use.
    pub fn read(session: &Session, id: &str, work: &Work, file: Option<&str>) -> Self {
        let (item, max_bytes) = (id.to_owned(), Some(if file.is_some() { FILE_BYTES } else { PAGE_BYTES }));
        let found = match file.map(str::to_owned) {
            file if work.is_change => Self::of_change(session, ShowDiff { item, file, max_bytes }),
            file => Self::of_logs(session, ShowChanges { item, diff: true, file, max_bytes }),
        };
        let mut changes = found.unwrap_or_else(|error| Self {
            about: html! { p.soft { (sentence(&error.message)) "." } },
            ..Self::default()
        });
        changes.left_out.retain(|it| !it.shown && file.is_none_or(|path| path == it.path));
        Self { is_one_file: file.is_some(), ..changes }
    }

    fn of_change(session: &Session, request: ShowDiff) -> Result<Self> {
        let diff = request.run(session)?;
        let about = html! {
            p.soft {
                (counted(diff.files.len(), "file")) ", from " code { (format!("{:.8}", diff.base)) }
                " to " code { (format!("{:.8}", diff.commit)) }
            }
        };
        let whole = error::command(format!("diff {}", diff.item));
        Ok(Self { about, patch: diff.diff, left_out: diff.files, whole, ..Self::default() })
    }

    fn of_logs(session: &Session, request: ShowChanges) -> Result<Self> {
        let changes = request.run(session)?;
        let git = changes.git;
        let about = html! {
            p.soft {
                (git.message)
                @if git.available && git.scoped_files.is_empty() { " An item claims the files that it names or logs." }
                @if let Some(branch) = &git.branch { " On " code { (branch) } "." }
                @for url in &changes.provenance.pr_urls { " " (maybe_link(url)) }
            }
        };
        let whole = format!("git diff {}", git.base.as_deref().unwrap_or("HEAD"));
        Ok(Self { about, patch: git.diff.unwrap_or_default(), left_out: git.files, whole, ..Self::default() })
    }

    /// Work that is not committed changes without a new commit.
    pub fn version(&self, work: &Work) -> String {
        let files = Vec::from_iter(self.left_out.iter().map(ToString::to_string)).concat();
        match work.is_change {
            true => work.version().to_owned(),
            false => Key::derived(&[work.version(), &self.patch, &files]).to_string(),
        }
    }

    /// `files` is the parsed patch.
    pub fn show(&self, id: &str, work: &Work, files: &[diff::File], remarks: &[&ContextView]) -> Markup {
        html! {
            (self.about)
            @if self.is_one_file && !self.left_out.is_empty() {
                div.notice { p { strong { "This file is too long to show in full." } } p { (command(&self.whole)) } }
            } @else if !self.left_out.is_empty() {
                div.notice {
                    p { strong { "This page has no room for " (counted(self.left_out.len(), "file")) "." } }
                    p { (command(&self.whole)) }
                }
                @for file in &self.left_out { (diff::left_out(file, &file_path(id, work.name(), &file.path))) }
            }
            (diff::show(files, remarks))
        }
    }
}
