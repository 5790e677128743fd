//! What it means when two tasks of a list have one id.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use super::ParsedTask;
use crate::formats::{Reason, SkipKind, Skipped, TaskList, Warning};

#[derive(Clone, Copy)]
pub enum Duplicates {
    /// The one that was updated last stands.
    Revisions,
    /// Both stay, and links to the id mean the first.
    SeparateTasks,
    RevisionsIfTitledAlike,
}

impl Duplicates {
    /// Leaves every task with an id of its own.
    pub(super) fn settle(self, parsed_tasks: &mut Vec<ParsedTask>, list: &mut TaskList) {
        let mut first: HashMap<&str, usize> = HashMap::with_capacity(parsed_tasks.len());
        let mut repeats = vec![];
        for (place, parsed) in parsed_tasks.iter().enumerate() {
            match first.entry(&parsed.task.id) {
                Entry::Occupied(first) => repeats.push((*first.get(), place)),
                Entry::Vacant(first) => drop(first.insert(place)),
            }
        }
        list.tally.duplicate_ids = repeats.len();
        let mut copies: HashMap<usize, usize> = HashMap::new();
        let mut is_kept = vec![true; parsed_tasks.len()];
        for (first, repeat) in repeats {
            let name = parsed_tasks[repeat].task.shown().to_owned();
            let is_revision = match self {
                Self::Revisions => true,
                Self::SeparateTasks => false,
                Self::RevisionsIfTitledAlike => parsed_tasks[first].task.title == parsed_tasks[repeat].task.title,
            };
            if is_revision {
                // The content breaks a tie, so that the order in the file decides nothing.
                let age =
                    |parsed: &ParsedTask| (parsed.task.updated, parsed.task.status.clone(), format!("{parsed:?}"));
                if age(&parsed_tasks[repeat]) > age(&parsed_tasks[first]) {
                    parsed_tasks.swap(first, repeat);
                }
                is_kept[repeat] = false;
                let message = format!("{name} is there twice; the one that was updated last is kept");
                list.skipped.push(Skipped::new(SkipKind::Item, &name, Reason::Duplicate, message));
            } else {
                let copy = copies.entry(first).and_modify(|copy| *copy += 1).or_insert(2);
                let task = &mut parsed_tasks[repeat].task;
                // No list can spell an id that starts with a space.
                task.id = format!(" {}~{copy}", task.id);
                task.name = Some(format!("{name}~{copy}"));
                list.warnings.push(Warning::duplicate_id(&name, *copy));
            }
        }
        let mut is_kept = is_kept.into_iter();
        parsed_tasks.retain(|_| is_kept.next() == Some(true));
    }
}
