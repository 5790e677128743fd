//! Dependencies that a task spells out, as in `Depends on: T003 (the schema), T005-T007`.

use super::head::Id;
use crate::formats::text::strip_prefix_ignoring_case;

const OPENINGS: [&str; 5] = ["depends on", "depends:", "dependencies:", "dependencies**", "blocked by"];
const FILLERS: [&str; 4] = ["and ", "tasks ", "task ", "both "];

#[derive(Debug, Default)]
pub struct Depends<'a> {
    /// Each a single task, or the two ends of a range.
    pub on: Vec<(Id<'a>, Option<Id<'a>>)>,
    /// It says "none".
    pub on_nothing: bool,
    /// It says "all prior tasks".
    pub on_all_before: bool,
}

impl<'a> Depends<'a> {
    /// Whether this takes the place of the order in which the tasks are written.
    pub fn overrules_order(&self) -> bool {
        !self.on_all_before && (self.on_nothing || !self.on.is_empty())
    }

    pub fn read_line(&mut self, line: &'a str, numbers: bool) {
        let mut rest = line;
        while let Some(start) = rest.bytes().position(|byte| matches!(byte, b'd' | b'D' | b'b' | b'B')) {
            rest = &rest[start..];
            rest = match OPENINGS.iter().find_map(|opening| strip_prefix_ignoring_case(rest, opening)) {
                Some(list) => self.read_list(list, numbers),
                None => &rest[1..],
            };
        }
    }

    /// Reads ids up to the first other word, so that prose names no blocker. Returns what is left.
    fn read_list(&mut self, mut text: &'a str, numbers: bool) -> &'a str {
        let id = |text| Id::lettered(text).or_else(|| Id::numbered(text).filter(|_| numbers));
        let says = |text, word| {
            strip_prefix_ignoring_case(text, word).is_some_and(|rest| !rest.starts_with(char::is_alphanumeric))
        };
        let mut is_first = true;
        loop {
            text = text.trim_start_matches(|c: char| c.is_whitespace() || ":*_`,;&+/#[]".contains(c));
            if is_first {
                text = text.trim_start_matches('(');
                self.on_nothing |= says(text, "none") || says(text, "nothing");
            }
            if let Some((first, rest)) = id(text) {
                let dash = rest.trim_start();
                let dash = ["-", "–", "..", "to ", "through "].iter().find_map(|mark| dash.strip_prefix(mark));
                let (last, rest) =
                    dash.and_then(|rest| id(rest.trim_start())).map_or((None, rest), |(id, rest)| (Some(id), rest));
                self.on.push((first, last));
                (text, is_first) = (rest, false);
            } else if let Some(rest) = FILLERS.iter().find_map(|word| strip_prefix_ignoring_case(text, word)) {
                text = rest;
            } else if text.starts_with('(') {
                text = after_remark(text);
            } else {
                self.on_all_before |= ["all prior", "all previous", "all above"].iter().any(|words| says(text, words));
                return text;
            }
        }
    }
}

fn after_remark(text: &str) -> &str {
    let mut depth = 0;
    let closes = |byte| {
        depth += i64::from(byte == b'(') - i64::from(byte == b')');
        depth == 0
    };
    text.bytes().position(closes).map_or("", |end| &text[end + 1..])
}
