//! Stories: longer accounts of how and why the work went as it did.

use super::{Selection, add};
use crate::model::record::Story;
use crate::ops::input::{self, Paging};
use crate::ops::prelude::*;
use crate::ops::view::StoryView;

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
        Ok(StoryReply { story: session.write(|tx| add(session, tx, self.item.as_deref(), &story))? })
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
        Ok(StoryReply { story: session.read(|map| StoryView::find(map, &self.id))? })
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
        let (stories, paging) = session.read(|map| self.selection.list(map, None))?;
        Ok(StoryList { stories, paging })
    }
}
