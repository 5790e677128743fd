//! A base that is the target plus other changes.
//!
//! It is one merge commit whose message lists them, so that any version of a change tells what it was built on.

use super::{ChangeRepo, Version};
use crate::error::Result;
use crate::git::{Oid, Repo};
use crate::model::Key;
use crate::model::outcome::{Clash, Layer, Made, Stack};
use crate::workspace::{commit, oid};

const SUBJECT: &str = "Add the prerequisites that have yet to land";
const TRAILER: &str = "Planr-Prerequisite: ";

/// A change to put on top of others.
#[derive(Clone, Debug)]
pub struct Part {
    pub item: Key,
    pub made: Made,
}

pub enum Combined {
    /// A commit that has them all.
    Clean(Oid),
    Clash(Clash),
}

impl Part {
    pub fn version(&self) -> Version {
        Version { base: oid(&self.made.base), commit: oid(&self.made.commit) }
    }

    fn layer(&self) -> Layer {
        Layer { item: self.item, commit: self.made.commit.clone() }
    }

    /// Those of `others` that it was not built on.
    fn strangers<'a>(&self, others: &'a [Part]) -> Vec<&'a Part> {
        others.iter().filter(|other| self.made.layers().iter().all(|layer| layer.item != other.item)).collect()
    }

    /// The first of `parts` that was made without one before it, as the one to give way if they fail together.
    pub fn first_unacquainted(parts: &[Part]) -> Option<Clash> {
        parts.iter().enumerate().find_map(|(at, part)| {
            let earlier = Vec::from_iter(part.strangers(&parts[..at]).iter().map(|it| it.item));
            (!earlier.is_empty()).then(|| Clash { later: part.layer(), earlier })
        })
    }
}

/// Applies each part's own difference to `tip`, in order. The commit is a scratch one.
pub fn combine(repo: &Repo, tip: Oid, parts: &[Part]) -> Result<Combined> {
    let mut onto = tip;
    for (at, part) in parts.iter().enumerate() {
        let work = part.version().on(repo, onto)?;
        let Some(conflict) = work.conflict else {
            onto = work.version.commit;
            continue;
        };
        let (strangers, mut earlier) = (part.strangers(&parts[..at]), Vec::new());
        for other in &strangers {
            let deltas = repo.deltas(other.version().base, other.version().commit)?;
            if deltas.iter().any(|delta| conflict.iter().any(|side| side.path == delta.path)) {
                earlier.push(other.item);
            }
        }
        // A renamed folder conflicts in paths that neither side has named.
        if earlier.is_empty() && oid(part.made.footing()) == tip {
            earlier = strangers.iter().map(|other| other.item).collect();
        }
        return Ok(Combined::Clash(Clash { later: part.layer(), earlier }));
    }
    Ok(Combined::Clean(onto))
}

impl ChangeRepo<'_> {
    /// The base to carry on from: the target's latest commit with `parts`. It is `current` if that is just this.
    pub fn base_with(&self, parts: &[Part], current: Oid) -> Result<Combined> {
        let (repo, tip) = (self.repo, self.tip()?);
        let wanted = Stack { target: commit(tip), layers: parts.iter().map(Part::layer).collect() };
        if self.stack_of(current)?.as_ref() == Some(&wanted) {
            return Ok(Combined::Clean(current));
        }
        for part in parts {
            let footing = oid(part.made.footing());
            self.target.origin.iter().try_for_each(|origin| origin.relate(repo, tip, footing))?;
            // Its history would bring back what the target has dropped.
            if !repo.contains(tip, footing)? {
                return Ok(Combined::Clash(Clash { later: part.layer(), earlier: Vec::new() }));
            }
        }
        let tree = match combine(repo, tip, parts)? {
            Combined::Clean(combined) if !parts.is_empty() => repo.tree_of(combined)?,
            other => return Ok(other),
        };
        // With these parents, whoever merges the change by hand is seen to have merged its prerequisites too.
        let parents = Vec::from_iter([tip].into_iter().chain(parts.iter().map(|part| part.version().commit)));
        let lines = wanted.layers.iter().map(|Layer { item, commit }| format!("{TRAILER}{item} {commit}\n"));
        repo.commit_tree(tree, &parents, &format!("{SUBJECT}\n\n{}", String::from_iter(lines))).map(Combined::Clean)
    }

    /// `None` for a commit of the target.
    pub(super) fn stack_of(&self, base: Oid) -> Result<Option<Stack>> {
        let layer = |line: &str| {
            let (item, commit) = line.strip_prefix(TRAILER)?.split_once(' ')?;
            Some(Layer { item: Key::of_id(item)?, commit: commit.to_owned().try_into().ok()? })
        };
        let layers: Vec<_> = self.repo.message(base)?.lines().filter_map(layer).collect();
        match self.repo.parents(base)?[..] {
            [target, _, ..] if !layers.is_empty() && !self.repo.contains(self.tip()?, base)? => {
                Ok(Some(Stack { target: commit(target), layers }))
            }
            _ => Ok(None),
        }
    }

    /// The commit of the target that `base` is, or was made from.
    pub(super) fn footing_of(&self, base: Oid) -> Result<Oid> {
        Ok(self.stack_of(base)?.map_or(base, |stack| oid(&stack.target)))
    }
}
