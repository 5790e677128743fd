//! Continuing a maker's conversation with its program, so that a later turn need not read the repository again.
//!
//! What names a conversation is kept beside the item's turns on this machine, and never in the map.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::Program;
use crate::model::Key;
use crate::runner::agent::prompt::{self, Reply};
use crate::runner::agent::{Ending, Role, Task, Turn, TurnReport};
use crate::whole_file;

#[derive(Serialize, Deserialize)]
pub struct Conversation {
    /// Stands for the agent's setting and the checkout. With another of either, it is not continued.
    owner: Key,
    pub id: String,
    /// The running total that its program last gave, if it gives one.
    pub spent: Spent,
    /// The parts of the packet that finished turns were given. `None` until one has finished, since a program may
    /// lose a turn that is interrupted.
    told: Option<BTreeSet<Key>>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Spent {
    pub cost_usd: f64,
    pub tokens: u64,
}

/// What a program's output has shown of its conversation.
#[derive(Default)]
pub struct Seen {
    pub id: Option<String>,
    /// Whether the model has said or done anything.
    pub has_replied: bool,
    pub total: Option<Spent>,
}

impl Program<'_> {
    /// Only a maker's turns are continued. Every other role starts afresh, and so knows nothing of them.
    pub fn run(&self, turn: &Turn) -> Result<TurnReport> {
        if turn.task.role != Role::Maker {
            return Ok(self.call(turn, prompt::write(turn, Reply::LastMessage)?, None)?.0);
        }
        let owner = Key::derived(&[self.variables, self.path, self.options, &turn.checkout.to_string_lossy()]);
        if let Some(earlier) = Conversation::read(turn).filter(|earlier| earlier.owner == owner) {
            let prompt = match &earlier.told {
                Some(told) => prompt::write_resumed(&news(turn.task, told)),
                None => prompt::write(turn, Reply::LastMessage)?,
            };
            let (report, seen) = self.call(turn, prompt, Some(&earlier))?;
            // The programs word a missing conversation differently, but each then fails before its model replies.
            if seen.has_replied || !matches!(report.ending, Ending::Crashed { .. } | Ending::Nonsense { .. }) {
                return earlier.keep(turn, seen, report);
            }
            turn.prepare()?;
        }
        let (report, seen) = self.call(turn, prompt::write(turn, Reply::LastMessage)?, None)?;
        Conversation { owner, id: String::new(), spent: Spent::default(), told: None }.keep(turn, seen, report)
    }
}

impl Conversation {
    fn file(turn: &Turn) -> PathBuf {
        turn.scratch.join("conversation.json")
    }

    fn read(turn: &Turn) -> Option<Self> {
        serde_json::from_slice(&fs::read(Self::file(turn)).ok()?).ok().filter(|it: &Self| is_id(&it.id))
    }

    /// Notes the turn for the next one. After a crash that one starts afresh, as the conversation may be the cause.
    fn keep(mut self, turn: &Turn, seen: Seen, report: TurnReport) -> Result<TurnReport> {
        self.id = seen.id.unwrap_or(self.id);
        self.spent = seen.total.unwrap_or(self.spent);
        match report.ending {
            Ending::Made { .. } => {
                let (said, known) = (turn.task.conversation.iter(), turn.task.context.iter());
                self.told.get_or_insert_default().extend(said.map(fingerprint).chain(known.map(fingerprint)));
            }
            Ending::Crashed { .. } => self.id.clear(),
            _ => {}
        }
        let file = Self::file(turn);
        whole_file::write(&file, &serde_json::to_string(&self)?)
            .with_context(|| format!("cannot write {}", file.display()))?;
        Ok(report)
    }
}

/// An id becomes an argument, so it must not pass for an option or a path.
fn is_id(id: &str) -> bool {
    id.starts_with(|letter: char| letter.is_ascii_alphanumeric())
        && id.len() <= 100
        && id.chars().all(|letter| letter.is_ascii_alphanumeric() || "-_".contains(letter))
}

fn fingerprint(part: &impl Serialize) -> Key {
    Key::derived(&[&serde_json::to_string(part).unwrap_or_default()])
}

/// The task without what the conversation holds already. The brief stays, since a program may have summarised it away.
fn news(task: &Task, told: &BTreeSet<Key>) -> Task {
    let mut news = task.clone();
    news.conversation.retain(|said| !told.contains(&fingerprint(said)) || task.feedback.contains(&said.text));
    news.context.retain(|fact| !told.contains(&fingerprint(fact)));
    news
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_id_is_no_option_and_no_path() {
        assert!(["ses_d0a41cc", "01a2f5bd-ef5e"].into_iter().all(super::is_id));
        assert!(!["", "--yolo", "../other", "a b", "a/b"].into_iter().any(super::is_id));
    }
}
