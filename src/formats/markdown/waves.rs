//! Kiro's "Task Dependency Graph": waves of tasks, each of which runs side by side once the one before has ended.

use std::collections::HashMap;

use serde::Deserialize;

use super::head::Id;
use super::lines::{Kind, Line, heading_words};
use super::order::{Order, Unfinished};
use super::outline::OutlineEntry;
use crate::formats::values::Text;
use crate::formats::{Cause, Warning, WarningCode};

#[derive(Deserialize)]
struct Graph {
    waves: Vec<Wave>,
}

#[derive(Deserialize)]
struct Wave {
    tasks: Vec<Text>,
}

/// The places of each wave's tasks. `None` if there is no graph, or with a warning if it is drawn in another way.
pub fn read(file: &str, lines: &[Line], ids: &[String], warnings: &mut Vec<Warning>) -> Option<Vec<Vec<usize>>> {
    let is_heading = |line: &Line| matches!(line.kind, Kind::Heading { text, .. } if heading_words(text).ends_with("dependency graph"));
    let section = &lines[lines.iter().position(is_heading)?..];
    let at = format!("{file}:{}", section[0].number);
    let is_fence = |line: &Line| line.kind != Kind::Code || line.raw.trim_start().starts_with(['`', '~']);
    let parse = |block: &[Line]| serde_json::from_str(&block.iter().map(|line| line.raw).collect::<String>()).ok();
    let Some(Graph { waves }) = section.split(is_fence).find_map(parse) else {
        let message = format!("the graph at {at} has no `waves` in JSON, so the order comes from position");
        warnings.push(Warning::general(WarningCode::OrderInProse, message));
        return None;
    };
    let places: HashMap<&str, usize> = ids.iter().map(String::as_str).zip(0..).collect();
    let mut place = |name: &Text| {
        let id = Id::lettered(name.trim()).or_else(|| Id::numbered(name.trim()));
        let place = id.and_then(|(id, _)| places.get(&*id.canonical).copied());
        if place.is_none() {
            let message = format!("the graph at {at} names {}, which is no task", name.trim());
            warnings.push(Warning::general(WarningCode::NotRead, message));
        }
        place
    };
    Some(waves.iter().map(|wave| wave.tasks.iter().filter_map(&mut place).collect()).collect())
}

/// Kiro leaves its checkpoints out of the graph. With `ordered`, such a task waits for those written before it.
pub fn imply(entries: &[OutlineEntry], waves: &[Vec<usize>], ordered: bool) -> Result<Order, Cause> {
    let (mut order, unfinished) = (Order::of(entries), Unfinished::of(entries));
    let (mut is_listed, mut has_listed_part) = (vec![false; entries.len()], vec![false; entries.len()]);
    for place in waves.iter().flatten() {
        let ancestors = std::iter::successors(entries[*place].parent, |place| entries[*place].parent);
        ancestors.for_each(|ancestor| has_listed_part[ancestor] = true);
    }
    // What comes next waits for the last group, and for the open tasks that only finished ones wait for.
    let follow = |order: &mut Order, before: &mut Vec<usize>, group: Vec<usize>| {
        group.iter().try_for_each(|place| order.link(*place, before))?;
        let is_bridged = group.iter().any(|place| unfinished.has_work(*place));
        before.retain(|place| !is_bridged && unfinished.is_open[*place]);
        before.extend(group.iter().flat_map(|place| unfinished.left_within[*place].iter().chain([place])));
        Ok::<_, Cause>(())
    };
    let mut before = Vec::new();
    for wave in waves {
        let is_new = |place: &usize| !has_listed_part[*place] && !std::mem::replace(&mut is_listed[*place], true);
        let wave: Vec<usize> = wave.iter().copied().filter(is_new).collect();
        follow(&mut order, &mut before, wave)?;
    }
    let mut families: HashMap<Option<usize>, Vec<usize>> = HashMap::new();
    for (place, entry) in entries.iter().enumerate().filter(|_| ordered) {
        let before = families.entry(entry.parent).or_default();
        if is_listed[place] || has_listed_part[place] || entry.depends.overrules_order() {
            before.extend(unfinished.left_within[place].iter().chain([&place]));
        } else {
            follow(&mut order, before, vec![place])?;
        }
    }
    Ok(order)
}
