//! The links that follow from the order in which tasks are written.
//!
//! Among the children of one parent, a task waits for all before it. Neighbours in one section that are marked
//! parallel wait for the same things and not for each other.

use std::collections::{BTreeMap, BTreeSet};

use super::outline::OutlineEntry;
use crate::formats::{Cause, limits};

/// Two parallel runs in a row are linked pair by pair only while that takes this many links a task.
const LINKS_PER_TASK: usize = 8;

/// Places in the outline; the place of gate `n` is `n` past the last entry.
#[derive(Debug, Default)]
pub struct Order {
    pub after: Vec<Vec<usize>>,
    /// Tasks to put under a parent of their own, so that each task of the next run needs one link.
    pub gates: Vec<Vec<usize>>,
    links: usize,
}

impl Order {
    pub fn of(entries: &[OutlineEntry]) -> Self {
        Self { after: vec![vec![]; entries.len()], ..Self::default() }
    }

    pub fn link(&mut self, place: usize, blockers: &[usize]) -> Result<(), Cause> {
        self.after[place].extend(blockers);
        self.links += blockers.len();
        if self.links > limits::LINKS { Err(Cause::TooManyLinks) } else { Ok(()) }
    }
}

/// What is left to do. A finished task holds nothing up, so the order has to reach past it.
pub struct Unfinished {
    /// Whether each entry is open in the map, where a parent closes with its children.
    pub is_open: Vec<bool>,
    /// The open parts of each finished entry, except optional ones.
    pub left_within: Vec<Vec<usize>>,
}

impl Unfinished {
    pub fn of(entries: &[OutlineEntry]) -> Self {
        let (mut is_open, mut left_within) = (vec![false; entries.len()], vec![vec![]; entries.len()]);
        let mut has_open_child = vec![None; entries.len()];
        for (place, entry) in entries.iter().enumerate().rev() {
            is_open[place] = !entry.status.is_settled() && has_open_child[place] != Some(false);
            if is_open[place] {
                left_within[place].clear();
            }
            let Some(parent) = entry.parent else { continue };
            *has_open_child[parent].get_or_insert(false) |= is_open[place];
            let is_needed = is_open[place] && !entry.head.is_optional();
            let left: Vec<usize> = left_within[place].iter().copied().chain(is_needed.then_some(place)).collect();
            left_within[parent].extend(left);
        }
        Self { is_open, left_within }
    }

    pub fn has_work(&self, place: usize) -> bool {
        self.is_open[place] || !self.left_within[place].is_empty()
    }
}

/// `stated` holds the places that each entry names as its dependencies. These take the place of the order, but with
/// `has_phases` only within the entry's phase.
pub fn imply(entries: &[OutlineEntry], stated: &[Vec<usize>], has_phases: bool) -> Result<Order, Cause> {
    let (mut order, unfinished) = (Order::of(entries), Unfinished::of(entries));
    let mut families: BTreeMap<Option<usize>, Vec<usize>> = BTreeMap::new();
    for (place, entry) in entries.iter().enumerate() {
        families.entry(entry.parent).or_default().push(place);
    }
    let is_free = |place: &usize| entries[*place].depends.overrules_order();
    let runs_beside = |place: &usize| entries[*place].head.is_parallel && !entries[*place].depends.on_all_before;
    let is_open = |place: &usize| unfinished.is_open[*place];
    for siblings in families.values() {
        // The tasks so far that nothing waits for, and the open ones that only finished ones wait for.
        let (mut loose, mut passed_over) = (BTreeSet::new(), BTreeSet::new());
        let (mut phase, mut earlier_phases) = (None, Vec::new());
        let one_run = |a: &usize, b: &usize| {
            entries[*a].section.line == entries[*b].section.line && runs_beside(a) && runs_beside(b)
        };
        for run in siblings.chunk_by(one_run) {
            if has_phases && phase.replace(entries[run[0]].section.phase) != phase {
                earlier_phases = loose.union(&passed_over).copied().collect();
            }
            let followers: Vec<usize> = run.iter().copied().filter(|place| !is_free(place)).collect();
            let mut before = if followers.is_empty() { vec![] } else { Vec::from_iter(std::mem::take(&mut loose)) };
            let mut open_before: Vec<usize> = before.iter().copied().filter(is_open).collect();
            if before.len() * followers.len() > LINKS_PER_TASK * (before.len() + followers.len()) {
                let gate = entries.len() + order.gates.len();
                order.gates.push(std::mem::replace(&mut before, vec![gate]));
                open_before = Vec::from_iter(open_before.first().map(|_| gate));
            }
            followers.iter().try_for_each(|place| order.link(*place, &before))?;
            let working: Vec<usize> = followers.into_iter().filter(|place| unfinished.has_work(*place)).collect();
            if working.is_empty() {
                passed_over.extend(open_before);
            } else {
                let passed_over = Vec::from_iter(std::mem::take(&mut passed_over));
                working.iter().try_for_each(|place| order.link(*place, &passed_over))?;
            }
            for place in run {
                let mut awaited = stated[*place].clone();
                if is_free(place) && !entries[*place].depends.on.is_empty() {
                    order.link(*place, &earlier_phases)?;
                    awaited.extend(&earlier_phases);
                }
                for blocker in awaited {
                    if loose.remove(&blocker) && is_open(&blocker) && !unfinished.has_work(*place) {
                        passed_over.insert(blocker);
                    }
                }
                loose.insert(*place);
                passed_over.extend(&unfinished.left_within[*place]);
            }
        }
    }
    Ok(order)
}
