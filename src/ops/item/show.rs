//! Reading items.

use crate::model::outcome::{Utterance, conversation};
use crate::model::record::{COMMENT_TAG, Context, Log, NOTE_TAG};
use crate::ops::input::DEFAULT_LIMIT;
use crate::ops::outcome::{ChangeView, WorkItem};
use crate::ops::prelude::*;
use crate::ops::verdict::Verdict;
use crate::ops::view::{Brief, ContextView, ItemDetails, ItemView, LinkView, LogView};
use crate::ops::work::Work;
use crate::ops::{memory, rules};

const MAX_COMMENTS: usize = 20;

/// Show an item, its comments and what it waits for
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ShowItem {
    /// Its id, the start of its id or key, or its id in an imported list
    pub item: String,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Shown {
    pub item: ItemView,
    /// Unfinished blockers of its own and of its ancestors. This list and the next two stop at 50.
    pub waits_for: Vec<Brief>,
    pub children: Vec<Brief>,
    pub links: Vec<LinkView>,
    #[serde(flatten)]
    pub state: ItemDetails,
    /// The approvals that stand, the last review and the last `land`, each with the commit that it judged.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub verdicts: Vec<Verdict>,
    /// While a runner holds it: where its change stands.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub change: Option<ChangeView>,
    /// Its last twenty notes and imported comments, newest first. A trace has them among its contexts instead.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub comments: Option<Vec<ContextView>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub comments_total: Option<usize>,
}

impl Shown {
    fn of(session: &Session, map: &Map, entry: &MapItem) -> Result<Self> {
        let blockers = map.entries(rules::waits_for(map, entry)?.into_iter().take(DEFAULT_LIMIT))?;
        let children = ItemFilter { parent: Some(entry.key), limit: Some(DEFAULT_LIMIT), ..Default::default() };
        let briefs = |entries: &[MapItem]| -> Result<Vec<_>> {
            entries.iter().map(|entry| Brief::with_change_state(map, entry)).collect()
        };
        let (item, work_item) = (ItemView::of(map, entry)?, WorkItem::of(map, entry.clone())?);
        let change = item.change_state.map(|_| ChangeView::of(map, &session.state_dirs()?, &work_item)).transpose()?;
        Ok(Self {
            item: ItemView { change_state: change.as_ref().map(|change| change.state), ..item },
            change,
            comments: None,
            comments_total: None,
            verdicts: Verdict::all(map, &work_item, &Work::of(map, &work_item)?)?,
            waits_for: briefs(&blockers)?,
            children: briefs(&map.list(&children)?)?,
            links: LinkView::around(map, entry, DEFAULT_LIMIT)?,
            state: ItemDetails::of(map, entry)?,
        })
    }
}

impl Operation for ShowItem {
    type Reply = Shown;

    fn run(self, session: &Session) -> Result<Shown> {
        session.read(|map| {
            let entry = session.find(map, &self.item)?;
            let (mut comments, mut total) = (Vec::new(), 0);
            for tag in [NOTE_TAG, COMMENT_TAG] {
                let filter = RecordFilter { tag: Some(tag.to_owned()), ..RecordFilter::of::<Context>().on(entry.key) };
                total += map.count_records(&filter)?;
                comments.push(map.records(&filter.at_most(MAX_COMMENTS))?);
            }
            let is_mixed = comments.iter().all(|records| !records.is_empty());
            let mut comments = comments.concat();
            if is_mixed {
                comments.sort_by_key(|record| std::cmp::Reverse(record.at()));
                comments.truncate(MAX_COMMENTS);
            }
            Ok(Shown {
                comments_total: Some(total),
                comments: Some(ContextView::list(map, &comments)?),
                ..Shown::of(session, map, &entry)?
            })
        })
    }
}

/// Show an item with its logs, its contexts and what was said of its change
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TraceItem {
    /// The item to trace
    pub item: String,
    /// Show at most this many of the latest of each [default: 50]
    #[arg(long, value_name = "N")]
    pub limit: Option<usize>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Trace {
    #[serde(flatten)]
    pub shown: Shown,
    /// Newest first, as are the contexts.
    pub logs: Vec<LogView>,
    pub logs_total: usize,
    pub contexts: Vec<ContextView>,
    pub contexts_total: usize,
    /// Questions, answers, findings and the maker's replies, oldest first.
    pub conversation: Vec<Utterance>,
    pub conversation_total: usize,
}

impl Operation for TraceItem {
    type Reply = Trace;

    fn run(self, session: &Session) -> Result<Trace> {
        session.read(|map| {
            let (entry, most) = (session.find(map, &self.item)?, self.limit.unwrap_or(DEFAULT_LIMIT));
            let rolled_up = Vec::from_iter(memory::roll_up_log(map, &entry)?);
            let mut said = conversation(&map.history(entry.key)?, &[]);
            Ok(Trace {
                conversation_total: said.len(),
                conversation: said.split_off(said.len().saturating_sub(most)),
                shown: Shown::of(session, map, &entry)?,
                logs_total: rolled_up.len() + map.count_records(&RecordFilter::of::<Log>().on(entry.key))?,
                logs: [rolled_up, LogView::latest(map, entry.key, most)?].concat(),
                contexts: ContextView::latest(map, entry.key, most)?,
                contexts_total: map.count_records(&RecordFilter::of::<Context>().on(entry.key))?,
            })
        })
    }
}
