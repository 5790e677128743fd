//! Detached checkouts that are used again and again. Nothing in them is anyone's work.

use std::fs::{self, File};

use super::Checkout;
use crate::error::Result;
use crate::git::{Oid, Repo};
use crate::workspace::Places;

const PREFIX: &str = "bench.";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// For the merge queue. Ignored files stay, so that builds are quick.
    Testing,
    /// For a planner or a reviewer. Nothing of the last use stays.
    Reading,
}

pub struct Bench {
    pub checkout: Checkout,
    pub lock: File,
}

impl Bench {
    pub fn at(repo: &Repo, places: &Places, purpose: Purpose, commit: Oid) -> Result<Self> {
        let mut number = 0;
        let (name, lock) = loop {
            let name = format!("{PREFIX}{}-{number}", if purpose == Purpose::Testing { "test" } else { "read" });
            match places.lock(&name).try_take()? {
                Some(lock) => break (name, lock),
                None => number += 1,
            }
        };
        let (dir, commit) = (places.worktrees().join(name), commit.to_string());
        if let Some(checkout) = Checkout::find(repo, &dir) {
            checkout.unjam();
            let clean = if purpose == Purpose::Testing { "-qffd" } else { "-qffdx" };
            let moved = checkout.git().args(["checkout", "--quiet", "--force", "--detach", &commit]).run();
            if moved.and_then(|_| checkout.git().args(["clean", clean]).run()).is_ok() {
                return Ok(Self { checkout, lock });
            }
        }
        if dir.exists() {
            fs::remove_dir_all(&dir)?;
        }
        Ok(Self { checkout: Checkout::create(repo, places, &dir, &commit)?, lock })
    }

    pub fn is_bench(folder: &str) -> bool {
        folder.starts_with(PREFIX)
    }

    /// The bench in `folder`, unless it is in use.
    pub fn idle(repo: &Repo, places: &Places, folder: &str) -> Result<Option<Self>> {
        let checkout = Checkout::linked(repo, &places.worktrees().join(folder));
        Ok(checkout.zip(places.lock(folder).try_take()?).map(|(checkout, lock)| Self { checkout, lock }))
    }

    pub fn remove(self, places: &Places) -> Result<()> {
        self.checkout.remove(places)
    }
}
