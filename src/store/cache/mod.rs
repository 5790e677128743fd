//! A disposable SQLite index of the map, stamped with the commit that it reflects and caught up by tree diff.

mod activity;
mod assigned;
mod columns;
mod damage;
mod filter;
mod fingerprint;
mod graph_summary;
mod intake;
mod items;
mod links;
mod marks;
mod pipeline;
mod records;
mod refresh;
mod search;
mod word_parts;

use std::cell::RefCell;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub use filter::{ItemFilter, Sort, Taker};
pub(super) use intake::load;
pub use items::{MapItem, Row};
pub use records::{Problem, RecordFilter};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, OptionalExtension, Params};
pub use search::Hit;

use super::Store;
use crate::error::{Error, Result};
use crate::git::{Oid, Repo, parse_oid};
use crate::model::Key;
use crate::model::record::Body;

const SCHEMA: &str = include_str!("schema.sql");
/// Every process that opens the cache first reads its whole WAL, so the WAL is kept short.
const MAX_WAL_BYTES: u64 = 128 << 10;
/// Work on the whole map visits pages in no order, and one that does not fit is read, or written to the WAL, again and again.
const MAX_MEMORY_KIB: i32 = 256 << 10;
/// After this long without a write, the cache of another version is deleted when a new one is built.
const ABANDONED: Duration = Duration::from_hours(30 * 24);

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        damaged(error)
    }
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error { from_cache: true, ..Error::internal(format!("the cache failed: {cause}")).hint("doctor --fix") }
}

/// Whether the cache that `file` belongs to has not been written for a long time.
fn is_abandoned(file: &Path) -> bool {
    let age = |part| file.with_extension(part).metadata().ok()?.modified().ok()?.elapsed().ok();
    ["sqlite", "sqlite-wal"].into_iter().filter_map(age).all(|age| age > ABANDONED)
}

type Inode = u64;

/// The inode comes from `stat`, since closing the file would drop SQLite's POSIX locks. Windows deletes no open file.
fn inode(path: &Path) -> Option<Inode> {
    #[cfg(unix)]
    return path.metadata().ok().as_ref().map(std::os::unix::fs::MetadataExt::ino);
    #[cfg(not(unix))]
    path.exists().then_some(0)
}

pub(super) struct Cache {
    db: Connection,
    folder: PathBuf,
    /// `None` in memory.
    file: Option<(PathBuf, Option<Inode>)>,
}

impl Cache {
    /// Programs that fold differently keep a cache each, so that neither reads the other's.
    fn path(folder: &Path) -> PathBuf {
        let version = Key::derived(&[env!("CARGO_PKG_VERSION"), SCHEMA, &Body::KINDS.join(" ")]);
        folder.join(format!("cache-{version}.sqlite"))
    }

    pub fn open(store: &Store) -> Result<Self> {
        let path = Self::path(&store.folder);
        if !fingerprint::matches(&path) {
            let _lock = store.write_lock().map_err(damaged)?;
            if !fingerprint::matches(&path) {
                Self::create(&store.folder, &path)?;
            }
        }
        let opened = inode(&path);
        let flags = rusqlite::OpenFlags::default().difference(rusqlite::OpenFlags::SQLITE_OPEN_CREATE);
        let cache = Self::prepared(Connection::open_with_flags(&path, flags)?, &store.folder, Some((path, opened)))?;
        // SQLite finds the WAL by name, so a file that was replaced meanwhile has been opened with the wrong one.
        if cache.is_same_file() { Ok(cache) } else { Self::open(store) }
    }

    /// It is made under another name and renamed, so that a cache that exists has its tables.
    fn create(folder: &Path, path: &Path) -> Result<()> {
        Self::remove_own(folder);
        Self::remove_where(folder, |file| {
            file.file_name().is_some_and(|it| it.to_string_lossy().starts_with("cache-draft")) || is_abandoned(file)
        });
        let draft = folder.join("cache-draft");
        let db = Connection::open(&draft)?;
        // A write changes a few bytes in each of some twenty pages, and the WAL takes each page whole.
        let settings = "PRAGMA page_size = 1024; PRAGMA synchronous = OFF;";
        db.execute_batch(&format!("{settings} BEGIN; {SCHEMA} COMMIT; PRAGMA journal_mode = WAL;"))?;
        db.close().map_err(|(_, error)| error)?;
        std::fs::rename(draft, path).map_err(damaged)?;
        fingerprint::save(path);
        Ok(())
    }

    pub fn in_memory(folder: &Path) -> Result<Self> {
        let db = Connection::open_in_memory()?;
        db.execute_batch(SCHEMA)?;
        Self::prepared(db, folder, None)
    }

    fn prepared(db: Connection, folder: &Path, file: Option<(PathBuf, Option<Inode>)>) -> Result<Self> {
        db.busy_timeout(Duration::from_secs(60))?;
        db.set_prepared_statement_cache_capacity(128);
        // A checkpoint calls fsync twice, which would cost each command more than its own write.
        db.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        db.execute_batch("PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 0; PRAGMA temp_store = MEMORY;")?;
        db.pragma_update(None, "cache_size", -MAX_MEMORY_KIB)?;
        // Otherwise SQLite compiles a statement again for each value of its `LIMIT ?`.
        db.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
        Ok(Self { db, folder: folder.to_owned(), file })
    }

    /// Whether nobody has deleted, replaced or tampered with the file since it was opened.
    pub fn is_current(&self) -> bool {
        self.is_same_file() && self.file.as_ref().is_none_or(|(path, _)| fingerprint::matches(path))
    }

    fn is_same_file(&self) -> bool {
        self.file.as_ref().is_none_or(|(path, opened)| inode(path) == *opened)
    }

    /// Another version's cache may be in use, as by a server that was started before an upgrade.
    pub fn remove_own(folder: &Path) {
        let own = Self::path(folder);
        Self::remove_where(folder, |file| file.file_stem() == own.file_stem());
    }

    pub fn remove_all(folder: &Path) {
        Self::remove_where(folder, |_| true);
    }

    fn remove_where(folder: &Path, is_chosen: impl Fn(&Path) -> bool) {
        let files = folder.read_dir().into_iter().flatten().flatten();
        let caches = files.filter(|file| file.file_name().to_string_lossy().starts_with("cache-"));
        // All are chosen before any goes, since a cache's files are judged together.
        for file in Vec::from_iter(caches.map(|file| file.path()).filter(|file| is_chosen(file))) {
            let _ = std::fs::remove_file(file);
        }
    }

    pub fn begin_read(&self) -> Result<Map<'_>> {
        self.db.execute_batch("BEGIN")?;
        Ok(Map { cache: self, readied: RefCell::default(), indexed_words: RefCell::default() })
    }

    pub fn begin_write(&self) -> Result<Map<'_>> {
        self.db.execute_batch("BEGIN IMMEDIATE")?;
        Ok(Map { cache: self, readied: RefCell::default(), indexed_words: RefCell::default() })
    }

    /// Commits the catch-up first, or a write that is rolled back would undo it too.
    pub fn begin_write_at(&self, repo: &Repo, tip: Option<Oid>) -> Result<Map<'_>> {
        let map = self.begin_write()?;
        if map.tip()? == tip {
            return Ok(map);
        }
        map.catch_up(repo, tip)?;
        map.commit()?;
        self.begin_write()
    }

    fn checkpoint_if_large(&self) -> Result<()> {
        let Some((path, _)) = &self.file else { return Ok(()) };
        if path.with_extension("sqlite-wal").metadata().is_ok_and(|wal| wal.len() > MAX_WAL_BYTES) {
            // A slow reader is not waited for: the next write tries again.
            self.db.busy_timeout(Duration::from_millis(5))?;
            self.db.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(()))?;
            fingerprint::save(path);
            self.db.busy_timeout(Duration::from_secs(60))?;
        }
        Ok(())
    }
}

/// One consistent state of the map, to ask questions of.
pub struct Map<'a> {
    cache: &'a Cache,
    /// Items that have turned ready in this transaction, if only for a moment.
    readied: RefCell<Vec<Key>>,
    /// Words that this transaction has seen to be in the index of their parts.
    indexed_words: RefCell<HashSet<String>>,
}

impl Drop for Map<'_> {
    fn drop(&mut self) {
        if !self.cache.db.is_autocommit() {
            let _ = self.cache.db.execute_batch("ROLLBACK");
        }
        // Otherwise a server would keep every page that it has ever read.
        let _ = self.cache.db.release_memory();
    }
}

impl Map<'_> {
    /// The commit that this state reflects.
    pub fn tip(&self) -> Result<Option<Oid>> {
        let tip: Option<Option<String>> = self.value("SELECT tip FROM stamp", [])?;
        Ok(tip.ok_or_else(|| damaged("it has no stamp"))?.as_deref().and_then(parse_oid))
    }

    pub(super) fn folder(&self) -> &Path {
        &self.cache.folder
    }

    pub(super) fn stamp(&self, tip: Option<Oid>) -> Result<()> {
        self.execute("UPDATE stamp SET tip = ?", [tip.map(|tip| tip.to_string())])
    }

    pub(super) fn commit(self) -> Result<()> {
        self.cache.db.execute_batch("COMMIT")?;
        self.cache.checkpoint_if_large()
    }

    fn execute(&self, sql: &str, values: impl Params) -> Result<()> {
        self.cache.db.prepare_cached(sql)?.execute(values)?;
        Ok(())
    }

    fn first<T>(&self, sql: &str, values: impl Params, read: Reader<T>) -> Result<Option<T>> {
        Ok(self.cache.db.prepare_cached(sql)?.query_row(values, read).optional()?)
    }

    fn every<T>(&self, sql: &str, values: impl Params, read: Reader<T>) -> Result<Vec<T>> {
        Ok(self.cache.db.prepare_cached(sql)?.query_map(values, read)?.collect::<Result<_, _>>()?)
    }

    fn value<T: rusqlite::types::FromSql>(&self, sql: &str, values: impl Params) -> Result<Option<T>> {
        self.first(sql, values, |row| row.get(0))
    }

    fn values<T: rusqlite::types::FromSql>(&self, sql: &str, values: impl Params) -> Result<Vec<T>> {
        self.every(sql, values, |row| row.get(0))
    }

    fn exists(&self, sql: &str, values: impl Params) -> Result<bool> {
        Ok(self.first(sql, values, |_| Ok(()))?.is_some())
    }
}

type Reader<T> = fn(&rusqlite::Row) -> rusqlite::Result<T>;
