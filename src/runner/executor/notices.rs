//! Telling people what troubles a runner: once on its terminal, and in the inbox for as long as it is held up.

use std::collections::HashSet;

use crate::error::Error;
use crate::ops::outcome::note_held_up;
use crate::workspace::StateDirs;

pub struct Notices<'a> {
    print: &'a dyn Fn(&str),
    printed: HashSet<String>,
    state_dirs: StateDirs,
    /// `None` until this runner has said either way.
    held_up: Option<Option<Error>>,
}

impl<'a> Notices<'a> {
    pub fn new(state_dirs: &StateDirs, print: &'a dyn Fn(&str)) -> Self {
        Self { print, printed: HashSet::new(), state_dirs: state_dirs.clone(), held_up: None }
    }

    pub fn warn(&mut self, text: String) {
        if self.printed.insert(text.clone()) {
            tracing::warn!("{text}");
            (self.print)(&text);
        }
    }

    pub fn set_held_up(&mut self, trouble: Option<&Error>) {
        if self.held_up.as_ref().map(Option::as_ref) != Some(trouble) {
            if self.held_up.replace(trouble.cloned()).flatten().is_some() && trouble.is_none() {
                tracing::info!("the runner is no longer held up");
            }
            if let Err(error) = note_held_up(&self.state_dirs, trouble) {
                self.warn(format!("The inbox cannot say what holds this runner up: {error}"));
            }
        }
    }
}
