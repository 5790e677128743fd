//! Checkouts that are used again and again. Nothing in them is anyone's work.

use std::fs::File;
use std::path::Path;

use super::checkout::{Checkout, Keep, Refs};
use super::{Places, Target};
use crate::error::Result;
use crate::git::{Oid, Repo};

const PREFIX: &str = "bench.";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// For the checks. No agent is let in, so ignored files can stay and keep builds quick.
    Testing,
    /// For a planner or a reviewer. Nothing of the last use stays.
    Reading,
}

pub struct Bench {
    checkout: Checkout,
    pub lock: File,
}

impl Bench {
    pub fn at(repo: &Repo, places: &Places, target: &Target, purpose: Purpose, commit: Oid) -> Result<Self> {
        let (kind, keep) = if purpose == Purpose::Testing { ("test", Keep::Ignored) } else { ("read", Keep::Nothing) };
        let mut number = 0;
        let bench = loop {
            match Self::idle(repo, places, &format!("{PREFIX}{kind}-{number}"))? {
                Some(bench) => break bench,
                None => number += 1,
            }
        };
        let prepare = |checkout: &Checkout| {
            checkout.fill(commit, keep)?;
            // The user's files are copied anew for each use.
            checkout.clean_at(&target.rules.copy)?;
            checkout.lay_repository(&Refs { others: target.refs_at(target.tip), ..Refs::detached(commit) }, keep)
        };
        if prepare(&bench.checkout).is_err() {
            bench.checkout.remove()?;
            prepare(&bench.checkout)?;
        }
        Ok(bench)
    }

    pub fn dir(&self) -> &Path {
        &self.checkout.dir
    }

    pub fn is_bench(folder: &str) -> bool {
        folder.starts_with(PREFIX)
    }

    /// The bench in `folder`, unless it is in use.
    pub fn idle(repo: &Repo, places: &Places, folder: &str) -> Result<Option<Self>> {
        Ok(places.lock(folder).try_take()?.map(|lock| Self { checkout: Checkout::named(repo, places, folder), lock }))
    }

    pub fn remove(self) -> Result<()> {
        self.checkout.remove()
    }
}
