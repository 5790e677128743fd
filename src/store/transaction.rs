//! Changing the map: validate against the tip, flush the objects, then swap the ref.

use std::ops::Deref;

use super::mask::Mask;
use super::{MAP_REF, Map, Store};
use crate::error::{Code, Error, Result, quoted};
use crate::git::{Author, Batch, Oid, Repo};
use crate::model::record::{Body, FORMAT, Header, Record, RecordFile, RecordId, RecordPath, Subject};
use crate::model::{Calendar, Key, Person, Timestamp};

/// Writers of one clone queue on a lock, so only something else that moves the ref costs a try.
const TRIES: usize = 16;

pub fn now() -> Timestamp {
    time::OffsetDateTime::now_utc().into()
}

pub fn calendar() -> Calendar {
    Calendar::new(now(), jiff::tz::TimeZone::system())
}

pub fn random_key() -> Result<Key> {
    getrandom::u64().map(Key::from_bits).map_err(|error| Error::internal(format!("no randomness: {error}")))
}

/// A change in the making. It reads as the map with what has been put so far.
pub struct Tx<'a> {
    map: &'a Map<'a>,
    mask: &'a Mask,
    by: &'a str,
    author: Option<&'a Person>,
    undoing: Option<RecordId>,
    now: Timestamp,
    confirmed: bool,
    files: Vec<RecordFile>,
    pub(super) offered: Option<Key>,
    has_assumed: bool,
}

impl<'a> Deref for Tx<'a> {
    type Target = Map<'a>;

    fn deref(&self) -> &Self::Target {
        self.map
    }
}

impl Tx<'_> {
    pub fn now(&self) -> Timestamp {
        self.now
    }

    /// The worker that writes.
    pub fn by(&self) -> &str {
        self.by
    }

    /// Whether these records are stored only if the remote takes them by compare-and-swap.
    pub fn is_confirmed(&self) -> bool {
        self.confirmed
    }

    /// The item that this change picked in a push that failed, but may have arrived.
    pub fn offered(&self) -> Option<Key> {
        self.offered
    }

    /// What is put from now on takes this record back.
    pub fn set_undoing(&mut self, record: Option<RecordId>) {
        self.undoing = record;
    }

    pub fn has_changes(&self) -> bool {
        !self.files.is_empty()
    }

    pub fn put(&mut self, subject: impl Into<Subject>, body: impl Into<Body>) -> Result<RecordId> {
        self.put_replacing(subject, body, Vec::new())
    }

    pub fn put_replacing(
        &mut self,
        subject: impl Into<Subject>,
        body: impl Into<Body>,
        replaces: Vec<RecordId>,
    ) -> Result<RecordId> {
        let file = self.next_file(subject.into(), &body.into(), replaces)?;
        let id = RecordId::of(file.text.as_bytes());
        self.add_files(vec![file])?;
        Ok(id)
    }

    /// Like [`Self::put`], but gives the record as it is stored.
    pub fn put_and_read(&mut self, subject: impl Into<Subject>, body: impl Into<Body>) -> Result<Record> {
        let file = self.next_file(subject.into(), &body.into(), Vec::new())?;
        let record = file.read().map_err(|cause| Error::internal(format!("a new record is unreadable: {cause}")))?;
        self.add_files(vec![file])?;
        Ok(record)
    }

    fn next_file(&self, subject: Subject, body: &Body, replaces: Vec<RecordId>) -> Result<RecordFile> {
        if self.map.has_newer_records(subject)? {
            return Err(Error::invalid(format!("a newer git-planr wrote to {}; upgrade to change it", subject.key)));
        }
        let header =
            Header { replaces, undoes: self.undoing, ..self.header(self.map.last_seq(subject)?.saturating_add(1))? };
        self.mask.apply(RecordFile::new(subject, &header, body)?)
    }

    /// A header that says who writes now, for a file to give to [`Self::put_files`].
    pub fn header(&self, seq: u32) -> Result<Header> {
        let nonce = random_key()?.to_string();
        Ok(Header {
            format: FORMAT,
            seq,
            by: self.by.to_owned(),
            author: self.author.cloned(),
            at: Some(self.now),
            nonce,
            ..Header::default()
        })
    }

    /// Adds finished files, such as derived records, in one step. Those that the map has or has redacted are
    /// passed over. Tells how many were new.
    pub fn put_files(&mut self, files: Vec<RecordFile>) -> Result<usize> {
        self.add_files(files.into_iter().map(|file| self.mask.apply(file)).collect::<Result<_>>()?)
    }

    fn add_files(&mut self, mut files: Vec<RecordFile>) -> Result<usize> {
        if let Some(stray) = files.iter().find(|file| RecordPath::parse(&file.path).is_none()) {
            return Err(Error::bad_request(format!("no record can have the path {}", stray.path)));
        }
        files.sort();
        files.dedup_by(|one, other| one.path == other.path);
        let files = self.map.take_in(files)?;
        let count = files.len();
        self.files.extend(files);
        Ok(count)
    }

    /// Reads on as if the map had these files, which are no part of this change.
    pub(super) fn assume(&mut self, mut files: Vec<RecordFile>) -> Result<()> {
        if files.is_empty() {
            return Ok(());
        }
        files.sort();
        files.dedup();
        self.has_assumed = true;
        self.map.take_in(files).map(|_| self.map.forget_made_ready())
    }
}

/// The files of a transaction that is not stored yet.
#[derive(Clone)]
pub(super) struct PendingWrite {
    pub files: Vec<RecordFile>,
    by: String,
    at: Timestamp,
    has_assumed: bool,
}

impl PendingWrite {
    pub fn of<T>(
        map: &Map,
        store: &Store,
        by: &str,
        confirmed: bool,
        change: &mut impl FnMut(&mut Tx) -> Result<T>,
    ) -> Result<(T, Self)> {
        let mut tx = Tx {
            map,
            mask: &store.mask,
            by,
            author: store.author_of(by),
            undoing: None,
            now: now(),
            confirmed,
            files: Vec::new(),
            offered: None,
            has_assumed: false,
        };
        let reply = change(&mut tx)?;
        Ok((reply, Self { files: tx.files, by: by.to_owned(), at: tx.now, has_assumed: tx.has_assumed }))
    }

    /// A commit of `tree` with these files added.
    pub fn commit(&self, batch: &mut Batch, tree: Option<Oid>, parent: Option<Oid>) -> Result<Oid> {
        let blobs = self.files.iter().map(|file| Ok((file.path.clone(), Some(batch.blob(file.text.clone().into())?))));
        let edits = blobs.collect::<Result<Vec<_>>>()?;
        let tree = batch.edit_tree(tree, &edits)?;
        let author = Author { name: &self.by, seconds: self.at.millis() / 1000 };
        batch.commit(tree, parent.as_slice(), author, &self.message())
    }

    pub fn is_in(&self, repo: &Repo, tree: Oid) -> Result<bool> {
        self.files.iter().try_fold(true, |all, file| Ok(all && repo.entry(tree, &file.path)?.is_some()))
    }

    /// Kinds and keys only: text in a message would outlive its redaction.
    fn message(&self) -> String {
        let paths = self.files.iter().take(3).filter_map(|file| RecordPath::parse(&file.path));
        let named = paths.map(|path| format!("{} {}", path.kind, path.subject.key)).collect::<Vec<_>>().join(", ");
        match self.files.len() {
            ..=3 => named,
            count => format!("{named} and {} more", count - 3),
        }
    }
}

impl Store {
    /// Runs `change` and stores what it puts, all or nothing. It may run more than once, so it must do nothing else.
    pub fn write<T>(&self, by: &str, change: impl FnMut(&mut Tx) -> Result<T>) -> Result<T> {
        // What only this clone had would be lost at the next fetch.
        if self.home.as_ref().is_some_and(|home| home.is_mirrored) {
            let pushed = self.confirm_or_refuse(by, &[], change).map(|(reply, _)| reply);
            return pushed.map_err(|error| match error.code {
                Code::Unreachable => self.ensure_map_is_spared().err().unwrap_or(error),
                _ => error,
            });
        }
        self.write_here(by, change)
    }

    /// Refuses where the user's next fetch would overwrite the map.
    pub fn ensure_map_is_spared(&self) -> Result<()> {
        let Some(remote) = self.repo.remotes_overwriting(MAP_REF).pop() else { return Ok(()) };
        let cause =
            format!("a fetch from {remote} overwrites this clone's map, so it keeps only what {remote} has taken");
        let setting = format!("remote.{remote}.fetch");
        let (key, spared) = (quoted(&setting), "'^refs/planr*' '^refs/notes/planr'");
        // A refspec for the map alone can go. A mirror's must stay, so the map is excluded from it.
        let hint = match self.repo.config_values(&setting).iter().find(|it| it.contains(":refs/planr/")) {
            Some(refspec) => format!("git config --fixed-value --unset {key} {}", quoted(refspec)),
            None => format!("for it in {spared}; do git config --add {key} \"$it\"; done"),
        };
        Err(Error::new(Code::Forbidden, cause).hint_command(hint))
    }

    pub(super) fn write_here<T>(&self, by: &str, mut change: impl FnMut(&mut Tx) -> Result<T>) -> Result<T> {
        let reply = self.with_cache(|cache| {
            let _lock = self.write_lock()?;
            for _ in 0..TRIES {
                let tip = self.tip()?;
                let map = cache.begin_write_at(&self.repo, tip)?;
                let (reply, draft) = PendingWrite::of(&map, self, by, false, &mut change)?;
                if draft.files.is_empty() {
                    return Ok(reply);
                }
                self.ensure_map_is_spared()?;
                let mut batch = self.repo.batch();
                let commit = draft.commit(&mut batch, self.tree(tip)?, tip)?;
                if self.move_map(&batch, tip, commit)? {
                    // The write is stored. A cache that fails now, or took in more than that, catches up later.
                    if !draft.has_assumed {
                        let _ = map.stamp(Some(commit)).and_then(|()| map.commit());
                    }
                    return Ok(reply);
                }
            }
            Err(Error::new(Code::Locked, format!("something else keeps moving {MAP_REF}")))
        })?;
        self.tidy();
        Ok(reply)
    }

    /// Runs `change` as [`Self::write`] would, and stores nothing.
    pub fn preview<T>(&self, by: &str, mut change: impl FnMut(&mut Tx) -> Result<T>) -> Result<T> {
        Ok(self.draft(by, false, &mut change)?.0)
    }

    /// Also tells the tip that the draft was validated against.
    pub(super) fn draft<T>(
        &self,
        by: &str,
        confirmed: bool,
        change: &mut impl FnMut(&mut Tx) -> Result<T>,
    ) -> Result<(T, PendingWrite, Option<Oid>)> {
        self.with_cache(|cache| {
            let _lock = self.write_lock();
            let tip = self.tip()?;
            let (reply, draft) =
                PendingWrite::of(&cache.begin_write_at(&self.repo, tip)?, self, by, confirmed, change)?;
            Ok((reply, draft, tip))
        })
    }

    pub(super) fn tidy(&self) {
        self.repo.pack_when_crowded(&self.folder.join("packed"));
    }
}
