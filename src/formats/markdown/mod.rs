//! Markdown task lists: plain checkboxes, spec-kit, Kiro, OpenSpec, and the tasks of a plan.

mod depends;
mod head;
pub(super) mod lines;
mod order;
pub(super) mod outline;
mod sections;
mod waves;

use std::collections::HashMap;

use sha2::{Digest, Sha256};

use self::lines::{Kind, heading_words};
use self::order::Order;
use self::outline::{Outline, OutlineEntry};
pub use self::sections::without_section;
use super::graph::{Duplicates, ParsedTask, TaskListBuilder};
use super::{
    Cause, Format, ParseError, Reason, SkipKind, Skipped, Task, TaskList, TextFile, Warning, WarningCode, limits,
};

pub fn read(file: &TextFile, ordered: bool) -> Result<TaskList, ParseError> {
    let lines = lines::scan(file);
    let Outline { format, entries, sections, checklist } =
        Outline::of(&lines).map_err(|(cause, line)| cause.at(&file.name, line))?;
    if entries.is_empty() {
        return Err(Cause::NoTasks.in_file(&file.name));
    }
    let mut builder = TaskListBuilder::new(&file.name, format);
    for (line, text) in checklist {
        let id = format!("{}:{line}", file.name);
        let message = format!("{id}: `{text}` is part of a checklist, not a task");
        builder.skipped.push(Skipped::new(SkipKind::Checkbox, &id, Reason::NotATask, message));
    }
    let is_about_order =
        |kind: &Kind| matches!(kind, Kind::Heading { text, .. } if heading_words(text).starts_with("dependencies"));
    if let Some(line) = lines.iter().find(|line| format == Format::SpecKit && is_about_order(&line.kind)) {
        let message = format!(
            "the prose at {}:{} is not read; the order comes from position, [P] and each task's \"depends on\"",
            file.name, line.number
        );
        builder.warnings.push(Warning::general(WarningCode::OrderInProse, message));
    }

    let (mut ids, names) = identify(&entries, &mut builder.warnings);
    let (stated, missing) = stated(&entries, &ids).map_err(|cause| cause.in_file(&file.name))?;
    let order = match waves::read(&file.name, &lines, &ids, &mut builder.warnings) {
        Some(waves) => waves::imply(&entries, &waves, ordered),
        None if ordered => order::imply(&entries, &stated, format == Format::SpecKit),
        None => Ok(Order::default()),
    };
    let Order { after, gates, .. } = order.map_err(|cause| cause.in_file(&file.name))?;
    let headings = sections::of(&entries, &sections);
    let mut gate_of = vec![None; entries.len()];
    for members in &gates {
        members.iter().for_each(|member| gate_of[*member] = Some(ids.len()));
        ids.push(format!("from {}", ids[members[0]]));
    }
    let id = |place: &usize| ids[*place].clone();
    for (((place, entry), name), missing) in entries.iter().enumerate().zip(names).zip(missing) {
        // Without a number, the heading is all that tells two tasks of one title apart in a list.
        let subject = headings[place].last().filter(|_| name.is_none()).map(|heading| (*heading).to_owned());
        let task = Task {
            id: id(&place),
            name,
            title: entry.head.title.to_owned(),
            description: sections::with_section(dedent(&entry.notes), &headings[place]),
            status: entry.status.clone(),
            priority: entry.section.priority,
            labels: entry.head.labels.iter().cloned().chain(subject).collect(),
            work_type: entry.head.work_type.clone(),
            after: stated[place].iter().map(id).chain(missing).collect(),
            ..Task::default()
        };
        builder.push(ParsedTask {
            parents: gate_of[place].or(entry.parent).iter().map(id).collect(),
            implied: after.get(place).into_iter().flatten().map(id).collect(),
            is_group: entry.is_group,
            ..ParsedTask::of(task)
        })?;
    }
    for (members, place) in gates.iter().zip(entries.len()..) {
        let first = &entries[members[0]];
        let title = format!("Parallel tasks from \"{}\" on", first.head.title);
        let parsed = ParsedTask::of(Task { id: id(&place), title, ..Task::default() });
        builder.push(ParsedTask { parents: first.parent.iter().map(id).collect(), is_group: true, ..parsed })?;
    }
    let mut list = builder.finish(None, Duplicates::SeparateTasks)?;
    list.tally.parent = entries.iter().filter(|entry| entry.parent.is_some()).count();
    list.tally.duplicate_ids = list.warnings.iter().filter(|warning| warning.code == WarningCode::DuplicateId).count();
    Ok(list)
}

/// Each entry's id and name. One without an id is known by its words, its heading and its parent, so that
/// ticking, reordering and inserting change nothing.
fn identify(entries: &[OutlineEntry], warnings: &mut Vec<Warning>) -> (Vec<String>, Vec<Option<String>>) {
    let (mut ids, mut names) = (Vec::<String>::with_capacity(entries.len()), Vec::with_capacity(entries.len()));
    let mut copies: HashMap<String, usize> = HashMap::with_capacity(entries.len());
    for entry in entries {
        let mut name = entry.head.id.as_ref().map(|id| id.written.to_owned());
        let mut id = entry.head.id.as_ref().map_or_else(|| fingerprint(entry, &ids), |id| id.canonical.clone());
        let copy = *copies.entry(id.clone()).and_modify(|copy| *copy += 1).or_insert(1);
        if copy > 1 {
            id = format!("{id}~{copy}");
            if let Some(name) = &mut name {
                warnings.push(Warning::duplicate_id(name, copy));
                *name = format!("{name}~{copy}");
            }
        }
        ids.push(id);
        names.push(name);
    }
    (ids, names)
}

fn fingerprint(entry: &OutlineEntry, ids: &[String]) -> String {
    let place = entry.parent.map_or(entry.section.heading_below_title(), |parent| &ids[parent]);
    let mut hasher = Sha256::new();
    for part in [place, entry.head.title] {
        part.to_lowercase().split_whitespace().for_each(|word| [word, " "].iter().for_each(|text| hasher.update(text)));
        hasher.update("\n");
    }
    format!("#{:016x}", hasher.finalize().iter().take(8).fold(0, |bits, byte| bits << 8 | u64::from(*byte)))
}

type Stated = (Vec<Vec<usize>>, Vec<Vec<String>>);

/// For each entry, the places of the dependencies that it names, and the names that are no entry's.
fn stated(entries: &[OutlineEntry], ids: &[String]) -> Result<Stated, Cause> {
    let places: HashMap<&str, usize> = ids.iter().map(String::as_str).zip(0..).collect();
    let (mut stated, mut missing) = (vec![vec![]; entries.len()], vec![vec![]; entries.len()]);
    let mut links = 0;
    for (place, entry) in entries.iter().enumerate() {
        for (first, last) in &entry.depends.on {
            let mut ends = vec![];
            for id in std::iter::once(first).chain(last) {
                match places.get(&*id.canonical) {
                    Some(end) => ends.push(*end),
                    None => missing[place].push(id.written.to_owned()),
                }
            }
            let (Some(&first), Some(&last)) = (ends.iter().min(), ends.iter().max()) else { continue };
            links += last - first + 1;
            if links > limits::LINKS {
                return Err(Cause::TooManyLinks);
            }
            stated[place].extend((first..=last).filter(|blocker| first == last || *blocker != place));
        }
    }
    Ok((stated, missing))
}

/// The notes as one text, without their common indent or runs of blank lines at either end.
fn dedent(notes: &[&str]) -> String {
    let indent = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let common = notes.iter().filter(|line| !line.trim().is_empty()).map(|line| indent(line)).min().unwrap_or(0);
    let lines: Vec<&str> = notes.iter().map(|line| line.get(common..).unwrap_or_default().trim_end()).collect();
    lines.join("\n").trim_matches('\n').to_owned()
}
