//! An export with fewer columns than an earlier one says nothing of what the others held.

use super::identity::Known;
use super::pending_import::listed_status;
use crate::formats::{Column, Status as Listed, Task};
use crate::model::record::Spec;

/// The spec and the status of `task`, with what it was imported with before where its export is silent.
pub(super) fn filled_in(task: &Task, known: &Known, mut spec: Spec) -> (Spec, Listed) {
    let (old, before) = (&known.spec, listed_status(known));
    let status = if task.status.is_settled() { task.status.clone() } else { Listed::Open };
    if known.is_placeholder() {
        let is_silent = task.lacks.contains(&Column::Status) && !status.is_settled();
        return (spec, if is_silent { before } else { status });
    }
    spec.lacks.retain(|column| old.lacks.contains(column));
    let is_gone = |column: &Column| task.lacks.contains(column) && !old.lacks.iter().any(|it| it == column.word());
    let gone = |columns: &[Column]| columns.iter().any(is_gone);
    let keeps_status = match (gone(&[Column::Status]), gone(&[Column::Resolution])) {
        (_, true) if status.is_settled() => before.is_settled(),
        (true, _) => !status.is_settled(),
        (false, true) => task.lacks.contains(&Column::Status) || task.deferred.is_some() && before.is_settled(),
        (false, false) => false,
    };
    if keeps_status {
        spec.deferred_until = old.deferred_until;
    }
    if gone(&[Column::Description]) || gone(&[Column::Other]) && old.description.starts_with(&spec.description) {
        spec.description.clone_from(&old.description);
    }
    if gone(&[Column::Id]) {
        spec.alias.clone_from(&old.alias);
    }
    if gone(&[Column::Priority]) {
        spec.priority = old.priority;
    }
    if gone(&[Column::Assignee]) {
        spec.assignee.clone_from(&old.assignee);
    }
    if gone(&[Column::Due]) {
        spec.due = old.due;
    }
    if gone(&[Column::Created]) {
        spec.created = old.created;
    }
    if gone(&[Column::Parent]) {
        spec.parent = old.parent;
    }
    if gone(&[Column::Link]) {
        (spec.refs, spec.closes) = (old.refs.clone(), old.closes.clone());
    }
    // Nothing tells which column a label or a link came from, so these only grow.
    if gone(&[Column::Labels, Column::Group, Column::Kind, Column::Status]) {
        join(&mut spec.labels, &old.labels);
    }
    if gone(&[Column::BlockedBy, Column::Blocks]) {
        join(&mut spec.after, &old.after);
    }
    if gone(&[Column::Related]) {
        join(&mut spec.related, &old.related);
    }
    (spec, if keeps_status { before } else { status })
}

fn join<T: Ord + Clone>(set: &mut Vec<T>, other: &[T]) {
    set.extend_from_slice(other);
    set.sort();
    set.dedup();
}
