//! The map in its ref: transactions, the cache, merging and sharing.

mod address;
mod cache;
mod clock;
mod confirm;
mod forget;
mod home;
mod hooks;
mod lock;
mod mask;
mod merge;
mod mirrored_refs;
mod new_ties;
pub mod notes;
mod outbox;
mod overwritten;
mod purge;
mod push_streak;
mod redact;
mod remote_news;
mod scrub;
mod settings;
mod swap;
mod sync;
mod transaction;
mod unsent;
mod upkeep;

use std::cell::{Cell, RefCell};
use std::path::{Path, PathBuf};
use std::time::Instant;

pub use cache::{Hit, ItemFilter, Map, MapItem, Problem, RecordFilter, Row, Sort, Taker};
pub use confirm::Confirmation;
pub use home::{Home, MAP_REF, NOTES_REF};
pub use hooks::{Hooks, Lfs, REFUSED_PUSH};
pub use lock::Lock;
pub use scrub::scrub_working_copies;
pub use sync::Synced;
pub use transaction::{Tx, calendar, now, random_key};

use self::cache::Cache;
use crate::error::Result;
use crate::git::{Network, Oid, Repo};
use crate::model::Person;
use crate::model::record::{Area, RecordFile};

/// One thread's access to a repository's map. Any number of them, in any processes, may work at once.
pub struct Store {
    repo: Repo,
    folder: PathBuf,
    home: Option<Home>,
    network: Cell<Network>,
    deadline: Cell<Option<Instant>>,
    /// An open cache that no call is using.
    idle: RefCell<Option<Cache>>,
    more_to_scrub: scrub::FileLister,
    mask: mask::Mask,
    /// A worker, and the person whom its records name as their author.
    author: Option<(String, Person)>,
}

impl Store {
    pub fn new(repo: Repo) -> Self {
        Self {
            folder: repo.common_dir().join("planr"),
            home: Home::of(&repo),
            repo,
            network: Cell::default(),
            deadline: Cell::default(),
            idle: RefCell::default(),
            more_to_scrub: Box::new(Vec::new),
            mask: mask::Mask::default(),
            author: None,
        }
    }

    pub fn with_author(self, worker: &str, person: Option<Person>) -> Self {
        Self { author: person.map(|person| (worker.to_owned(), person)), ..self }
    }

    fn author_of(&self, worker: &str) -> Option<&Person> {
        self.author.as_ref().filter(|(own, _)| own == worker).map(|(_, person)| person)
    }

    /// The name that people will see on what `worker` writes here.
    pub fn name_of<'a>(&'a self, worker: &'a str) -> &'a str {
        self.author_of(worker).map_or(worker, Person::name)
    }

    pub fn repo(&self) -> &Repo {
        &self.repo
    }

    /// Where the map is shared, if anywhere.
    pub fn home(&self) -> Option<&Home> {
        self.home.as_ref()
    }

    /// For what belongs to this clone alone, such as the cache and locks. It may not exist yet.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn set_network(&self, network: Network) {
        self.network.set(network);
    }

    /// Ends all network calls, and all waiting for them, by this time.
    pub fn set_deadline(&self, deadline: Instant) {
        self.deadline.set(Some(deadline));
    }

    pub fn network(&self) -> Network {
        let left = self.deadline.get().map(|deadline| deadline.saturating_duration_since(Instant::now()));
        Network {
            timeout: left.unwrap_or(self.network.get().timeout),
            deadline: self.deadline.get(),
            ..self.network.get()
        }
    }

    /// The map's commit. It is cheap to read, and changes whenever the map does.
    pub fn tip(&self) -> Result<Option<Oid>> {
        self.repo.read_ref(MAP_REF)
    }

    /// Whether the map has any record in `area`. The cache is not opened.
    pub fn has_area(&self, area: Area) -> Result<bool> {
        let Some(tree) = self.tree(self.tip()?)? else { return Ok(false) };
        Ok(self.repo.entry(tree, area.word())?.is_some())
    }

    /// Waits for the lock called `name`, which all processes of this clone share.
    pub fn lock(&self, name: &str) -> Result<Lock> {
        Lock::wait(&self.folder, name)
    }

    /// The lock called `name`, unless someone has it.
    pub fn try_lock(&self, name: &str) -> Result<Option<Lock>> {
        Lock::try_take(&self.folder, name)
    }

    /// Asks questions of one consistent state of the map.
    pub fn read<T>(&self, mut ask: impl FnMut(&Map) -> Result<T>) -> Result<T> {
        self.with_cache(|cache| {
            let mut snapshot = cache.begin_read()?;
            if snapshot.tip()? != self.tip()? {
                drop(snapshot);
                // Without the lock, as in a read-only repository, the cache is this process's own.
                let _lock = self.write_lock();
                let update = cache.begin_write()?;
                update.catch_up(&self.repo, self.tip()?)?;
                update.commit()?;
                snapshot = cache.begin_read()?;
            }
            ask(&snapshot)
        })
    }

    /// As [`Self::read`], for questions about the graph as a whole, which it first makes cheap to answer.
    pub fn read_graph<T>(&self, mut ask: impl FnMut(&Map) -> Result<T>) -> Result<T> {
        if let Some(answer) = self.read(|map| (!map.has_graph_changes()?).then(|| ask(map)).transpose())? {
            return Ok(answer);
        }
        self.with_cache(|cache| {
            let _lock = self.write_lock();
            let update = cache.begin_write_at(&self.repo, self.tip()?)?;
            update.update_graph_summary()?;
            update.commit()
        })?;
        self.read(ask)
    }

    /// The files that the map has at `to` and did not have at `from`.
    pub fn files_between(&self, from: Option<Oid>, to: Oid) -> Result<Vec<RecordFile>> {
        let changes = self.repo.diff(self.tree(from)?, self.tree(Some(to))?)?;
        let added = changes.into_iter().filter_map(|change| Some((change.path, change.new?)));
        added.filter_map(|(path, blob)| cache::load(&self.repo, path, blob).map(Result::ok).transpose()).collect()
    }

    /// Deletes this version's cache. The next call builds another.
    pub fn discard_cache(&self) {
        self.idle.take();
        let _lock = self.write_lock();
        Cache::remove_own(&self.folder);
    }

    fn write_lock(&self) -> Result<Lock> {
        self.lock("write")
    }

    fn tree(&self, commit: Option<Oid>) -> Result<Option<Oid>> {
        let tree = commit.map(|commit| self.repo.tree_of(commit)).transpose()?;
        // The user's fetch in a `tree:0` clone brings the commit alone.
        self.complete(tree.into_iter()).map(|()| tree)
    }

    /// A cache that fails is built anew, on disk and then in memory, so that it never changes an answer.
    fn with_cache<T>(&self, mut work: impl FnMut(&Cache) -> Result<T>) -> Result<T> {
        let mut attempt = |cache: Result<Cache>| {
            let cache = cache?;
            let result = work(&cache);
            if !result.as_ref().is_err_and(|error| error.from_cache) {
                self.idle.replace(Some(cache));
            }
            result
        };
        let idle = self.idle.take().filter(Cache::is_current);
        match attempt(idle.map_or_else(|| Cache::open(self), Ok)) {
            Err(error) if error.from_cache => self.discard_cache(),
            result => return result,
        }
        match attempt(Cache::open(self)) {
            Err(error) if error.from_cache => attempt(Cache::in_memory(&self.folder)),
            result => result,
        }
    }
}
