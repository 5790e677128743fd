//! The open work in steps: all of a step can run at once, when the steps before it have ended.

use std::collections::HashMap;

use super::outline::Outline;
use super::tree::mark;
use crate::cli::screen::*;
use crate::model::Status;
use crate::ops::view::clip;

pub fn draw(screen: &mut Screen, outline: &Outline) {
    // A gate is no work of its own: its children stand for it.
    let is_work =
        |item: &usize| !outline.items[*item].status.is_settled() && outline.items[*item].status != Status::Blocked;
    let work: Vec<_> = outline.shown().into_iter().filter(is_work).collect();
    let numbers: HashMap<_, _> = work.iter().copied().zip(1..).collect();
    let mut totals = HashMap::<usize, usize>::new();
    (0..outline.items.len()).filter(is_work).for_each(|item| *totals.entry(outline.steps[item]).or_default() += 1);

    let steps: Vec<_> = work.chunk_by(|one, other| outline.steps[*one] == outline.steps[*other]).collect();
    for (place, items) in steps.iter().enumerate() {
        let step = outline.steps[items[0]];
        let name = if step == 0 { "Now".to_owned() } else { format!("Step {}", step + 1) };
        screen.dim("┌─ ").styled(BOLD, name).dim(format_args!("  {}", counted(totals[&step], "item"))).end();
        let rows = items.iter().map(|place| {
            let item = &outline.items[*place];
            [
                (DIM, "│".to_owned()),
                (DIM, format!("#{}", numbers[place])),
                (status_style(item.status), format!("{} {}", mark(item.status), item.status_word())),
                (PLAIN, clip(&item.title, 48)),
                (ID, item.key().to_owned()),
                (DIM, arrows(outline, *place, &numbers)),
            ]
        });
        screen.table("", rows);
        if totals[&step] > items.len() {
            screen.dim(format_args!("│  and {} more", totals[&step] - items.len())).end();
        }
        screen.dim(if place + 1 < steps.len() { "▼" } else { "└─" }).end();
    }
    if work.is_empty() {
        screen.line("No work is left.");
    }
}

/// What it waits for, itself or through its gates.
fn arrows(outline: &Outline, item: usize, numbers: &HashMap<usize, usize>) -> String {
    const SHOWN: usize = 4;
    let lineage =
        std::iter::successors(Some(item), |item| outline.parent(*item)).take(crate::model::status::MAX_DEPTH as usize);
    let blockers: Vec<_> = lineage.flat_map(|item| outline.unmet(item)).collect();
    let name = |it: &usize| numbers.get(it).map_or(outline.items[*it].key().to_owned(), |number| format!("#{number}"));
    let more = (blockers.len() > SHOWN).then(|| format!("+{}", blockers.len() - SHOWN));
    let names: Vec<_> = blockers.iter().take(SHOWN).map(name).chain(more).collect();
    if names.is_empty() { String::new() } else { format!("◀ {}", names.join(" ")) }
}
