//! The first line of a task: its id, its markers and its title.

use crate::formats::text::strip_prefix_ignoring_case;

const OPTIONAL: &str = "optional";

#[derive(Debug, Clone, PartialEq)]
pub struct Id<'a> {
    pub written: &'a str,
    /// `T1` for `T001`, `t-1` and `TASK-001` alike; `1.2` for `1.2.` and `01.02`.
    pub canonical: String,
}

impl<'a> Id<'a> {
    /// An id like `T001` at the start of `text`, and what follows it.
    pub fn lettered(text: &'a str) -> Option<(Self, &'a str)> {
        let rest = match strip_prefix_ignoring_case(text, "task") {
            Some(rest) => rest.strip_prefix(['-', '_', ' ']).unwrap_or(rest),
            None => text.strip_prefix(['T', 't']).map(|rest| rest.strip_prefix('-').unwrap_or(rest))?,
        };
        let (number, rest) = dotted_number(rest)?;
        let letter = rest.chars().next().filter(char::is_ascii_alphabetic);
        let rest = &rest[usize::from(letter.is_some())..];
        let mut canonical = format!("T{number}");
        canonical.extend(letter.map(|letter| letter.to_ascii_lowercase()));
        Self::ending_at(text, rest, canonical)
    }

    /// An id like `1` or `1.2` at the start of `text`, and what follows it.
    pub fn numbered(text: &'a str) -> Option<(Self, &'a str)> {
        let (number, rest) = dotted_number(text)?;
        Self::ending_at(text, rest, number)
    }

    fn ending_at(text: &'a str, rest: &'a str, canonical: String) -> Option<(Self, &'a str)> {
        let id = Self { written: &text[..text.len() - rest.len()], canonical };
        (!rest.starts_with(|c: char| c.is_ascii_alphanumeric())).then_some((id, rest))
    }

    pub fn is_lettered(&self) -> bool {
        self.canonical.starts_with('T')
    }

    /// The id that a dotted one is a part of.
    pub fn parent(&self) -> Option<&str> {
        self.canonical.rsplit_once('.').map(|(parent, _)| parent)
    }
}

fn dotted_number(mut text: &str) -> Option<(String, &str)> {
    let mut number = String::new();
    loop {
        let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
        let digits = text.get(..(text.len() - rest.len()).checked_sub(1)?)?;
        // The last digit stays even if it is a zero.
        number.push_str(&text[digits.len() - digits.trim_start_matches('0').len()..=digits.len()]);
        match rest.strip_prefix('.').filter(|next| next.starts_with(|c: char| c.is_ascii_digit())) {
            Some(next) => text = next,
            None => return Some((number, rest)),
        }
        number.push('.');
    }
}

#[derive(Debug, Default)]
pub struct Head<'a> {
    pub id: Option<Id<'a>>,
    pub title: &'a str,
    pub is_parallel: bool,
    pub work_type: Option<String>,
    pub labels: Vec<String>,
}

impl<'a> Head<'a> {
    /// Only with `numbers` is a leading `1.2` an id; in a plain list it is the start of the title.
    pub fn parse(text: &'a str, numbers: bool) -> Self {
        let mut head = Self::default();
        let mut rest = head.take_markers(text);
        let bare = rest.trim_start_matches(['*', '_', '`', '[']);
        let mut opening = &rest[..rest.len() - bare.len()];
        let is_dotted = |(id, rest): &(Id, &str)| id.parent().is_some() || rest.starts_with(['.', ')']);
        if let Some((id, after)) =
            Id::lettered(bare).or_else(|| Id::numbered(bare).filter(|id| numbers && is_dotted(id)))
        {
            head.id = Some(id);
            rest = after.strip_prefix(['.', ':', ')']).unwrap_or(after);
            if let Some(after) = rest.strip_prefix(&opening.replace('[', "]")) {
                (rest, opening) = (after, "");
            }
            rest = rest.strip_suffix(opening).unwrap_or(rest);
            rest = head.take_markers(rest);
            let dash = || rest.strip_prefix(['-', '–', '—']).filter(|rest| rest.starts_with(' '));
            rest = rest.strip_prefix(':').or_else(dash).unwrap_or(rest);
            rest = head.take_markers(rest);
        } else if rest.len() < text.len() {
            rest = rest.strip_prefix(':').unwrap_or(rest);
        }
        head.title = rest.trim();
        for marker in [" [P]", " (P)", " [p]", " (parallel)"] {
            if let Some(title) = head.title.strip_suffix(marker) {
                (head.title, head.is_parallel) = (title.trim_end(), true);
            }
        }
        if head.title.is_empty() && head.id.is_none() {
            return Self { title: text, ..Self::default() };
        }
        head
    }

    pub fn is_optional(&self) -> bool {
        self.labels.iter().any(|label| label == OPTIONAL)
    }

    /// Takes each leading `[P]`, `[label]`, `(work-type)` and the star of an optional task.
    fn take_markers(&mut self, mut text: &'a str) -> &'a str {
        if let Some(rest) = text.strip_prefix('*').filter(|rest| rest.starts_with(char::is_whitespace)) {
            self.labels.push(OPTIONAL.into());
            text = rest;
        }
        loop {
            text = text.trim_start();
            let Some(inner) = text.strip_prefix(['[', '(']) else { return text };
            let rest = inner.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_'));
            let word = &inner[..inner.len() - rest.len()];
            let closing = if text.starts_with('[') { ']' } else { ')' };
            let is_link = |rest: &&str| closing == ']' && rest.starts_with('(');
            let Some(rest) = rest.strip_prefix(closing).filter(|rest| !is_link(rest)) else { return text };
            if !word.starts_with(|c: char| c.is_ascii_alphabetic()) || Id::lettered(word).is_some() {
                return text;
            }
            match &*word.to_ascii_lowercase() {
                "p" | "parallel" => self.is_parallel = true,
                "optional" => self.labels.push(OPTIONAL.into()),
                _ if closing == ']' => self.labels.push(word.to_owned()),
                work_type if work_type.len() > 1 && self.work_type.is_none() => self.work_type = Some(work_type.into()),
                _ => return text,
            }
            text = rest;
        }
    }
}
