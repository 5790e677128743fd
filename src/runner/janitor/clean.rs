//! `git planr clean`: also what changes that never landed have left, the idle checkouts and old logs.

use std::fs;
use std::time::Duration;

use super::{Cleaned, Janitor, keys_with_remains, names_in, remains};
use crate::error::Result;
use crate::git::Repo;
use crate::model::Key;
use crate::model::outcome::Landing;
use crate::ops::Session;
use crate::runner::config::{self, RunnerConfig};
use crate::workspace::{Freshness, PooledCheckout, Saved, StateDirs};

/// How long the log of something that has ended is kept after its last line.
const LOG_LIFE: Duration = Duration::from_secs(30 * 24 * 3600);

pub fn clean(session: &Session, dry_run: bool) -> Result<Cleaned> {
    session.require_map()?;
    let (store, repo) = (&session.store, session.code_repo()?);
    let config = RunnerConfig::of(session)?;
    let target = session.target(Freshness::FetchNow)?;
    let origin = target.origin.as_ref().filter(|_| target.landing == Landing::PullRequest);
    let forge = origin.map(|origin| config::forge(repo, origin)).transpose()?;
    let janitor = Janitor { config: &config, repo, target: &target, forge: forge.as_ref() };

    let keys = keys_with_remains(repo, &config.state_dirs);
    let mut cleaned = Cleaned { dry_run, ..Cleaned::default() };
    for remains in store.read(|map| remains(map, &keys))? {
        match remains.is_settled {
            true => janitor.remove(&remains, &mut cleaned)?,
            false => cleaned.keep(&remains.branch, "its item is still open"),
        }
    }
    remove_pool(repo, &config.state_dirs, &mut cleaned)?;
    remove_old_logs(session, &config.state_dirs, &mut cleaned)?;
    if !dry_run {
        let _ = fs::remove_dir_all(config.state_dirs.results());
        Saved::adopt_refs(repo, &config.state_dirs, target.tip)?;
    }
    Saved::all(&config.state_dirs)
        .for_each(|saved| cleaned.keep(saved.dir.display(), "it is work that did not land; delete it when you like"));
    Ok(cleaned)
}

fn remove_pool(repo: &Repo, state_dirs: &StateDirs, cleaned: &mut Cleaned) -> Result<()> {
    for folder in names_in(state_dirs.worktrees()).filter(|folder| PooledCheckout::is_pooled(folder)) {
        let path = state_dirs.worktrees().join(&folder);
        match PooledCheckout::idle(repo, state_dirs, &folder)? {
            Some(pooled) => cleaned.remove(path.display(), || pooled.remove())?,
            None => cleaned.keep(path.display(), "it is in use"),
        }
    }
    Ok(())
}

/// An outcome's log is its planner's, which ended long before the log could grow old.
fn remove_old_logs(session: &Session, state_dirs: &StateDirs, cleaned: &mut Cleaned) -> Result<()> {
    for key in names_in(&state_dirs.logs()).filter_map(|name| name.strip_suffix(".log")?.parse::<Key>().ok()) {
        let log = state_dirs.log(key);
        let is_old = log.metadata()?.modified()?.elapsed().is_ok_and(|age| age > LOG_LIFE);
        if is_old && session.store.read(|map| map.status(key))?.is_none_or(|status| status.is_settled()) {
            cleaned.remove(log.display(), || {
                let _ = fs::remove_dir_all(state_dirs.scratch(key));
                Ok(fs::remove_file(&log)?)
            })?;
        }
    }
    Ok(())
}
