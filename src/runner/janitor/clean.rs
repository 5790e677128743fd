//! `git planr clean`: also what changes that never landed have left, the idle benches and old logs.

use std::fs;
use std::time::Duration;

use super::{Cleaned, Janitor, keys_with_remains, names_in, remains};
use crate::error::Result;
use crate::git::Repo;
use crate::model::Key;
use crate::model::outcome::Landing;
use crate::ops::Session;
use crate::runner::site::{self, Site};
use crate::workspace::{Bench, Places, Reach, Saved};

/// How long the log of something that has ended is kept after its last line.
const LOG_LIFE: Duration = Duration::from_secs(30 * 24 * 3600);

pub fn clean(session: &Session, dry_run: bool) -> Result<Cleaned> {
    session.require_map()?;
    let (store, repo) = (&session.store, session.code_repo()?);
    let site = Site::of(session)?;
    let target = session.target(Reach::Remote)?;
    let origin = target.origin.as_ref().filter(|_| target.landing == Landing::PullRequest);
    let forge = origin.map(|origin| site::forge(repo, origin)).transpose()?;
    let janitor = Janitor { site: &site, repo, target: &target, forge: forge.as_ref() };

    let keys = keys_with_remains(repo, &site.places);
    let mut cleaned = Cleaned { dry_run, ..Cleaned::default() };
    for remains in store.read(|map| remains(map, &keys))? {
        match remains.is_settled {
            true => janitor.remove(&remains, &mut cleaned)?,
            false => cleaned.keep(&remains.branch, "its item is still open"),
        }
    }
    remove_benches(repo, &site.places, &mut cleaned)?;
    remove_old_logs(session, &site.places, &mut cleaned)?;
    if !dry_run {
        let _ = fs::remove_dir_all(site.places.results());
        Saved::adopt_refs(repo, &site.places, target.tip)?;
    }
    Saved::all(&site.places)
        .for_each(|saved| cleaned.keep(saved.dir.display(), "it is work that did not land; delete it when you like"));
    Ok(cleaned)
}

fn remove_benches(repo: &Repo, places: &Places, cleaned: &mut Cleaned) -> Result<()> {
    for folder in names_in(places.worktrees()).filter(|folder| Bench::is_bench(folder)) {
        let path = places.worktrees().join(&folder);
        match Bench::idle(repo, places, &folder)? {
            Some(bench) => cleaned.remove(path.display(), || bench.remove())?,
            None => cleaned.keep(path.display(), "it is in use"),
        }
    }
    Ok(())
}

/// An outcome's log is its planner's, which ended long before the log could grow old.
fn remove_old_logs(session: &Session, places: &Places, cleaned: &mut Cleaned) -> Result<()> {
    for key in names_in(&places.logs()).filter_map(|name| name.strip_suffix(".log")?.parse::<Key>().ok()) {
        let log = places.log(key);
        let is_old = log.metadata()?.modified()?.elapsed().is_ok_and(|age| age > LOG_LIFE);
        if is_old && session.store.read(|map| map.status(key))?.is_none_or(|status| status.is_settled()) {
            cleaned.remove(log.display(), || {
                let _ = fs::remove_dir_all(places.scratch(key));
                Ok(fs::remove_file(&log)?)
            })?;
        }
    }
    Ok(())
}
