//! What an item's work changes, as the review page shows it.

use maud::{Markup, html};

use super::parts::*;
use super::patch_table;
use crate::error;
use crate::model::Key;
use crate::ops::patch::ChangedFile;
use crate::ops::review::ShowChanges;
use crate::ops::view::ContextView;
use crate::ops::work::Work;
use crate::ops::{Operation, Session};

const PAGE_BYTES: usize = 512 << 10;
/// For a file that has the page to itself.
const FILE_BYTES: usize = 8 << 20;

#[derive(Default)]
pub struct WorkDiffSection {
    about: Markup,
    pub patch: String,
    left_out: Vec<ChangedFile>,
    is_one_file: bool,
}

impl WorkDiffSection {
    /// An error takes the place of the diff, since the rest of the page is still of use.
    pub fn read(session: &Session, id: &str, work: &Work, file: Option<&str>) -> Self {
        let max_bytes = Some(if file.is_some() { FILE_BYTES } else { PAGE_BYTES });
        let request = ShowChanges { item: id.to_owned(), diff: true, file: file.map(str::to_owned), max_bytes };
        let changes = match request.run(session) {
            Ok(changes) => changes,
            Err(error) => {
                return Self { about: html! { p.soft { (sentence(&error.message)) "." } }, ..Self::default() };
            }
        };
        let git = changes.git;
        let about = html! {
            p.soft {
                @if let Some((base, commit)) = git.base.zip(git.commit).filter(|_| work.is_change) {
                    (counted(git.files.len(), "file")) ", from " code { (format!("{base:.8}")) }
                    " to " code { (format!("{commit:.8}")) }
                } @else {
                    (git.message)
                    @if git.available && git.scoped_files.is_empty() {
                        " An item claims the files that it names or logs."
                    }
                    @if let Some(branch) = &git.branch { " On " code { (branch) } "." }
                }
                @for url in &changes.provenance.pr_urls { " " (maybe_link(url)) }
            }
        };
        let left_out = git.files.into_iter().filter(|it| !it.shown && file.is_none_or(|path| path == it.path));
        Self { about, patch: git.diff.unwrap_or_default(), left_out: left_out.collect(), is_one_file: file.is_some() }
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
    pub fn show(&self, id: &str, work: &Work, files: &[patch_table::File], remarks: &[&ContextView]) -> Markup {
        let whole = error::command(format!("diff {id}"));
        html! {
            (self.about)
            @if self.is_one_file && !self.left_out.is_empty() {
                div.notice { p { strong { "This file is too long to show in full." } } p { (command(&whole)) } }
            } @else if !self.left_out.is_empty() {
                div.notice {
                    p { strong { "This page has no room for " (counted(self.left_out.len(), "file")) "." } }
                    p { (command(&whole)) }
                }
                @for file in &self.left_out { (patch_table::left_out(file, &file_path(id, work.name(), &file.path))) }
            }
            (patch_table::show(files, remarks))
        }
    }
}
