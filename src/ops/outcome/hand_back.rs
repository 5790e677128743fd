//! Ending a takeover: what the person did becomes the change, whichever interface they say so through.

use std::fs::File;
use std::time::{Duration, Instant};

use super::Dossier;
use crate::model::outcome::{Halt, Made};
use crate::ops::prelude::*;
use crate::workspace::{Handed, Places, Reach};

/// How long a runner gets to stop its agent and save the work.
pub const LETTING_GO: Duration = Duration::from_secs(30);

/// What a person has handed back.
#[derive(Default)]
pub(super) struct Returned {
    pub made: Option<Made>,
    pub overruled: Vec<String>,
}

/// Commits and pushes a person's work if the item is taken over, and then has `record` say so in the map.
pub(super) fn handing_back<T>(
    session: &Session,
    item: &str,
    overrule: bool,
    record: impl FnOnce(Option<&Returned>) -> Result<T>,
) -> Result<T> {
    let mut dossier = session.read(|map| Dossier::find(map, item))?;
    dossier.require_assigned()?;
    if dossier.change.halt != Some(Halt::TakenOver) {
        return record(None);
    }
    session.require_person("ending a takeover")?;
    let (repo, places, id) = (session.code_repo()?, session.places()?, dossier.entry.id());
    let (target, branch) = (session.target(Reach::Remote)?, dossier.branch());
    let _lock = wait_for_lock(&places, dossier.key())?;
    let mut worktree = dossier.workplace(repo, &places, &target, &branch).worktree()?;
    if !worktree.is_lent() {
        let cause = format!(
            "{id} was taken over in another clone, where the work is; hand it back there, or take it over here"
        );
        return Err(Error::invalid(cause).hint(format!("takeover {id}")));
    }
    let mut returned = Returned::default();
    returned.made = loop {
        let place = dossier.workplace(repo, &places, &target, &branch);
        match place.hand_in(&mut worktree, None, &|| true)? {
            Handed::Made(made) => break Some(made),
            Handed::Empty if dossier.change.made.is_none() => break None,
            Handed::Empty => {
                let cause = format!("the folder of {id} differs in nothing from {}", target.branch);
                return Err(Error::invalid(cause).hint(format!("item cancel {id} --preview")));
            }
            Handed::Withheld(findings) if overrule => {
                dossier.change.overruled.extend(findings.clone());
                returned.overruled.extend(findings);
            }
            Handed::Withheld(findings) => {
                let cause = format!("{id} is held back; mend this, or overrule it. {}", findings.join(" "));
                return Err(Error::invalid(cause).hint(format!("retry {id} --overrule")));
            }
            Handed::Conflict(work) => {
                place.lend(&mut worktree, &work)?;
                let (files, dir) = (worktree.conflicts().join(", "), worktree.dir().display());
                let cause = format!("what was pushed meanwhile conflicts with your work; resolve {files} in {dir}");
                return Err(Error::invalid(cause).hint(format!("retry {id}")));
            }
        }
    };
    let reply = record(Some(&returned))?;
    worktree.end_loan().map(|()| reply)
}

pub fn wait_for_lock(places: &Places, key: Key) -> Result<File> {
    let began = Instant::now();
    loop {
        if let Some(lock) = places.lock(key).try_take()? {
            return Ok(lock);
        }
        if began.elapsed() > LETTING_GO {
            return Err(Error::new(Code::Locked, "its agent has yet to stop").hint(format!("takeover {key}")));
        }
        std::thread::sleep(Duration::from_millis(50));
    }
}
