//! A patch as one table for each file, with annotations at their lines.

use maud::{Markup, html};

use super::log_cards;
use crate::ops::patch::{self, ChangedFile, Section};
use crate::ops::view::ContextView;

/// Among others, a file with more lines than this starts folded.
const OPEN_LINES: usize = 400;

#[derive(Debug, Default)]
pub struct File<'a> {
    path: String,
    /// What git says of the file as a whole, such as its new mode.
    notes: Vec<&'a str>,
    lines: Vec<Line<'a>>,
}

#[derive(Debug, PartialEq)]
struct Line<'a> {
    old: Option<u32>,
    new: Option<u32>,
    text: &'a str,
}

pub fn parse(patch: &str) -> Vec<File<'_>> {
    patch::sections(patch).into_iter().map(File::of).collect()
}

impl<'a> File<'a> {
    fn of(section: Section<'a>) -> Self {
        let (mut file, mut old, mut new, mut is_in_hunk) =
            (Self { path: section.path, ..Self::default() }, 0, 0, false);
        for text in section.text.lines() {
            if text.starts_with("diff --git ") {
                is_in_hunk = false;
            } else if text.starts_with("@@ ") {
                let start =
                    |at| text.split(' ').nth(at).and_then(|it: &str| it.get(1..)?.split(',').next()?.parse().ok());
                (old, new, is_in_hunk) = (start(1).unwrap_or(0), start(2).unwrap_or(0), true);
                file.lines.push(Line { old: None, new: None, text });
            } else if is_in_hunk {
                let (sign, rest) = text.split_at_checked(1).unwrap_or((" ", text));
                let (is_old, is_new) = (matches!(sign, " " | "-"), matches!(sign, " " | "+"));
                file.lines.push(Line { old: is_old.then_some(old), new: is_new.then_some(new), text: rest });
                (old, new) = (old + u32::from(is_old), new + u32::from(is_new));
            } else if !["index ", "--- ", "+++ ", "similarity ", "rename to ", "copy to "]
                .iter()
                .any(|it| text.starts_with(it))
            {
                file.notes.push(text.strip_suffix(" mode 100644").filter(|it| it.ends_with("file")).unwrap_or(text));
            }
        }
        file
    }
}

impl Line<'_> {
    fn kind(&self) -> &'static str {
        match (self.old, self.new) {
            (Some(_), Some(_)) => "same",
            (None, Some(_)) => "added",
            (Some(_), None) => "removed",
            (None, None) => "hunk",
        }
    }
}

fn is_at(context: &ContextView, file: &File, line: &Line) -> bool {
    let remark = context.remark.as_ref();
    line.new.is_some() && remark.is_some_and(|it| it.line == line.new && it.file.as_deref() == Some(&file.path))
}

pub fn has_line_for(files: &[File], remark: &ContextView) -> bool {
    files.iter().any(|file| file.lines.iter().any(|line| is_at(remark, file, line)))
}

pub fn show(files: &[File], remarks: &[&ContextView]) -> Markup {
    html! {
        @for file in files {
            @let count = |kind| file.lines.iter().filter(|line| line.kind() == kind).count();
            details.card.file id={ "file-" (file.path) } data-file=(file.path)
                open[files.len() == 1 || file.lines.len() <= OPEN_LINES] {
                summary {
                    span.name { code { (visible(&file.path)) } " " span.soft { (file.notes.join(", ")) } }
                    (counts(count("added"), count("removed")))
                }
                table {
                    @for line in &file.lines {
                        tr class=(line.kind()) {
                            th { @if let Some(old) = line.old { (old) } }
                            th data-line=[line.new] { @if let Some(new) = line.new { (new) } }
                            td { (visible(line.text)) }
                        }
                        @for remark in remarks.iter().filter(|remark| is_at(remark, file, line)) {
                            tr.annotated { td colspan="3" { (log_cards::context(remark)) } }
                        }
                    }
                }
            }
        }
    }
}

/// A file that the page has no room for. It opens beside the page, which keeps the version that is being read.
pub fn left_out(file: &ChangedFile, address: &str) -> Markup {
    html! {
        div.card.file data-left-out=(file.path) {
            header {
                span.name { code { (visible(&file.path)) } " " a href=(address) target="_blank" { "Open this file" } }
                @if let Some((added, removed)) = file.added.zip(file.removed) { (counts(added, removed)) }
            }
        }
    }
}

fn counts(added: usize, removed: usize) -> Markup {
    html! { span.toned data-tone="landed" { "+" (added) } span.toned data-tone="needs-you" { "−" (removed) } }
}

/// Characters that hide or reorder code are spelled out, so that a reviewer reads what a compiler does.
fn visible(text: &str) -> String {
    let is_hidden = |c: char| {
        (c.is_control() && c != '\t') || matches!(c, '\u{200b}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    text.chars().fold(String::with_capacity(text.len()), |mut shown, c| {
        if is_hidden(c) {
            shown.extend(c.escape_unicode())
        } else {
            shown.push(c)
        }
        shown
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_lines_and_takes_none_for_a_header() {
        let patch = " a b/c | 2\n\ndiff --git a/a b/c b/a b/c\nindex 1..2\n--- a/a b/c\n+++ b/a b/c\n\
            @@ -7,2 +9,2 @@ fn\n same\n--- gone\n+++ come\u{202e}\n\
            diff --git a/x b/long\nrename from x\nrename to long\n";
        let files = parse(patch);
        assert_eq!(files.iter().map(|file| file.path.as_str()).collect::<Vec<_>>(), ["a b/c", "long"]);
        let lines: Vec<_> = files[0].lines[1..].iter().map(|line| (line.old, line.new, line.text)).collect();
        assert_eq!(
            lines,
            [(Some(7), Some(9), "same"), (Some(8), None, "-- gone"), (None, Some(10), "++ come\u{202e}")]
        );
        assert!(show(&files, &[]).0.contains(r"come\u{202e}"));
    }
}
