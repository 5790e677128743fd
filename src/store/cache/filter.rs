//! Which items a list has and in what order, and the query that finds them.

use super::columns::{Conditions, limit, status_list};
use super::{Map, marks};
use crate::error::Result;
use crate::model::outcome::Assign;
use crate::model::record::{Decision, Kind};
use crate::model::{Day, Key, Status, Timestamp, words};

words! {
    #[derive(Default)]
    Sort {
        #[default]
        Priority = "priority",
        Created = "created",
        Age = "age",
        Updated = "updated",
        Due = "due",
    }
}

impl Sort {
    fn index_of_marks(self) -> &'static str {
        match self {
            Self::Priority => "marks_by_rank",
            Self::Created | Self::Age => "marks_by_age",
            Self::Updated => "marks_by_update",
            Self::Due => "marks_by_due",
        }
    }

    /// Each has an index on `items` and one on `marks`.
    fn columns(self) -> &'static str {
        match self {
            Self::Priority => "rank, created, position, key",
            Self::Created => "created DESC, position DESC, key DESC",
            Self::Age => "created, position, key",
            Self::Updated => "updated DESC, key DESC",
            Self::Due => "due, rank, created, position, key",
        }
    }
}

/// Someone in search of work.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Taker {
    /// The keys of the assignees that stand for them.
    pub keys: Vec<String>,
    pub now: Timestamp,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ItemFilter {
    /// Empty for any.
    pub statuses: Vec<Status>,
    pub work_type: Option<String>,
    pub plan: Option<Key>,
    /// The children of this item.
    pub parent: Option<Key>,
    /// The reviews of this item.
    pub reviews: Option<Key>,
    /// Only these items.
    pub among: Option<Vec<Key>>,
    pub except: Vec<Key>,
    /// It must have them all, in any case.
    pub labels: Vec<String>,
    /// The keys of people, one of whom must be its assignee. Empty for any item.
    pub assignees: Vec<String>,
    pub due_before: Option<Day>,
    /// Only ready items that are not deferred, and not another person's.
    pub free_for: Option<Taker>,
    pub worker: Option<String>,
    pub origin: Option<String>,
    /// Leaves out the reviews of this worker's own work.
    pub not_made_by: Option<String>,
    /// Leaves out what is assigned to runners.
    pub unassigned: bool,
    /// Empty for any item, with an approval or without.
    pub approvals: Vec<Decision>,
    pub contested: bool,
    /// The default is the order of picking: by priority, then oldest first.
    pub sort: Sort,
    pub offset: usize,
    pub limit: Option<usize>,
}

impl ItemFilter {
    pub fn with_status(statuses: &[Status]) -> Self {
        Self { statuses: statuses.to_vec(), ..Self::default() }
    }

    pub fn unsettled() -> Self {
        Self { statuses: Status::ALL.iter().copied().filter(|it| !it.is_settled()).collect(), ..Self::default() }
    }

    /// Only its statuses, order and page.
    fn bare(&self) -> Self {
        Self { sort: self.sort, offset: self.offset, limit: self.limit, ..Self::with_status(&self.statuses) }
    }

    /// Whether it narrows by nothing but status and plan.
    pub(super) fn is_tallied(&self) -> bool {
        *self == Self { plan: self.plan, ..self.bare() }
    }

    /// An item must have one mark of each.
    fn mark_sets(&self) -> Vec<Vec<String>> {
        let people = Vec::from_iter(self.assignees.iter().map(|key| marks::assignee(key)));
        let labels = self.labels.iter().map(|label| vec![marks::label(label)]);
        labels.chain((!people.is_empty()).then_some(people)).collect()
    }

    /// Its marks, if it narrows by nothing but status and one label or person.
    pub(super) fn sole_marks(&self) -> Option<Vec<String>> {
        let (labels, assignees) = (self.labels.clone(), self.assignees.clone());
        let is_marked = *self == Self { labels, assignees, except: self.except.clone(), ..self.bare() };
        let mut sets = self.mark_sets();
        sets.pop().filter(|_| is_marked && sets.is_empty())
    }

    /// Whether a holder or a list of keys is a narrower way in than any index of statuses.
    fn is_narrow(&self) -> bool {
        self.parent.or(self.reviews).is_some() || self.among.is_some()
    }

    /// All but its marks.
    fn conditions(&self) -> Result<Conditions> {
        let mut all = Conditions::default();
        // The plus keeps SQLite off an index.
        let status = if self.is_narrow() { "+status" } else { "status" };
        let has_index = self.is_tallied() || self.due_before.is_some() || !self.mark_sets().is_empty();
        match self.statuses[..] {
            // Named one by one, they let SQLite read the start of each status's index and not sort them all.
            [] if self.limit.is_some() && has_index => {
                all.require(format!("{status} IN ({})", status_list(Status::ALL.iter().copied())));
            }
            [] => {}
            [only] => all.require(format!("{status} = {}", status_list([only]))),
            _ => all.require(format!("{status} IN ({})", status_list(self.statuses.iter().copied()))),
        }
        let folded = |test: &str| format!("EXISTS (SELECT 1 FROM folds AS f WHERE f.key = items.key AND {test})");
        all.given("work_type = ?", self.work_type.clone());
        all.given(if self.among.is_some() { "+plan = ?" } else { "plan = ?" }, self.plan);
        all.given("holder = ? AND is_review = 0", self.parent);
        all.given("holder = ? AND is_review = 1", self.reviews);
        all.given("due < ?", self.due_before.map(Day::number));
        all.given(&folded("f.item ->> '$.hold.worker' = ?"), self.worker.clone());
        all.given(&folded("f.item ->> '$.spec.origin' = ?"), self.origin.clone());
        let is_own = folded("f.item ->> '$.spec.maker' = ?");
        all.given(&format!("NOT (is_review AND {is_own})"), self.not_made_by.clone());
        if let Some(keys) = &self.among {
            let keys = serde_json::to_string(&Vec::from_iter(keys.iter().map(|key| key.bits())))?;
            all.given(&format!("key IN {LISTED}"), Some(keys));
        }
        if !self.except.is_empty() {
            let keys = serde_json::to_string(&Vec::from_iter(self.except.iter().map(|key| key.bits())))?;
            all.given(&format!("key NOT IN {LISTED}"), Some(keys));
        }
        if let Some(Taker { keys, now }) = &self.free_for {
            let keys = serde_json::to_string(&[&keys[..], &[String::new()]].concat())?;
            all.given(&format!("assignee IN {LISTED}"), Some(keys));
            // As a list of values, and not as a range, they leave the index in the order of picking.
            let past = "SELECT d.deferred FROM items AS d INDEXED BY items_deferred
                WHERE d.status = 1 AND d.deferred > 0 AND d.deferred <= ?";
            all.given(&format!("deferred IN (SELECT 0 UNION ALL {past})"), Some(*now));
        }
        if !self.approvals.is_empty() {
            let words: Vec<_> = self.approvals.iter().map(|decision| format!("'{decision}'")).collect();
            all.require(format!("approval IS NOT NULL AND approval IN ({})", words.join(", ")));
        }
        if self.unassigned {
            let kind = Assign::NAME;
            all.require(format!(
                "NOT EXISTS (SELECT 1 FROM records AS r WHERE r.key = items.key AND +r.kind = '{kind}')"
            ));
        }
        if self.contested {
            all.require("contested");
        }
        Ok(all)
    }

    /// For a query that comes to each item by its key.
    pub(super) fn conditions_on_one(&self) -> Result<Conditions> {
        let mut all = self.conditions()?;
        require_marks(&mut all, &self.mark_sets())?;
        Ok(all)
    }

    pub(super) fn order_and_page(&self) -> String {
        format!("ORDER BY {} LIMIT {} OFFSET {}", self.sort.columns(), limit(self.limit), limit(Some(self.offset)))
    }
}

const LISTED: &str = "(SELECT value FROM json_each(?))";

fn require_marks(all: &mut Conditions, sets: &[Vec<String>]) -> Result<()> {
    for set in sets {
        let has_one = format!("EXISTS (SELECT 1 FROM marks AS m WHERE m.key = items.key AND +m.mark IN {LISTED})");
        all.given(&has_one, Some(serde_json::to_string(set)?));
    }
    Ok(())
}

impl Map<'_> {
    /// The keys on the filter's page.
    pub(super) fn keys(&self, filter: &ItemFilter) -> Result<Vec<Key>> {
        let (from, all) = match filter.sole_marks() {
            // Behind a join, SQLite would not stop at the end of the page.
            Some(marks) => {
                let mut all = filter.conditions()?;
                all.given(&format!("mark IN {LISTED}"), Some(serde_json::to_string(&marks)?));
                (format!("marks INDEXED BY {} WHERE {}", filter.sort.index_of_marks(), all.sql()), all)
            }
            None => self.selection(filter)?,
        };
        self.values(&format!("SELECT key FROM {from} {}", filter.order_and_page()), all.values())
    }

    /// The text after `FROM` that finds the items, and its values. It starts from the rarest label or person.
    pub(super) fn selection(&self, filter: &ItemFilter) -> Result<(String, Conditions)> {
        let (mut all, mut sets) = (filter.conditions()?, filter.mark_sets());
        let sizes = sets.iter().map(|set| Ok(self.count_marked(set, &filter.statuses)?.total));
        let rarest = sizes.collect::<Result<Vec<_>>>()?.into_iter().zip(0..).min().filter(|_| !filter.is_narrow());
        let tables = if let Some((_, place)) = rarest {
            all.given(&format!("mark IN {LISTED}"), Some(serde_json::to_string(&sets.swap_remove(place))?));
            "marks CROSS JOIN items NOT INDEXED USING (key, status, rank, created, position, updated, due)"
        } else if filter.free_for.is_some() && filter.work_type.is_none() && filter.plan.is_none() {
            "items INDEXED BY items_to_pick"
        } else {
            "items"
        };
        require_marks(&mut all, &sets)?;
        Ok((format!("{tables} WHERE {}", all.sql()), all))
    }
}
