//! What the git hooks do.

use std::time::{Duration, Instant};

use super::plan;
use super::prelude::*;
use crate::git::{RefUpdate, is_within_dry_push};
use crate::model::record::Area;
use crate::store::{Home, MAP_REF};

/// The longest that the map may hold up a push of code, unless `planr.hookSeconds` says otherwise.
const DEFAULT_SECONDS: u16 = 10;

/// The push that git is about to make.
pub struct Push {
    /// A remote's name, or a URL.
    pub remote: String,
    pub url: String,
    /// The refs that it will move on that remote. A deletion has no new commit.
    pub updates: Vec<RefUpdate>,
}

impl Push {
    fn home<'a>(&self, session: &'a Session) -> Option<&'a Home> {
        let is_target =
            |home: &&Home| home.remote == self.remote || session.store.repo().is_same_repository(&home.url, &self.url);
        session.store.home().filter(is_target)
    }
}

/// Mends what an earlier version set up, which may have kept Git LFS from uploading for this push and others.
pub fn mend_before_push(session: &Session, push: &Push) -> Result<()> {
    // The next command tells of hooks that cannot be restored.
    let _ = session.store.restore_hooks();
    if session.store.is_lfs_behind() && push.remote == code_remote(session) && !is_within_dry_push() {
        session.store.catch_up_lfs(&push.remote, &Vec::from_iter(push.updates.iter().filter_map(|it| it.new)))?;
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

/// Refuses a push, such as one with `--mirror`, that would publish a local map or take records off the shared one.
pub fn guard_map(session: &Session, push: &Push) -> Result<()> {
    let store = &session.store;
    let refuse = |cause: String| {
        let ending = "`git config planr.hooks false` turns this check off";
        Err(Error::new(Code::Forbidden, format!("{cause}; {ending}")))
    };
    if store.are_hooks_off() {
        return Ok(());
    }
    if Home::remote_name(store.repo()).is_none() && push.updates.iter().any(|it| it.name == MAP_REF && it.new.is_some())
    {
        return refuse(
            "this push would publish the git-planr map, but planr.share is off; push with --all and --tags".to_owned(),
        );
    }
    let Some(home) = push.home(session) else { return Ok(()) };
    let remote = &home.remote;
    let update = push.updates.iter().find(|it| it.name == home.map_ref);
    // Git does not show a hook what --mirror deletes. Only that sends our ref to a home whose map is a branch.
    let is_mirror = home.map_ref != MAP_REF && update.is_none() && push.updates.iter().any(|it| it.name == MAP_REF);
    if store.remote_tip().is_ok_and(|tip| tip.is_some()) && (is_mirror || update.is_some_and(|it| it.new.is_none())) {
        return refuse(format!("this push would delete the git-planr map on {remote}"));
    }
    let Some((replaced, pushed)) = update.and_then(|it| it.old.zip(it.new)).filter(|_| !is_within_dry_push()) else {
        return Ok(());
    };
    limit_time(session);
    let merge = || {
        if store.would_rewind(replaced, pushed)? {
            store.take_back()?;
            // The user is pushing the altered records on purpose, so the merge must not restore their old text.
            store.accept_altered(session.worker())?;
            return store.sync().map(Some);
        }
        Ok(None)
    };
    // Git has already chosen the commit to push, so a merge can only help the next push.
    match merge() {
        Ok(None) => Ok(()),
        Ok(Some(_)) => Err(Error::new(
            Code::Locked,
            format!(
                "this push would take records off the git-planr map on {remote}; they are merged now, so push again"
            ),
        )),
        Err(error) => refuse(format!("this push may take records off the git-planr map on {remote}: {error}")),
    }
}

fn limit_time(session: &Session) {
    let configured = session.store.repo().config("planr.hookSeconds").and_then(|it| it.parse().ok());
    session.store.set_deadline(Instant::now() + Duration::from_secs(configured.unwrap_or(DEFAULT_SECONDS).into()));
}

/// Sends the map along, if this push goes to its remote and that lacks anything.
pub fn before_push(session: &Session, push: &Push) -> Result<()> {
    let store = &session.store;
    let Some(home) = push.home(session) else { return Ok(()) };
    // Git has read where those refs stand, so its push would fail if they moved now.
    let names_ours = push.updates.iter().any(|it| it.name == home.map_ref || it.name == home.notes_ref());
    if names_ours || store.are_hooks_off() || is_within_dry_push() {
        return Ok(());
    }
    store.take_back()?;
    if store.tip()?.is_none() {
        return Ok(());
    }
    limit_time(session);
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

/// A commit looks as if it saved all work, but it leaves out the plans' working copies, which `git clean -x` deletes.
pub fn after_commit(session: &Session) -> Result<()> {
    if !session.store.are_hooks_off() && session.store.tip()?.is_some() {
        plan::save_edited_copies(session);
    }
    Ok(())
}
