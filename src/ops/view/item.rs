//! Items and their links, as replies show them.

use std::collections::HashMap;

use super::{PROJECT_ID, clip, clip_name};
use crate::model::outcome::{Assign, State};
use crate::model::record::{Area, Plan, Relation, Subject};
use crate::model::{Day, Person};
use crate::ops::outcome::WorkItem;
use crate::ops::prelude::*;
use crate::store::now;

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct ItemView {
    pub id: String,
    pub title: String,
    pub description: String,
    pub status: Status,
    /// While a runner holds it: the state of its change, which says more than `status`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub change_state: Option<State>,
    pub priority: i32,
    pub work_type: String,
    pub project_id: &'static str,
    pub plan_id: Option<String>,
    pub plan_path: Option<String>,
    pub parent_item_id: Option<String>,
    /// On a review: the item under review.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reviews: Option<String>,
    /// On a fix: the item that a review found fault with.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fixes: Option<String>,
    pub worker_id: Option<String>,
    /// The git name of the person whose worker that is, or else its id.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub worker_name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub assignee: Option<Person>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub due: Option<Day>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deferred_until: Option<Timestamp>,
    pub labels: Vec<String>,
    pub refs: Vec<String>,
    /// The forge's issues that its landing closes.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub closes: Vec<String>,
    pub files: Vec<String>,
    /// Its id in the list that it was imported from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub imported_id: Option<String>,
    /// The commit that holds its work.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct ItemReply {
    pub item: ItemView,
}

/// The id and the path of each plan met so far.
type Plans = HashMap<Key, (String, Option<String>)>;

impl ItemView {
    pub fn of(map: &Map, entry: &MapItem) -> Result<Self> {
        Self::among(map, entry.clone(), &mut Plans::new())
    }

    /// The item as it is now, which in a transaction includes what has been put.
    pub fn at(map: &Map, key: Key) -> Result<Self> {
        Self::among(map, map.get(key)?, &mut Plans::new())
    }

    pub fn list(map: &Map, entries: Vec<MapItem>) -> Result<Vec<Self>> {
        let mut plans = Plans::new();
        entries.into_iter().map(|entry| Self::among(map, entry, &mut plans)).collect()
    }

    pub fn of_keys(map: &Map, keys: impl IntoIterator<Item = Key>) -> Result<Vec<Self>> {
        Self::list(map, map.entries(keys)?)
    }

    fn among(map: &Map, entry: MapItem, plans: &mut Plans) -> Result<Self> {
        let (id, work_type, status) = (entry.id(), entry.spec.work_type().to_owned(), entry.status);
        let (item, spec) = (&entry.item, &entry.item.spec);
        if let Some(key) = spec.plan.filter(|key| !plans.contains_key(key)) {
            let history = map.history(Subject::new(Area::Plans, key))?;
            let named = history.latest::<Plan>().map(|(_, plan)| (key.id(&plan.title), Some(plan.path(key))));
            plans.insert(key, named.unwrap_or_else(|| (key.to_string(), None)));
        }
        let (plan_id, plan_path) = spec.plan.map(|key| plans[&key].clone()).unzip();
        Ok(Self {
            id,
            status,
            change_state: change_state(map, &entry)?,
            work_type,
            priority: spec.priority,
            project_id: PROJECT_ID,
            plan_id,
            plan_path: plan_path.flatten(),
            parent_item_id: spec.parent.map(|key| map.id(key)).transpose()?,
            reviews: spec.reviews.map(|key| map.id(key)).transpose()?,
            fixes: spec.fixes.map(|key| map.id(key)).transpose()?,
            worker_id: item.worker().map(str::to_owned),
            worker_name: item.worker_name().map(str::to_owned),
            assignee: spec.assignee.clone(),
            due: spec.due,
            deferred_until: spec.deferred_until,
            created_at: item.created,
            updated_at: item.updated,
            commit: entry.item.commit,
            title: entry.item.spec.title,
            description: entry.item.spec.description,
            labels: entry.item.spec.labels,
            refs: entry.item.spec.refs,
            closes: entry.item.spec.closes,
            files: entry.item.spec.files,
            imported_id: entry.item.spec.alias,
        })
    }

    /// Its status, or the state of its change while a runner holds it.
    pub fn status_word(&self) -> String {
        status_word(self.status, self.change_state)
    }

    /// The end of its id, which names it just as well.
    pub fn key(&self) -> &str {
        self.id.rsplit('-').next().unwrap_or(&self.id)
    }

    /// Cut down, for an item that a reply only mentions.
    pub fn abridged(self) -> Self {
        Self {
            title: clip(&self.title, 160),
            description: clip(&self.description, 200),
            work_type: clip_name(&self.work_type),
            worker_id: self.worker_id.as_deref().map(clip_name),
            worker_name: self.worker_name.as_deref().map(clip_name),
            assignee: self.assignee.as_ref().and_then(|it| Person::named(&clip_name(&it.to_string()))),
            imported_id: self.imported_id.as_deref().map(clip_name),
            commit: self.commit.as_deref().map(clip_name),
            labels: Vec::new(),
            refs: Vec::new(),
            closes: Vec::new(),
            files: Vec::new(),
            ..self
        }
    }
}

pub fn status_word(status: Status, change_state: Option<State>) -> String {
    change_state.map_or(status.to_string(), |state| state.label().to_lowercase())
}

/// `None` unless a runner holds the item. A list asks no lock, so it takes a runner with a fresh lease to be alive.
fn change_state(map: &Map, entry: &MapItem) -> Result<Option<State>> {
    if !entry.status.is_held() || map.count_records(&RecordFilter::of::<Assign>().on(entry.key))? == 0 {
        return Ok(None);
    }
    let (work_item, now) = (WorkItem::of(map, entry.clone())?, now());
    if work_item.is_picked_by_hand() {
        return Ok(None);
    }
    let is_claimed = work_item.change.lease(entry.hold.as_ref()).is_some_and(|lease| !lease.has_run_out(now));
    Ok(Some(work_item.progress_if(is_claimed, map, now)?.state))
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
pub struct LinkView {
    pub from: String,
    /// `blocks`, `related` or `reviews`.
    pub kind: &'static str,
    pub to: String,
}

impl LinkView {
    pub const REVIEWS: &str = "reviews";

    pub fn new(map: &Map, from: Key, kind: &'static str, to: Key) -> Result<Self> {
        Ok(Self { from: map.id(from)?, kind, to: map.id(to)? })
    }

    /// The links to an item.
    pub fn incoming(map: &Map, entry: &MapItem, most: usize) -> Result<Vec<Self>> {
        let mut links = Vec::new();
        for (relation, sources) in [(Relation::Blocks, &entry.spec.after), (Relation::Related, &entry.spec.related)] {
            for source in sources.iter().take(most) {
                if map.status(*source)?.is_some() {
                    links.push(Self::new(map, *source, relation.word(), entry.key)?);
                }
            }
        }
        Ok(links)
    }

    /// The links to and from an item, with up to `most` of each sort.
    pub fn around(map: &Map, entry: &MapItem, most: usize) -> Result<Vec<Self>> {
        let mut links = Self::incoming(map, entry, most)?;
        for relation in Relation::ALL {
            for target in map.linked_from(entry.key, *relation, Some(most))? {
                links.push(Self::new(map, entry.key, relation.word(), target)?);
            }
        }
        links.extend(entry.spec.reviews.map(|target| Self::new(map, entry.key, Self::REVIEWS, target)).transpose()?);
        for review in map.rows(&ItemFilter { reviews: Some(entry.key), limit: Some(most), ..Default::default() })? {
            links.push(Self { from: review.id, kind: Self::REVIEWS, to: entry.id() });
        }
        Ok(links)
    }
}

/// An item that a reply only names.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Brief {
    pub id: String,
    pub title: String,
    pub work_type: String,
    pub status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub change_state: Option<State>,
}

impl Brief {
    pub fn of(entry: &MapItem) -> Self {
        let (title, work_type) = (clip(&entry.spec.title, 160), clip_name(entry.spec.work_type()));
        Self { id: entry.id(), title, work_type, status: entry.status, change_state: None }
    }

    /// For a list that may have items which a runner holds.
    pub fn with_change_state(map: &Map, entry: &MapItem) -> Result<Self> {
        Ok(Self { change_state: change_state(map, entry)?, ..Self::of(entry) })
    }
}

/// What a change has made ready.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Unlocked {
    /// The first twenty.
    pub unlocked: Vec<Brief>,
    pub unlocked_total: usize,
}

impl Unlocked {
    pub fn by(tx: &Tx) -> Result<Self> {
        let keys = tx.made_ready()?;
        let unlocked = tx.entries(keys.iter().copied().take(20))?.iter().map(Brief::of).collect();
        Ok(Self { unlocked, unlocked_total: keys.len() })
    }
}
