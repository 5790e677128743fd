//! The landed items that a change builds on. It is neither begun nor landed on a target that lacks one.

use crate::error::Result;
use crate::git::{Oid, Repo, parse_oid};
use crate::model::outcome::{Change, Step};
use crate::ops::outcome::WorkItem;
use crate::store::Map;
use crate::store::notes::TRAILER;
use crate::workspace::commit;

#[derive(Clone, Default)]
pub struct Prerequisites(Vec<Prerequisite>);

#[derive(Clone)]
struct Prerequisite {
    id: String,
    commit: Oid,
    is_unpushed: bool,
}

impl Prerequisites {
    /// There are none once a person has told the change to do without.
    pub fn read(map: &Map, WorkItem { entry, change, .. }: &WorkItem) -> Result<Self> {
        let blockers = entry.spec.after.iter().copied().filter(|_| !change.takes_target_as_is);
        let mut all = Vec::new();
        for entry in map.entries(blockers)?.into_iter().filter(|entry| entry.has_landed()) {
            let Some(commit) = entry.commit.as_deref().and_then(parse_oid) else { continue };
            let is_unpushed = Change::fold(&map.history(entry.key)?).arrival.is_some_and(|arrival| arrival.unpushed);
            all.push(Prerequisite { id: entry.id(), commit, is_unpushed });
        }
        Ok(Self(all))
    }

    pub fn are_all_in(&self, repo: &Repo, tip: Oid) -> bool {
        self.0.iter().all(|prerequisite| repo.contains(tip, prerequisite.commit) == Ok(true))
    }

    /// The step that makes the change wait, if one landed in another clone only or a force push has dropped it.
    pub fn wait_for_missing(&self, repo: &Repo, branch: &str, tip: Oid) -> Result<Option<Step>> {
        for Prerequisite { id, commit: landed, is_unpushed } in &self.0 {
            // A shallow clone cannot tell, and a rebase gives the commit a new id but keeps its trailer.
            if repo.is_shallow() && !is_unpushed
                || repo.contains(tip, *landed)?
                || repo.trailers(TRAILER, None, tip)?.contains(id)
            {
                continue;
            }
            let why = match is_unpushed {
                true => format!("It builds on {id}, which landed in one clone only. Push {branch} from there."),
                false => format!(
                    "It builds on {id}, which is no longer on {branch}. Put {landed} back, or retry to do without."
                ),
            };
            return Ok(Some(Step::AwaitsTarget { tip: commit(tip), why }));
        }
        Ok(None)
    }
}
