//! CSV, as Jira and Linear export it and as a spreadsheet saves it.

mod columns;
mod rows;

use std::collections::{BTreeSet, HashMap};

use time::OffsetDateTime;

use self::columns::Role;
use self::rows::Row;
pub(super) use self::rows::{Table, is_named_so};
use super::graph::{Duplicates, ParsedTask, TaskListBuilder};
use super::text::sections;
use super::{
    Cause, Column, Comment, Format, INDEFINITELY, Options, ParseError, Reason, Status, Task, TaskList, TextFile,
    Warning, WarningCode, values,
};
use crate::model::dates::{self, DateOrder};

const DATED: [Role; 3] = [Role::Created, Role::Updated, Role::Due];
/// What people type into a cell to leave it empty.
const NOTHING: [&str; 7] = ["-", "–", "—", "none", "n/a", "null", "unassigned"];
const FOOTERS: [&str; 4] = ["total", "totals", "grand total", "```"];
const UNTICKED: [&str; 7] = ["false", "no", "n", "0", "☐", "falsch", "faux"];
const TICKED: [&str; 13] = ["true", "yes", "y", "1", "x", "✓", "✔", "✅", "☑", "100%", "done", "wahr", "vrai"];
/// Statuses of work that is meant to be done.
const WANTED: &str = "active assigned backlog blocked code_review confirmed doing in_development in_progress in_qa \
    in_review in_testing next on_track ongoing planned qa ready_for_review reopened review selected_for_development \
    started testing to_be_done triage under_review unstarted up_next wip working_on_it";

pub(super) fn read(file: &TextFile, table: &Table, options: &Options) -> Result<TaskList, ParseError> {
    let (format, rows) = (table.columns.format, table.rows(file)?);
    if rows.is_empty() {
        return Err(Cause::Syntax("the table has headings, but no rows".into()).in_file(&file.name));
    }
    let ids = ids(&rows);
    let mut reader = Reader {
        builder: TaskListBuilder::new(&file.name, format),
        format,
        date_order: date_order(&file.name, &rows, options.date_order)?,
        places: HashMap::new(),
        ids: &ids,
        lacks: table.columns.lacking(),
    };
    for role in [Role::Title, Role::InnerId, Role::Id] {
        reader.places.extend(rows.iter().enumerate().rev().map(|(place, row)| (row.get(role).to_lowercase(), place)));
    }
    let mut tasks: Vec<ParsedTask> = rows.iter().zip(&ids).map(|(row, id)| reader.task(&file.name, row, id)).collect();
    for (row, id) in rows.iter().zip(&ids) {
        for blocked in reader.names(row, Role::Blocks) {
            let task = reader.places.get(&blocked.to_lowercase()).map(|place| &mut tasks[*place].task);
            match task {
                Some(task) if task.after.contains(id) => {}
                Some(task) => task.after.push(id.clone()),
                None => reader.builder.blocks_an_absent_task(row.get(Role::Id), blocked),
            }
        }
    }
    let mut builder = reader.builder;
    tasks.into_iter().try_for_each(|parsed| builder.push(parsed))?;
    if format == Format::Csv {
        return builder.finish(None, Duplicates::SeparateTasks);
    }
    let unread: BTreeSet<&str> = rows.iter().flat_map(|row| row.headed(Role::Unknown)).map(|(it, _)| it).collect();
    if !unread.is_empty() {
        let message = format!("these columns are not imported: {}", Vec::from_iter(unread).join(", "));
        builder.warnings.push(Warning::general(WarningCode::NotRead, message));
    }
    // A key carries its project's prefix, so a later export meets an earlier one.
    builder.finish(Some(format.name().to_lowercase()), Duplicates::Revisions)
}

/// A row without an id is known by its title.
fn ids(rows: &[Row]) -> Vec<String> {
    let mut copies: HashMap<String, usize> = HashMap::new();
    let id = |row: &Row| match row.get(Role::Id) {
        "" => {
            let title = row.get(Role::Title).to_lowercase();
            format!("{title} ~{}", copies.entry(title.clone()).and_modify(|copy| *copy += 1).or_insert(1))
        }
        id => id.to_lowercase(),
    };
    rows.iter().map(id).collect()
}

/// One date such as 25/03/2026 settles the order of all. Where none does, a guess could move a deadline by months.
fn date_order(file: &str, rows: &[Row], given: Option<DateOrder>) -> Result<Option<DateOrder>, ParseError> {
    let cells = || rows.iter().flat_map(|row| DATED.map(|role| (row.line, row.get(role))));
    let mut shown = cells().filter_map(|(_, cell)| dates::order_shown(cell));
    let order = given.or_else(|| shown.next().filter(|first| shown.all(|other| other == *first)));
    let is_ambiguous =
        |cell| dates::parse(cell, None).is_none() && dates::parse(cell, Some(DateOrder::DayFirst)).is_some();
    match cells().find(|(_, cell)| order.is_none() && is_ambiguous(*cell)) {
        Some((line, cell)) => Err(Cause::AmbiguousDate(cell.to_owned()).at(file, line)),
        None => Ok(order),
    }
}

fn is_something(cell: &&str) -> bool {
    !cell.is_empty() && !NOTHING.contains(&&*cell.to_lowercase())
}

/// A status of the team's own may mean that nobody should do the work, unless the tracker has classed it.
fn is_unknown(status: &Status, row: &Row) -> bool {
    let is_wanted = |word: &str| WANTED.split(' ').any(|it| it == word) || word.ends_with('%');
    matches!(status, Status::Other(word) if !is_wanted(word)) && row.get(Role::StatusCategory).is_empty()
}

fn parts(cell: &str) -> impl Iterator<Item = &str> {
    cell.split([',', ';', '\n']).map(str::trim).filter(is_something)
}

struct Reader<'a> {
    builder: TaskListBuilder,
    format: Format,
    date_order: Option<DateOrder>,
    /// The row that each id or title means, in lower case.
    places: HashMap<String, usize>,
    ids: &'a [String],
    lacks: Vec<Column>,
}

impl Reader<'_> {
    fn task(&mut self, file: &str, row: &Row, id: &str) -> ParsedTask {
        let (title, name) = (row.get(Role::Title), Some(row.get(Role::Id)).filter(|name| !name.is_empty()));
        let place = format!("{file}:{}", row.line);
        let shown = name.unwrap_or(if title.is_empty() { &place } else { title });
        let kinds =
            row.all(Role::Kind).map(str::to_lowercase).filter(|it| !matches!(&**it, "task" | "sub-task" | "subtask"));
        let labels = row.all(Role::Labels).flat_map(parts).chain(row.all(Role::Label).filter(is_something));
        let [created, updated, due] = DATED.map(|role| self.date(shown, row.get(role)));
        let after = self.names(row, Role::BlockedBy);
        for absent in &after {
            let name = Some((*absent).to_owned());
            self.builder.may_be_absent(Task { id: absent.to_lowercase(), name, ..Task::default() });
        }
        let (status, parents) = (self.status(row), self.names(row, Role::Parent));
        // Jira names a parent by a number that only the parent's own row explains.
        let is_unexplained = |name: &&str| name.parse::<u64>().is_ok() && !self.places.contains_key(*name);
        let is_parent_unknown = self.format == Format::Jira && parents.iter().any(is_unexplained);
        let task = Task {
            id: id.to_owned(),
            name: name.or(title.is_empty().then_some(&*place)).map(str::to_owned),
            title: title.to_owned(),
            description: self.description(row, due.is_some()),
            deferred: is_unknown(&status, row).then_some(INDEFINITELY),
            status,
            lacks: self.lacks.iter().copied().chain(is_parent_unknown.then_some(Column::Parent)).collect(),
            priority: self.builder.priority(shown, row.all(Role::Priority).find(is_something).unwrap_or_default()),
            labels: labels.map(str::to_owned).chain(kinds).collect(),
            assignee: self.builder.assignee(shown, row.all(Role::Assignee).filter(is_something).map(str::to_owned)),
            due: due.map(OffsetDateTime::date),
            after: self.ids_of(after),
            related: self.ids_of(self.names(row, Role::Related)),
            refs: row.all(Role::Link).map(str::to_owned).collect(),
            created,
            updated,
            comments: row.all(Role::Comment).map(|cell| self.comment(cell)).collect(),
            ..Task::default()
        };
        let flaw = match name {
            _ if title.is_empty() => Some("has no title"),
            None if self.format != Format::Csv => Some("has no key"),
            None if FOOTERS.contains(&title.to_lowercase().trim_end_matches(':')) => Some("is no task"),
            _ => None,
        };
        ParsedTask {
            parents: self.ids_of(parents),
            skip: flaw.map(|flaw| (Reason::NotATask, format!("the row at {place} {flaw}"))),
            is_not_work: self.is_ticked(row, Role::Archived),
            ..ParsedTask::of(task)
        }
    }

    fn date(&mut self, name: &str, cell: &str) -> Option<OffsetDateTime> {
        Some(cell).filter(is_something).and_then(|cell| self.builder.date(name, cell, self.date_order))
    }

    /// A spreadsheet's own columns are kept here. A tracker's are hundreds, and mostly bookkeeping.
    fn description(&self, row: &Row, has_due_day: bool) -> String {
        let texts = row.headed(Role::Description);
        let mut texts: Vec<_> =
            texts.enumerate().map(|(at, (heading, text))| (if at == 0 { "" } else { heading }, text)).collect();
        let own = row.headed(Role::Unknown).filter(|_| self.format == Format::Csv);
        let own = own.chain(row.headed(Role::Due).filter(|(_, cell)| !has_due_day && is_something(cell)));
        let line = |(heading, cell): (&str, &str)| {
            if heading.is_empty() { format!("- {cell}") } else { format!("- {heading}: {cell}") }
        };
        let own = own.map(line).collect::<Vec<_>>().join("\n");
        texts.push(("", &own));
        sections(&texts)
    }

    fn is_ticked(&self, row: &Row, role: Role) -> bool {
        let is_date = |cell| {
            [DateOrder::DayFirst, DateOrder::MonthFirst].iter().any(|it| dates::parse(cell, Some(*it)).is_some())
        };
        row.all(role).any(|cell| TICKED.contains(&&*cell.to_lowercase()) || is_date(cell))
    }

    /// Teams name their own statuses, so the columns that a tracker fills in by itself say more.
    fn status(&self, row: &Row) -> Status {
        let named = values::status(row.all(Role::Status).find(is_something).unwrap_or_default());
        let resolution =
            row.all(Role::Resolution).find(|it| is_something(it) && !it.eq_ignore_ascii_case("unresolved"));
        let is_done = match values::status(row.get(Role::StatusCategory)) {
            Status::Done => true,
            _ if matches!(&*row.get(Role::StatusCategory).to_lowercase(), "to do" | "in progress") => false,
            // A reopened issue can keep its resolution.
            _ if matches!(&named, Status::Other(it) if it == "reopened") => false,
            _ => self.is_ticked(row, Role::Done) || (resolution.is_some() && self.format == Format::Jira),
        };
        let is_dropped = resolution.is_some_and(|it| values::status(it) == Status::Cancelled);
        let unclear = row.all(Role::Done).find(|it| is_something(it) && !UNTICKED.contains(&&*it.to_lowercase()));
        match named {
            Status::Cancelled => Status::Cancelled,
            _ if self.is_ticked(row, Role::Cancelled) || (is_dropped && (is_done || named.is_settled())) => {
                Status::Cancelled
            }
            _ if is_done => Status::Done,
            Status::Open if self.format == Format::Csv => unclear.map_or(Status::Open, values::status),
            named => named,
        }
    }

    /// The ids or titles in the cells of a role. A title may hold a comma, and ids may have only spaces between them.
    fn names<'r>(&self, row: &'r Row, role: Role) -> Vec<&'r str> {
        let is_known = |name: &str| self.places.contains_key(&name.to_lowercase());
        let is_id = |word: &&str| is_known(word) || word.ends_with(|c: char| c.is_ascii_digit());
        let ids = |text: &'r str| {
            let words = Vec::from_iter(text.split_whitespace().filter(|word| !matches!(*word, "and" | "&" | "+")));
            if !is_known(text) && words.iter().all(is_id) { words } else { vec![text] }
        };
        let mut names = Vec::new();
        for cell in row.all(role).filter(is_something) {
            for part in if is_known(cell) { vec![cell] } else { parts(cell).collect() } {
                match !is_known(part) && part.split(" and ").any(is_known) {
                    true => names.extend(part.split(" and ").flat_map(ids)),
                    false => names.extend(ids(part)),
                }
            }
        }
        let bare = |name: &'r str| name.strip_prefix('#').filter(|it| !is_known(name) && is_known(it)).unwrap_or(name);
        names.into_iter().map(bare).collect()
    }

    fn ids_of(&self, names: Vec<&str>) -> Vec<String> {
        let id = |name: String| self.places.get(&name).map_or(name.clone(), |place| self.ids[*place].clone());
        names.into_iter().map(str::to_lowercase).map(id).collect()
    }

    /// Jira writes `time;author;text`.
    fn comment(&self, cell: &str) -> Comment {
        match cell.splitn(3, ';').collect::<Vec<_>>()[..] {
            [at, author, text]
                if self.format == Format::Jira
                    && dates::parse(at, Some(self.date_order.unwrap_or(DateOrder::DayFirst))).is_some() =>
            {
                Comment { author: author.to_owned(), text: text.to_owned(), at: dates::parse(at, self.date_order) }
            }
            _ => Comment { author: String::new(), text: cell.to_owned(), at: None },
        }
    }
}
