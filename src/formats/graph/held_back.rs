//! Keeping what is not ready in its list from being ready in the map.

use std::collections::{BTreeMap, HashSet};

use super::ParsedTask;
use super::links::Links;
use crate::formats::{INDEFINITELY, PLACEHOLDER_LABEL, Reason, Status, Task, TaskList, Warning, WarningCode};

/// Statuses by which people set work aside.
const SET_ASIDE: [&str; 9] =
    ["deferred", "on_hold", "postponed", "paused", "icebox", "someday", "draft", "waiting", "dropped"];

/// Sees to it that no task is freed because what it waits for is skipped, or is one of `elsewhere`.
pub fn keep_blockers(parsed_tasks: &mut Vec<ParsedTask>, mut elsewhere: BTreeMap<String, Task>, list: &mut TaskList) {
    let kept = || parsed_tasks.iter().filter(|parsed| parsed.skip.is_none()).map(|parsed| &parsed.task);
    let awaited: HashSet<String> = kept().flat_map(|task| task.after.clone()).collect();
    let holds_up: HashSet<&String> =
        kept().filter(|task| !task.status.is_settled()).flat_map(|task| &task.after).collect();
    elsewhere.retain(|id, _| holds_up.contains(id));
    for parsed in parsed_tasks.iter_mut() {
        elsewhere.remove(&parsed.task.id);
        if parsed.skip.as_ref().is_some_and(|(reason, _)| *reason != Reason::Deleted)
            && awaited.contains(&parsed.task.id)
        {
            (parsed.skip, parsed.is_not_work) = (None, true);
        }
    }
    list.tally.placeholders = elsewhere.len();
    for mut task in elsewhere.into_values() {
        if task.title.is_empty() {
            task.title = format!("{}, which is not in its list", task.name.as_ref().unwrap_or(&task.id));
        }
        task.labels.push(PLACEHOLDER_LABEL.to_owned());
        (task.is_placeholder, task.deferred) = (true, Some(INDEFINITELY));
        super::tidy(&mut task);
        parsed_tasks.push(ParsedTask::of(task));
    }
}

/// Defers what is set aside, and what is no work. Says how much `pick` will pass over.
pub fn defer(parsed_tasks: &mut [ParsedTask], links: &[Links], warnings: &mut Vec<Warning>) {
    let parents: HashSet<usize> = links.iter().filter_map(|links| links.parent).collect();
    let own = |task: &Task| {
        let is_set_aside = matches!(&task.status, Status::Other(status) if SET_ASIDE.contains(&&**status));
        task.deferred
            .or(is_set_aside.then_some(INDEFINITELY))
            .filter(|_| !task.is_placeholder && !task.status.is_settled())
    };
    let (mut deferred, mut assigned) = (0, 0);
    for (place, ParsedTask { task, skip, is_not_work, .. }) in parsed_tasks.iter_mut().enumerate() {
        if skip.is_some() || task.is_placeholder || task.status.is_settled() {
            continue;
        }
        let is_stuck =
            matches!(&task.status, Status::Other(status) if status == "blocked") && links[place].after.is_empty();
        // Nobody picks a parent, and the steps of a beads molecule are work.
        let is_parked = (*is_not_work || is_stuck) && !parents.contains(&place);
        task.deferred = own(task).max(is_parked.then_some(INDEFINITELY));
        deferred += usize::from(task.deferred == Some(INDEFINITELY));
        assigned += usize::from(task.assignee.is_some());
    }
    if deferred > 0 {
        let message = format!(
            "{deferred} set aside in the list, of an unknown status, or no work to pick: deferred here, with no end"
        );
        warnings.push(Warning::general(WarningCode::Deferred, message));
    }
    if assigned > 0 {
        let message = format!("{assigned} open with an assignee, which `pick` gives to nobody else");
        warnings.push(Warning::general(WarningCode::Assigned, message));
    }
}
