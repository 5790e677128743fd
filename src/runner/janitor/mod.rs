//! Removing the folders and branches of changes that have ended. What is in them and did not land is saved first.

mod clean;

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use serde::Serialize;

pub use self::clean::clean;
use super::checks::RepoCommands;
use super::config::{self, RunnerConfig};
use super::forge::Forge;
use super::process::Stop;
use crate::error::Result;
use crate::git::{Oid, Repo, Worktree};
use crate::model::Key;
use crate::model::outcome::{Branch, Change, Step};
use crate::ops::outcome::WorkItem;
use crate::store::Map;
use crate::workspace::{ChangeRepo, MIRROR_REFS, Origin, Saved, StateDirs, Swap, Target, oid, unpin, versions};

const UNCOMMITTED: &str = "it has uncommitted changes; delete it when you no longer need them";
const UNLANDED: &str = "it has commits that did not land";

/// What the map says of a change that has left something behind.
pub struct Remains {
    key: Key,
    branch: Branch,
    is_settled: bool,
    /// The change's commit, if it has landed.
    landed: Option<Oid>,
    change: Change,
    /// The commits that runners have made of it.
    made: Vec<Oid>,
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
    pub config: &'a RunnerConfig,
    pub repo: &'a Repo,
    pub target: &'a Target,
    pub forge: Option<&'a Forge>,
}

/// The items that have a worktree here, or a branch here or on the remote.
pub fn keys_with_remains(repo: &Repo, state_dirs: &StateDirs) -> Vec<Key> {
    let ours = ["heads/planr/", "heads/planr.*/*", "changes/"].map(|folder| format!("{MIRROR_REFS}/{folder}"));
    let refs = repo.ref_names(&["refs/heads/planr/", &ours[0], &ours[1], &ours[2]]).unwrap_or_default();
    let names = names_in(state_dirs.worktrees())
        .chain(refs.iter().filter_map(|name| name.rsplit('/').next()).map(String::from));
    names.filter_map(|name| Key::of_id(&name)).collect::<BTreeSet<_>>().into_iter().collect()
}

pub fn remains(map: &Map, keys: &[Key]) -> Result<Vec<Remains>> {
    let of = |work_item: WorkItem| Remains {
        key: work_item.key(),
        branch: work_item.branch(),
        is_settled: work_item.entry.status.is_settled(),
        landed: work_item.change.head().filter(|_| work_item.entry.has_landed()).map(oid),
        made: Vec::from_iter(work_item.history.all::<Step>().filter_map(|(_, step)| match step {
            Step::Made(made) if made.kept.as_ref() != Some(&made.commit) => Some(oid(&made.commit)),
            Step::CaughtUp { commit, .. } => Some(oid(commit)),
            _ => None,
        })),
        change: work_item.change,
    };
    map.entries(keys.iter().copied())?.into_iter().map(|entry| WorkItem::of(map, entry).map(of)).collect()
}

/// What a runner does unasked. The work of a change that ended without landing stays until `clean`.
/// It tells of further work that it has left where it was.
pub fn after_ends(
    config: &RunnerConfig,
    target: &Target,
    forge: Option<&Forge>,
    ended: &[Remains],
) -> Result<Vec<String>> {
    let (janitor, mut cleaned) = (Janitor { config, repo: &config.repo()?, target, forge }, Cleaned::default());
    for remains in ended.iter().filter(|remains| remains.is_settled) {
        let tidied =
            if remains.landed.is_some() { janitor.remove(remains, &mut cleaned) } else { janitor.close_pull(remains) };
        tidied.map_err(|error| error.during("cannot tidy up"))?;
    }
    let further = cleaned.kept.iter().filter(|kept| [UNCOMMITTED, UNLANDED].contains(&kept.why.as_str()));
    Ok(further.map(|kept| format!("Kept {}: {}.", kept.what, kept.why)).collect())
}

pub fn adopt_saved_refs(config: &RunnerConfig, target: Oid) -> Result<()> {
    Saved::adopt_refs(&config.repo()?, &config.state_dirs, target)
}

impl Janitor<'_> {
    fn close_pull(&self, remains: &Remains) -> Result<()> {
        Ok(self.forge.zip(remains.change.pull.as_ref()).map_or(Ok(()), |(forge, pull)| forge.close(pull.number))?)
    }

    fn remove(&self, remains: &Remains, cleaned: &mut Cleaned) -> Result<()> {
        let (state_dirs, branch) = (&self.config.state_dirs, &remains.branch);
        let Some(lock) = state_dirs.lock(remains.key).try_take()? else {
            cleaned.keep(branch, "a runner or an agent still has it");
            return Ok(());
        };
        let (repo, target, change) = (self.repo, self.target, &remains.change);
        let mut checkout = ChangeRepo { repo, state_dirs, target, branch, change, title: "" }.checkout()?;
        let dir = checkout.dir().to_owned();
        if let Ok(real) = dunce::canonicalize(&dir) {
            if std::env::current_dir().is_ok_and(|here| here.starts_with(real)) {
                cleaned.keep(dir.display(), "this command runs in it");
                return Ok(());
            }
            if checkout.has_news(target.tip)? {
                cleaned.keep(dir.display(), UNCOMMITTED);
                return Ok(());
            }
            cleaned.remove(dir.display(), || {
                let (stop, is_set_up, saving) = (Stop::new(), checkout.is_set_up(), checkout.unlanded()?);
                if is_set_up && target.rules.teardown.is_some() {
                    RepoCommands::new(self.config, &target.rules, &stop, remains.key)?.tear_down(&dir, &lock);
                }
                let _ = fs::remove_dir_all(state_dirs.scratch(remains.key));
                checkout.remove(&saving)
            })?;
        }
        let ours = versions(repo, branch)?;
        self.remove_local_branch(remains, cleaned)?;
        let mut name = branch.first();
        while let Some(origin) = &target.origin {
            self.remove_remote_branch(origin, remains, &name, &ours, cleaned)?;
            if name == *branch {
                break;
            }
            name = name.next();
        }
        match ours.first() {
            Some(last) if !cleaned.dry_run => self.save(remains, *last).and_then(|()| unpin(repo, branch)),
            _ => Ok(()),
        }
    }

    fn remove_local_branch(&self, remains: &Remains, cleaned: &mut Cleaned) -> Result<()> {
        let branch = remains.branch.first();
        let name = branch.full();
        let Some(tip) = self.repo.read_ref(&name).ok().flatten() else { return Ok(()) };
        let mut others = Worktree::all(self.repo).into_iter().filter(|worktree| !worktree.dir.ends_with(branch.word()));
        if let Some(worktree) = others.find(|worktree| worktree.is_on(&name) || worktree.is_rebasing(&name)) {
            cleaned.keep(branch, format!("it is checked out in {}", worktree.dir.display()));
        } else if remains.landed.is_some() && !self.is_superseded(remains, tip, &versions(self.repo, &branch)?) {
            cleaned.keep(branch, UNLANDED);
        } else {
            cleaned.remove(branch, || self.save(remains, tip).and_then(|()| self.repo.set_ref(&name, None)))?;
        }
        Ok(())
    }

    fn remove_remote_branch(
        &self,
        origin: &Origin,
        remains: &Remains,
        branch: &Branch,
        ours: &[Oid],
        cleaned: &mut Cleaned,
    ) -> Result<()> {
        let Some(tip) = origin.change(self.repo, branch)? else { return Ok(()) };
        let what = format!("{branch} on {}", origin.name);
        if !cleaned.dry_run && remains.landed.is_none() {
            self.close_pull(remains)?;
        }
        if remains.landed.is_some() && !self.is_superseded(remains, tip, ours) {
            cleaned.keep(what, UNLANDED);
        } else if self.is_needed(origin, branch, tip)? {
            cleaned.keep(what, "a pull request needs it");
        } else if cleaned.dry_run {
            cleaned.removed.push(what);
        } else {
            self.save(remains, tip)?;
            match origin.swap(self.repo, &branch.to_string(), Some(tip), None)? {
                Swap::Done => cleaned.removed.push(what),
                Swap::Moved => cleaned.keep(what, "someone has just pushed to it"),
                Swap::Refused(why) => cleaned.keep(what, why),
            }
        }
        Ok(())
    }

    /// Deleting a branch closes its pull requests, which people may open even where changes land by push.
    fn is_needed(&self, origin: &Origin, branch: &Branch, tip: Oid) -> Result<bool> {
        let branch = branch.to_string();
        if let Some(forge) = self.forge {
            return Ok(forge.branch_is_needed(&branch)?);
        }
        let asked = config::forge(self.repo, origin).and_then(|forge| Ok(forge.branch_is_needed(&branch)?));
        asked.or_else(|_| origin.has_pull_at(self.repo, tip))
    }

    /// Whether `tip` is the commit that landed, or an earlier version of the runner's own.
    fn is_superseded(&self, remains: &Remains, tip: Oid, ours: &[Oid]) -> bool {
        let is_earlier = ours.get(1..).is_some_and(|earlier| earlier.contains(&tip));
        remains.landed.is_some_and(|landed| {
            is_earlier || remains.made.contains(&tip) || self.repo.contains(landed, tip) == Ok(true)
        })
    }

    fn save(&self, remains: &Remains, tip: Oid) -> Result<()> {
        if self.is_superseded(remains, tip, &versions(self.repo, &remains.branch)?) {
            return Ok(());
        }
        Saved::of(&self.config.state_dirs, remains.branch.word()).bundle(self.repo, tip, self.target.tip)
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
