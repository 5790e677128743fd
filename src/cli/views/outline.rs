//! What every picture starts from: the items that fit, and how they hang together.

use std::collections::{HashMap, VecDeque};

use crate::model::Status;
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

    /// Item `n` starts at moment `2n` and ends at `2n + 1`. What is on or behind a loop comes last.
    fn count_steps(&self) -> Vec<usize> {
        let is_open = |item: &usize| !self.items[*item].status.is_settled();
        let mut onward = vec![Vec::new(); 2 * self.items.len()];
        for item in (0..self.items.len()).filter(is_open) {
            onward[2 * item].push((2 * item + 1, usize::from(self.items[item].status != Status::Blocked)));
            self.blockers[item].iter().filter(|it| is_open(it)).for_each(|it| onward[2 * it + 1].push((2 * item, 0)));
            if let Some(holder) = self.holders[item].filter(is_open) {
                onward[2 * item + 1].push((2 * holder + 1, 0));
                onward[2 * holder].extend(self.parent(item).map(|_| (2 * item, 0)));
            }
        }
        let mut awaited = vec![0; onward.len()];
        onward.iter().flatten().for_each(|(next, _)| awaited[*next] += 1);
        let mut queue: VecDeque<_> = (0..onward.len()).filter(|moment| awaited[*moment] == 0).collect();
        let mut steps = vec![0; onward.len()];
        while let Some(moment) = queue.pop_front() {
            for (next, work) in &onward[moment] {
                steps[*next] = steps[*next].max(steps[moment] + work);
                awaited[*next] -= 1;
                queue.extend((awaited[*next] == 0).then_some(*next));
            }
        }
        let last = steps.iter().max().map_or(0, |step| step + 1);
        (0..self.items.len()).map(|item| if awaited[2 * item] > 0 { last } else { steps[2 * item] }).collect()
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
            let mut next = Some(item).filter(|_| count < room);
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
