//! Writing loose objects and packs, with the fsyncs that make them survive a power cut.

use std::io::{self, Write as _};
use std::path::{Path, PathBuf};
use std::thread;

use gix::objs::Kind;
use gix::odb::pack::data::entry::Header;
use gix::zlib::Compression;
use gix::zlib::stream::deflate;

use super::{Oid, Repo};
use crate::error::{Error, Result};

pub(super) type Object = (Oid, Kind, Vec<u8>);

impl Repo {
    /// The files are written side by side, so that a write waits for the disk about as long as one object would.
    pub(super) fn store_loose(&self, objects: &[Object]) -> io::Result<()> {
        let Some((last, others)) = objects.split_last() else { return Ok(()) };
        let (top, share) = (self.common_dir().join("objects"), self.permission_sharer());
        let store = |object| store_object(&top, object, share);
        thread::scope(|scope| {
            let start = |object| thread::Builder::new().spawn_scoped(scope, move || store(object));
            let writers = others.iter().map(start).collect::<io::Result<Vec<_>>>()?;
            store(last)?;
            writers.into_iter().try_for_each(|writer| writer.join().unwrap_or_else(|it| std::panic::resume_unwind(it)))
        })
    }

    /// Gives a new file or folder the permissions that `core.sharedRepository` asks for.
    pub(super) fn permission_sharer(&self) -> impl Fn(&Path) -> io::Result<()> + Copy + use<> {
        let permissions = self.inner.objects.shared_repository_permissions;
        move |path| gix_fs::set_shared_repository_permissions(path, permissions)
    }

    /// Returns the `.keep` file that protects the pack from `git gc`, unless another process made that file.
    pub(super) fn store_pack(&self, objects: &[Object]) -> Result<Option<PathBuf>> {
        let count = u32::try_from(objects.len()).map_err(|_| Error::bad_request("too many objects"))?;
        let mut pack = [*b"PACK", 2u32.to_be_bytes(), count.to_be_bytes()].concat();
        for (_, kind, data) in objects {
            let header = match kind {
                Kind::Blob => Header::Blob,
                Kind::Tree => Header::Tree,
                Kind::Commit => Header::Commit,
                Kind::Tag => Header::Tag,
            };
            header.write_to(data.len() as u64, &mut pack)?;
            compress(&[data], &mut pack)?;
        }
        let mut hasher = gix::hash::hasher(self.inner.object_hash());
        hasher.update(&pack);
        pack.extend(hasher.try_finalize()?.as_bytes());
        let durable = ["-c", "core.fsync=all", "-c", "core.fsyncMethod=fsync"];
        let said = self.git().args(durable).args(["index-pack", "--stdin", "--keep"]).input(pack).run()?;
        let folder = self.common_dir().join("objects/pack");
        fsync_dir(&folder)?;
        Ok(said.strip_prefix("keep\t").map(|name| folder.join(format!("pack-{name}.keep"))))
    }
}

fn compress(pieces: &[&[u8]], into: impl io::Write) -> io::Result<()> {
    // A short record or a small tree takes long to compress, and gets little smaller.
    let is_tiny = pieces.iter().all(|piece| piece.len() < 512);
    let mut deflate = deflate::Write::new(into, if is_tiny { Compression::NONE } else { Compression::BEST_SPEED });
    pieces.iter().try_for_each(|piece| deflate.write_all(piece))?;
    deflate.flush()
}

/// An object gets its name only once its content is on the disk.
fn store_object(top: &Path, (id, kind, data): &Object, share: impl Fn(&Path) -> io::Result<()>) -> io::Result<()> {
    let hex = id.to_string();
    let folder = top.join(&hex[..2]);
    let mut maker = tempfile::Builder::new();
    // `git gc` clears away files of this name that a crash has left.
    maker.prefix("tmp_obj_");
    gix_fs::permissions_from_mode(0o444).map(|read_only| maker.permissions(read_only));
    // The folder may be missing: git removes one once it has packed what was in it.
    let mut draft = maker.tempfile_in(&folder).or_else(|_| {
        std::fs::create_dir_all(&folder).and_then(|()| share(&folder)).and_then(|()| fsync_dir(top))?;
        maker.tempfile_in(&folder)
    })?;
    compress(&[&gix::objs::encode::loose_header(*kind, data.len() as u64), data], &mut draft)?;
    share(draft.path())?;
    draft.as_file().sync_all()?;
    let path = folder.join(&hex[2..]);
    match draft.persist(&path) {
        // Windows replaces no file that is in use. One of this name has this content.
        Err(refusal) if !(cfg!(windows) && path.exists()) => Err(refusal.error),
        _ => fsync_dir(&folder),
    }
}

/// A new name is durable only once its folder is. Windows has no such call, and needs none.
pub(super) fn fsync_dir(folder: &Path) -> io::Result<()> {
    match cfg!(unix).then(|| std::fs::File::open(folder)?.sync_all()) {
        // The folder is gone once git has packed its objects.
        Some(Err(error)) if error.kind() != io::ErrorKind::NotFound => Err(error),
        _ => Ok(()),
    }
}
