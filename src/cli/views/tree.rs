//! The map as a tree of gates.

use super::outline::Outline;
use crate::cli::screen::*;
use crate::model::Status;
use crate::ops::view::clip;

/// Deeper items are drawn at this depth, so that a line still fits a terminal.
const MAX_INDENT: usize = 12;

pub fn draw(screen: &mut Screen, outline: &Outline) {
    let (shown, mut is_drawn) = (outline.shown(), vec![false; outline.items.len()]);
    let roots = shown.iter().filter(|item| outline.holders[**item].is_none());
    // Items on a loop of parents are under no root.
    for root in roots.chain(&shown) {
        let mut stack = vec![(*root, String::new(), "", "")];
        while let Some((item, indent, branch, below)) = stack.pop() {
            if std::mem::replace(&mut is_drawn[item], true) {
                continue;
            }
            screen.dim(format_args!("{indent}{branch}"));
            line(screen, outline, item);
            let indent = if indent.chars().count() < 3 * MAX_INDENT { indent + below } else { indent };
            for (from_last, child) in outline.in_order(outline.held[item].iter().copied()).into_iter().rev().enumerate()
            {
                let (branch, below) = if from_last == 0 { ("└─ ", "   ") } else { ("├─ ", "│  ") };
                stack.push((child, indent.clone(), branch, below));
            }
        }
    }
}

pub fn mark(status: Status) -> &'static str {
    match status {
        Status::Ready => "○",
        Status::Pending | Status::Blocked => "·",
        Status::Picked | Status::Running => "●",
        Status::InReview => "◐",
        Status::Failed => "!",
        Status::Closed | Status::ClosedPartial => "✓",
        Status::Cancelled => "✗",
    }
}

fn line(screen: &mut Screen, outline: &Outline, place: usize) {
    let (item, held) = (&outline.items[place], &outline.held[place]);
    screen.styled(status_style(item.status), mark(item.status)).text(" ");
    screen.styled(if item.status.is_settled() { DIM } else { PLAIN }, clip(&item.title, 60));
    screen.text("  ").id(item.key()).text("  ").item_status(item);
    if let Some(worker) = item.worker_name.as_ref().filter(|_| item.status.is_held()) {
        screen.dim(format_args!(" by {worker}"));
    }
    if item.status == Status::Blocked && !held.is_empty() {
        let settled = held.iter().filter(|it| outline.items[**it].status.is_settled()).count();
        screen.dim(format_args!(" {settled}/{}", held.len()));
    }
    if let [first, others @ ..] = &outline.unmet(place)[..] {
        let more = if others.is_empty() { String::new() } else { format!(" +{}", others.len()) };
        screen.dim(format_args!(" after {}{more}", outline.items[*first].key()));
    }
    screen.end();
}
