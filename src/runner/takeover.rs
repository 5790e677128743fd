//! Lending a change's worktree to a person, and taking their work back.

use std::fs::File;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::Site;
use super::checkout::{Tools, Worktree};
use super::job::Workplace;
use super::process::Stop;
use crate::error::{Code, Error, Result};
use crate::model::Key;
use crate::model::outcome::{Change, Halt, Stage, Step};
use crate::ops::Session;
use crate::ops::outcome::Dossier;
use crate::workspace::{Places, Reach};

/// How long a runner gets to stop its agent and save the work.
const PATIENCE: Duration = Duration::from_secs(30);

/// Stops the agents of an item, and gives the folder in which to carry on by hand.
pub fn take_over(session: &Session, item: &str) -> Result<PathBuf> {
    let (store, repo) = (&session.store, session.code_repo()?);
    let (site, target) = (Site::of(session)?, session.target(Reach::Remote)?);
    let key = session.announce(|tx| {
        let mut dossier = Dossier::find(tx, item)?;
        dossier.require_assigned()?;
        if dossier.change.halt != Some(Halt::TakenOver) {
            dossier.put(tx, Step::TakenOver)?;
        }
        Ok(dossier.key())
    })?;
    let lock = wait_for_lock(&site.places, key)?;
    // A runner elsewhere pushes what its agent had, once it hears.
    let began = Instant::now();
    let dossier = loop {
        let dossier = store.read(|map| Dossier::load(map, key))?;
        let is_elsewhere = dossier.change.claim.as_ref().is_some_and(|claim| claim.clone != site.places.clone);
        if !is_elsewhere || !dossier.is_claimed(&site.places, crate::store::now()) || began.elapsed() > PATIENCE {
            break dossier;
        }
        std::thread::sleep(Duration::from_secs(1));
        store.pull()?;
    };
    let (branch, rules) = (dossier.branch(), &target.rules);
    if let Some(origin) = &target.origin {
        origin.fetch_change(repo, &branch)?;
    }
    if let Some(lent) = Worktree::find(repo, &site.places, &branch, &rules.copy).filter(Worktree::is_lent) {
        return Ok(lent.checkout.dir);
    }
    // As at a maker's stage, uncommitted work stays where it is.
    let change = Change { stage: Stage::Adopt, ..dossier.change };
    let title = &dossier.entry.spec.title;
    let worktree =
        Workplace { repo, places: &site.places, target: &target, branch: &branch, change: &change, title }.open()?;
    if !worktree.is_set_up() {
        // A setup that fails may be the very thing that the person came to mend.
        Tools::new(&site, rules, &Stop::new(), key)?.set_up(&worktree.checkout.dir, &lock)?;
    }
    worktree.lend()?;
    Ok(worktree.checkout.dir)
}

/// Commits and pushes what a person did in a lent worktree, so that a runner on any machine can carry on.
pub fn hand_back(session: &Session, item: &str) -> Result<()> {
    let dossier = session.read(|map| Dossier::find(map, item))?;
    if dossier.change.halt != Some(Halt::TakenOver) {
        return Ok(());
    }
    let (repo, branch) = (session.code_repo()?, dossier.branch());
    let places = &Places::of(repo)?;
    if !Worktree::find(repo, places, &branch, &[]).is_some_and(|worktree| worktree.is_lent()) {
        return Ok(());
    }
    let (target, _lock) = (session.target(Reach::Remote)?, wait_for_lock(places, dossier.key())?);
    let place = Workplace {
        repo,
        places,
        target: &target,
        branch: &branch,
        change: &dossier.change,
        title: &dossier.entry.spec.title,
    };
    let no_waiting = Stop::new();
    no_waiting.raise();
    place.push(&place.open()?, &no_waiting, &Stop::new()).map(drop)
}

fn wait_for_lock(places: &Places, key: Key) -> Result<File> {
    let began = Instant::now();
    loop {
        if let Some(lock) = places.lock(key).try_take()? {
            return Ok(lock);
        }
        if began.elapsed() > PATIENCE {
            return Err(Error::new(Code::Locked, "its agent has yet to stop").hint(format!("takeover {key}")));
        }
        std::thread::sleep(Duration::from_millis(50));
    }
}
