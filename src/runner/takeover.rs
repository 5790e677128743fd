//! Lending a change's folder to a person.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::RunnerConfig;
use super::checks::RepoCommands;
use super::process::Stop;
use crate::error::Result;
use crate::model::outcome::{Halt, Step};
use crate::ops::outcome::{LETTING_GO, WorkItem, wait_for_lock};
use crate::ops::{Session, seen};
use crate::workspace::Freshness;

/// Stops the agents of an item, and gives the folder in which to carry on by hand.
pub fn take_over(session: &Session, item: &str) -> Result<PathBuf> {
    session.require_person("a takeover")?;
    let (store, repo) = (&session.store, session.code_repo()?);
    let (config, target) = (RunnerConfig::of(session)?, session.target(Freshness::FetchNow)?);
    let key = seen::decide(session, |tx| {
        let mut work_item = WorkItem::find(tx, item)?;
        work_item.require_assigned()?;
        work_item.require_not_landing(tx.now())?;
        if work_item.change.halt != Some(Halt::TakenOver) {
            work_item.put(tx, Step::TakenOver)?;
        }
        Ok(work_item.key())
    })?;
    let lock = wait_for_lock(&config.state_dirs, key)?;
    // A runner elsewhere pushes what its agent had, once it hears.
    let began = Instant::now();
    let work_item = loop {
        let work_item = store.read(|map| WorkItem::load(map, key))?;
        let is_elsewhere = work_item.change.claim.as_ref().is_some_and(|claim| claim.clone != config.state_dirs.clone);
        if !is_elsewhere
            || !work_item.is_claimed(&config.state_dirs, crate::store::now())
            || began.elapsed() > LETTING_GO
        {
            break work_item;
        }
        std::thread::sleep(Duration::from_secs(1));
        store.pull()?;
    };
    let branch = work_item.branch();
    let change_repo = work_item.change_repo(repo, &config.state_dirs, &target, &branch);
    let mut checkout = change_repo.checkout()?;
    if !checkout.is_lent() {
        let work = change_repo.gather(&mut checkout)?;
        change_repo.lend(&mut checkout, &work)?;
    }
    if !checkout.is_set_up() {
        // A setup that fails may be the very thing that the person came to mend.
        RepoCommands::new(&config, &target.rules, &Stop::new(), key)?.set_up(checkout.dir(), &lock)?;
        checkout.finish_setup(target.rules.setup.is_some())?;
    }
    Ok(checkout.dir().to_owned())
}
