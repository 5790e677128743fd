//! The links that follow from the order in which tasks are written.
//!
//! Among the children of one parent, a task waits for all before it. Neighbours in one section that are marked
//! parallel wait for the same things and not for each other.

use std::collections::{BTreeMap, BTreeSet};

use super::outline::OutlineEntry;

/// Two parallel runs in a row are linked pair by pair only while that takes this many links a task.
const LINKS_PER_TASK: usize = 8;

/// Places in the outline; the place of gate `n` is `n` past the last entry.
#[derive(Debug, Default)]
pub struct Order {
    pub after: Vec<Vec<usize>>,
    /// Tasks to put under a parent of their own, so that each task of the next run needs one link.
    pub gates: Vec<Vec<usize>>,
}

/// `stated` holds the places that each entry names as its dependencies.
pub fn imply(entries: &[OutlineEntry], stated: &[Vec<usize>]) -> Order {
    let mut order = Order { after: vec![vec![]; entries.len()], gates: vec![] };
    let mut families: BTreeMap<Option<usize>, Vec<usize>> = BTreeMap::new();
    for (place, entry) in entries.iter().enumerate() {
        families.entry(entry.parent).or_default().push(place);
    }
    let is_free = |place: &usize| entries[*place].depends.overrules_order();
    let runs_beside = |place: &usize| entries[*place].head.is_parallel && !entries[*place].depends.on_all_before;
    for siblings in families.values() {
        // The tasks so far that nothing waits for.
        let mut loose = BTreeSet::new();
        let one_run = |a: &usize, b: &usize| {
            entries[*a].section.line == entries[*b].section.line && runs_beside(a) && runs_beside(b)
        };
        for run in siblings.chunk_by(one_run) {
            let followers = run.iter().filter(|place| !is_free(place)).count();
            let mut before: Vec<usize> = match followers {
                0 => vec![],
                _ => std::mem::take(&mut loose).into_iter().collect(),
            };
            if before.len() * followers > LINKS_PER_TASK * (before.len() + followers) {
                let gate = entries.len() + order.gates.len();
                order.gates.push(std::mem::replace(&mut before, vec![gate]));
            }
            for place in run {
                if !is_free(place) {
                    order.after[*place].clone_from(&before);
                }
                for blocker in &stated[*place] {
                    loose.remove(blocker);
                }
                loose.insert(*place);
            }
        }
    }
    order
}
