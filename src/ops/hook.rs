//! What the pre-push and post-merge hooks do.

use std::time::{Duration, Instant};

use super::plan;
use super::prelude::*;
use crate::git::{Oid, is_within_dry_push};
use crate::model::record::Area;

/// The longest that the map may hold up a push of code, unless `planr.hookSeconds` says otherwise.
const DEFAULT_SECONDS: u16 = 10;

/// The push that git is about to make.
pub struct Push {
    /// A remote's name, or a URL.
    pub remote: String,
    pub url: String,
    /// The refs that it will move on that remote.
    pub refs: Vec<String>,
    /// What they will point at.
    pub commits: Vec<Oid>,
}

/// Mends what an earlier version set up, which may have kept Git LFS from uploading for this push and others.
pub fn mend_before_push(session: &Session, push: &Push) -> Result<()> {
    // The next command tells of hooks that cannot be restored.
    let _ = session.store.restore_hooks();
    if session.store.is_lfs_behind() && push.remote == code_remote(session) && !is_within_dry_push() {
        session.store.catch_up_lfs(&push.remote, &push.commits)?;
    }
    Ok(())
}

/// The remote that the user's code is most likely pushed to.
pub(super) fn code_remote(session: &Session) -> String {
    let repo = session.store.repo();
    let of_branch = |key: &str| repo.config(&format!("branch.{}.{key}", repo.branch()?));
    let named = of_branch("pushRemote").or_else(|| repo.config("remote.pushDefault")).or_else(|| of_branch("remote"));
    named.filter(|name| name != ".").unwrap_or_else(|| "origin".to_owned())
}

/// Sends the map along, if this push goes to its remote and that lacks anything.
pub fn before_push(session: &Session, push: &Push) -> Result<()> {
    let store = &session.store;
    let Some(home) = store.home().filter(|home| home.remote == push.remote || home.url == push.url) else {
        return Ok(());
    };
    // Git has read where those refs stand, so its push would fail if they moved now.
    let names_ours = push.refs.iter().any(|name| *name == home.map_ref || *name == home.notes_ref());
    if names_ours || store.are_hooks_off() || store.tip()?.is_none() || is_within_dry_push() {
        return Ok(());
    }
    let seconds = store.repo().config("planr.hookSeconds").and_then(|it| it.parse().ok()).unwrap_or(DEFAULT_SECONDS);
    store.set_deadline(Instant::now() + Duration::from_secs(seconds.into()));
    store.absorb_fetched()?;
    super::rewrites::follow(session);
    plan::keep_copies_current(session);
    if store.has_unshared()? {
        store.publish()?;
        // The remote may be newer than the map.
        store.add_settings()?;
    }
    Ok(())
}

pub fn after_merge(session: &Session) -> Result<()> {
    if session.store.are_hooks_off() {
        return Ok(());
    }
    session.store.absorb_fetched()?;
    // Without plans, a pull need not wait for the cache.
    if session.store.has_area(Area::Plans)? {
        plan::keep_copies_current(session);
    }
    Ok(())
}
