//! The working copies in `.planr/plans/`: edits go into the map, and the map's text comes back.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{ErrorKind, Read};

use super::stored::Stored;
use crate::formats::TextFile;
use crate::model::record::{Area, MAX_RECORD_BYTES, PlanFile, RecordId, Stage};
use crate::model::versions::{Versions, overlap_line};
use crate::ops::prelude::*;
use crate::ops::working_copy;

const FOLDER: &str = ".planr/plans";
/// It lies among the copies, so that whatever removes them removes it too.
const BASES: &str = ".planr/plans/.bases.json";
/// Leaves room for what storing a text adds to it.
const MAX_FILE_BYTES: usize = MAX_RECORD_BYTES / 4;

/// What a copy was when the map last had all of it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Base {
    versions: Vec<RecordId>,
    text: RecordId,
}

impl Base {
    fn new(versions: Vec<RecordId>, text: &str) -> Self {
        Self { versions, text: RecordId::of(text.as_bytes()) }
    }
}

/// By the path of the copy.
type Bases = BTreeMap<String, Base>;

#[derive(Default)]
pub(super) struct Exchange {
    /// Copies whose edits went into the map.
    pub saved: Vec<String>,
    /// Copies that got the map's text.
    pub refreshed: Vec<String>,
    /// Copies that cannot be read, and so are left as they are, each with its plan.
    pub unreadable: Vec<(Key, Error)>,
}

/// One file, after its copy's edits are in the map.
struct Settled {
    path: String,
    copy: Option<String>,
    /// Set if the copy was edited.
    saved: Option<Base>,
    heads: Vec<RecordId>,
    text: String,
}

/// For a command that is about something else, and goes on whether or not this works.
pub fn keep_copies_current(session: &Session) {
    // Joining a map, or saying that there is none, is left to the command.
    if session.store.tip().is_ok_and(|tip| tip.is_some()) && !leave_in_stash(session).unwrap_or(false) {
        try_exchange(session);
    }
}

/// Whether `git stash --all` has taken the copies. `git stash pop` would fail if they were written anew meanwhile.
fn leave_in_stash(session: &Session) -> Result<bool> {
    let (Some(repo), Some(folder)) = (session.code(), working_copy::locate(session, FOLDER)?) else { return Ok(false) };
    if folder.exists() || !session.store.has_area(Area::Plans)? {
        return Ok(false);
    }
    let holds = |tree, path: &str| repo.entry(tree, path).is_ok_and(|entry| entry.is_some());
    let Some(stash) = repo.stashed_untracked()?.into_iter().find(|tree| holds(*tree, FOLDER)) else { return Ok(false) };
    // Whoever has started a plan since then needs its files.
    let has_new_plan = session.read(|map| {
        for stored in Stored::all(map)?.iter().filter(|it| !it.plan.archived && !holds(stash, &it.plan.path(it.key))) {
            if map.history(stored.subject())?.records().first().is_some_and(|it| it.by() == session.worker()) {
                return Ok(true);
            }
        }
        Ok(false)
    })?;
    if !has_new_plan {
        let save = command("plan save");
        session.notice(format!("the plans' working copies are in a stash; pop it, or `{save}` writes them anew"));
    }
    Ok(!has_new_plan)
}

/// Tells whether every edit is saved. The caller is told of any that is not.
pub(super) fn try_exchange(session: &Session) -> bool {
    let done = exchange(session);
    match &done {
        Ok(done) => done.unreadable.iter().for_each(|(_, error)| session.notice(format!("not saved: {error}"))),
        Err(error) => session.notice(format!("the plans' working copies are not current: {error}")),
    }
    done.is_ok_and(|done| done.unreadable.is_empty())
}

/// Whether any of these copies may differ from what the map last had of it.
pub(super) fn any_edited<'a>(session: &Session, mut paths: impl Iterator<Item = &'a str>) -> bool {
    let bases = bases(session);
    paths.any(|path| match (read(session, path), bases.get(path)) {
        (Ok(Some(text)), Some(base)) => base.text != RecordId::of(text.as_bytes()),
        _ => true,
    })
}

fn bases(session: &Session) -> Bases {
    read(session, BASES).ok().flatten().and_then(|it| serde_json::from_str(&it).ok()).unwrap_or_default()
}

/// Saves every edited copy, then writes the map's text to the copies that differ from it.
pub(super) fn exchange(session: &Session) -> Result<Exchange> {
    session.has_seen_copies.set(true);
    if session.checkout().is_none() || session.read(Stored::all)?.is_empty() {
        return Ok(Exchange::default());
    }
    let _lock = session.store.lock("plans")?;
    let before = bases(session);
    let (files, unreadable) = session.write(|tx| save(session, tx, &before))?;
    let (mut bases, mut done) = (before.clone(), Exchange { unreadable, ..Exchange::default() });
    let mut written = Ok(());
    for Settled { path, copy, saved, heads, text } in files {
        if let Some(base) = saved {
            bases.insert(path.clone(), base);
            done.saved.push(path.clone());
        }
        if copy.as_deref().unwrap_or_default() != text {
            // What an editor has written meanwhile is saved by the next command.
            if written.is_err() || read(session, &path).ok() != Some(copy) {
                continue;
            }
            written = working_copy::write(session, &path, &text);
            if written.is_err() {
                continue;
            }
            overlap_line(&text)
                .inspect(|line| session.notice(format!("edits overlap at {path}:{line}; both are kept")));
            done.refreshed.push(path.clone());
        }
        bases.insert(path, Base::new(heads, &text));
    }
    if bases != before {
        working_copy::write(session, BASES, &serde_json::to_string(&bases)?)?;
    }
    written.map(|()| done)
}

type Unreadable = Vec<(Key, Error)>;

fn save(session: &Session, tx: &mut Tx, bases: &Bases) -> Result<(Vec<Settled>, Unreadable)> {
    let (mut files, mut unreadable) = (Vec::new(), Vec::new());
    for stored in Stored::all(tx)? {
        let mut known = stored.versions(tx)?;
        for name in names(session, &stored, &known) {
            let path = stored.path_of(&name);
            let copy = match read(session, &path) {
                Ok(None) if stored.plan.archived => continue,
                Ok(copy) => copy,
                Err(error) => {
                    unreadable.push((stored.key, error));
                    continue;
                }
            };
            let (mut versions, mut saved) = (known.remove(&name).unwrap_or_default(), None);
            if let Some((text, parents)) =
                copy.as_ref().and_then(|it| Some((it, edited_from(it, bases.get(&path), &versions)?)))
            {
                let id =
                    tx.put_replacing(stored.subject(), PlanFile { name: name.clone(), text: text.clone() }, parents)?;
                (versions, saved) =
                    (stored.versions(tx)?.remove(&name).unwrap_or_default(), Some(Base::new(vec![id], text)));
            }
            files.push(Settled { path, copy, saved, heads: versions.heads(), text: versions.text() });
        }
    }
    Ok((files, unreadable))
}

/// The versions that `copy` is an edit of, or `None` if it is no edit. Where that is not known it is an edit of
/// nothing, so that its text and the map's are both kept.
fn edited_from(copy: &str, base: Option<&Base>, versions: &Versions) -> Option<Vec<RecordId>> {
    let is_unedited = match base {
        Some(base) => base.text == RecordId::of(copy.as_bytes()),
        None => versions.with_text(copy).is_some(),
    };
    (!is_unedited && copy != versions.text()).then(|| base.map(|base| base.versions.clone()).unwrap_or_default())
}

/// The plan's files in the map, and those that someone has put in its folder.
fn names(session: &Session, stored: &Stored, known: &BTreeMap<String, Versions>) -> BTreeSet<String> {
    let folder = working_copy::locate(session, &stored.plan.path(stored.key)).ok().flatten();
    let entries = folder.filter(|_| stored.plan.stage == Stage::Product).and_then(|folder| folder.read_dir().ok());
    let added = entries.into_iter().flatten().filter_map(|entry| entry.ok()?.file_name().into_string().ok());
    let single = (stored.plan.stage == Stage::Build).then(|| PlanFile::OF_BUILD_PLAN.to_owned());
    known.keys().cloned().chain(single).chain(added.filter(|name| PlanFile::is_name(name))).collect()
}

/// `None` if there is no such file.
pub(super) fn read(session: &Session, relative: &str) -> Result<Option<String>> {
    let Some(path) = working_copy::locate(session, relative)? else { return Ok(None) };
    let mut bytes = Vec::new();
    match std::fs::File::open(path).and_then(|file| file.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes)) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(Error::bad_request(format!("cannot read {relative}: {error}"))),
        Ok(size) if size > MAX_FILE_BYTES => {
            Err(Error::bad_request(format!("{relative} is larger than {} MiB", MAX_FILE_BYTES >> 20)))
        }
        Ok(_) => Ok(Some(TextFile::decode(relative, bytes)?.text)),
    }
}

/// Saves the copies, and refuses if one of the plan called `name` cannot be read: the map has an older text then.
pub(super) fn save_for(session: &Session, name: &str) -> Result<()> {
    let unreadable = if leave_in_stash(session)? { Vec::new() } else { exchange(session)?.unreadable };
    let key = session.read(|map| Stored::find(map, name))?.key;
    for (plan, error) in unreadable {
        if plan == key {
            return Err(error);
        }
        session.notice(format!("not saved: {error}"));
    }
    Ok(())
}
