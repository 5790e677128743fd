//! Plan Markdown: what a new plan says, what a finished one needs, and its tasks.

use super::markdown::lines::{self, Kind, heading_words};
use super::markdown::{self, outline::task_heading};
use super::{Cause, ParseError, TaskList, TextFile};

pub const PRODUCT_SECTIONS: [&str; 3] = ["Problem", "Requirements", "Success Criteria"];
pub const BUILD_SECTIONS: [&str; 3] = ["Scope Decision", "Verification", "Acceptance Criteria"];
/// The file of a product plan that has its required sections.
pub const PRODUCT_FILE: &str = "PRODUCT.md";
/// The file of a product plan that has its tasks.
pub const TASKS_FILE: &str = "TASKS.md";
const DECISIONS: &str = "Decisions";

const TASK_GUIDE: &str = "<!--
One heading or checkbox a task. Each waits for the one before it, unless it is marked [P] or names its dependencies:

### TASK-001: Parse the flag
What to do, and how to tell that it is done.

### TASK-002 [P] (frontend): Show the choice

### TASK-003: Document it
Depends on: TASK-001
-->";

/// What kind of product a plan is for.
#[derive(Debug, Clone, Copy, Default)]
pub struct Product<'a> {
    pub platform: Option<&'a str>,
    pub ai: bool,
    pub backend: bool,
}

/// The files of a new product plan. Their guidance is in comments, which count as no text.
pub fn product_template(title: &str, product: Product) -> Vec<TextFile> {
    let platform = product.platform.map(|platform| format!("Platform: {platform}\n\n")).unwrap_or_default();
    let spec = [
        ("Problem", "Who is held up, and by what?"),
        ("Requirements", "What must it do? What will it not do?"),
        ("Success Criteria", "What can you observe once it works?"),
        (DECISIONS, "`git planr plan refine` adds to this list."),
    ];
    let mut design =
        vec![("Components", "The parts, and what each is for."), ("Risks", "What can fail, and what happens then?")];
    if product.backend {
        design.push(("Backend", "Data, interfaces, access rules and migrations."));
    }
    if product.ai {
        design.push((
            "AI",
            "What the model is given and may do, how it is evaluated, and what happens when it is wrong.",
        ));
    }
    let page = |sections: &[(&str, &str)]| -> String {
        sections
            .iter()
            .map(|(heading, guide)| format!("## {heading}\n\n<!-- {guide} -->\n"))
            .collect::<Vec<_>>()
            .join("\n")
    };
    vec![
        TextFile::new(PRODUCT_FILE, format!("# {title}\n\n{platform}{}", page(&spec))),
        TextFile::new("DESIGN.md", format!("# Design: {title}\n\n{}", page(&design))),
        TextFile::new(TASKS_FILE, format!("# Candidate tasks: {title}\n\n{TASK_GUIDE}\n")),
    ]
}

/// A new build plan for one slice of the plan at `source`.
pub fn build_template(title: &str, source: &str) -> String {
    format!(
        "# {title}\n\nA slice of `{source}`.\n\n\
         ## Scope Decision\n\n<!-- What is in this slice, and what is left for later? -->\n\n\
         ## Tasks\n\n{TASK_GUIDE}\n\n\
         ## Verification\n\n<!-- The exact commands that show that it works. -->\n\n\
         ## Acceptance Criteria\n\n<!-- What must be true before anyone calls it done? -->\n"
    )
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum SectionState {
    Missing,
    /// It has nothing but comments, headings or tasks.
    Empty,
    Filled,
}

pub fn section_state(file: &TextFile, section: &str) -> SectionState {
    let wanted = heading_words(section);
    let (mut state, mut inside) = (SectionState::Missing, None);
    for line in lines::scan(file) {
        match line.kind {
            Kind::Heading { level, text } if heading_words(text) == wanted => {
                (state, inside) = (SectionState::Empty, Some(level));
            }
            Kind::Heading { level, text } => inside = inside.filter(|own| level > *own && task_heading(text).is_none()),
            Kind::Blank | Kind::Hidden | Kind::Conflict => {}
            _ if inside.is_some() && line.raw.contains(char::is_alphanumeric) => return SectionState::Filled,
            _ => {}
        }
    }
    state
}

/// `None` if the file has no task.
pub fn tasks(file: &TextFile) -> Result<Option<TaskList>, ParseError> {
    match markdown::read(file, true) {
        Err(ParseError { cause: Cause::NoTasks, .. }) => Ok(None),
        read => read.map(Some),
    }
}

/// The text with `note` as the last entry under `## Decisions`. The note is a quotation, so no line of it can
/// become a task or a section.
pub fn with_decision(file: &TextFile, note: &str) -> String {
    let entry = format!("> {}", note.trim().lines().collect::<Vec<_>>().join("\n> "));
    let scanned = lines::scan(file);
    let is_decisions =
        |kind: &Kind| matches!(kind, Kind::Heading { text, .. } if heading_words(text) == heading_words(DECISIONS));
    let Some(start) = scanned.iter().position(|line| is_decisions(&line.kind)) else {
        return format!("{}\n\n## {DECISIONS}\n\n{entry}\n", file.text.trim_end());
    };
    let section = scanned[start + 1..].iter().take_while(|line| !matches!(line.kind, Kind::Heading { .. }));
    let last = section.filter(|line| line.kind != Kind::Blank).last().unwrap_or(&scanned[start]);
    let mut lines: Vec<&str> = file.text.lines().collect();
    let gap = lines.get(last.number).filter(|next| !next.trim().is_empty()).map(|_| "");
    lines.splice(last.number..last.number, ["", &entry].into_iter().chain(gap));
    lines.join("\n") + "\n"
}
