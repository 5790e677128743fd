//! The runner's loop. It asks `model::schedule` what to do, stores that in the map, and then does it.
//!
//! A transaction here only reads the map and puts records. Locks, git and processes come before or after it.

mod deciding;
mod landing;
mod lease_keeper;
mod locks;
mod notices;
mod outcome_jobs;
mod preflight;
mod runner;
mod target_watch;
mod threads;

use notices::Notices;
pub use runner::Runner;

use super::process::Stop;
use crate::error::Result;
use crate::git::RefUpdate;
use crate::ops::Session;
use crate::ops::outcome::Scope;
use crate::store::{Store, Tx};

pub struct Options {
    pub scope: Scope,
    /// End when nothing can move without a person.
    pub until_idle: bool,
    /// The most changes that this runner works on at once, within the repository's own limit.
    pub jobs: Option<usize>,
    /// `false` only checks and lands what agents have made already, and needs no agent.
    pub with_agents: bool,
}

/// Runs until `stop` is raised or, with `until_idle`, until nothing can move. `notice` gets each warning once.
pub fn run(session: &Session, options: Options, stop: &Stop, notice: &dyn Fn(&str)) -> Result<()> {
    Runner::prepare(session, options, stop, notice)?.run()
}

/// A write that, on a shared map, counts only if the remote takes it, in one push with `alongside`.
fn write_confirmed<T>(
    store: &Store,
    by: &str,
    alongside: &[RefUpdate],
    change: impl FnMut(&mut Tx) -> Result<T>,
) -> Result<T> {
    if store.is_shared() { Ok(store.confirm_or_refuse(by, alongside, change)?.0) } else { store.write(by, change) }
}
