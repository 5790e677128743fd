//! The map in the languages of Mermaid and Graphviz. An arrow points to the item that waits.

use super::outline::Outline;
use crate::cli::screen::Screen;
use crate::model::Status;
use crate::ops::view::clip;

fn fill(status: Status) -> &'static str {
    match status {
        Status::Ready => "#d3f2d9",
        Status::Picked | Status::Running => "#d4e6ff",
        Status::InReview => "#ecdcff",
        Status::Pending | Status::Blocked => "#fff3cf",
        Status::Failed => "#ffd9d6",
        Status::Closed | Status::ClosedPartial | Status::Cancelled => "#ebebeb",
    }
}

/// The keys of each edge's ends, and whether it leads to a gate.
fn edges<'a>(outline: &'a Outline) -> Vec<(&'a str, &'a str, bool)> {
    let mut edges = Vec::new();
    for item in outline.shown() {
        edges.extend(outline.blockers[item].iter().map(|blocker| (*blocker, item, false)));
        edges.extend(outline.holders[item].map(|holder| (item, holder, true)));
    }
    edges.retain(|(from, to, _)| outline.is_shown[*from] && outline.is_shown[*to]);
    edges.into_iter().map(|(from, to, gates)| (outline.items[from].key(), outline.items[to].key(), gates)).collect()
}

pub fn mermaid(screen: &mut Screen, outline: &Outline) {
    // Mermaid reads Markdown and HTML in a label, and has these entities for plain text.
    let plain =
        |c: char| if c.is_alphanumeric() || " .,-/".contains(c) { c.to_string() } else { format!("#{};", c as u32) };
    screen.line("flowchart LR");
    for item in outline.shown().into_iter().map(|item| &outline.items[item]) {
        let title: String = clip(&item.title, 48).chars().map(plain).collect();
        screen.line(format_args!(
            "  n{0}[\"{title}<br>{0} · {2}\"]:::{1}",
            item.key(),
            item.status,
            item.status_word()
        ));
    }
    for (from, to, gates) in edges(outline) {
        screen.line(format_args!("  n{from} {} n{to}", if gates { "-.->" } else { "-->" }));
    }
    if let Some(note) = outline.omission() {
        screen.line(format_args!("  omitted[\"{note}\"]"));
    }
    for status in Status::ALL {
        screen.line(format_args!("  classDef {status} fill:{},color:#222", fill(*status)));
    }
}

pub fn dot(screen: &mut Screen, outline: &Outline) {
    screen.line("digraph map {");
    screen.line("  rankdir=LR");
    screen.line("  node [shape=box style=\"rounded,filled\" fontname=\"sans-serif\"]");
    if let Some(note) = outline.omission() {
        screen.line(format_args!("  label=\"{note}\""));
    }
    for item in outline.shown().into_iter().map(|item| &outline.items[item]) {
        let title = clip(&item.title, 48).replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;");
        let (key, status, fill) = (item.key(), item.status_word(), fill(item.status));
        screen.line(format_args!("  \"{key}\" [label=\"{title}\\n{key} · {status}\" fillcolor=\"{fill}\"]"));
    }
    for (from, to, gates) in edges(outline) {
        screen.line(format_args!("  \"{from}\" -> \"{to}\"{}", if gates { " [style=dashed]" } else { "" }));
    }
    screen.line("}");
}
