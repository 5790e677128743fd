//! What every picture starts from: the items that fit, and how they hang together.

use std::collections::HashMap;

use crate::model::graph::{Graph, Node};
use crate::model::{Key, Status};
use crate::ops::map::WholeMap;
use crate::ops::view::ItemView;

/// Items go by their place in `items`.
pub struct Outline<'a> {
    pub items: &'a [ItemView],
    /// Each item's parent, or the item that it reviews or fixes.
    pub holders: Vec<Option<usize>>,
    pub held: Vec<Vec<usize>>,
    pub blockers: Vec<Vec<usize>>,
    /// How many rounds of work must end before each can start.
    pub steps: Vec<usize>,
    pub is_shown: Vec<bool>,
}

impl<'a> Outline<'a> {
    pub fn new(map: &'a WholeMap, room: usize) -> Self {
        let items = &map.items[..];
        let places: HashMap<_, _> = items.iter().enumerate().map(|(place, item)| (item.id.as_str(), place)).collect();
        let holder = |item: &ItemView| {
            places.get([&item.reviews, &item.parent_item_id, &item.fixes].into_iter().flatten().next()?.as_str())
        };
        let holders: Vec<_> = items.iter().map(|item| holder(item).copied()).collect();
        let (mut held, mut blockers) = (vec![Vec::new(); items.len()], vec![Vec::new(); items.len()]);
        for (item, holder) in holders.iter().enumerate() {
            holder.iter().for_each(|holder| held[*holder].push(item));
        }
        for link in map.links.iter().filter(|link| link.kind == "blocks") {
            if let Some((from, to)) = places.get(link.from.as_str()).zip(places.get(link.to.as_str())) {
                blockers[*to].push(*from);
            }
        }
        let mut outline = Self { items, holders, held, blockers, steps: Vec::new(), is_shown: Vec::new() };
        outline.steps = outline.count_steps();
        outline.is_shown = outline.choose(room);
        outline
    }

    /// What is on or behind a loop comes last.
    fn count_steps(&self) -> Vec<usize> {
        let places = 0..self.items.len();
        let key = |place: usize| Key::from_bits(place as u64);
        let is_open = |item: &usize| !self.items[*item].status.is_settled();
        let node = |item: usize| {
            let is_review = self.items[item].reviews.is_some();
            let holder = if is_review { self.holders[item] } else { self.parent(item) };
            Node { key: key(item), status: self.items[item].status, holder: holder.map(key), is_review }
        };
        let blocks = places.clone().flat_map(|to| self.blockers[to].iter().map(move |from| (key(*from), key(to))));
        let steps = Graph::new(places.clone().filter(is_open).map(node).collect(), blocks).steps();
        let last = steps.values().max().map_or(0, |step| step + 1);
        places.map(|item| if is_open(&item) { steps.get(&key(item)).copied().unwrap_or(last) } else { 0 }).collect()
    }

    /// All if they fit. Else what is in flight, then what is ready with what follows it, each with its gates.
    fn choose(&self, room: usize) -> Vec<bool> {
        let mut is_shown = vec![self.items.len() <= room; self.items.len()];
        let mut met_in_step = HashMap::<usize, usize>::new();
        let mut open: Vec<_> = (0..self.items.len()).filter(|item| !self.items[*item].status.is_settled()).collect();
        open.sort_by_key(|item| self.items[*item].status == Status::Blocked);
        let mut ranked: Vec<_> = open
            .into_iter()
            .map(|item| {
                let (status, step) = (self.items[item].status, self.steps[item]);
                let place = met_in_step.entry(step).and_modify(|met| *met += 1).or_default();
                // Early steps get more of the room than late ones, but not all of it.
                (matches!(status, Status::Ready | Status::Pending | Status::Blocked), (*place + 1) * (step + 1), item)
            })
            .collect();
        ranked.sort_unstable();
        let mut count = 0;
        for (.., item) in ranked {
            let mut next = (count < room).then_some(item);
            while let Some(item) = next.filter(|item| !is_shown[*item]) {
                (is_shown[item], count, next) = (true, count + 1, self.holders[item]);
            }
        }
        is_shown
    }

    /// The gate whose blockers an item waits for too.
    pub fn parent(&self, item: usize) -> Option<usize> {
        let ItemView { reviews, parent_item_id, .. } = &self.items[item];
        self.holders[item].filter(|_| reviews.is_none() && parent_item_id.is_some())
    }

    /// Earlier steps first, and otherwise in the order of picking.
    pub fn shown(&self) -> Vec<usize> {
        self.in_order(0..self.items.len())
    }

    pub fn in_order(&self, items: impl IntoIterator<Item = usize>) -> Vec<usize> {
        let mut shown: Vec<_> = items.into_iter().filter(|item| self.is_shown[*item]).collect();
        shown.sort_by_key(|item| (!self.items[*item].status.is_settled(), self.steps[*item], *item));
        shown
    }

    /// The blockers that still hold an item up.
    pub fn unmet(&self, item: usize) -> Vec<usize> {
        let is_open = !self.items[item].status.is_settled();
        self.blockers[item].iter().copied().filter(|it| is_open && !self.items[*it].status.satisfies()).collect()
    }

    pub fn omission(&self) -> Option<String> {
        let hidden = self.items.iter().zip(&self.is_shown).filter(|(_, is_shown)| !**is_shown);
        let (settled, open): (Vec<_>, Vec<_>) = hidden.partition(|(item, _)| item.status.is_settled());
        let (settled, open) = (settled.len(), open.len());
        (settled + open > 0).then(|| format!("Not drawn: {open} open and {settled} settled. Use --plan or --all."))
    }
}
