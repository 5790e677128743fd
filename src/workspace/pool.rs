//! Checkouts that are used again and again. Nothing in them is anyone's work.

use std::fs::File;
use std::path::Path;

use super::checkout::{Checkout, Keep, Refs, is_in_cache};
use super::{StateDirs, Target};
use crate::error::Result;
use crate::git::{Oid, Repo};

const PREFIX: &str = "bench.";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// For the checks. No agent is let in, so ignored files can stay and keep builds quick.
    Testing,
    /// For a planner, a reviewer or a verifier. Nothing of the last use stays.
    Reading,
    /// For a verifier's commands, which must neither find its work nor leave any for the checks.
    Proving,
}

pub struct PooledCheckout {
    checkout: Checkout,
    pub lock: File,
}

impl PooledCheckout {
    pub fn at(repo: &Repo, state_dirs: &StateDirs, target: &Target, purpose: Purpose, commit: Oid) -> Result<Self> {
        let (kind, keep) = match purpose {
            Purpose::Testing => ("test", Keep::Caches),
            Purpose::Reading => ("read", Keep::Nothing),
            Purpose::Proving => ("proof", Keep::Nothing),
        };
        let mut number = 0;
        let pooled = loop {
            match Self::idle(repo, state_dirs, &format!("{PREFIX}{kind}-{number}"))? {
                Some(pooled) => break pooled,
                None => number += 1,
            }
        };
        let prepare = |checkout: &Checkout| {
            checkout.fill(commit, keep)?;
            // The user's files are copied anew for each use.
            checkout.clean_at(&target.rules.copy)?;
            checkout.lay_repository(&Refs { others: target.refs_at(target.tip), ..Refs::detached(commit) }, keep)
        };
        if prepare(&pooled.checkout).is_err() {
            pooled.checkout.remove()?;
            prepare(&pooled.checkout)?;
        }
        Ok(pooled)
    }

    pub fn dir(&self) -> &Path {
        &self.checkout.dir
    }

    /// The tree of its files as they are now, less ignored ones, caches and those in `copied`.
    pub fn tree(&self, copied: &[String]) -> Result<Oid> {
        self.checkout.read(&|path| is_in_cache(path) || copied.iter().any(|it| path.starts_with(it)))
    }

    pub fn is_pooled(folder: &str) -> bool {
        folder.starts_with(PREFIX)
    }

    /// The checkout in `folder`, unless it is in use.
    pub fn idle(repo: &Repo, state_dirs: &StateDirs, folder: &str) -> Result<Option<Self>> {
        Ok(state_dirs
            .lock(folder)
            .try_take()?
            .map(|lock| Self { checkout: Checkout::named(repo, state_dirs, folder), lock }))
    }

    pub fn remove(self) -> Result<()> {
        self.checkout.remove()
    }
}
