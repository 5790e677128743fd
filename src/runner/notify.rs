//! Telling the user's `planr.notify` command that something has landed or needs a person.

use std::time::Duration;

use serde::Serialize;

use super::RunnerConfig;
use super::process::Process;
use crate::error::{Error, Result, command};
use crate::model::Key;
use crate::model::outcome::State;
use crate::ops::outcome::WorkItem;
use crate::store::{Map, now};
use crate::workspace::StateDirs;

const TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Clone, Debug, Serialize)]
pub struct Notification {
    pub event: State,
    /// The item's id, or the outcome's.
    pub id: String,
    pub title: String,
    pub detail: String,
    pub command: Option<String>,
}

impl Notification {
    /// `None` unless the item has landed or waits for a person.
    pub fn read(map: &Map, state_dirs: &StateDirs, key: Key) -> Result<Option<Self>> {
        let work_item = WorkItem::load(map, key)?;
        let progress = work_item.progress(map, state_dirs, now())?;
        Ok((progress.state.waits_for_a_person() || progress.state == State::Landed).then(|| Self {
            event: progress.state,
            id: work_item.entry.id(),
            title: work_item.entry.spec.title.clone(),
            detail: progress.detail,
            command: progress.answer.map(command),
        }))
    }

    /// The text goes in as JSON on standard input, and never into the command line.
    pub fn send(&self, config: &RunnerConfig) -> Result<()> {
        let Some(line) = &config.notify else { return Ok(()) };
        let (json, dir) =
            (serde_json::to_string(self)? + "\n", config.checkout.clone().unwrap_or_else(std::env::temp_dir));
        let finished = Process::shell(line, dir).stdin(&json).timeout(TIMEOUT).run()?;
        if finished.passed() {
            return Ok(());
        }
        Err(Error::bad_request(format!("planr.notify {}: {}", finished.exit, finished.tail.trim())))
    }
}
