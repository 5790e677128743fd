//! Questions and handoffs between the makers of two items. Each item's records hold its own mailbox.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::{History, Key, Timestamp};

/// After this many letters have been read, an item's maker is no longer called just to read more.
const CHATTER_LIMIT: usize = 8;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "step", rename_all = "snake_case")]
pub enum Talk {
    Received(Letter),
    Read { ids: Vec<String> },
    Replied { id: String, declined: bool, text: Option<String> },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Letter {
    pub id: String,
    pub topic: Topic,
    /// The sender's item. A person has none.
    pub from: Option<Key>,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Topic {
    Question,
    Handoff,
    /// What came back for one of the other two.
    Answer,
}

impl Topic {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Question => "question",
            Self::Handoff => "handoff",
            Self::Answer => "answer",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Delivery {
    Waiting,
    Read,
    Answered,
    TakenOn,
    Declined,
}

impl Delivery {
    pub fn label(self) -> &'static str {
        match self {
            Self::Waiting => "waiting to be read",
            Self::Read => "read",
            Self::Answered => "answered",
            Self::TakenOn => "taken on",
            Self::Declined => "declined",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mail {
    pub letter: Letter,
    pub by: String,
    pub at: Timestamp,
    pub delivery: Delivery,
    pub reply: Option<String>,
}

impl Mail {
    pub fn is_replied(&self) -> bool {
        !matches!(self.delivery, Delivery::Waiting | Delivery::Read)
    }
}

/// Oldest first.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Mailbox(pub Vec<Mail>);

impl Mailbox {
    pub fn fold(history: &History) -> Self {
        let mut mailbox = Self::default();
        history.all::<Talk>().for_each(|(record, talk)| mailbox.apply(talk, record.by(), record.at()));
        mailbox
    }

    pub fn apply(&mut self, talk: &Talk, by: &str, at: Timestamp) {
        match talk {
            Talk::Received(letter) => {
                self.0.push(Mail {
                    letter: letter.clone(),
                    by: by.into(),
                    at,
                    delivery: Delivery::Waiting,
                    reply: None,
                });
            }
            Talk::Read { ids } => {
                for mail in self.0.iter_mut().filter(|mail| !mail.is_replied() && ids.contains(&mail.letter.id)) {
                    mail.delivery = Delivery::Read;
                }
            }
            Talk::Replied { id, declined, text } => {
                if let Some(mail) = self.0.iter_mut().find(|mail| mail.letter.id == *id && !mail.is_replied()) {
                    mail.reply = text.clone();
                    mail.delivery = match mail.letter.topic {
                        _ if *declined => Delivery::Declined,
                        Topic::Handoff => Delivery::TakenOn,
                        Topic::Question | Topic::Answer => Delivery::Answered,
                    };
                }
            }
        }
    }

    pub fn unread(&self) -> impl Iterator<Item = &Mail> {
        self.0.iter().filter(|mail| mail.delivery == Delivery::Waiting)
    }

    /// What a maker is handed: all that it has not replied to, since each turn starts without memory.
    pub fn open(&self) -> impl Iterator<Item = &Mail> {
        self.0.iter().filter(|mail| !mail.is_replied())
    }

    /// Whether the maker should be called for this alone.
    pub fn calls_for_a_turn(&self) -> bool {
        let unread = self.unread().count();
        unread > 0 && self.0.len() - unread < CHATTER_LIMIT
    }
}
