//! What follows a change's end, and holds up no other: notes, notifications and tidying.

use std::thread;

use super::{Event, Runner};
use crate::error::{Error, Result};
use crate::git::parse_oid;
use crate::model::Key;
use crate::runner::{RunnerConfig, janitor};
use crate::workspace::Saved;

impl Runner<'_> {
    /// Work that nothing waits for, except the runner's end.
    pub(super) fn chore(&mut self, work: impl FnOnce(&RunnerConfig) -> Result<()> + Send + 'static) {
        let (config, events) = (self.config.clone(), self.events.0.clone());
        self.chores.retain(|chore| !chore.is_finished());
        self.chores.push(thread::spawn(move || {
            if let Err(error) = work(&config) {
                let _ = events.send(Event::Notice(error.message));
            }
        }));
    }

    pub(super) fn tie(&mut self, landed: &[(Key, String)]) {
        for (key, commit) in landed {
            if let Some(Err(error)) = parse_oid(commit).map(|commit| self.store.tie(commit, *key)) {
                self.warn(format!("A landed commit has no note: {error}"));
            }
        }
    }

    /// Clears up after changes that ended while no runner was here.
    pub(super) fn sweep(&mut self) {
        let tip = self.target.tip;
        self.chore(move |config| Saved::adopt_refs(&config.repo()?, &config.state_dirs, tip));
        self.tidy(janitor::keys_with_remains(self.repo, &self.config.state_dirs));
    }

    pub(super) fn tidy(&mut self, keys: Vec<Key>) {
        // A job that is still ending has the worktree.
        let (later, keys): (Vec<_>, Vec<_>) = keys.into_iter().partition(|key| self.running.contains_key(key));
        self.known.extend(later);
        if keys.is_empty() {
            return;
        }
        for key in &keys {
            self.timers.not_before.remove(key);
            self.timers.next_look.remove(key);
            self.timers.compared.remove(key);
        }
        let remains = self.store.read(|map| janitor::remains(map, &keys));
        let (target, forge) = (self.target.clone(), self.forge.clone());
        self.chore(move |config| {
            let janitor = janitor::Janitor { config, repo: &config.repo()?, target: &target, forge: forge.as_deref() };
            remains?
                .iter()
                .try_for_each(|remains| janitor.after_end(remains))
                .map_err(|error: Error| error.during("cannot tidy up"))
        });
    }
}
