//! Removing the worktrees and branches of changes that have ended. No commit becomes unreachable that has not landed.

mod clean;

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use serde::Serialize;

pub use self::clean::clean;
use super::checkout::{Tools, Worktree};
use super::forge::Forge;
use super::process::Stop;
use super::site::{Site, oid};
use crate::error::Result;
use crate::git::{Oid, Repo, Seat};
use crate::model::Key;
use crate::model::outcome::Branch;
use crate::ops::outcome::Dossier;
use crate::store::Map;
use crate::workspace::{MIRROR_REFS, Places, Swap, Target};

/// What the map says of a change that has left something behind.
pub struct Remains {
    key: Key,
    branch: Branch,
    is_settled: bool,
    /// The change's commit, if it has landed.
    landed: Option<Oid>,
    pull: Option<u64>,
}

#[derive(Debug, Default, Serialize)]
pub struct Cleaned {
    pub dry_run: bool,
    pub removed: Vec<String>,
    pub kept: Vec<Kept>,
}

#[derive(Debug, Serialize)]
pub struct Kept {
    pub what: String,
    pub why: String,
}

pub struct Janitor<'a> {
    pub site: &'a Site,
    pub repo: &'a Repo,
    pub target: &'a Target,
    pub forge: Option<&'a Forge>,
}

/// The items that have a worktree here, or a branch here or on the remote.
pub fn keys_with_remains(repo: &Repo, places: &Places) -> Vec<Key> {
    let git = repo.git().args(["for-each-ref", "--format=%(refname:lstrip=-1)", "refs/heads/planr/"]);
    let branches = git.arg(format!("{MIRROR_REFS}/heads/planr/")).run().unwrap_or_default();
    let names = names_in(places.worktrees()).chain(branches.lines().map(String::from));
    names.filter_map(|name| Key::of_id(&name)).collect::<BTreeSet<_>>().into_iter().collect()
}

pub fn remains(map: &Map, keys: &[Key]) -> Result<Vec<Remains>> {
    let of = |dossier: Dossier| Remains {
        key: dossier.key(),
        branch: dossier.branch(),
        is_settled: dossier.entry.status.is_settled(),
        landed: dossier.change.head().filter(|_| dossier.entry.has_landed()).map(oid),
        pull: dossier.change.pull.as_ref().map(|pull| pull.number),
    };
    map.entries(keys.iter().copied())?.into_iter().map(|entry| Dossier::of(map, entry).map(of)).collect()
}

impl Janitor<'_> {
    /// What a runner does unasked. The work of a change that ended without landing stays until `clean`.
    pub fn after_end(&self, remains: &Remains) -> Result<()> {
        match remains.landed {
            Some(_) => self.remove(remains, &mut Cleaned::default()),
            None if remains.is_settled => self.close_pull(remains),
            None => Ok(()),
        }
    }

    fn close_pull(&self, remains: &Remains) -> Result<()> {
        Ok(self.forge.zip(remains.pull).map_or(Ok(()), |(forge, number)| forge.close(number))?)
    }

    fn remove(&self, remains: &Remains, cleaned: &mut Cleaned) -> Result<()> {
        let (places, branch) = (&self.site.places, &remains.branch);
        let Some(lock) = places.lock(remains.key).try_take()? else {
            cleaned.keep(branch, "a runner or an agent still has it");
            return Ok(());
        };
        if let Some(worktree) = Worktree::find(self.repo, places, branch, &self.target.rules.copy) {
            let dir = worktree.checkout.dir.clone();
            if self.site.checkout == dunce::canonicalize(&dir).ok() {
                cleaned.keep(dir.display(), "this command runs in it");
                return Ok(());
            }
            if worktree.is_dirty()? {
                cleaned.keep(dir.display(), "it has uncommitted changes");
                return Ok(());
            }
            cleaned.remove(dir.display(), || {
                if worktree.is_set_up() && self.target.rules.teardown.is_some() {
                    Tools::new(self.site, &self.target.rules, &Stop::new(), remains.key)?.tear_down(&dir, &lock);
                }
                let _ = fs::remove_dir_all(places.scratch(remains.key));
                worktree.remove(places)
            })?;
        }
        self.remove_local_branch(remains, cleaned)?;
        self.remove_remote_branch(remains, cleaned)
    }

    fn remove_local_branch(&self, remains: &Remains, cleaned: &mut Cleaned) -> Result<()> {
        let name = remains.branch.full();
        let Some(tip) = self.repo.read_ref(&name)? else { return Ok(()) };
        let mut others = Seat::all(self.repo).into_iter().filter(|seat| !seat.dir.ends_with(remains.branch.word()));
        if let Some(seat) = others.find(|seat| seat.is_on(&name) || seat.is_rebasing(&name)) {
            cleaned.keep(&remains.branch, format!("it is checked out in {}", seat.dir.display()));
            return Ok(());
        }
        cleaned.remove(&remains.branch, || self.save(remains, tip).and_then(|()| self.repo.set_ref(&name, None)))
    }

    fn remove_remote_branch(&self, remains: &Remains, cleaned: &mut Cleaned) -> Result<()> {
        let (Some(origin), branch) = (&self.target.origin, remains.branch.to_string()) else { return Ok(()) };
        let Some(tip) = origin.change(self.repo, &remains.branch)? else { return Ok(()) };
        let what = format!("{branch} on {}", origin.name);
        if !cleaned.dry_run && remains.landed.is_none() {
            self.close_pull(remains)?;
        }
        if remains.landed.is_some_and(|landed| landed != tip && self.repo.contains(landed, tip) != Ok(true)) {
            cleaned.keep(what, "it has commits that did not land");
        } else if self.forge.map(|forge| forge.branch_is_needed(&branch)).transpose()? == Some(true) {
            cleaned.keep(what, "an open pull request needs it");
        } else if cleaned.dry_run {
            cleaned.removed.push(what);
        } else {
            self.save(remains, tip)?;
            match origin.swap(self.repo, &branch, Some(tip), None)? {
                Swap::Done => cleaned.removed.push(what),
                Swap::Moved => cleaned.keep(what, "someone has just pushed to it"),
                Swap::Refused(why) => cleaned.keep(what, why),
            }
        }
        Ok(())
    }

    fn save(&self, remains: &Remains, tip: Oid) -> Result<()> {
        let has_landed = remains.landed.is_some_and(|landed| self.repo.contains(landed, tip) == Ok(true));
        if has_landed { Ok(()) } else { Worktree::save_in(self.repo, &remains.branch, tip) }
    }
}

impl Cleaned {
    fn remove(&mut self, what: impl ToString, remove: impl FnOnce() -> Result<()>) -> Result<()> {
        if !self.dry_run {
            remove()?;
        }
        self.removed.push(what.to_string());
        Ok(())
    }

    fn keep(&mut self, what: impl ToString, why: impl Into<String>) {
        self.kept.push(Kept { what: what.to_string(), why: why.into() });
    }
}

fn names_in(dir: &Path) -> impl Iterator<Item = String> {
    dir.read_dir().into_iter().flatten().flatten().filter_map(|entry| entry.file_name().into_string().ok())
}
