//! What workers leave for each other: logs, contexts, notes, stories and artifacts.

mod artifact;
mod context;
mod log;
mod story;

pub use artifact::{AddArtifact, ArtifactList, ArtifactReply, ListArtifacts, ShowArtifact};
pub use context::{AddContext, AddNote, ContextList, ContextReply, ListContexts, ListNotes, put_context};
pub use log::{AddLog, Evidence, ListLogs, LogList, LogReply, put_log, roll_up_log, tie_commit};
pub use story::{AddStory, ListStories, ShowStory, StoryList, StoryReply, StoryView};

use super::input::{Page, Paging};
use super::pick;
use super::prelude::*;
use crate::model::record::{Area, Kind, Record, Subject};
use crate::store::random_key;

/// Where a new piece of memory goes: on the named item, for which it is a sign of life, or in the journal.
fn subject_for(session: &Session, tx: &mut Tx, item: Option<&str>) -> Result<Subject> {
    let Some(name) = item else { return Ok(Subject::new(Area::Journal, random_key()?)) };
    let entry = session.find(tx, name)?;
    pick::touch(session, tx, &entry)?;
    Ok(entry.key.into())
}

/// Which memory to list. Lists come newest first.
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
pub struct Selection {
    /// Only those of this item
    #[arg(long)]
    pub item: Option<String>,
    #[command(flatten)]
    #[serde(flatten)]
    pub page: Page,
}

impl Selection {
    fn records<T: Kind>(&self, map: &Map, tag: Option<&str>) -> Result<(Vec<Record>, Paging)> {
        let subject = self.item.as_deref().map(|name| map.find(name)).transpose()?.map(|entry| entry.key.into());
        self.page.of_records(map, RecordFilter { subject, tag: tag.map(str::to_lowercase), ..RecordFilter::of::<T>() })
    }
}
