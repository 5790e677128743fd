//! From tasks as a file states them to a sound graph, with a report of all that it took.

mod cycles;
mod duplicates;
mod held_back;
mod links;

use std::collections::{BTreeMap, HashMap};

use time::{Date, OffsetDateTime};

pub use self::duplicates::Duplicates;
use self::links::Links;
use super::{
    Cause, Format, ParseError, Reason, SkipKind, Skipped, Status, Tally, Task, TaskList, Warning, WarningCode,
};
use super::{limits, values};
use crate::model::dates::{self, DateOrder};

/// A task whose links are not yet checked.
#[derive(Debug, Default)]
pub struct ParsedTask {
    pub task: Task,
    /// The first that exists becomes the parent.
    pub parents: Vec<String>,
    /// What it waits for only because of where it is written.
    pub implied: Vec<String>,
    pub skip: Option<(Reason, String)>,
    /// It belongs in the graph, but nobody should pick it.
    pub is_not_work: bool,
    /// A parent that is no task in the list.
    pub is_group: bool,
}

impl ParsedTask {
    pub fn of(task: Task) -> Self {
        Self { task, ..Self::default() }
    }
}

pub struct TaskListBuilder {
    file: String,
    format: Format,
    parsed_tasks: Vec<ParsedTask>,
    elsewhere: BTreeMap<String, Task>,
    links: usize,
    tally: Tally,
    pub skipped: Vec<Skipped>,
    pub warnings: Vec<Warning>,
}

impl TaskListBuilder {
    pub fn new(file: &str, format: Format) -> Self {
        let file = file.to_owned();
        Self {
            file,
            format,
            parsed_tasks: vec![],
            elsewhere: BTreeMap::new(),
            links: 0,
            tally: Tally::default(),
            skipped: vec![],
            warnings: vec![],
        }
    }

    pub fn is_empty(&self) -> bool {
        self.parsed_tasks.is_empty()
    }

    pub fn priority(&mut self, id: &str, word: &str) -> i32 {
        values::priority(word).unwrap_or_else(|| {
            let message = format!("{id} has the unknown priority `{word}`, read as 0");
            self.warnings.push(Warning::about(id, WarningCode::UnknownPriority, message));
            0
        })
    }

    pub fn date(&mut self, id: &str, text: &str, order: Option<DateOrder>) -> Option<OffsetDateTime> {
        let date = dates::parse(text, order);
        if date.is_none() && !text.trim().is_empty() {
            let message = format!("{id} has `{text}` for a date, which is not read as one");
            self.warnings.push(Warning::about(id, WarningCode::UnknownDate, message));
        }
        date
    }

    /// The day as it is written, whatever its time zone.
    pub fn day(&mut self, id: &str, text: &str) -> Option<Date> {
        self.date(id, text, None).map(OffsetDateTime::date)
    }

    pub fn assignee(&mut self, id: &str, people: impl Iterator<Item = String>) -> Option<String> {
        let people: Vec<String> = people.filter(|name| !name.trim().is_empty()).collect();
        if let [first, others @ ..] = &people[..]
            && !others.is_empty()
        {
            let message = format!("{id} has several assignees; it goes to {first}, and not to {}", others.join(", "));
            self.warnings.push(Warning::about(id, WarningCode::SeveralAssignees, message));
        }
        people.into_iter().next()
    }

    /// Tells what is known of a blocker, which then holds up its dependents even if the list lacks it.
    pub fn may_be_absent(&mut self, blocker: Task) {
        self.elsewhere.entry(blocker.id.clone()).or_insert(blocker);
    }

    pub fn blocks_an_absent_task(&mut self, id: &str, absent: &str) {
        let message = format!("{absent}, which is not in the list, waits for {id}");
        self.skipped.push(Skipped::new(SkipKind::Dependency, absent, Reason::MissingTarget, message).to(id));
    }

    pub fn push(&mut self, mut parsed: ParsedTask) -> Result<(), ParseError> {
        let (tally, task) = (&mut self.tally, &parsed.task);
        self.links += task.after.len() + task.related.len() + parsed.implied.len() + parsed.parents.len();
        if self.parsed_tasks.len() == limits::TASKS {
            return Err(Cause::TooManyTasks.in_file(&self.file));
        } else if self.links > limits::LINKS {
            return Err(Cause::TooManyLinks.in_file(&self.file));
        } else if task.id.is_empty() {
            return Err(Cause::Syntax(format!("the task `{}` has no id", task.title)).in_file(&self.file));
        }
        *match task.status {
            _ if parsed.is_group => &mut tally.groups,
            Status::Open => &mut tally.open,
            Status::Done => &mut tally.done,
            _ => &mut tally.other,
        } += 1;
        tally.tasks += usize::from(!parsed.is_group);
        tally.blocking += task.after.len();
        tally.parent += parsed.parents.len();
        tidy(&mut parsed.task);
        self.parsed_tasks.push(parsed);
        Ok(())
    }

    pub fn finish(self, namespace: Option<String>, duplicates: Duplicates) -> Result<TaskList, ParseError> {
        let Self { file, format, mut parsed_tasks, elsewhere, tally, skipped, warnings, .. } = self;
        let mut list = TaskList { namespace, tally, skipped, warnings, ..TaskList::empty(format) };
        duplicates.settle(&mut parsed_tasks, &mut list);
        held_back::keep_blockers(&mut parsed_tasks, elsewhere, &mut list);
        let places: HashMap<&str, usize> = parsed_tasks.iter().map(|parsed| &*parsed.task.id).zip(0..).collect();
        let mut links: Vec<Links> =
            parsed_tasks.iter().map(|parsed| Links::of(parsed, &parsed_tasks, &places, &mut list)).collect();
        cycles::break_all(&parsed_tasks, &mut links, &mut list).map_err(|cause| cause.in_file(&file))?;
        warn_of_statuses(&parsed_tasks, &links, &mut list.warnings);
        held_back::defer(&mut parsed_tasks, &links, &mut list.warnings);

        let ids: Vec<String> = parsed_tasks.iter().map(|parsed| parsed.task.id.clone()).collect();
        let id = |place: usize| ids[place].clone();
        list.tasks.reserve(parsed_tasks.len());
        for (ParsedTask { task, skip, .. }, links) in parsed_tasks.into_iter().zip(links) {
            if let Some((reason, message)) = skip {
                list.skipped.push(Skipped::new(SkipKind::Item, task.shown(), reason, message));
                list.deleted.extend((reason == Reason::Deleted).then_some((task.id, task.updated)));
                continue;
            }
            list.tally.implied += links.implied.len();
            list.tasks.push(Task {
                parent: links.parent.map(id),
                reviews: links.reviews.map(id),
                after: links.after.into_iter().chain(links.implied).map(id).collect(),
                related: links.related.into_iter().map(id).collect(),
                ..task
            });
        }
        Ok(list)
    }
}

/// Makes the title one line of bounded length, and the labels a set.
fn tidy(task: &mut Task) {
    let is_odd_space = |c: char| c.is_whitespace() && c != ' ';
    if task.title.trim() != task.title || task.title.contains(is_odd_space) {
        task.title = task.title.split_whitespace().collect::<Vec<_>>().join(" ");
    }
    if task.title.is_empty() {
        task.title = task.name.clone().unwrap_or_else(|| task.id.clone());
    }
    if task.title.len() > limits::TITLE_CHARS
        && let Some((cut, _)) = task.title.char_indices().nth(limits::TITLE_CHARS)
    {
        task.description = format!("{}\n\n{}", task.title, task.description).trim_end().to_owned();
        task.title.replace_range(cut.., "…");
    }
    if let Status::Other(status) = &task.status {
        task.labels.push(status.clone());
    }
    task.refs.retain(|link| !link.is_empty());
    task.labels.retain(|label| !label.trim().is_empty());
    task.labels.sort_unstable();
    task.labels.dedup();
}

/// Says where the map will show another status than the list did.
fn warn_of_statuses(parsed_tasks: &[ParsedTask], links: &[Links], warnings: &mut Vec<Warning>) {
    let mut others: BTreeMap<&str, usize> = BTreeMap::new();
    let mut open_children: Vec<Option<usize>> = vec![None; parsed_tasks.len()];
    for (parsed, links) in parsed_tasks.iter().zip(links).filter(|(parsed, _)| parsed.skip.is_none()) {
        if let Status::Other(status) = &parsed.task.status {
            *others.entry(status).or_default() += 1;
        }
        if let Some(parent) = links.parent {
            *open_children[parent].get_or_insert(0) += usize::from(!parsed.task.status.is_settled());
        }
    }
    for (status, count) in others {
        let message = format!("{count} with the status `{status}`: open here, held by nobody, and labelled so");
        warnings.push(Warning::general(WarningCode::OtherStatus, message));
    }
    for (ParsedTask { task, is_group, .. }, open) in parsed_tasks.iter().zip(open_children) {
        let id = task.shown();
        let (code, message) = match (task.status.is_settled(), open) {
            (true, Some(open @ 1..)) => {
                (WarningCode::OpenUnderDoneParent, format!("{id} is finished, but {open} of its children stay open"))
            }
            (false, Some(0)) if !is_group => {
                (WarningCode::ParentCloses, format!("{id} is open, but closes here because all its children have"))
            }
            _ => continue,
        };
        warnings.push(Warning::about(id, code, message));
    }
}
