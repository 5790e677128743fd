//! Which lines of a page are tasks, which are their notes, and which task is part of which.

use std::collections::{HashMap, HashSet};

use super::depends::Depends;
use super::head::{Head, Id};
use super::lines::{Kind, Line, checkbox, heading_words};
use crate::formats::{Cause, Format, Status, limits, values};

/// Sections whose checkboxes say when the work is done.
const CRITERIA: [&str; 4] = ["verification", "acceptance criteria", "success criteria", "definition of done"];

#[derive(Debug)]
pub struct OutlineEntry<'a> {
    pub head: Head<'a>,
    pub status: Status,
    pub notes: Vec<&'a str>,
    pub depends: Depends<'a>,
    /// The place of an earlier entry.
    pub parent: Option<usize>,
    pub section: Section<'a>,
    /// A numbered heading.
    pub is_group: bool,
}

/// The text under one heading.
#[derive(Debug, Clone, Copy, Default)]
pub struct Section<'a> {
    /// Tells sections apart.
    pub line: usize,
    pub heading: &'a str,
    pub priority: i32,
    pub level: usize,
    /// Its place among the outline's sections, and that of the one around it.
    pub place: Option<usize>,
    pub outer: Option<usize>,
    /// The line of the heading above it that starts with "Phase", or else of the outermost one below the title.
    pub phase: usize,
    /// Its heading is an entry too.
    pub is_group: bool,
    holds_criteria: bool,
}

impl Section<'_> {
    /// Nothing for the page's title, which people add and change freely.
    pub fn heading_below_title(&self) -> &str {
        if self.level > 1 { self.heading } else { "" }
    }
}

#[derive(Debug)]
pub struct Outline<'a> {
    pub format: Format,
    pub entries: Vec<OutlineEntry<'a>>,
    pub sections: Vec<Section<'a>>,
    /// Checkboxes that are no tasks, each with its line.
    pub checklist: Vec<(usize, &'a str)>,
}

/// The entry that following lines may belong to.
#[derive(Clone, Copy)]
enum Open {
    Heading { place: usize, level: usize },
    Checkbox { place: usize, indent: usize },
}

/// The head and status of a heading like `### TASK-001: title`.
pub fn task_heading(text: &str) -> Option<(Head<'_>, Status)> {
    let (status, text) = match checkbox(text) {
        Some(Kind::Checkbox { status, text }) => (status, text),
        _ => (Status::Open, text),
    };
    Some((Head::parse(text, false), status)).filter(|(head, _)| head.id.is_some())
}

/// What the checkboxes of a page have in common.
struct CheckboxStyle {
    format: Format,
    /// The sections that have a checkbox with an id.
    task_sections: HashSet<usize>,
    /// The ids that a dotted id is a part of, and that no checkbox has.
    groups: HashSet<String>,
    /// The ids before the dots.
    parents: HashSet<String>,
}

impl CheckboxStyle {
    fn of(lines: &[Line]) -> Self {
        let (mut section, mut boxes, mut ids) = (0, 0, Vec::<(usize, Id)>::new());
        let mut owner: Option<usize> = None;
        for line in lines {
            match line.kind {
                Kind::Heading { .. } => (section, owner) = (line.number, None),
                Kind::Checkbox { text, .. } => match Head::parse(text, true).id {
                    Some(id) => {
                        ids.push((section, id));
                        (boxes, owner) = (boxes + 1, Some(line.indent));
                    }
                    None if owner.is_some_and(|indent| line.indent > indent + 1) => {}
                    None => (boxes, owner) = (boxes + 1, None),
                },
                _ => {}
            }
        }
        let lettered = ids.iter().filter(|(_, id)| id.is_lettered()).count();
        let format = match ids.len() - lettered {
            numbered if numbered * 2 > boxes => Format::Kiro,
            _ if lettered * 4 > boxes => Format::SpecKit,
            _ => Format::Markdown,
        };
        let parents: HashSet<String> = ids.iter().filter_map(|(_, id)| id.parent()).map(str::to_owned).collect();
        let mut groups = if format == Format::Kiro { parents.clone() } else { HashSet::new() };
        for (_, id) in &ids {
            groups.remove(&id.canonical);
        }
        Self { format, task_sections: ids.iter().map(|(section, _)| *section).collect(), groups, parents }
    }
}

struct Reader<'a> {
    style: CheckboxStyle,
    outline: Outline<'a>,
    sections: Vec<Section<'a>>,
    open: Vec<Open>,
    /// The latest entry with each id that has parts.
    parents: HashMap<String, usize>,
}

impl<'a> Outline<'a> {
    /// A refusal comes with its line.
    pub fn of(lines: &[Line<'a>]) -> Result<Self, (Cause, usize)> {
        let style = CheckboxStyle::of(lines);
        let outline = Self { format: style.format, entries: vec![], sections: vec![], checklist: vec![] };
        let mut reader = Reader { style, outline, sections: vec![], open: vec![], parents: HashMap::new() };
        let mut after_blank = false;
        for line in lines {
            match &line.kind {
                Kind::Conflict => return Err((Cause::MergeConflict, line.number)),
                Kind::Heading { level, text } => reader.heading(line, *level, text),
                Kind::Checkbox { status, text } => reader.checkbox(line, status, text),
                Kind::Hidden => {}
                Kind::Blank => reader.note(line),
                Kind::Text | Kind::Code => {
                    // Text right below a task carries it on, even at the margin.
                    if line.kind == Kind::Text && (after_blank || line.indent > 0) {
                        reader.close_checkboxes(line.indent + 1);
                    }
                    reader.note(line);
                }
            }
            after_blank = line.kind == Kind::Blank;
            if reader.open.len() > limits::DEPTH + 1 {
                return Err((Cause::TooDeep, line.number));
            } else if reader.outline.entries.len() > limits::TASKS {
                return Err((Cause::TooManyTasks, line.number));
            }
        }
        Ok(reader.outline)
    }
}

impl<'a> Reader<'a> {
    fn numbers(&self) -> bool {
        self.style.format == Format::Kiro
    }

    fn section(&self) -> Section<'a> {
        self.sections.last().copied().unwrap_or_default()
    }

    fn owner(&self) -> Option<usize> {
        self.open.last().map(|(Open::Heading { place, .. } | Open::Checkbox { place, .. })| *place)
    }

    /// One column more is a slip, not a level.
    fn close_checkboxes(&mut self, column: usize) {
        self.open.retain(|open| !matches!(open, Open::Checkbox { indent, .. } if column <= indent + 1));
    }

    fn heading(&mut self, line: &Line<'a>, level: usize, text: &'a str) {
        self.open.retain(|open| matches!(open, Open::Heading { level: above, .. } if *above < level));
        if let Some((head, status)) = task_heading(text) {
            let place = self.add(head, status, false);
            return self.open.push(Open::Heading { place, level });
        }
        if self.owner().is_some_and(|owner| !self.outline.entries[owner].is_group) {
            return self.note(line);
        }
        self.sections.retain(|section| section.level < level);
        let outer = self.section();
        let rank = text
            .split(|c: char| !c.is_ascii_alphanumeric())
            .find(|word| matches!(word.as_bytes(), [b'P' | b'p', digit] if digit.is_ascii_digit()));
        let head = Head::parse(text, self.numbers());
        let section = Section {
            line: line.number,
            heading: text,
            priority: rank.and_then(values::priority).unwrap_or(outer.priority),
            level,
            place: Some(self.outline.sections.len()),
            outer: outer.place,
            phase: if outer.level > 1 && !heading_words(text).starts_with("phase") { outer.phase } else { line.number },
            is_group: head.id.as_ref().is_some_and(|id| self.style.groups.remove(&id.canonical)),
            holds_criteria: outer.holds_criteria || CRITERIA.contains(&&*heading_words(text)),
        };
        self.sections.push(section);
        self.outline.sections.push(section);
        if section.is_group {
            let place = self.add(head, Status::Open, true);
            self.open.push(Open::Heading { place, level });
        }
    }

    fn checkbox(&mut self, line: &Line<'a>, status: &Status, text: &'a str) {
        self.close_checkboxes(line.indent);
        let head = Head::parse(text, self.numbers());
        if head.id.is_none() {
            let owner = self.owner().map(|owner| &self.outline.entries[owner]);
            if owner.is_some_and(|owner| owner.head.id.is_some() && !owner.is_group) {
                return self.note(line);
            }
            let section = self.section();
            let among_tasks = self.style.format == Format::Markdown || self.style.task_sections.contains(&section.line);
            if section.holds_criteria || !among_tasks || text.is_empty() {
                return self.outline.checklist.push((line.number, text));
            }
        }
        let place = self.add(head, status.clone(), false);
        self.open.push(Open::Checkbox { place, indent: line.indent });
    }

    fn add(&mut self, head: Head<'a>, status: Status, is_group: bool) -> usize {
        let place = self.outline.entries.len();
        let whole = head.id.as_ref().and_then(|id| self.parents.get(id.parent()?)).copied();
        if let Some(id) = head.id.as_ref().filter(|id| self.style.parents.contains(&id.canonical)) {
            self.parents.insert(id.canonical.clone(), place);
        }
        let mut depends = Depends::default();
        depends.read_line(head.title, self.numbers());
        let (parent, section) = (whole.or(self.owner()), self.section());
        self.outline.entries.push(OutlineEntry { head, status, notes: vec![], depends, parent, section, is_group });
        place
    }

    fn note(&mut self, line: &Line<'a>) {
        let numbers = self.numbers();
        if let Some(entry) = self.owner().map(|owner| &mut self.outline.entries[owner]) {
            entry.notes.push(line.raw);
            if line.kind != Kind::Code {
                entry.depends.read_line(line.raw, numbers);
            }
        }
    }
}
