//! Finding a table's separator and its row of headings, and reading the rows below.

use std::io::Read;

use csv::{ReaderBuilder, StringRecord, Trim};

use super::columns::{Columns, Role};
use crate::formats::markdown::lines::checkbox;
use crate::formats::{Cause, ParseError, TextFile, limits};

const SEPARATORS: [u8; 4] = *b",;\t|";
/// How far down the headings may be, below a title and remarks.
const FIRST_ROWS: usize = 20;
const FIRST_BYTES: usize = 1 << 20;
/// A last row of our own. An open quotation mark swallows it, which the library would otherwise not tell.
const END: &str = "\u{4}";

pub struct Table {
    pub columns: Columns,
    separator: u8,
    /// How many rows there are down to the headings.
    above: usize,
}

pub struct Row<'a> {
    pub line: usize,
    columns: &'a Columns,
    cells: StringRecord,
}

fn records(bytes: impl Read, separator: u8) -> csv::StringRecordsIntoIter<impl Read> {
    let mut builder = ReaderBuilder::new();
    builder.delimiter(separator).has_headers(false).flexible(true).trim(Trim::All).from_reader(bytes).into_records()
}

/// Whether the file's name says that it is a table.
pub fn is_named_so(file: &TextFile) -> bool {
    let name = file.name.to_lowercase();
    [".csv", ".tsv"].iter().any(|ending| name.trim_end_matches(".gz").ends_with(ending))
}

impl Table {
    /// The row near the top in which the most headings are known.
    pub fn find(file: &TextFile) -> Option<Self> {
        let is_named_so = is_named_so(file);
        let top = &file.text[..file.text.floor_char_boundary(FIRST_BYTES)];
        let is_markdown = |row: &StringRecord| row.get(0).is_some_and(|cell| checkbox(cell).is_some());
        let mut best: Option<Self> = None;
        for separator in SEPARATORS {
            let rows = records(top.as_bytes(), separator).take(FIRST_ROWS).map_while(Result::ok);
            for (row, above) in rows.take_while(|row| is_named_so || !is_markdown(row)).zip(1..) {
                let is_drawn = separator == b'|' && row.get(0) == Some("") && !is_named_so;
                let least = best.as_ref().map_or(usize::from(!is_named_so), |best| best.columns.known());
                let columns = Columns::of(&row);
                if columns.known() > least && !is_drawn {
                    best = Some(Self { columns, separator, above });
                }
            }
        }
        best.filter(|best| best.columns.roles.contains(&Role::Title) && !file.name.to_lowercase().ends_with(".md"))
    }

    /// Those that have text, without the headings where a page break repeats them.
    pub fn rows(&self, file: &TextFile) -> Result<Vec<Row<'_>>, ParseError> {
        let (columns, mut rows) = (&self.columns, Vec::<Row>::new());
        let bytes = file.text.as_bytes().chain(&b"\n"[..]).chain(END.as_bytes());
        for cells in records(bytes, self.separator).skip(self.above) {
            let cells = cells.map_err(|error| Cause::Syntax(error.to_string()).in_file(&file.name))?;
            // A row's position is that of the empty lines before it.
            let (line, start) = cells.position().map_or((0, 0), |it| (it.line() as usize, it.byte() as usize));
            let line = line + file.text.bytes().skip(start).take_while(|byte| *byte == b'\n').count();
            let refuse = |why: &str| Err(Cause::Syntax(why.to_owned()).at(&file.name, line));
            if cells.len() == 1 && &cells[0] == END {
                break;
            } else if cells.iter().any(|cell| cell.ends_with(END)) {
                return refuse("a quotation mark opens in this row and never closes");
            } else if cells.get(0).is_some_and(|cell| cell.starts_with("<<<<<<< ")) {
                return Err(Cause::MergeConflict.at(&file.name, line));
            } else if cells.iter().skip(columns.roles.len()).any(|cell| !cell.is_empty()) {
                return refuse(
                    "this row has more cells than there are headings; quote a cell that holds the separator",
                );
            } else if rows.len() == limits::TASKS {
                return Err(Cause::TooManyTasks.in_file(&file.name));
            } else if cells.iter().any(|cell| !cell.is_empty()) && !cells.iter().eq(&columns.headings) {
                rows.push(Row { line, columns, cells });
            }
        }
        Ok(rows)
    }
}

impl Row<'_> {
    /// The cells of a role that have text, each with its heading. Jira repeats a column for each value.
    pub fn headed(&self, role: Role) -> impl Iterator<Item = (&str, &str)> {
        let cells = self.columns.roles.iter().zip(&self.columns.headings).zip(&self.cells);
        cells.filter(move |((it, _), cell)| **it == role && !cell.is_empty()).map(move |((_, heading), cell)| {
            // Some programs write every number with a point.
            let is_number = matches!(
                role,
                Role::Id
                    | Role::InnerId
                    | Role::Priority
                    | Role::Parent
                    | Role::BlockedBy
                    | Role::Blocks
                    | Role::Related
            );
            let cell = cell.strip_suffix(".0").filter(|it| is_number && it.parse::<u64>().is_ok()).unwrap_or(cell);
            // Exports put an apostrophe before what a spreadsheet would take for a formula.
            (&**heading, cell.strip_prefix('\'').filter(|it| it.starts_with(['=', '+', '-', '@'])).unwrap_or(cell))
        })
    }

    pub fn all(&self, role: Role) -> impl Iterator<Item = &str> {
        self.headed(role).map(|(_, cell)| cell)
    }

    pub fn get(&self, role: Role) -> &str {
        self.all(role).next().unwrap_or_default()
    }
}
