//! From a list's tasks to records. Two clones that import the same versions of a list write the same bytes.

use std::collections::{HashMap, HashSet};

use super::identity::{self, Matched};
use super::pending_import::{PendingImport, is_ended_here, is_gated_here, listed_status, next_seq};
use super::{ImportReport, Origin, Progress, extras};
use crate::formats::planr::Extras;
use crate::formats::{INDEFINITELY, Reason, SkipKind, Skipped, Task, TaskList, Warning, WarningCode};
use crate::model::Person;
use crate::model::record::*;
use crate::ops::prelude::*;
use crate::ops::rules;
use crate::store::random_key;

pub struct TaskImport<'a> {
    pub list: &'a TaskList,
    pub extras: &'a Extras,
    pub origin: &'a Origin,
    /// What the receipt says was done, such as "imported from tasks.md".
    pub action: String,
    pub progress: Progress<'a>,
}

pub struct Applied {
    pub report: ImportReport,
    /// The new items, in the order of the list.
    pub created: Vec<Key>,
    pub is_change: bool,
}

impl TaskImport<'_> {
    pub fn apply(&self, session: &Session, tx: &mut Tx) -> Result<Applied> {
        let list = self.list;
        let mut report = ImportReport {
            source: Some(list.tally.clone()),
            warnings: list.warnings.clone(),
            ..ImportReport::empty(list.format)
        };
        let matched = Matched::of(session, tx, list, self.origin, &mut report.warnings)?;
        let keys: HashMap<&str, Key> =
            list.tasks.iter().map(|task| &*task.id).zip(matched.keys.iter().copied()).collect();
        let mut specs = self.specs(&matched, &keys);
        report.skipped = self.link_to_earlier_imports(tx, &matched.namespace, &mut specs)?;

        let mut pending = PendingImport { files: Vec::new(), report };
        let (mut created, mut undated) = (Vec::new(), Vec::new());
        for (done, ((task, key), spec)) in list.tasks.iter().zip(&matched.keys).zip(specs).enumerate() {
            (self.progress)("Preparing", done, Some(list.tasks.len()));
            let drafted = match matched.known.get(key) {
                Some(known) => pending.revise(tx, task, known, spec),
                None => {
                    created.push(*key);
                    undated.extend(spec.created.is_none().then_some(*key));
                    pending.create(*key, task, spec)
                }
            };
            drafted.and_then(|()| pending.comment(*key, task)).map_err(|error| error.during(task.shown()))?;
        }
        for (name, text) in &list.memories {
            pending.remember(&matched.namespace, name, text).map_err(|error| error.during(name))?;
        }
        self.remove_what_is_gone(tx, &matched, &mut pending)?;

        let PendingImport { files: mut drafted, mut report } = pending;
        drafted.extend(extras::files(tx, self.extras, &matched.namespace, &keys, &mut report)?);
        let mut files = Vec::with_capacity(drafted.len());
        for file in drafted {
            if !tx.knows(&file.path)? {
                files.push(file);
            }
        }
        report.created.add_memory(&files);
        let is_change = !files.is_empty();
        if is_change {
            // An item is as old as its first dated record, so one that its list gives no date gets the receipt too.
            let (header, receipt) = (tx.header(1)?, Receipt { action: self.action.clone() }.into());
            let journal = Subject::new(Area::Journal, random_key()?);
            for subject in undated.into_iter().map(Subject::from).chain([journal]) {
                files.push(RecordFile::new(subject, &header, &receipt)?);
            }
        }
        (self.progress)("Storing", 0, None);
        tx.put_files(files)?;
        if !report.updated.is_empty() {
            report.warnings.extend(loops(tx)?);
        }
        report.list = Some(matched.namespace);
        report.template.clone_from(&self.extras.template);
        Ok(Applied { report, created, is_change })
    }

    fn specs(&self, matched: &Matched, keys: &HashMap<&str, Key>) -> Vec<Spec> {
        let plans = extras::plan_of_each_task(self.extras, &matched.namespace);
        let key = |id: &String| keys.get(id.as_str()).copied();
        let spec = |(task, position): (&Task, u32)| Spec {
            title: task.title.clone(),
            description: task.description.clone(),
            work_type: task.work_type.clone().unwrap_or_default(),
            priority: task.priority,
            labels: task.labels.clone(),
            refs: task.refs.clone(),
            parent: task.parent.as_ref().and_then(key),
            after: task.after.iter().filter_map(key).collect(),
            related: task.related.iter().filter_map(key).collect(),
            reviews: task.reviews.as_ref().and_then(key),
            plan: if let Origin::Plan(plan) = self.origin { Some(*plan) } else { plans.get(&*task.id).copied() },
            origin: Some(matched.namespace.clone()),
            alias: task.name.clone(),
            lacks: task.lacks.iter().map(ToString::to_string).collect(),
            created: task.created.map(Timestamp::from),
            updated: task.updated.map(Timestamp::from),
            closes: task.closes.iter().cloned().collect(),
            assignee: task.assignee.as_deref().and_then(Person::named),
            due: task.due.and_then(|day| day.to_string().parse().ok()),
            deferred_until: task.deferred.map(|day| match day {
                INDEFINITELY => Timestamp::from_millis(i64::MAX),
                day => day.midnight().assume_utc().into(),
            }),
            // A dated task is the same record wherever in the file it stands.
            position: if task.created.is_some() { 0 } else { position },
            ..Spec::default()
        };
        self.list.tasks.iter().zip(0..).map(spec).collect()
    }

    /// A tracker may export only some of its tasks, so a link that leaves the file can still end in the map.
    /// Returns what is skipped after all.
    fn link_to_earlier_imports(&self, map: &Map, namespace: &str, specs: &mut [Spec]) -> Result<Vec<Skipped>> {
        let state_dirs: HashMap<&str, usize> = self.list.tasks.iter().map(Task::shown).zip(0..).collect();
        let mut skipped = Vec::new();
        for skip in &self.list.skipped {
            let is_elsewhere = skip.reason == Reason::MissingTarget && !self.list.format.is_whole_list();
            let target = skip.target.as_ref().filter(|_| is_elsewhere).map(|id| identity::key_of(namespace, id));
            match (state_dirs.get(&*skip.id).map(|place| &mut specs[*place]), target) {
                (Some(spec), Some(key)) if map.status(key)?.is_some() => match skip.kind {
                    SkipKind::Dependency => spec.after.push(key),
                    SkipKind::Parent if spec.parent.is_none() => spec.parent = Some(key),
                    _ => spec.related.push(key),
                },
                _ => skipped.push(skip.clone()),
            }
        }
        for keys in specs.iter_mut().flat_map(|spec| [&mut spec.after, &mut spec.related]) {
            keys.sort();
            keys.dedup();
        }
        Ok(skipped)
    }

    fn remove_what_is_gone(&self, map: &Map, matched: &Matched, pending: &mut PendingImport) -> Result<()> {
        let deleted_at: HashMap<Key, _> =
            self.list.deleted.iter().map(|(id, at)| (identity::key_of(&matched.namespace, id), *at)).collect();
        let deleted = identity::load(map, deleted_at.keys().copied().collect())?;
        // A whole list that is behind on some task may also be from before another was added.
        let is_behind =
            |(task, key): (&Task, &Key)| matched.known.get(key).is_some_and(|it| it.is_newer_than(task.updated));
        let is_older = self.list.tasks.iter().zip(&matched.keys).any(is_behind);
        // A row that is gone from a whole list is gone, even if others still name it.
        let is_listed = |(task, key): &(&Task, &Key)| {
            !(task.is_placeholder && self.list.format.is_whole_list())
                || matched.known.get(*key).is_none_or(|known| known.is_placeholder())
        };
        let tasks = || self.list.tasks.iter().zip(&matched.keys).filter(is_listed);
        let listed: HashSet<_> = tasks().map(|(_, key)| key).collect();
        let names: HashSet<_> = tasks().filter_map(|(task, _)| task.name.as_ref()).collect();
        for known in matched.known.values().chain(deleted.values()) {
            let is_gone = !listed.contains(&known.key) && known.spec.origin.as_ref() == Some(&matched.namespace);
            let mut seq = next_seq(known);
            // Its number now means another task.
            if is_gone && !known.is_redacted() && known.spec.alias.as_ref().is_some_and(|it| names.contains(it)) {
                pending.put(known.key, Header::derived(seq), Spec { alias: None, ..known.spec.clone() })?;
                seq = seq.saturating_add(1);
            }
            if !is_gone || listed_status(known).is_settled() || is_ended_here(map, known)? {
                continue;
            }
            let deleted_at = deleted_at.get(&known.key);
            if deleted_at.map_or(is_older, |at| known.is_newer_than(*at)) {
                let id = map.id(known.key)?;
                let message = format!("{id} was imported from a newer export, and stays");
                pending.report.skipped.push(Skipped::new(SkipKind::Item, &id, Reason::Outdated, message));
            } else if known.is_worked_on() || is_gated_here(map, known)? {
                pending.keep_work(map, known, "is gone from its list")?;
            } else {
                // The time of a deletion keeps an older export from bringing the task back.
                let updated = deleted_at.copied().flatten().map(Timestamp::from);
                if updated > known.spec.updated && !known.is_redacted() {
                    pending.put(known.key, Header::derived(seq), Spec { updated, ..known.spec.clone() })?;
                    seq = seq.saturating_add(1);
                }
                let cancel = Cancel { reason: "it is gone from its list".to_owned(), imported: true };
                pending.put(known.key, Header::derived(seq), cancel)?;
                pending.report.removed.push(map.id(known.key)?);
            }
        }
        Ok(())
    }
}

/// A list has no loop of its own, but its links can close one with those made here.
pub(super) fn loops(map: &Map) -> Result<Vec<Warning>> {
    let warning = |keys: Vec<Key>| {
        let message =
            format!("these wait for each other: {}; see `{}`", rules::spell_loop(map, &keys)?, command("conflicts"));
        Ok(Warning::about(&map.id(keys[0])?, WarningCode::Cycle, message))
    };
    map.graph(None)?.loops().into_iter().map(warning).collect()
}
