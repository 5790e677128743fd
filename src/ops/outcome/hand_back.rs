//! Ending a takeover: what the person did becomes the change, whichever interface they say so through.

use std::fs::File;
use std::time::{Duration, Instant};

use super::WorkItem;
use crate::model::outcome::{Halt, Made};
use crate::ops::prelude::*;
use crate::workspace::{Freshness, Handed, StateDirs};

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
    let mut work_item = session.read(|map| WorkItem::find(map, item))?;
    work_item.require_assigned()?;
    if work_item.change.halt != Some(Halt::TakenOver) {
        return record(None);
    }
    session.require_person("ending a takeover")?;
    let (repo, state_dirs, id) = (session.code_repo()?, session.state_dirs()?, work_item.entry.id());
    let (target, branch) = (session.target(Freshness::FetchNow)?, work_item.branch());
    let _lock = wait_for_lock(&state_dirs, work_item.key())?;
    let mut checkout = work_item.change_repo(repo, &state_dirs, &target, &branch).checkout()?;
    if !checkout.is_lent() {
        let cause = format!(
            "{id} was taken over in another clone, where the work is; hand it back there, or take it over here"
        );
        return Err(Error::invalid(cause).hint(format!("takeover {id}")));
    }
    let mut returned = Returned::default();
    returned.made = loop {
        let change_repo = work_item.change_repo(repo, &state_dirs, &target, &branch);
        match change_repo.hand_in(&mut checkout, None, &|| true)? {
            Handed::Made(made) => break Some(made),
            Handed::Empty if work_item.change.made.is_none() => break None,
            Handed::Empty => {
                let cause = format!("the folder of {id} differs in nothing from {}", target.branch);
                return Err(Error::invalid(cause).hint(format!("item cancel {id} --preview")));
            }
            Handed::Withheld(findings) if overrule => {
                work_item.change.overruled.extend(findings.clone());
                returned.overruled.extend(findings);
            }
            Handed::Withheld(findings) => {
                let cause = format!("{id} is held back; mend this, or overrule it. {}", findings.join(" "));
                return Err(Error::invalid(cause).hint(format!("retry {id} --overrule")));
            }
            Handed::Conflict(work) => {
                change_repo.lend(&mut checkout, &work)?;
                let (files, dir) = (checkout.conflicts().join(", "), checkout.dir().display());
                let cause = format!("what was pushed meanwhile conflicts with your work; resolve {files} in {dir}");
                return Err(Error::invalid(cause).hint(format!("retry {id}")));
            }
        }
    };
    let reply = record(Some(&returned))?;
    checkout.end_loan().map(|()| reply)
}

pub fn wait_for_lock(state_dirs: &StateDirs, key: Key) -> Result<File> {
    let began = Instant::now();
    loop {
        if let Some(lock) = state_dirs.lock(key).try_take()? {
            return Ok(lock);
        }
        if began.elapsed() > LETTING_GO {
            return Err(Error::new(Code::Locked, "its agent has yet to stop").hint(format!("takeover {key}")));
        }
        std::thread::sleep(Duration::from_millis(50));
    }
}
