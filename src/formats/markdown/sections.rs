//! The headings above a task, which often say what it is about.

use std::collections::HashSet;

use super::lines::heading_words;
use super::outline::{OutlineEntry, Section};

/// Opens the last paragraph of a description.
const MARK: &str = "Section: ";
/// Headings that say nothing of a task.
const GENERIC: [&str; 7] = ["", "tasks", "task list", "todo", "to do", "implementation plan", "scope decision"];
const HEADING_CHARS: usize = 120;

/// For each entry, its headings from the outermost in. One top heading over all tasks is the page's title.
pub fn of<'a>(entries: &[OutlineEntry], sections: &[Section<'a>]) -> Vec<Vec<&'a str>> {
    let outwards = |entry: &OutlineEntry| std::iter::successors(entry.section.place, |place| sections[*place].outer);
    let tops: HashSet<usize> = entries.iter().flat_map(outwards).filter(|it| sections[*it].level == 1).collect();
    let shown = |section: &Section<'a>| {
        let heading = section.heading;
        let heading = &heading[..heading.char_indices().nth(HEADING_CHARS).map_or(heading.len(), |(cut, _)| cut)];
        let is_title = section.level == 1 && tops.len() == 1;
        let is_telling = !is_title && !section.is_group && !GENERIC.contains(&&*heading_words(heading));
        is_telling.then(|| heading.trim_matches(['*', '_', ':', ' ']))
    };
    let shown: Vec<Option<&str>> = sections.iter().map(shown).collect();
    let headings = |entry| {
        let mut headings: Vec<&str> = outwards(entry).filter_map(|place| shown[place]).collect();
        headings.reverse();
        headings
    };
    entries.iter().map(headings).collect()
}

pub fn with_section(notes: String, headings: &[&str]) -> String {
    match (headings.join(" > "), notes.is_empty()) {
        (path, _) if path.is_empty() => notes,
        (path, true) => format!("{MARK}{path}"),
        (path, false) => format!("{notes}\n\n{MARK}{path}"),
    }
}

/// What a description says of its own task, and not of its neighbours too.
pub fn without_section(description: &str) -> &str {
    let (notes, last) = description.rsplit_once("\n\n").unwrap_or(("", description));
    if last.starts_with(MARK) { notes } else { description }
}
