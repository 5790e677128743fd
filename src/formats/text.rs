//! A file's text in the one form that the readers expect.

use super::{Cause, ParseError, limits};

/// Text without a byte order mark, whose lines end in `\n`.
#[derive(Debug, Clone, PartialEq)]
pub struct TextFile {
    /// What messages call it.
    pub name: String,
    pub text: String,
}

impl TextFile {
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        let mut text = text.into();
        text.drain(..text.len() - text.trim_start_matches('\u{feff}').len());
        if text.contains('\r') {
            text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace('\r', "\n");
        }
        Self { name: name.into(), text }
    }

    pub fn decode(name: &str, bytes: Vec<u8>) -> Result<Self, ParseError> {
        if bytes.len() > limits::BYTES {
            return Err(Cause::TooLarge.in_file(name));
        }
        String::from_utf8(bytes).map(|text| Self::new(name, text)).map_err(|error| {
            let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
            Cause::NotText.at(name, 1 + valid.iter().filter(|byte| **byte == b'\n').count())
        })
    }

    /// The YAML between the opening `---` and the next, and the text after it.
    pub(super) fn front_matter(&self) -> Option<(&str, &str)> {
        let (first, rest) = self.text.trim_start().split_once('\n')?;
        if first.trim_end() != "---" {
            return None;
        }
        let mut length = 0;
        for line in rest.split_inclusive('\n') {
            if line.trim_end() == "---" {
                return Some((&rest[..length], &rest[length + line.len()..]));
            }
            length += line.len();
        }
        None
    }

    /// The number of the line where `part`, a slice of this text, begins.
    pub(super) fn line_of(&self, part: &str) -> usize {
        let offset = part.as_ptr().addr() - self.text.as_ptr().addr();
        1 + self.text[..offset].matches('\n').count()
    }
}

pub(super) fn strip_prefix_ignoring_case<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    let (head, rest) = text.split_at_checked(prefix.len())?;
    head.eq_ignore_ascii_case(prefix).then_some(rest)
}

/// Joins the parts that have text, each under its heading if it has one.
pub(super) fn sections(parts: &[(&str, &str)]) -> String {
    let mut joined = String::new();
    for (heading, text) in parts.iter().map(|(heading, text)| (heading, text.trim())) {
        if text.is_empty() {
            continue;
        }
        if !joined.is_empty() {
            joined.push_str("\n\n");
        }
        if !heading.is_empty() {
            joined.extend(["## ", heading, "\n\n"]);
        }
        joined.push_str(text);
    }
    joined
}
