//! A package as a template: the work that it describes, all of it open, without the reviews and fixes that came of
//! doing it, and without what was cancelled.

use super::Progress;
use super::package::read;
use crate::formats::package::Package;
use crate::formats::{Format, Reason, SkipKind, Skipped, Tally, Task, TaskList};
use crate::model::record::Area;
use crate::model::{Ending, History, Item, Key};

pub(super) fn tasks(package: &Package, progress: Progress) -> TaskList {
    let (subjects, mut skipped) = read(package, progress);
    let items =
        subjects.into_iter().filter(|(subject, _)| subject.area == Area::Items).filter_map(|(subject, records)| {
            Item::fold(subject.key, &History::new(records.into_iter().map(|(record, _)| record).collect()))
        });
    let is_planned =
        |it: &Item| it.spec.reviews.or(it.spec.fixes).is_none() && !matches!(it.ending, Some(Ending::Cancelled { .. }));
    let (mut items, others): (Vec<_>, Vec<_>) = items.partition(is_planned);
    items.sort_by_key(|item| (item.created, item.spec.position));
    let left_out = |id: String| {
        Skipped::new(SkipKind::Item, &id, Reason::NotWork, format!("{id} is a review, a fix or cancelled"))
    };
    skipped.extend(others.iter().map(Item::id).map(left_out));
    let ids = |keys: &[Key]| keys.iter().map(Key::to_string).collect();
    let task = |Item { key, spec, .. }| Task {
        id: key.to_string(),
        parent: spec.parent.map(|key| key.to_string()),
        after: ids(&spec.after),
        related: ids(&spec.related),
        title: spec.title,
        description: spec.description,
        priority: spec.priority,
        labels: spec.labels,
        work_type: Some(spec.work_type),
        refs: spec.refs,
        ..Task::default()
    };
    let tally = Tally { tasks: items.len() + others.len(), open: items.len(), other: others.len(), ..Tally::default() };
    let tasks = items.into_iter().map(task).collect();
    TaskList { tasks, tally, skipped, ..TaskList::empty(Format::GitPlanr) }
}
