//! An outcome's issues in columns, with lines from each to those that wait for it.
//!
//! The columns and the drawing behind them stretch alike, so the lines need no script.

use maud::{Markup, html};

/// The side of a cell, in the drawing's units.
const CELL: usize = 100;
/// What a card leaves free on each side of its cell. The style sheet has the same figure.
const MARGIN: usize = 9;

pub struct Node {
    /// Counting from 0.
    pub column: usize,
    /// The nodes that it comes after, by index.
    pub after: Vec<usize>,
    pub is_done: bool,
    pub card: Markup,
}

pub fn show(nodes: &[Node]) -> Markup {
    let rows = rows(nodes);
    let width = nodes.iter().map(|node| node.column + 1).max().unwrap_or(1);
    let height = rows.iter().max().map_or(1, |last| last + 1);
    let place = |index: usize| (nodes[index].column, rows[index]);
    let state_dirs: Vec<_> = (0..nodes.len()).map(place).collect();
    html! {
        div.graph #graph tabindex="0" role="region" aria-label="The issues, in the order that they land" {
            div.columns {
                svg.wires viewBox={ "0 0 " (width * CELL) " " (height * CELL) } preserveAspectRatio="none"
                    aria-hidden="true" {
                    @for (to, node) in nodes.iter().enumerate() {
                        @for from in node.after.iter().filter(|from| nodes[**from].column < node.column) {
                            path.done[nodes[*from].is_done] d=(wire(place(*from), place(to), &state_dirs)) {}
                        }
                    }
                }
                @for column in 0..width {
                    section {
                        h3 { @if column == 0 { "Starts at once" } @else { "Step " (column + 1) } }
                        ol {
                            @for row in 0..height {
                                @match state_dirs.iter().position(|place| *place == (column, row)) {
                                    Some(index) => li { (nodes[index].card) },
                                    None => li.gap aria-hidden="true" {},
                                }
                            }
                        }
                    }
                }
            }
        }
    }
}

/// Each node as near to the rows of its sources as the others allow, within the height of the fullest column.
fn rows(nodes: &[Node]) -> Vec<usize> {
    let width = nodes.iter().map(|node| node.column + 1).max().unwrap_or(0);
    let members = |column| (0..nodes.len()).filter(move |index| nodes[*index].column == column);
    let height = (0..width).map(|column| members(column).count()).max().unwrap_or(0);
    let mut rows = vec![0; nodes.len()];
    for column in 0..width {
        let wish = |index: usize| {
            let sources = &nodes[index].after;
            sources.iter().map(|source| rows[*source] * CELL).sum::<usize>() / sources.len().max(1)
        };
        let mut wishes: Vec<_> = members(column).map(|index| (wish(index), index)).collect();
        wishes.sort();
        let mut free = 0;
        for (placed, (wish, index)) in wishes.iter().enumerate() {
            rows[*index] = (wish / CELL).clamp(free, height - (wishes.len() - placed));
            free = rows[*index] + 1;
        }
    }
    rows
}

/// A line that passes a column runs between two rows there, and never behind a card.
fn wire(from: (usize, usize), to: (usize, usize), taken: &[(usize, usize)]) -> String {
    let (start, end) = ((from.0 + 1) * CELL - MARGIN, to.0 * CELL + MARGIN);
    let middle = |row: usize| row * CELL + CELL / 2;
    let is_clear = |row: &usize| (from.0 + 1..to.0).all(|column| !taken.contains(&(column, *row)));
    let gutter = if to.1 < from.1 { from.1 } else { from.1 + 1 } * CELL;
    let lane = [to.1, from.1].into_iter().find(is_clear).map_or(gutter, middle);
    let bend = |x: usize, y: usize, next: usize| format!("C{0} {y} {0} {next} {1} {next}", x + MARGIN, x + 2 * MARGIN);
    let (leave, arrive) = (bend(start, middle(from.1), lane), bend(end - 2 * MARGIN, lane, middle(to.1)));
    match to.0 - from.0 {
        1 => format!("M{start} {}{leave}", middle(from.1)),
        _ => format!("M{start} {}{leave}H{}{arrive}", middle(from.1), end - 2 * MARGIN),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_issue_of_any_plan_has_a_cell_of_its_own() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let mut nodes = Vec::<Node>::new();
            for index in 0..random.usize(1..=12) {
                let after: Vec<_> = (0..index).filter(|_| random.u8(..4) == 0).collect();
                let column = after.iter().map(|source| nodes[*source].column + 1).max().unwrap_or(0);
                nodes.push(Node { column, after, is_done: false, card: html! { "card" } });
            }
            let html = show(&nodes).0;
            assert_eq!(html.matches("<li>card</li>").count(), nodes.len());
            assert_eq!(html.matches("<path").count(), nodes.iter().map(|node| node.after.len()).sum::<usize>());
        }
    }
}
