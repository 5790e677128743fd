//! Taking in the records of a package. Anyone may have written it, so it gets less say than the map's remote.

use std::collections::{BTreeMap, HashSet};

use super::{ImportReport, Progress, tasks};
use crate::formats::package::Package;
use crate::formats::{Format, Reason, SkipKind, Skipped};
use crate::model::record::*;
use crate::model::{Ending, History, Item};
use crate::ops::prelude::*;
use crate::store::random_key;

/// No honest history is this long, and a record past it would sort after all that is written later.
const MAX_SEQ: u32 = 1 << 24;

type Subjects = BTreeMap<Subject, Vec<(Record, RecordFile)>>;

/// The readable records of a package, and the report of the others.
pub(super) fn read(package: &Package, progress: Progress) -> (Subjects, Vec<Skipped>) {
    let (mut subjects, mut skipped) = (Subjects::new(), Vec::new());
    for (done, packed) in package.records.iter().enumerate() {
        progress("Checking", done, Some(package.records.len()));
        let file = RecordFile { path: packed.path.clone(), text: packed.text.clone() };
        let cause = match file.read() {
            Ok(record) if record.header.seq <= MAX_SEQ => {
                subjects.entry(record.subject).or_default().push((record, file));
                continue;
            }
            Ok(_) => "its sequence number is out of range".to_owned(),
            Err(why) => why.to_string(),
        };
        skipped.push(Skipped::new(SkipKind::Record, &file.path, Reason::Unreadable, format!("{}: {cause}", file.path)));
    }
    (subjects, skipped)
}

/// What the map would make of one subject with the package's records.
struct SubjectState {
    is_new: bool,
    /// It is held or waits for a decision here.
    is_busy: bool,
    is_finished: bool,
    /// The picks that would hold it.
    live_picks: Vec<RecordId>,
}

impl SubjectState {
    /// Why `record` stays out. With `restore` the package is the user's own backup.
    fn objection(&self, record: &Record, restore: bool) -> Option<(Reason, &'static str)> {
        use Body::*;
        let needs_restore = |what| (!restore).then_some((Reason::NeedsRestore, what));
        match (record.subject.area, &record.body) {
            (Area::Project | Area::Queues | Area::Redactions, _) | (_, Project(_) | Redaction(_)) => {
                Some((Reason::NotPortable, "belongs to the map that it came from"))
            }
            _ if record.header.stands_for.is_some() && !self.is_new => {
                Some((Reason::NotPortable, "claims to stand for another record"))
            }
            (_, Log(_) | Context(_) | Story(_) | Artifact(_) | Receipt(_)) | (Area::Plans, Plan(_) | PlanFile(_)) => {
                None
            }
            _ if self.is_busy => needs_restore("would change an item that is in progress here"),
            (Area::Items, _) if self.is_finished => None,
            (Area::Items, Pick(_)) if !self.live_picks.contains(&record.id) => None,
            (Area::Items, Beat(beat)) if !self.live_picks.contains(&beat.pick) => None,
            (Area::Items, Pick(_) | Beat(_)) => needs_restore("is part of a pick that is still held"),
            (
                Area::Items,
                Spec(_) | Edit(_) | Link(_) | Unlink(_) | Release(_) | Submit(_) | Verdict(_) | Approval(_),
            ) => None,
            (Area::Items, Close(_) | Land(_) | Cancel(_) | Fail(_) | Reopen(_) | Dismiss(_)) => None,
            _ => needs_restore("could set agents to work"),
        }
    }
}

/// Returns what it did, and whether that is anything.
pub(super) fn apply(
    tx: &mut Tx,
    package: &Package,
    restore: bool,
    action: &str,
    progress: Progress,
) -> Result<(ImportReport, bool)> {
    let (subjects, skipped) = read(package, progress);
    let mut report =
        ImportReport { template: Some(package.template.clone()), skipped, ..ImportReport::empty(Format::GitPlanr) };
    let (mut files, mut seen) = (Vec::new(), HashSet::new());
    for (subject, records) in subjects {
        let here = tx.history(subject)?;
        let entry = if subject.area == Area::Items { tx.entry(subject.key)? } else { None };
        let merged =
            History::new(here.records().iter().chain(records.iter().map(|(record, _)| record)).cloned().collect());
        let item = Item::fold(subject.key, &merged).filter(|_| subject.area == Area::Items);
        let state = SubjectState {
            is_new: tx.last_seq(subject)? == 0,
            is_busy: entry.as_ref().is_some_and(|it| {
                !it.status.is_settled() && (it.hold.is_some() || it.submitted || it.awaits_approval())
            }),
            is_finished: item.as_ref().is_some_and(|item| !matches!(item.ending, None | Some(Ending::Failed { .. }))),
            live_picks: merged.live_ids::<Pick>(),
        };
        let (taken, refused) = (files.len(), report.skipped.len());
        for (record, file) in records {
            if tx.knows(&file.path)? || !seen.insert(file.path.clone()) {
                continue;
            }
            let Some((reason, why)) = state.objection(&record, restore) else {
                report.created.plans += usize::from(
                    record.get::<Plan>().is_some()
                        && state.is_new
                        && merged.latest::<Plan>().is_some_and(|(it, _)| it.id == record.id),
                );
                files.push(file);
                continue;
            };
            let about = item.as_ref().map_or_else(|| subject.folder(), Item::id);
            let message = format!("a {} record of {about} {why}", record.body.kind());
            report.skipped.push(Skipped::new(SkipKind::Record, &file.path, reason, message));
        }
        match (item, entry) {
            (Some(Item { spec, .. }), None) => {
                report.created.items += 1;
                report.created.links += spec.after.len() + spec.related.len() + usize::from(spec.reviews.is_some());
            }
            (Some(item), Some(_)) if files.len() > taken => report.updated.push(item.id()),
            (Some(item), Some(_)) if report.skipped.len() == refused => {
                let message = format!("{} is in the map already", item.id());
                report.skipped.push(Skipped::new(SkipKind::Item, &item.id(), Reason::AlreadyImported, message));
            }
            _ => {}
        }
    }
    report.created.add_memory(&files);
    progress("Storing", 0, None);
    let is_change = tx.put_files(files)? > 0;
    if is_change {
        tx.put(Subject::new(Area::Journal, random_key()?), Receipt { action: action.to_owned() })?;
        report.warnings.extend(tasks::loops(tx)?);
    }
    Ok((report, is_change))
}
