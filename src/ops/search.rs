//! Ranked search of items and all that is remembered about them.

use super::input;
use super::prelude::*;
use super::view::{clip, item_id};
use crate::store::Hit;

/// Search items, logs, contexts, stories and artifacts, best match first
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Search {
    /// Words that must all be there
    pub query: String,
    /// Show at most this many [default: 20]
    #[arg(short = 'n', long, value_name = "N")]
    pub limit: Option<usize>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Results {
    pub results: Vec<Match>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Match {
    /// `item`, or a kind of memory.
    #[serde(rename = "type")]
    pub kind: &'static str,
    pub id: String,
    pub item_id: Option<String>,
    pub status: Option<Status>,
    pub title: String,
    /// The first line that has one of the words.
    pub text: String,
    pub score: f64,
}

impl Operation for Search {
    type Reply = Results;

    fn run(self, session: &Session) -> Result<Results> {
        let query = input::text("query", &self.query)?.to_lowercase();
        session.read(|map| {
            let hits = map.search(&query, self.limit.unwrap_or(20))?;
            Ok(Results { results: hits.iter().map(|hit| Match::of(map, hit, &query)).collect::<Result<_>>()? })
        })
    }
}

impl Match {
    fn of(map: &Map, Hit { subject, memory, score }: &Hit, query: &str) -> Result<Self> {
        let item_id = item_id(map, *subject)?;
        let entry = map.entry(subject.key)?.filter(|_| item_id.is_some());
        let spec = entry.as_ref().map(|entry| entry.spec.clone()).unwrap_or_default();
        let (kind, id, title, text) = match memory.as_ref().and_then(|record| Some((record, record.body.searchable()?)))
        {
            Some((record, (title, text))) => {
                let title = if title.is_empty() { &spec.title } else { title };
                (record.body.kind(), record.id.to_string(), title.to_owned(), text)
            }
            None => ("item", item_id.clone().unwrap_or_default(), spec.title, spec.description),
        };
        let has_word = |line: &&str| query.split_whitespace().any(|word| line.to_lowercase().contains(word));
        let line = text.lines().find(has_word).or(text.lines().next()).unwrap_or_default();
        let (title, text, status) = (clip(&title, 160), clip(line.trim(), 240), entry.map(|entry| entry.status));
        Ok(Self { kind, id, item_id, status, title, text, score: *score })
    }
}
