//! Lending a change's folder to a person.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::Site;
use super::checks::Tools;
use super::process::Stop;
use crate::error::Result;
use crate::model::outcome::{Halt, Step};
use crate::ops::outcome::{Dossier, LETTING_GO, wait_for_lock};
use crate::ops::{Session, seen};
use crate::workspace::Reach;

/// Stops the agents of an item, and gives the folder in which to carry on by hand.
pub fn take_over(session: &Session, item: &str) -> Result<PathBuf> {
    session.require_person("a takeover")?;
    let (store, repo) = (&session.store, session.code_repo()?);
    let (site, target) = (Site::of(session)?, session.target(Reach::Remote)?);
    let key = seen::decide(session, |tx| {
        let mut dossier = Dossier::find(tx, item)?;
        dossier.require_assigned()?;
        dossier.require_not_landing(tx.now())?;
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
        if !is_elsewhere || !dossier.is_claimed(&site.places, crate::store::now()) || began.elapsed() > LETTING_GO {
            break dossier;
        }
        std::thread::sleep(Duration::from_secs(1));
        store.pull()?;
    };
    let branch = dossier.branch();
    let place = dossier.workplace(repo, &site.places, &target, &branch);
    let mut worktree = place.worktree()?;
    if !worktree.is_lent() {
        let work = place.gather(&mut worktree)?;
        place.lend(&mut worktree, &work)?;
    }
    if !worktree.is_set_up() {
        // A setup that fails may be the very thing that the person came to mend.
        Tools::new(&site, &target.rules, &Stop::new(), key)?.set_up(worktree.dir(), &lock)?;
        worktree.finish_setup(target.rules.setup.is_some())?;
    }
    Ok(worktree.dir().to_owned())
}
