//! Which list a file is, and which item each of its tasks is, when files move and tasks are renumbered.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::hash::Hash;

use time::OffsetDateTime;

use crate::formats::{Format, PLACEHOLDER_LABEL, Task, TaskList, Warning, WarningCode, without_section};
use crate::model::History;
use crate::model::record::{Cancel, Close, Land, Pick, Record, Reopen, Spec, Submit, Verdict};
use crate::ops::prelude::*;

const PLAN_PREFIX: &str = "plan:";
/// Of two titles, the share of words in common at which one is a rewording of the other.
const REWORDED: f32 = 0.6;

/// What a list's ids are unique within.
#[derive(Debug, Clone)]
pub enum Origin {
    /// Where its file is. The list there may have moved from elsewhere, or taken another's place.
    Place(String),
    /// The user's own name for it.
    Named(String),
    Plan(Key),
}

/// An item that an earlier import made.
pub(super) struct Known {
    pub key: Key,
    /// As the list last gave it, without what was changed here.
    pub spec: Spec,
    pub history: History,
}

/// Whether a list or a plan is the source of a record, and no worker.
pub(super) fn is_derived(record: &Record) -> bool {
    record.header.at.is_none()
}

impl Known {
    fn load(map: &Map, key: Key) -> Result<Option<Self>> {
        let history = map.history(key)?;
        let spec = history.all::<Spec>().map(|(_, spec)| spec).max_by_key(|spec| spec.updated).cloned();
        Ok(spec.map(|spec| Self { key, spec, history }))
    }

    pub fn is_placeholder(&self) -> bool {
        self.spec.labels.iter().any(|label| label == PLACEHOLDER_LABEL)
    }

    /// Its list may still have the text that was removed here.
    pub fn is_redacted(&self) -> bool {
        self.history.all::<Spec>().any(|(record, _)| record.header.stands_for.is_some())
    }

    /// Whether a version of it from this time comes from an older export than the one that is here.
    pub fn is_newer_than(&self, updated: Option<OffsetDateTime>) -> bool {
        let Some((here, there)) = self.spec.updated.zip(updated.map(Timestamp::from)) else { return false };
        // A spreadsheet drops the seconds of a time, or all but its day.
        let is_rounded = [60_000, 86_400_000].iter().any(|unit| here.millis() / unit * unit == there.millis());
        there < here && !is_rounded
    }

    /// Someone here holds it, or has ended or reopened it.
    pub fn is_worked_on(&self) -> bool {
        let decides = |record: &Record| {
            record.get::<Pick>().is_some()
                || record.get::<Submit>().is_some()
                || record.get::<Close>().is_some()
                || record.get::<Land>().is_some()
                || record.get::<Verdict>().is_some()
                || record.get::<Cancel>().is_some()
                || record.get::<Reopen>().is_some_and(|reopen| !reopen.retry)
        };
        self.history.records().iter().any(|it| !is_derived(it) && self.history.is_live(it.id) && decides(it))
    }
}

pub(super) fn key_of(namespace: &str, id: &str) -> Key {
    Key::derived(&["task", namespace, id])
}

/// The items that a list's tasks are.
pub(super) struct Matched {
    pub namespace: String,
    /// One for each task.
    pub keys: Vec<Key>,
    /// What the map has of this list.
    pub known: BTreeMap<Key, Known>,
}

impl Matched {
    pub fn of(
        session: &Session,
        map: &Map,
        list: &TaskList,
        origin: &Origin,
        warnings: &mut Vec<Warning>,
    ) -> Result<Self> {
        let namespace = match (origin, &list.namespace) {
            (Origin::Plan(plan), _) => format!("{PLAN_PREFIX}{plan}"),
            (Origin::Named(name), _) => name.clone(),
            (Origin::Place(_), Some(own)) if list.format != Format::BacklogMd => own.clone(),
            (Origin::Place(place), own) => recognize(session, map, list, own.as_ref().unwrap_or(place), warnings)?,
        };
        let mut keys: Vec<Key> = list.tasks.iter().map(|task| key_of(&namespace, &task.id)).collect();
        let candidates = match origin {
            // A plan that was imported with its items has them under another list's ids.
            Origin::Plan(plan) => keys_where(map, ItemFilter { plan: Some(*plan), ..Default::default() })?,
            _ if list.format.is_whole_list() => keys_where(map, of_list(&namespace))?,
            _ => keys.clone(),
        };
        let mut known = load(map, candidates)?;
        known.retain(|_, known| known.spec.origin.is_some());
        if list.format.is_whole_list() && !known.is_empty() {
            follow_renumbering(&list.tasks, &namespace, &known, &mut keys);
        }
        Ok(Self { namespace, keys, known })
    }
}

fn of_list(namespace: &str) -> ItemFilter {
    ItemFilter { origin: Some(namespace.to_owned()), ..Default::default() }
}

fn keys_where(map: &Map, filter: ItemFilter) -> Result<Vec<Key>> {
    Ok(map.rows(&filter)?.iter().map(|row| row.key).collect())
}

pub(super) fn load(map: &Map, keys: Vec<Key>) -> Result<BTreeMap<Key, Known>> {
    keys.into_iter().filter_map(|key| Some(Known::load(map, key).transpose()?.map(|known| (key, known)))).collect()
}

/// The namespace of the list at `place`: the one there before if they have a task in common, that of a list whose
/// file is gone if they have most in common, or else a new one.
fn recognize(
    session: &Session,
    map: &Map,
    list: &TaskList,
    place: &str,
    warnings: &mut Vec<Warning>,
) -> Result<String> {
    let tasks = || list.tasks.iter().filter(|task| !task.is_placeholder);
    let titles: HashSet<&str> = tasks().map(|task| &*task.title).collect();
    let mut namespace = place.to_owned();
    for number in 2.. {
        let mut earlier = load(map, keys_where(map, of_list(&namespace))?)?;
        earlier.retain(|_, known| !known.is_placeholder());
        let same_id = |task: &Task| earlier.get(&key_of(&namespace, &task.id));
        let is_reworded =
            |task: &Task| same_id(task).is_some_and(|known| known.is_redacted() || is_alike(task, &known.spec));
        // A tracker's tasks can be imported a few at a time.
        let is_addition = !list.format.is_whole_list() && tasks().all(|task| same_id(task).is_none());
        if earlier.is_empty() {
            break;
        } else if is_addition || earlier.values().any(|it| titles.contains(&*it.spec.title)) || tasks().any(is_reworded)
        {
            return Ok(namespace);
        }
        namespace = format!("{place} ({number})");
    }
    if list.format.is_whole_list()
        && let Some(old) = moved_from(session, map, &titles)?
    {
        let message = format!("this is the list that was imported from {old}; to import it as another, add --as NAME");
        warnings.push(Warning::general(WarningCode::ListMoved, message));
        return Ok(old);
    }
    if namespace != place {
        let message = format!("it has no task in common with the earlier list from {place}, which stays as it is");
        warnings.push(Warning::general(WarningCode::OtherList, message));
    }
    Ok(namespace)
}

fn moved_from(session: &Session, map: &Map, titles: &HashSet<&str>) -> Result<Option<String>> {
    let mut lists: BTreeMap<String, (usize, usize)> = BTreeMap::new();
    for MapItem { item, .. } in map.list(&ItemFilter::default())? {
        if let Some(origin) = item.spec.origin.filter(|origin| !origin.starts_with(PLAN_PREFIX)) {
            let (shared, total) = lists.entry(origin).or_default();
            *shared += usize::from(titles.contains(&*item.spec.title));
            *total += 1;
        }
    }
    // A list whose file is still there was copied, not moved.
    let is_there =
        |origin: &str| crate::ops::working_copy::locate(session, origin).ok().flatten().is_some_and(|it| it.exists());
    lists.retain(|origin, (shared, total)| *shared * 4 >= titles.len().max(*total) * 3 && !is_there(origin));
    Ok(lists.into_iter().max_by_key(|(_, (shared, _))| *shared).map(|(origin, _)| origin))
}

fn is_alike(task: &Task, spec: &Spec) -> bool {
    let words = |title: &str| title.split_whitespace().map(str::to_lowercase).collect::<HashSet<_>>();
    let (new, old) = (words(&task.title), words(&spec.title));
    let notes = without_section(&task.description);
    (2 * new.intersection(&old).count()) as f32 >= REWORDED * (new.len() + old.len()) as f32
        || (!notes.is_empty() && notes == without_section(&spec.description))
}

/// Gives each task the key of the item that it was before: by its title first, since numbers shift when a task is
/// put in, and then by its number. A number that passes to another task brings no finished work along.
fn follow_renumbering(tasks: &[Task], namespace: &str, known: &BTreeMap<Key, Known>, keys: &mut [Key]) {
    let mut pairs = Pairs { found: vec![None; tasks.len()], free: known.values().collect() };
    pairs.free.sort_by_key(|known| known.spec.position);
    pairs.by(
        |at| Some((keys[at], &tasks[at].title, &tasks[at].name)),
        |it| (it.key, &it.spec.title, &it.spec.alias),
        |_, _| true,
    );
    pairs.by(|at| Some((&tasks[at].name, &tasks[at].title)), |it| (&it.spec.alias, &it.spec.title), |_, _| true);
    pairs.by(|at| Some(&tasks[at].title), |it| &it.spec.title, |_, _| true);
    let may_be = |at: usize, it: &Known| {
        it.spec.origin.as_deref() == Some(namespace)
            && (!it.is_worked_on() || tasks[at].is_placeholder || it.is_redacted() || is_alike(&tasks[at], &it.spec))
    };
    pairs.by(|at| tasks[at].name.as_ref().map(Some), |it| it.spec.alias.as_ref(), may_be);
    pairs.by(|at| Some(keys[at]), |it| it.key, may_be);
    for ((key, found), task) in keys.iter_mut().zip(pairs.found).zip(tasks) {
        while found.is_none() && known.contains_key(key) {
            *key = Key::derived(&[&key.to_string(), &task.title]);
        }
        *key = found.unwrap_or(*key);
    }
}

struct Pairs<'a> {
    /// For each task, the item that it is.
    found: Vec<Option<Key>>,
    free: Vec<&'a Known>,
}

impl<'a> Pairs<'a> {
    /// Pairs off the tasks and items that are left and have the same mark, each in their order.
    fn by<M: Hash + Eq>(
        &mut self,
        of_task: impl Fn(usize) -> Option<M>,
        of_item: impl Fn(&'a Known) -> M,
        may_be: impl Fn(usize, &Known) -> bool,
    ) {
        let mut marked: HashMap<M, VecDeque<&Known>> = HashMap::new();
        self.free.iter().for_each(|known| marked.entry(of_item(known)).or_default().push_back(known));
        for (at, found) in self.found.iter_mut().enumerate().filter(|(_, found)| found.is_none()) {
            let known = of_task(at).and_then(|mark| marked.get_mut(&mark)?.pop_front());
            *found = known.filter(|known| may_be(at, known)).map(|known| known.key);
        }
        let taken: HashSet<_> = self.found.iter().flatten().collect();
        self.free.retain(|known| !taken.contains(&known.key));
    }
}
