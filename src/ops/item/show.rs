//! Reading items.

use crate::model::record::{Context, Log};
use crate::ops::input::{self, DEFAULT_LIMIT, Page, Paging};
use crate::ops::prelude::*;
use crate::ops::view::{Brief, ContextView, ItemView, LinkView, LogView, State};
use crate::ops::{memory, rules};

/// Show an item, and what it waits for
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
    pub state: State,
}

impl Shown {
    fn of(map: &Map, entry: &MapItem) -> Result<Self> {
        let blockers = map.entries(rules::waits_for(map, entry)?.into_iter().take(DEFAULT_LIMIT))?;
        let children = ItemFilter { parent: Some(entry.key), limit: Some(DEFAULT_LIMIT), ..Default::default() };
        Ok(Self {
            item: ItemView::of(map, entry)?,
            waits_for: blockers.iter().map(Brief::of).collect(),
            children: map.list(&children)?.iter().map(Brief::of).collect(),
            links: LinkView::around(map, entry, DEFAULT_LIMIT)?,
            state: State::of(map, entry)?,
        })
    }
}

impl Operation for ShowItem {
    type Reply = Shown;

    fn run(self, session: &Session) -> Result<Shown> {
        session.read(|map| Shown::of(map, &session.find(map, &self.item)?))
    }
}

/// Show an item with its logs and contexts
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TraceItem {
    /// The item to trace
    pub item: String,
    /// Show at most this many of the latest logs, and of contexts [default: 50]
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
}

impl Operation for TraceItem {
    type Reply = Trace;

    fn run(self, session: &Session) -> Result<Trace> {
        session.read(|map| {
            let (entry, most) = (session.find(map, &self.item)?, self.limit.unwrap_or(DEFAULT_LIMIT));
            let rolled_up = Vec::from_iter(memory::roll_up_log(map, &entry)?);
            Ok(Trace {
                shown: Shown::of(map, &entry)?,
                logs_total: rolled_up.len() + map.count_records(&RecordFilter::of::<Log>().on(entry.key))?,
                logs: [rolled_up, LogView::latest(map, entry.key, most)?].concat(),
                contexts: ContextView::latest(map, entry.key, most)?,
                contexts_total: map.count_records(&RecordFilter::of::<Context>().on(entry.key))?,
            })
        })
    }
}

/// List items, in the order that they would be picked
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ListItems {
    /// Only these statuses; repeat it or use commas
    #[arg(long, value_delimiter = ',')]
    pub status: Vec<Status>,
    /// Leave out closed and cancelled items
    #[arg(long, conflicts_with = "status")]
    pub open: bool,
    /// Only this kind of work
    #[arg(long, value_name = "TYPE")]
    pub work_type: Option<String>,
    /// Only the items of this plan or outcome
    #[arg(long)]
    pub plan: Option<String>,
    /// Only the children of this item
    #[arg(long, value_name = "ITEM")]
    pub parent: Option<String>,
    /// Only items with this label
    #[arg(long)]
    pub label: Option<String>,
    /// Only items that this worker picked
    #[arg(long)]
    pub worker: Option<String>,
    #[command(flatten)]
    #[serde(flatten)]
    pub page: Page,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct ItemList {
    pub items: Vec<ItemView>,
    #[serde(flatten)]
    pub paging: Paging,
}

impl Operation for ListItems {
    type Reply = ItemList;

    fn run(self, session: &Session) -> Result<ItemList> {
        session.read(|map| {
            let filter = ItemFilter {
                work_type: self.work_type.as_deref().map(str::to_lowercase),
                plan: input::optional_plan(map, self.plan.as_deref())?,
                parent: self.parent.as_deref().map(|name| map.find(name)).transpose()?.map(|parent| parent.key),
                label: self.label.clone(),
                worker: self.worker.clone(),
                ..if self.open { ItemFilter::unsettled() } else { ItemFilter::with_status(&self.status) }
            };
            let (entries, paging) = self.page.of_items(map, filter)?;
            Ok(ItemList { items: ItemView::list(map, entries)?, paging })
        })
    }
}
