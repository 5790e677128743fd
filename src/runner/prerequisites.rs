//! What a change builds on. It is neither begun nor landed on a target that lacks a prerequisite which has landed.

use crate::error::Result;
use crate::git::{Oid, Repo, parse_oid};
use crate::model::Key;
use crate::model::outcome::{Change, StartAfter, Step};
use crate::ops::outcome::{Unlanded, WorkItem, stacks_of};
use crate::store::Map;
use crate::store::notes::TRAILER;
use crate::workspace::{Part, Target, commit};

#[derive(Clone, Default)]
pub struct Prerequisites {
    landed: Vec<Landed>,
    /// Each comes after its own.
    unlanded: Vec<Unlanded>,
    /// Whether all of those have passed their checks and review.
    pub have_passed: bool,
}

#[derive(Clone)]
struct Landed {
    key: Key,
    id: String,
    commit: Oid,
    is_unpushed: bool,
}

impl Prerequisites {
    /// `builds_on` are the unlanded ones that belong in its base.
    pub fn read(map: &Map, WorkItem { entry, change, .. }: &WorkItem, builds_on: &[Key]) -> Result<Self> {
        let beneath = map.entries(builds_on.iter().copied())?;
        let blockers = beneath.iter().chain([entry]).flat_map(|it| it.spec.after.iter().copied());
        let blockers = std::collections::BTreeSet::from_iter(blockers.filter(|key| !change.waived.contains(key)));
        let mut landed = Vec::new();
        for entry in map.entries(blockers)?.into_iter().filter(|entry| entry.has_landed()) {
            let Some(commit) = entry.commit.as_deref().and_then(parse_oid) else { continue };
            let is_unpushed = Change::fold(&map.history(entry.key)?).arrival.is_some_and(|arrival| arrival.unpushed);
            landed.push(Landed { key: entry.key, id: entry.id(), commit, is_unpushed });
        }
        let have_passed = stacks_of(map, builds_on)?.have_reached(builds_on, StartAfter::Ready);
        Ok(Self { landed, unlanded: Unlanded::read(map, builds_on)?, have_passed })
    }

    pub fn parts(&self) -> Vec<Part> {
        self.unlanded.iter().map(|it| it.part.clone()).collect()
    }

    /// The id of an unlanded one whose commit cannot be fetched.
    pub fn out_of_reach(&self, repo: &Repo, target: &Target) -> Result<Option<&str>> {
        for prerequisite in &self.unlanded {
            if !prerequisite.bring(repo, target.origin.as_ref())? {
                return Ok(Some(&prerequisite.id));
            }
        }
        Ok(None)
    }

    pub fn are_all_in(&self, repo: &Repo, tip: Oid) -> bool {
        self.landed.iter().all(|prerequisite| repo.contains(tip, prerequisite.commit) == Ok(true))
    }

    /// The step that makes the change wait, if one landed in another clone only or a force push has dropped it.
    pub fn wait_for_missing(&self, repo: &Repo, branch: &str, tip: Oid) -> Result<Option<Step>> {
        for Landed { key, id, commit: landed, is_unpushed } in &self.landed {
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
            return Ok(Some(Step::AwaitsTarget { tip: commit(tip), why, lacks: Some(*key) }));
        }
        Ok(None)
    }
}
