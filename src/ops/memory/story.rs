//! Stories: longer accounts of how and why the work went as it did.

use super::{Selection, subject_for};
use crate::model::record::{Record, RecordId, Story};
use crate::ops::input::{self, Paging};
use crate::ops::prelude::*;
use crate::ops::view::{clip, item_id, record_named};

#[derive(Debug, Serialize, JsonSchema)]
pub struct StoryView {
    pub id: RecordId,
    pub item_id: Option<String>,
    pub title: String,
    /// Only its start, in a list.
    pub text: String,
    pub worker_id: String,
    pub created_at: Timestamp,
}

impl StoryView {
    fn of(map: &Map, record: &Record) -> Result<Self> {
        let Story { title, text } = record.get().cloned().unwrap_or_default();
        let (item_id, worker_id) = (item_id(map, record.subject)?, record.by().to_owned());
        Ok(Self { id: record.id, item_id, title, text, worker_id, created_at: record.at() })
    }
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct StoryReply {
    pub story: StoryView,
}

/// Write down a longer account
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AddStory {
    /// What it is about, in one line
    pub title: String,
    /// The story, in Markdown
    #[arg(long, default_value_t, hide_default_value = true, allow_hyphen_values = true)]
    pub text: String,
    /// The item that it is about [default: the whole project]
    #[arg(long)]
    pub item: Option<String>,
}

impl Operation for AddStory {
    type Reply = StoryReply;

    fn run(self, session: &Session) -> Result<StoryReply> {
        let story = Story { title: input::line("title", &self.title)?, text: input::text("text", &self.text)? };
        session.write(|tx| {
            let subject = subject_for(session, tx, self.item.as_deref())?;
            let (id, Story { title, text }) = (tx.put(subject, story.clone())?, story.clone());
            let (item_id, worker_id) = (item_id(tx, subject)?, tx.by().to_owned());
            Ok(StoryReply { story: StoryView { id, item_id, title, text, worker_id, created_at: tx.now() } })
        })
    }
}

/// Read a story
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ShowStory {
    /// Its id, or the start of it
    pub id: String,
}

impl Operation for ShowStory {
    type Reply = StoryReply;

    fn run(self, session: &Session) -> Result<StoryReply> {
        session.read(|map| Ok(StoryReply { story: StoryView::of(map, &record_named::<Story>(map, &self.id)?)? }))
    }
}

/// List stories, newest first
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListStories {
    #[command(flatten)]
    #[serde(flatten)]
    pub selection: Selection,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct StoryList {
    pub stories: Vec<StoryView>,
    #[serde(flatten)]
    pub paging: Paging,
}

impl Operation for ListStories {
    type Reply = StoryList;

    fn run(self, session: &Session) -> Result<StoryList> {
        session.read(|map| {
            let (records, paging) = self.selection.records::<Story>(map, None)?;
            let short = |record| StoryView::of(map, record).map(|it| StoryView { text: clip(&it.text, 200), ..it });
            Ok(StoryList { stories: records.iter().map(short).collect::<Result<_>>()?, paging })
        })
    }
}
