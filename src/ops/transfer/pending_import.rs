//! The records for one task of a list: its item, its status and its comments.

use super::identity::{Known, is_derived};
use super::{ImportReport, extras, narrower};
use crate::formats::{Reason, SkipKind, Skipped, Status as Listed, Task, Warning, WarningCode};
use crate::model::record::*;
use crate::ops::guard;
use crate::ops::prelude::*;

const MEMORY_TAG: &str = "memory";

pub(super) struct PendingImport {
    pub files: Vec<RecordFile>,
    pub report: ImportReport,
}

impl PendingImport {
    pub fn put(&mut self, key: Key, header: Header, body: impl Into<Body>) -> Result<()> {
        self.files.push(RecordFile::new(key.into(), &header, &body.into())?);
        Ok(())
    }

    pub fn create(&mut self, key: Key, task: &Task, spec: Spec) -> Result<()> {
        if task.is_placeholder && !task.status.is_settled() {
            let message = format!(
                "{} is not in the list, but others wait for it; import it, or close the deferred item {} that stands for it",
                task.shown(),
                key.id(&task.title)
            );
            self.report.warnings.push(Warning::about(task.shown(), WarningCode::Placeholder, message));
        }
        self.report.created.items += 1;
        self.report.created.links += spec.after.len() + spec.related.len() + usize::from(spec.reviews.is_some());
        self.put(key, Header::derived(1), spec)?;
        if task.status.is_settled() { self.put(key, Header::derived(2), status_record(&task.status)) } else { Ok(()) }
    }

    /// Writes only what the list has changed since its last import, so that all else stays as it is here.
    pub fn revise(&mut self, map: &Map, task: &Task, known: &Known, spec: Spec) -> Result<()> {
        let (key, seq) = (known.key, next_seq(known));
        let skip =
            |reason, why: &str| Skipped::new(SkipKind::Item, task.shown(), reason, format!("{} {why}", task.shown()));
        let is_own = known.spec.origin == spec.origin;
        let is_redacted = known.is_redacted();
        // A mention of a task can tell that it has ended, and no more.
        if task.is_placeholder && (!task.status.is_settled() || listed_status(known).is_settled()) {
            return Ok(());
        }
        let (spec, status) = match task.is_placeholder {
            true => (known.spec.clone(), task.status.clone()),
            false => narrower::filled_in(task, known, spec),
        };
        let spec = Spec { position: known.spec.position, updated: spec.updated.max(known.spec.updated), ..spec };
        let (status, said) = (&status, Spec { lacks: known.spec.lacks.clone(), ..spec.clone() });
        let is_new = is_own && !is_redacted && said != known.spec;
        let is_reworded = is_new && Spec { updated: known.spec.updated, ..said } != known.spec;
        let is_moved = is_own && *status != listed_status(known);
        if (is_reworded || is_moved) && known.is_newer_than(task.updated) {
            self.report.skipped.push(skip(Reason::Outdated, "was imported from a newer export, and stays as it is"));
            return Ok(());
        }
        if is_new || is_moved && !is_redacted && spec != known.spec {
            self.put(key, Header::derived(seq), spec)?;
        }
        let before = self.files.len();
        if is_moved {
            let is_kept = known.is_worked_on() || (status.is_settled() && is_gated_here(map, known)?);
            if !is_kept {
                let replaces = [known.history.live_ids::<Close>(), known.history.live_ids::<Cancel>()].concat();
                self.put(key, Header { replaces, ..Header::derived(seq.saturating_add(1)) }, status_record(status))?;
            } else if status.is_settled() != is_ended_here(map, known)? {
                self.keep_work(
                    map,
                    known,
                    if status.is_settled() { "is finished in its list" } else { "is open in its list" },
                )?;
            }
        }
        if is_redacted {
            self.report.skipped.push(Skipped::new(
                SkipKind::Item,
                &key.to_string(),
                Reason::Redacted,
                format!("the text of {key} was redacted here"),
            ));
        }
        if is_reworded || self.files.len() > before {
            self.report.updated.push(key.id(&task.title));
        } else if !is_redacted {
            self.report.skipped.push(skip(Reason::AlreadyImported, "is in the map already"));
        }
        Ok(())
    }

    pub fn keep_work(&mut self, map: &Map, known: &Known, what: &str) -> Result<()> {
        let entry = map.get(known.key)?;
        let message =
            format!("{} {what}, but was worked on or awaits a decision here, and stays {}", entry.id(), entry.status);
        self.report.warnings.push(Warning::about(&entry.id(), WarningCode::WorkKept, message));
        Ok(())
    }

    pub fn comment(&mut self, key: Key, task: &Task) -> Result<()> {
        for comment in task.comments.iter().filter(|comment| !comment.text.trim().is_empty()) {
            let context = Context { tag: COMMENT_TAG.to_owned(), content: comment.text.clone(), annotation: None };
            self.put(key, extras::quoted_header(&comment.author, comment.at), context)?;
        }
        Ok(())
    }

    pub fn remember(&mut self, namespace: &str, name: &str, text: &str) -> Result<()> {
        let subject = Subject::new(Area::Journal, Key::derived(&["memory", namespace, name]));
        let context = Context { tag: MEMORY_TAG.to_owned(), content: text.to_owned(), annotation: None };
        self.files.push(RecordFile::new(subject, &Header::derived(1), &context.into())?);
        Ok(())
    }
}

/// It counts derived records alone, so it is the same on clones that have done different work.
pub(super) fn next_seq(known: &Known) -> u32 {
    let derived = known.history.records().iter().filter(|record| is_derived(record));
    derived.map(|record| record.header.seq).max().unwrap_or(0).saturating_add(1)
}

/// What the list said at its last import.
pub(super) fn listed_status(known: &Known) -> Listed {
    let status = |record: &Record| match &record.body {
        Body::Close(close) => Some(if close.partial { Listed::PartlyDone } else { Listed::Done }),
        Body::Cancel(_) => Some(Listed::Cancelled),
        Body::Reopen(_) => Some(Listed::Open),
        _ => None,
    };
    known.history.records().iter().rev().filter(|record| is_derived(record)).find_map(status).unwrap_or_default()
}

pub(super) fn is_ended_here(map: &Map, known: &Known) -> Result<bool> {
    Ok(map.status(known.key)?.is_some_and(Status::is_settled))
}

/// A ticked box is no approval and no verdict. A review that came with the list follows the list.
pub(super) fn is_gated_here(map: &Map, known: &Known) -> Result<bool> {
    let Some(entry) = map.entry(known.key)?.filter(|entry| !entry.status.is_settled()) else { return Ok(false) };
    Ok(guard::undecided(map, &entry, |review| review.spec.origin.is_none())?.is_some())
}

fn status_record(status: &Listed) -> Body {
    match status {
        Listed::Done | Listed::PartlyDone => {
            Close { partial: *status == Listed::PartlyDone, commit: None, imported: true }.into()
        }
        Listed::Cancelled => Cancel { reason: "its list says so".to_owned(), imported: true }.into(),
        Listed::Open | Listed::Other(_) => Reopen { reason: "its list says so".to_owned(), retry: false }.into(),
    }
}
