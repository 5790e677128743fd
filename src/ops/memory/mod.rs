//! What workers leave for each other: logs, contexts, notes, stories and artifacts.

mod artifact;
mod context;
mod log;
mod story;

pub use artifact::{AddArtifact, ArtifactList, ArtifactReply, ListArtifacts, ShowArtifact};
pub use context::{AddContext, AddNote, ContextList, ContextReply, ListContexts, ListNotes};
pub use log::{AddLog, Evidence, ListLogs, LogList, LogReply, roll_up_log, tie_commit};
pub use story::{AddStory, ListStories, ShowStory, StoryList, StoryReply};

use super::input::{Page, Paging};
use super::pick;
use super::prelude::*;
use crate::model::record::{Area, Subject};
use crate::store::random_key;

/// Puts a piece of memory on the item that the caller names, or else in the journal.
fn add<V: MemoryView>(session: &Session, tx: &mut Tx, item: Option<&str>, body: &V::Body) -> Result<V> {
    match item {
        Some(name) => add_to(session, tx, &session.find(tx, name)?, body),
        None => V::put(tx, Subject::new(Area::Journal, random_key()?), body.clone()),
    }
}

/// A write by the item's holder also renews their lease.
fn add_to<V: MemoryView>(session: &Session, tx: &mut Tx, item: &MapItem, body: &V::Body) -> Result<V> {
    pick::touch(session, tx, item)?;
    V::put(tx, item.key, body.clone())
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
    fn list<V: MemoryView>(&self, map: &Map, tag: Option<&str>) -> Result<(Vec<V>, Paging)> {
        let subject = self.item.as_deref().map(|name| map.find(name)).transpose()?.map(|entry| entry.key.into());
        let filter = RecordFilter { subject, tag: tag.map(str::to_lowercase), ..RecordFilter::of::<V::Body>() };
        let (records, paging) = self.page.of_records(map, filter)?;
        Ok((V::list(map, &records)?, paging))
    }
}
