//! Contexts and notes: what a later worker may need to know.

use super::{Selection, add};
use crate::model::record::{Context, NOTE_TAG};
use crate::ops::input::{self, Paging};
use crate::ops::prelude::*;
use crate::ops::view::ContextView;

/// Record a discovery or decision; picks of related items recall it
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AddContext {
    /// What you found or decided
    pub text: String,
    /// The item that it is about [default: the whole project]
    #[arg(long)]
    pub item: Option<String>,
    /// A word to list it by [default: discovery]
    #[arg(long)]
    pub tag: Option<String>,
}

/// Leave a short note
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AddNote {
    /// The note
    pub text: String,
    /// The item that it is about [default: the whole project]
    #[arg(long)]
    pub item: Option<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct ContextReply {
    pub context: ContextView,
}

impl Operation for AddContext {
    type Reply = ContextReply;

    fn run(self, session: &Session) -> Result<ContextReply> {
        let tag = input::line("tag", self.tag.as_deref().unwrap_or("discovery"))?.to_lowercase();
        let context = Context { tag, content: input::text("text", &self.text)?, annotation: None };
        session.write(|tx| {
            // A note is addressed to others, and a person may not push or pick for days.
            if context.tag == NOTE_TAG && session.is_person() {
                session.share_soon();
            }
            Ok(ContextReply { context: add(session, tx, self.item.as_deref(), &context)? })
        })
    }
}

impl Operation for AddNote {
    type Reply = ContextReply;

    fn run(self, session: &Session) -> Result<ContextReply> {
        AddContext { text: self.text, item: self.item, tag: Some(NOTE_TAG.to_owned()) }.run(session)
    }
}

/// List contexts, newest first
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListContexts {
    /// Only those with this tag
    #[arg(long)]
    pub tag: Option<String>,
    #[command(flatten)]
    #[serde(flatten)]
    pub selection: Selection,
}

/// List notes, newest first
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListNotes {
    #[command(flatten)]
    #[serde(flatten)]
    pub selection: Selection,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct ContextList {
    pub contexts: Vec<ContextView>,
    #[serde(flatten)]
    pub paging: Paging,
}

impl Operation for ListContexts {
    type Reply = ContextList;

    fn run(self, session: &Session) -> Result<ContextList> {
        let (contexts, paging) = session.read(|map| self.selection.list(map, self.tag.as_deref()))?;
        Ok(ContextList { contexts, paging })
    }
}

impl Operation for ListNotes {
    type Reply = ContextList;

    fn run(self, session: &Session) -> Result<ContextList> {
        ListContexts { tag: Some(NOTE_TAG.to_owned()), selection: self.selection }.run(session)
    }
}
