//! What the pre-push and post-merge hooks do.

use std::time::{Duration, Instant};

use super::plan;
use super::prelude::*;
use crate::git::is_within_dry_push;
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
}

/// Sends the map along, if this push goes to its remote and that lacks anything.
pub fn before_push(session: &Session, push: &Push) -> Result<()> {
    let store = &session.store;
    let Some(home) = store.home().filter(|home| home.remote == push.remote || home.url == push.url) else {
        return Ok(());
    };
    // Git has read where those refs stand, so its push would fail if they moved now.
    let names_ours = push.refs.iter().any(|name| *name == home.map_ref || *name == home.notes_ref());
    if names_ours || !is_on(session) || store.tip()?.is_none() || is_within_dry_push() {
        return Ok(());
    }
    let seconds = store.repo().config("planr.hookSeconds").and_then(|it| it.parse().ok()).unwrap_or(DEFAULT_SECONDS);
    store.set_deadline(Instant::now() + Duration::from_secs(seconds.into()));
    store.absorb_fetched()?;
    plan::keep_copies_current(session);
    if store.has_unshared()? {
        store.publish()?;
        // The remote may be newer than the map.
        store.add_settings()?;
    }
    Ok(())
}

pub fn after_merge(session: &Session) -> Result<()> {
    if !is_on(session) {
        return Ok(());
    }
    session.store.absorb_fetched()?;
    // Without plans, a pull need not wait for the cache.
    if session.store.has_area(Area::Plans)? {
        plan::keep_copies_current(session);
    }
    Ok(())
}

fn is_on(session: &Session) -> bool {
    session.store.repo().config_flag("planr.hooks") != Some(false)
}
