//! Reading objects, and making new ones.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use gix::objs::{Kind, WriteTo};

use super::gc::retrying;
use super::object_files::Object;
use super::{Oid, Repo};
use crate::error::{Error, Result};

/// From this many objects on, one pack is cheaper than a file and an fsync for each.
const PACK_FROM: usize = 48;
/// Loose objects in one of the 256 object folders that call for packing: about 3,000 in all.
const CROWDED_FOLDER: usize = 12;
/// A geometric repack knows no paths of loose objects, and so makes poor deltas of trees. Ours are packed first.
const PACKING: &str = "alias.planr-pack=!\
    git rev-list --objects --unpacked --missing=allow-any --glob='refs/planr*/*' | \
    git pack-objects -q --incremental --non-empty --delta-base-offset \"$(git rev-parse --git-path objects)/pack/pack\" && \
    git prune-packed -q; git repack -d -l -q -n --geometric=2";

/// Who made a commit, and when.
#[derive(Debug, Clone, Copy)]
pub struct Author<'a> {
    pub name: &'a str,
    pub seconds: i64,
}

/// New objects, held in memory until [`Batch::flush`].
pub struct Batch<'a> {
    pub(super) repo: &'a Repo,
    objects: Vec<Object>,
    positions: HashMap<Oid, usize>,
    written: RefCell<Written>,
}

enum Written {
    Not,
    Loose,
    /// It has the `.keep` file that protects the pack from `git gc`, unless another process made that file.
    Packed(Option<PathBuf>),
}

impl Drop for Batch<'_> {
    fn drop(&mut self) {
        if let Written::Packed(Some(keep)) = self.written.get_mut() {
            let _ = std::fs::remove_file(keep);
        }
    }
}

impl Repo {
    pub fn batch(&self) -> Batch<'_> {
        Batch { repo: self, objects: Vec::new(), positions: HashMap::new(), written: RefCell::new(Written::Not) }
    }

    pub fn has_object(&self, id: Oid) -> bool {
        self.lacking([id]).is_empty()
    }

    /// Those of `ids` that are not here. Misses are checked anew as in [`Self::look_up`], but all in one go.
    pub fn lacking(&self, ids: impl IntoIterator<Item = Oid>) -> Vec<Oid> {
        let lacks = |repo: &Self, id: &Oid| !repo.inner.has_object(*id).unwrap_or(false);
        let mut missed = Vec::from_iter(ids.into_iter().filter(|id| lacks(self, id)));
        if !missed.is_empty()
            && let Ok(reopened) = self.reopen()
        {
            missed.retain(|id| lacks(&reopened, id));
        }
        missed
    }

    pub fn object_size(&self, id: Oid) -> Result<u64> {
        let header = self.look_up(|repo| Ok(repo.try_find_header(id)?))?;
        Ok(header.ok_or_else(|| missing(id))?.size())
    }

    pub fn blob(&self, id: Oid) -> Result<Vec<u8>> {
        self.object(id, Kind::Blob)
    }

    pub fn tree_of(&self, commit: Oid) -> Result<Oid> {
        let data = self.object(commit, Kind::Commit)?;
        Ok(gix::objs::CommitRefIter::from_bytes(&data, commit.kind()).tree_id()?)
    }

    /// When a commit was made, in seconds since 1970.
    pub fn commit_seconds(&self, commit: Oid) -> Result<i64> {
        let data = self.object(commit, Kind::Commit)?;
        Ok(gix::objs::CommitRefIter::from_bytes(&data, commit.kind()).committer()?.seconds())
    }

    pub(super) fn object(&self, id: Oid, kind: Kind) -> Result<Vec<u8>> {
        match self.look_up(|repo| Ok(repo.try_find_object(id)?.map(gix::Object::detach)))? {
            Some(object) if object.kind == kind => Ok(object.data),
            Some(object) => Err(Error::bad_request(format!("object {id} is a {}, not a {kind}", object.kind))),
            None => Err(missing(id)),
        }
    }

    /// An open gix repository can overlook a pack that another writer has added since, so a miss is checked anew.
    fn look_up<T>(&self, find: impl Fn(&gix::Repository) -> Result<Option<T>>) -> Result<Option<T>> {
        match find(&self.inner)? {
            None => find(&self.reopen()?.inner),
            found => Ok(found),
        }
    }

    /// Starts a repack in the background once there are many loose objects.
    pub fn pack_when_crowded(&self, stamp: &Path) {
        let sample = self.common_dir().join("objects/17").read_dir().map_or(0, Iterator::count);
        let is_recent = || stamp.metadata().and_then(|it| it.modified()).is_ok_and(is_within_a_minute);
        if sample >= CROWDED_FOLDER && !is_recent() && std::fs::write(stamp, "").is_ok() {
            // A failure does no harm, since a later write tries again.
            let settings = ["-c", "core.fsync=all", "-c", "pack.threads=1", "-c", PACKING];
            let _ = self.git().args(settings).arg("planr-pack").detach();
        }
    }
}

fn missing(id: Oid) -> Error {
    Error::internal(format!("object {id} is missing")).hint_command("git fsck")
}

fn is_within_a_minute(time: std::time::SystemTime) -> bool {
    time.elapsed().is_ok_and(|age| age.as_secs() < 60)
}

impl Batch<'_> {
    pub fn blob(&mut self, data: Vec<u8>) -> Result<Oid> {
        self.add(Kind::Blob, data)
    }

    pub fn commit(&mut self, tree: Oid, parents: &[Oid], author: Author, message: &str) -> Result<Oid> {
        let name = author.name.replace(|c: char| c.is_control() || "<>".contains(c), " ");
        let signature = gix::actor::Signature {
            name: name.trim().into(),
            email: "git-planr@localhost".into(),
            time: gix::date::Time::new(author.seconds, 0),
        };
        self.encode(&gix::objs::Commit {
            tree,
            parents: parents.iter().copied().collect(),
            author: signature.clone(),
            committer: signature,
            encoding: None,
            message: format!("{message}\n").into(),
            extra_headers: Vec::new(),
        })
    }

    pub(super) fn encode(&mut self, object: &dyn WriteTo) -> Result<Oid> {
        let mut data = Vec::new();
        object.write_to(&mut data)?;
        self.add(object.kind(), data)
    }

    fn add(&mut self, kind: Kind, data: Vec<u8>) -> Result<Oid> {
        let id = gix::objs::compute_hash(self.repo.inner.object_hash(), kind, &data)?;
        self.positions.entry(id).or_insert_with(|| {
            self.objects.push((id, kind, data));
            self.objects.len() - 1
        });
        Ok(id)
    }

    /// An object of this batch or of the repository.
    pub(super) fn object(&self, id: Oid, kind: Kind) -> Result<Vec<u8>> {
        match self.positions.get(&id) {
            Some(position) => Ok(self.objects[*position].2.clone()),
            None => self.repo.object(id, kind),
        }
    }

    /// When this returns, every object is on the disk. Called again, it restores what `git gc` took or may take.
    /// Nothing may be added afterwards. To have a ref name the objects, use [`Self::swap_ref`].
    pub fn flush(&self) -> Result<()> {
        let mut written = self.written.borrow_mut();
        let is_loose = || !self.repo.is_gc_running() && self.objects.iter().all(|it| self.loose_path(it.0).exists());
        *written = match *written {
            _ if self.objects.is_empty() => return Ok(()),
            Written::Packed(_) => return Ok(()),
            Written::Loose if is_loose() => return Ok(()),
            Written::Not if self.objects.len() < PACK_FROM && !self.repo.is_gc_running() => self.write_loose(),
            _ => self.write_pack(),
        }
        .or_else(|_| retrying(|| self.write_pack(), || true))
        .map_err(|error| error.during("cannot write to the repository"))?;
        Ok(())
    }

    fn loose_path(&self, id: Oid) -> PathBuf {
        let hex = id.to_string();
        self.repo.common_dir().join(format!("objects/{}/{}", &hex[..2], &hex[2..]))
    }

    fn write_loose(&self) -> Result<Written> {
        self.repo.store_loose(&self.objects)?;
        Ok(Written::Loose)
    }

    fn write_pack(&self) -> Result<Written> {
        if self.objects.len() >= PACK_FROM && !self.repo.is_gc_running() {
            return self.repo.store_pack(&self.objects).map(Written::Packed);
        }
        // A pack that already exists must not gain a `.keep` file during a gc, which would delete it without
        // copying its objects. One blob of noise gives this pack a name of its own.
        let noise = fastrand::u128(..).to_be_bytes().to_vec();
        let id = gix::objs::compute_hash(self.repo.inner.object_hash(), Kind::Blob, &noise)?;
        self.repo.store_pack(&[&self.objects[..], &[(id, Kind::Blob, noise)]].concat()).map(Written::Packed)
    }
}
