//! Markdown line by line, as loosely as people write it.

use crate::formats::{Status, TextFile};

#[derive(Debug)]
pub struct Line<'a> {
    pub number: usize,
    pub raw: &'a str,
    /// In columns.
    pub indent: usize,
    pub kind: Kind<'a>,
}

#[derive(Debug, PartialEq)]
pub enum Kind<'a> {
    Blank,
    Heading {
        level: usize,
        text: &'a str,
    },
    Checkbox {
        status: Status,
        text: &'a str,
    },
    Text,
    /// In a code fence, or one of its ends.
    Code,
    /// An HTML comment, a rule or a heading's underline.
    Hidden,
    /// The `<<<<<<<` of a merge conflict.
    Conflict,
}

/// The lines after the front matter.
pub fn scan(file: &TextFile) -> Vec<Line<'_>> {
    let is_yaml = |yaml: &str| !yaml.lines().any(|line| checkbox(line.trim()).is_some());
    let body = file.front_matter().filter(|(yaml, _)| is_yaml(yaml)).map_or(&*file.text, |(_, body)| body);
    let mut lines: Vec<Line> = vec![];
    let mut fence: Option<&str> = None;
    let mut in_comment = false;
    for (raw, number) in body.lines().zip(file.line_of(body)..) {
        let text = raw.trim();
        let space = &raw[..raw.len() - raw.trim_start().len()];
        let indent = space.chars().fold(0, |column, c| if c == '\t' { column / 4 * 4 + 4 } else { column + 1 });
        let kind = if let Some(opening) = fence {
            if fence_of(text).is_some_and(|closing| closing == text && closing.starts_with(opening)) {
                fence = None;
            }
            Kind::Code
        } else if in_comment || text.starts_with("<!--") {
            let after = text.rsplit_once("-->").map(|(_, after)| after);
            in_comment = after.is_none();
            if after.is_none_or(str::is_empty) { Kind::Hidden } else { Kind::Text }
        } else if let Some(opening) = fence_of(text) {
            fence = Some(opening);
            Kind::Code
        } else if text.is_empty() {
            Kind::Blank
        } else if text.len() >= 3 && b"-=*_".iter().any(|mark| text.bytes().all(|byte| byte == *mark)) {
            underline(&mut lines, text);
            Kind::Hidden
        } else if raw.starts_with("<<<<<<< ") {
            Kind::Conflict
        } else {
            checkbox(text).or_else(|| heading(text).filter(|_| indent < 4)).unwrap_or(Kind::Text)
        };
        lines.push(Line { number, raw, indent, kind });
    }
    lines
}

fn fence_of(text: &str) -> Option<&str> {
    let mark = text.chars().next().filter(|mark| matches!(mark, '`' | '~'))?;
    let info = text.trim_start_matches(mark);
    Some(&text[..text.len() - info.len()]).filter(|fence| fence.len() >= 3 && !info.contains(mark))
}

/// Makes a heading of a lone line of text above `===` or `---`.
fn underline(lines: &mut [Line], rule: &str) {
    let Some((line, above)) = lines.split_last_mut() else { return };
    let stands_alone = above.last().is_none_or(|above| above.kind == Kind::Blank);
    let text = line.raw.trim();
    if line.kind == Kind::Text
        && line.indent == 0
        && stands_alone
        && rule.starts_with(['=', '-'])
        && bullet(text) == text
    {
        line.kind = Kind::Heading { level: if rule.starts_with('=') { 1 } else { 2 }, text };
    }
}

fn heading(text: &str) -> Option<Kind<'_>> {
    let rest = text.trim_start_matches('#');
    let level = text.len() - rest.len();
    // `#12` is an issue and `#todo` a tag, but `##Title` is a heading typed in haste.
    let is_heading = (1..=6).contains(&level) && (level > 1 || rest.starts_with(char::is_whitespace));
    let unclosed = rest.trim_end_matches('#');
    is_heading.then(|| Kind::Heading { level, text: if unclosed.ends_with(' ') { unclosed } else { rest }.trim() })
}

/// What follows the bullet or number of a list item.
fn bullet(text: &str) -> &str {
    let after_digits = text.trim_start_matches(|c: char| c.is_ascii_digit());
    let rest = match after_digits.len() < text.len() {
        true => after_digits.strip_prefix(['.', ')']),
        false => text.strip_prefix(['-', '*', '+', '•', '–', '—', '◦', '▪']),
    };
    rest.map_or(text, str::trim_start)
}

pub fn checkbox(text: &str) -> Option<Kind<'_>> {
    let (mark, rest) = bullet(text).strip_prefix('[')?.split_once(']')?;
    let mark = mark.trim().trim_end_matches('\u{fe0f}');
    // Without a bullet, `[1]` is a footnote. A longer word is a tag, unless it is one of these.
    let is_mark = bullet(text).len() < text.len()
        && (mark.chars().nth(1).is_none() || (mark.chars().nth(3).is_none() && !mark.contains(char::is_alphanumeric)));
    let status = match &*mark.to_lowercase() {
        "" | "todo" => Status::Open,
        "x" | "✓" | "✔" | "✅" | "☑" | "√" | "done" => Status::Done,
        "-" | "~" | "/" | "wip" => Status::Other("in_progress".into()),
        "blocked" | "deferred" => Status::Other(mark.to_lowercase()),
        _ if is_mark && !rest.starts_with('[') => Status::Other(format!("[{mark}]")),
        _ => return None,
    };
    let is_link = rest.starts_with(':') || rest.starts_with('(') && !mark.is_empty();
    (!is_link).then(|| Kind::Checkbox { status, text: rest.trim_start() })
}

/// A heading's words in lower case, without numbering, emphasis or emoji.
pub fn heading_words(text: &str) -> String {
    let words = text.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ").to_lowercase()
}
