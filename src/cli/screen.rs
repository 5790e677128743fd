//! Text for a terminal. Whatever goes in stays text: no escape sequence or line break of its own gets through.

use std::fmt::{Display, Write};

use anstyle::{AnsiColor, Style};
use unicode_width::UnicodeWidthStr;

pub use crate::model::counted;
use crate::model::{Status, Timestamp};
use crate::ops::input::Paging;

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const WARN: Style = AnsiColor::Yellow.on_default();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const ID: Style = AnsiColor::Cyan.on_default();
pub const ACTIVE: Style = AnsiColor::Blue.on_default().bold();

/// A reply's form for people.
pub trait Render {
    fn render(&self, screen: &mut Screen);
}

#[derive(Default)]
pub struct Screen {
    drawn: String,
    /// It has said how much the remote lacks.
    pub has_told_unsent: bool,
}

impl Screen {
    pub fn as_str(&self) -> &str {
        &self.drawn
    }

    pub fn text(&mut self, text: impl Display) -> &mut Self {
        self.styled(PLAIN, text)
    }

    pub fn styled(&mut self, style: Style, text: impl Display) -> &mut Self {
        let _ = write!(self.drawn, "{style}{}{style:#}", harmless(&text.to_string()));
        self
    }

    pub fn id(&mut self, id: impl Display) -> &mut Self {
        self.styled(ID, id)
    }

    pub fn dim(&mut self, text: impl Display) -> &mut Self {
        self.styled(DIM, text)
    }

    pub fn command(&mut self, command: &str) -> &mut Self {
        self.styled(BOLD, command)
    }

    pub fn status(&mut self, status: Status) -> &mut Self {
        self.styled(status_style(status), status)
    }

    /// Ends the line.
    pub fn end(&mut self) {
        self.drawn.push('\n');
    }

    pub fn line(&mut self, text: impl Display) {
        self.text(text).end();
    }

    /// Text of any number of lines, each after `indent`.
    pub fn block(&mut self, indent: &str, text: &str) {
        for line in text.lines() {
            self.text(if line.is_empty() { "" } else { indent }).line(line.replace('\t', "    "));
        }
    }

    pub fn heading(&mut self, text: impl Display) {
        self.end();
        self.styled(BOLD, text).end();
    }

    /// A labelled value, if there is one.
    pub fn field(&mut self, label: &str, value: Option<impl Display>) {
        if let Some(value) = value.map(|value| value.to_string()).filter(|value| !value.is_empty()) {
            self.dim(format_args!("  {label:<10}")).line(value);
        }
    }

    /// The command to run next.
    pub fn next(&mut self, command: &str) {
        self.dim("Next: ").command(command).end();
    }

    /// Rows of cells, in columns as wide as their widest cell.
    pub fn table<const N: usize>(&mut self, indent: &str, rows: impl IntoIterator<Item = [(Style, String); N]>) {
        let rows: Vec<_> = rows.into_iter().map(|row| row.map(|(style, text)| (style, harmless(&text)))).collect();
        let widths: [usize; N] = std::array::from_fn(|at| rows.iter().map(|row| row[at].1.width()).max().unwrap_or(0));
        for row in &rows {
            self.text(indent);
            let last = row.iter().rposition(|(_, text)| !text.is_empty()).unwrap_or(0);
            for (at, (style, text)) in row.iter().enumerate().take(last + 1).filter(|(at, _)| widths[*at] > 0) {
                let gap = if at == last { 0 } else { widths[at] - text.width() + 2 };
                self.styled(*style, text).text(" ".repeat(gap));
            }
            self.end();
        }
    }

    /// Says that a list is empty, or that there is more of it.
    pub fn paging(&mut self, paging: Paging, empty: &str) {
        match paging.next_offset {
            Some(next) => self.dim(format_args!("{} more; add --offset {next} or --limit", paging.total - next)).end(),
            None if paging.total == 0 => self.dim(empty).end(),
            None => {}
        }
    }
}

pub fn status_style(status: Status) -> Style {
    match status {
        Status::Ready => GOOD,
        Status::Picked | Status::Running => ACTIVE,
        Status::InReview => AnsiColor::Magenta.on_default(),
        Status::Blocked | Status::Pending => WARN,
        Status::Failed => BAD,
        Status::Closed | Status::ClosedPartial | Status::Cancelled => DIM,
    }
}

/// Control characters, and those that turn the direction of text, become visible.
fn harmless(text: &str) -> String {
    let shown = |c: char| match c {
        '\n' | '\r' | '\t' => ' ',
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => char::REPLACEMENT_CHARACTER,
        c if c.is_control() => char::REPLACEMENT_CHARACTER,
        c => c,
    };
    text.chars().map(shown).collect()
}

pub fn ago(then: Timestamp) -> String {
    match crate::store::now().seconds_since(then) {
        ..5 => "just now".to_owned(),
        seconds @ ..120 => format!("{seconds} s ago"),
        seconds @ ..7200 => format!("{} min ago", seconds / 60),
        seconds @ ..172_800 => format!("{} h ago", seconds / 3600),
        seconds => format!("{} days ago", seconds / 86_400),
    }
}
