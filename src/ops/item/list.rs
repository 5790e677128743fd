//! Listing items.

use serde::Deserializer;

use crate::ops::input::{self, Page, Paging};
use crate::ops::prelude::*;
use crate::ops::view::ItemView;
use crate::store::{Sort, calendar, now};

/// So many of the items that have the words are sorted and paged.
const MAX_FOUND: usize = 1000;

/// List items, in the order that they would be picked
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ListItems {
    /// Only items with all of these words in their title, description, labels or files
    #[serde(deserialize_with = "one_or_many")]
    pub words: Vec<String>,
    /// Only these statuses; repeat it or use commas
    #[arg(skip)]
    pub status: Vec<Status>,
    /// Only these statuses, or `open`; repeat it or use commas. `ready` leaves out what is deferred
    #[arg(id = "status", long = "status", value_name = "STATUS", value_delimiter = ',', value_parser = statuses)]
    #[serde(skip)]
    pub status_words: Vec<Statuses>,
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
    /// Only items with this label; repeat it or use commas to ask for several
    #[arg(short, long)]
    #[serde(deserialize_with = "one_or_many")]
    pub label: Vec<String>,
    /// Only this person's items
    #[arg(long, value_name = "WHO")]
    pub assignee: Option<String>,
    /// Only your items
    #[arg(long, conflicts_with = "assignee")]
    pub mine: bool,
    /// Only items whose due day has passed
    #[arg(long)]
    pub overdue: bool,
    /// Only items that this worker picked
    #[arg(long)]
    pub worker: Option<String>,
    /// The order: priority, created (newest first), age (oldest first), updated or due [default: priority]
    #[arg(long, value_name = "KEY")]
    pub sort: Option<Sort>,
    #[command(flatten)]
    #[serde(flatten)]
    pub page: Page,
}

/// What one word on the command line stands for.
type Statuses = Vec<Status>;

fn statuses(word: &str) -> Result<Statuses, String> {
    match &*word.trim().to_lowercase() {
        "open" => Ok(ItemFilter::unsettled().statuses),
        word => word.parse().map(|status| vec![status]),
    }
}

/// Commas separate labels, unless an imported label has them in it.
fn labels(map: &Map, given: &[String]) -> Result<Vec<String>> {
    let mut labels = Vec::new();
    for text in given {
        let whole = ItemFilter { labels: vec![text.trim().to_owned()], ..ItemFilter::default() };
        let is_one = text.contains(',') && map.counts_where(&whole)?.total > 0;
        labels.extend(if is_one { whole.labels } else { input::list(&whole.labels) });
    }
    Ok(labels)
}

fn one_or_many<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a string or a list of strings")]
    enum Given {
        One(Option<String>),
        Many(Vec<String>),
    }
    Ok(match Given::deserialize(deserializer)? {
        Given::One(one) => Vec::from_iter(one),
        Given::Many(many) => many,
    })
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
        let (parent, words) = (input::optional(self.parent.as_deref()), self.words.join(" "));
        let assignee = if self.mine { "me" } else { self.assignee.as_deref().unwrap_or_default() };
        let statuses = [self.status.clone(), self.status_words.concat()].concat();
        let is_for_work =
            statuses.contains(&Status::Ready) && !self.open && self.status_words.iter().all(|it| it.len() == 1);
        session.read(|map| {
            let mut filter = ItemFilter {
                work_type: self.work_type.as_deref().map(str::to_lowercase),
                plan: input::optional_plan(map, self.plan.as_deref())?,
                parent: parent.as_deref().map(|name| map.find(name)).transpose()?.map(|parent| parent.key),
                labels: labels(map, &self.label)?,
                except: if is_for_work { map.deferred(now())? } else { Vec::new() },
                assignees: session.assignee_keys(map, assignee)?,
                due_before: self.overdue.then(|| calendar().today()),
                worker: self.worker.clone(),
                sort: self.sort.unwrap_or(if self.overdue { Sort::Due } else { Sort::Priority }),
                ..if self.open { ItemFilter::unsettled() } else { ItemFilter::with_status(&statuses) }
            };
            if !words.trim().is_empty() {
                let mut found = map.items_with(&words, &filter, MAX_FOUND + 1)?;
                if found.len() > MAX_FOUND {
                    found.pop();
                    session.notice(format!("more items have these words; this list is of the {MAX_FOUND} latest"));
                }
                filter = ItemFilter { among: Some(found), sort: filter.sort, ..ItemFilter::default() };
            }
            let (entries, paging) = self.page.of_items(map, filter)?;
            Ok(ItemList { items: ItemView::list(map, entries)?, paging })
        })
    }
}
