//! What has happened since a cursor. A cursor is a commit of the map, so it also covers what a merge brings late.

use super::events::Event;
use super::prelude::*;
use crate::git::parse_oid;

pub struct Feed {
    /// Where to carry on from.
    pub cursor: String,
    /// Oldest first. `None` if this clone does not have the commit that was given, or no longer has.
    pub events: Option<Vec<Event>>,
}

/// Without a cursor, it starts from now.
pub fn since(session: &Session, cursor: Option<&str>) -> Result<Feed> {
    session.read(|map| {
        let tip = map.tip()?.ok_or_else(|| Error::not_found("this repository has no map").hint("init"))?;
        let from = cursor.map_or(Some(tip), parse_oid).filter(|from| from.kind() == tip.kind());
        let Some(Ok(files)) = from.map(|from| session.store.files_between(Some(from), tip)) else {
            return Ok(Feed { cursor: tip.to_string(), events: None });
        };
        let mut records: Vec<_> = files.iter().filter_map(|file| file.read().ok()).collect();
        records.sort_by_key(|record| (record.at(), record.header.seq));
        let events = records.iter().map(|record| Event::of(map, record)).collect::<Result<_>>()?;
        Ok(Feed { cursor: tip.to_string(), events: Some(events) })
    })
}
