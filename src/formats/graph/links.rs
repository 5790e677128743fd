//! Finding the task at the other end of each link.

use std::collections::HashMap;

use super::ParsedTask;
use crate::formats::{Reason, SkipKind, Skipped, TaskList, Warning, WarningCode};

/// The links of one task, as places in the list. Each set is in the order of the ids, not of the file.
#[derive(Debug, Default)]
pub struct Links {
    pub parent: Option<usize>,
    pub reviews: Option<usize>,
    pub after: Vec<usize>,
    pub implied: Vec<usize>,
    pub related: Vec<usize>,
}

impl Links {
    pub fn of(
        parsed: &ParsedTask,
        parsed_tasks: &[ParsedTask],
        places: &HashMap<&str, usize>,
        list: &mut TaskList,
    ) -> Self {
        let name = parsed.task.shown();
        let mut find = |kind: SkipKind, ids: &[String]| -> Vec<usize> {
            let verb = match kind {
                SkipKind::Dependency => "waits for",
                SkipKind::Parent => "is a child of",
                _ => "points to",
            };
            let mut found = Vec::with_capacity(ids.len());
            for id in ids {
                let (reason, target, why) = match places.get(&**id) {
                    None => {
                        list.tally.missing += usize::from(kind != SkipKind::Relation);
                        (Reason::MissingTarget, &**id, "which is not in the list")
                    }
                    Some(&place) if parsed.skip.is_some() || parsed_tasks[place].skip.is_some() => {
                        (Reason::SkippedTask, parsed_tasks[place].task.shown(), "and one of them is skipped")
                    }
                    Some(&place) => {
                        let is_absent = parsed_tasks[place].task.is_placeholder;
                        list.tally.missing += usize::from(is_absent && kind != SkipKind::Relation);
                        found.push(place);
                        continue;
                    }
                };
                list.skipped
                    .push(Skipped::new(kind, name, reason, format!("{name} {verb} {target}, {why}")).to(target));
            }
            found
        };
        let mut parents = find(SkipKind::Parent, &parsed.parents);
        let mut links = Self {
            parent: parents.first().copied(),
            reviews: find(SkipKind::Relation, parsed.task.reviews.as_slice()).pop(),
            after: find(SkipKind::Dependency, &parsed.task.after),
            implied: find(SkipKind::Dependency, &parsed.implied),
            related: find(SkipKind::Relation, &parsed.task.related),
        };
        parents.retain(|parent| Some(*parent) != links.parent);
        if let (Some(kept), false) = (links.parent, parents.is_empty()) {
            let others: Vec<&str> = parents.iter().map(|other| parsed_tasks[*other].task.shown()).collect();
            let (kept, others) = (parsed_tasks[kept].task.shown(), others.join(", "));
            let message =
                format!("{name} has several parents; it stays under the first, {kept}, and is related to {others}");
            list.warnings.push(Warning::about(name, WarningCode::SeveralParents, message));
            links.related.extend(parents);
        }
        let by_id = |place: &usize| &parsed_tasks[*place].task.id;
        for set in [&mut links.after, &mut links.implied, &mut links.related] {
            set.sort_unstable_by_key(by_id);
            set.dedup();
        }
        links.implied.retain(|place| links.after.binary_search_by_key(&by_id(place), by_id).is_err());
        links.related.retain(|place| *by_id(place) != parsed.task.id);
        links
    }
}
