//! Breaking cycles, the same way whatever the order of the file.
//!
//! As in the map, a task is two moments: `2n` is its start and `2n + 1` its end. A child starts after its parent
//! and ends before it, so a task that waits for its own parent is a cycle too.

use super::ParsedTask;
use super::links::Links;
use crate::formats::{Cause, Reason, SkipKind, Skipped, TaskList, Warning, WarningCode, limits};

const NAMES_SHOWN: usize = 12;

#[derive(Clone, Copy, PartialEq)]
enum Edge {
    Fixed,
    Parent,
    Review,
    Stated,
    Implied,
}

/// Drops one link of each cycle: one that the order implied if there is any, else one that the list states.
pub fn break_all(parsed_tasks: &[ParsedTask], links: &mut [Links], list: &mut TaskList) -> Result<(), Cause> {
    let mut by_id: Vec<usize> = (0..parsed_tasks.len()).collect();
    by_id.sort_unstable_by_key(|place| &parsed_tasks[*place].task.id);
    for weakest in [Edge::Parent, Edge::Review, Edge::Stated, Edge::Implied] {
        let is_used = |links: &Links| match weakest {
            Edge::Parent => links.parent.is_some(),
            Edge::Review => links.reviews.is_some(),
            Edge::Stated => !links.after.is_empty(),
            _ => !links.implied.is_empty(),
        };
        if !links.iter().any(is_used) {
            continue;
        }
        let roots = by_id.iter().flat_map(|place| [2 * place, 2 * place + 1]);
        for cut in search(&waits(links, &by_id, weakest), roots, weakest) {
            let (waiter, awaited) = (cut.waiter / 2, cut.awaited / 2);
            let (kind, owner, target) = match weakest {
                Edge::Parent => {
                    links[waiter].parent = None;
                    (SkipKind::Parent, waiter, awaited)
                }
                Edge::Review => {
                    links[awaited].reviews = None;
                    (SkipKind::Relation, awaited, waiter)
                }
                Edge::Stated => {
                    links[waiter].after.retain(|place| *place != awaited);
                    (SkipKind::Dependency, waiter, awaited)
                }
                // What the list states overrules its order, which is no fault.
                _ => {
                    links[waiter].implied.retain(|place| *place != awaited);
                    continue;
                }
            };
            let (owner, target) = (parsed_tasks[owner].task.shown(), parsed_tasks[target].task.shown());
            let message =
                format!("{} is a cycle; the link from {owner} to {target} is left out", cut.spell(parsed_tasks));
            list.tally.cycles += 1;
            list.warnings.push(Warning::about(owner, WarningCode::Cycle, &message));
            list.skipped.push(Skipped::new(kind, owner, Reason::Cycle, message).to(target));
        }
        let ancestors = |links_of: &Links| std::iter::successors(links_of.parent, |place| links[*place].parent);
        if weakest == Edge::Parent && links.iter().any(|links| ancestors(links).nth(limits::DEPTH).is_some()) {
            return Err(Cause::TooDeep);
        }
    }
    Ok(())
}

/// For each moment, those that must come before it, counting the kinds of link down to `weakest`.
fn waits(links: &[Links], by_id: &[usize], weakest: Edge) -> Vec<Vec<(usize, Edge)>> {
    let mut waits = vec![vec![]; links.len() * 2];
    for &place in by_id {
        let (links, start, end) = (&links[place], 2 * place, 2 * place + 1);
        waits[start].extend(links.parent.map(|parent| (2 * parent, Edge::Parent)));
        if weakest == Edge::Parent {
            continue;
        }
        waits[end].push((start, Edge::Fixed));
        for (owner, edge) in [(links.parent, Edge::Fixed), (links.reviews, Edge::Review)] {
            if let Some(owner) = owner {
                waits[2 * owner + 1].push((end, edge));
            }
        }
        if weakest != Edge::Review {
            waits[start].extend(links.after.iter().map(|blocker| (2 * blocker + 1, Edge::Stated)));
        }
        if weakest == Edge::Implied {
            waits[start].extend(links.implied.iter().map(|blocker| (2 * blocker + 1, Edge::Implied)));
        }
    }
    waits
}

struct Cut {
    waiter: usize,
    awaited: usize,
    /// The first moments of the cycle.
    start: Vec<usize>,
    is_whole: bool,
}

impl Cut {
    fn spell(&self, parsed_tasks: &[ParsedTask]) -> String {
        let mut places: Vec<usize> = self.start.iter().map(|moment| moment / 2).collect();
        places.dedup();
        if places.len() > 1 && places.first() == places.last() {
            places.pop();
        }
        let mut names: Vec<&str> = places.iter().map(|place| parsed_tasks[*place].task.shown()).collect();
        names.extend((!self.is_whole).then_some("…"));
        names.push(names[0]);
        names.join(" → ")
    }
}

/// A depth-first search on a stack of its own. The graph has no cycle without an edge of the kind `weakest`.
fn search(waits: &[Vec<(usize, Edge)>], roots: impl Iterator<Item = usize>, weakest: Edge) -> Vec<Cut> {
    let mut cuts = vec![];
    // The edges before a moment's cursor are cut, or lead to no cycle.
    let mut cursors = vec![0; waits.len()];
    let mut depths: Vec<Option<usize>> = vec![None; waits.len()];
    let mut path = vec![];
    for root in roots {
        depths[root] = Some(0);
        path.push(root);
        while let Some(&moment) = path.last() {
            let Some(&(next, _)) = waits[moment].get(cursors[moment]) else {
                depths[moment] = None;
                path.pop();
                continue;
            };
            if let Some(depth) = depths[next] {
                let cycle = &path[depth..];
                let start = cycle.iter().take(2 * NAMES_SHOWN).copied().collect();
                let is_whole = cycle.len() <= 2 * NAMES_SHOWN;
                let last_weak = cycle.iter().rposition(|moment| waits[*moment][cursors[*moment]].1 == weakest);
                let kept = depth + last_weak.unwrap_or(cycle.len() - 1);
                path.drain(kept + 1..).for_each(|left| depths[left] = None);
                let waiter = path[kept];
                cuts.push(Cut { waiter, awaited: waits[waiter][cursors[waiter]].0, start, is_whole });
                cursors[waiter] += 1;
            } else if cursors[next] == waits[next].len() {
                cursors[moment] += 1;
            } else {
                depths[next] = Some(path.len());
                path.push(next);
            }
        }
    }
    cuts
}
