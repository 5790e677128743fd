//! Refs that are kept in a reftable, which gix cannot read. The git program reads and moves them.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::PathBuf;

use super::object_files::fsync_dir;
use super::refs::POLL_INTERVAL;
use super::{Git, Oid, Repo, parse_oid};
use crate::error::{Error, Result};

/// Git 2.47 and older do not wait for the table's lock, which may be gone again by the time that we look.
const TRIES: u32 = 20;

/// What git has said of refs, for as long as the list of tables stays the same. Every update changes that list.
#[derive(Clone, Default)]
pub(super) struct Reftable {
    listed: RefCell<Vec<u8>>,
    known: RefCell<HashMap<String, Option<Oid>>>,
}

impl Reftable {
    pub fn read(&self, repo: &Repo, name: &str) -> Result<Option<Oid>> {
        let (tables, mut known) = (repo.tables(), self.known.borrow_mut());
        if tables.is_empty() || tables != *self.listed.borrow() {
            self.listed.replace(tables);
            known.clear();
        }
        if let Some(id) = known.get(name) {
            return Ok(*id);
        }
        // Unlike `rev-parse`, this guesses no other name, and unlike `show-ref` it needs no object.
        let format = "--format=%(refname) %(symref)%(objectname)";
        let said = repo.git().args(["for-each-ref", format, "--end-of-options", name]).run()?;
        let id = said.lines().find_map(|line| parse_oid(line.strip_prefix(name)?.strip_prefix(' ')?));
        known.insert(name.to_owned(), id);
        Ok(id)
    }

    /// Moves or deletes a ref, durably. `false` if `may_replace` refuses what it holds.
    pub fn write(
        &self,
        repo: &Repo,
        name: &str,
        new: Option<Oid>,
        may_replace: impl Fn(Option<Oid>) -> bool,
    ) -> Result<bool> {
        let hex = |id: Option<Oid>| id.unwrap_or(repo.inner.object_hash().null()).to_string();
        let mut tries = 0;
        loop {
            let old = self.read(repo, name)?;
            if !may_replace(old) {
                return Ok(false);
            }
            let update = updating(repo).args(["update-ref", "--no-deref", name, &hex(new), &hex(old)]);
            let said = repo.locking_all_refs(|| update.output())?;
            if said.succeeded() {
                return Ok(fsync_dir(&repo.reftable_folder()).map(|()| true)?);
            }
            tries += 1;
            if tries == TRIES || (!repo.wait_for_packed_refs_lock() && repo.has_stale_packed_refs_lock()) {
                return Err(Error::internal(format!("cannot update {name}: {}", said.cause())));
            }
            std::thread::sleep(POLL_INTERVAL.mul_f64(fastrand::f64() * f64::from(tries)));
        }
    }

    pub fn drop_reflog(&self, repo: &Repo, name: &str) -> Result<()> {
        if repo.git().args(["reflog", "exists", name]).output()?.succeeded() {
            repo.locking_all_refs(|| updating(repo).args(["reflog", "expire", "--expire=all", name]).run())?;
        }
        Ok(())
    }
}

/// As where refs are files, an update is fsynced, runs no hook from a folder and starts no reflog.
fn updating(repo: &Repo) -> Git {
    let settings =
        ["core.fsync=reference", "core.fsyncMethod=fsync", "core.hooksPath=/dev/null", "core.logAllRefUpdates=false"];
    repo.git().args(settings.into_iter().flat_map(|setting| ["-c", setting]))
}

/// What a symbolic ref points at, in the repository that `git` is aimed at.
pub(super) fn symbolic_ref(git: Git, name: &str) -> Option<String> {
    git.args(["symbolic-ref", "--quiet", "--no-recurse", "--end-of-options", name]).run().ok()
}

impl Repo {
    pub(super) fn reftable_folder(&self) -> PathBuf {
        self.common_dir().join("reftable")
    }

    /// Empty where refs are files.
    pub(super) fn tables(&self) -> Vec<u8> {
        let list = self.reftable.as_ref().and_then(|_| std::fs::read(self.reftable_folder().join("tables.list")).ok());
        list.unwrap_or_default()
    }
}
