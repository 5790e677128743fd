//! Finding a text where a program has escaped it: in JSON to any depth, a shell's quotes, a URL or HTML.

use regex::{Regex, RegexBuilder};

/// Every escape has one of these.
pub const SIGNS: [char; 4] = ['\\', '%', '&', '\''];

/// Matches `text` in any letter case, with any of its characters escaped. `None` if it is too long for that.
pub fn pattern(text: &str) -> Option<Regex> {
    RegexBuilder::new(&text.chars().map(spellings).collect::<String>()).case_insensitive(true).build().ok()
}

fn spellings(letter: char) -> String {
    if letter.is_ascii_alphanumeric() {
        return letter.to_string();
    }
    let (plain, code) = (letter.to_string(), u32::from(letter));
    let bytes = |spell: fn(u8) -> String| plain.bytes().map(spell).collect::<String>();
    let mut forms = vec![
        letter.encode_utf16(&mut [0; 2]).iter().map(|unit| format!(r"\\+u{unit:04x}")).collect(),
        format!(r"\\+u\{{{code:x}\}}|&#0*{code};|&#x0*{code:x};"),
        bytes(|byte| format!("%{byte:02x}")),
        bytes(|byte| format!(r"\\+(?:x{byte:02x}|{byte:03o})")),
    ];
    forms.extend(match letter {
        '\t' => Some(r"\\+t".to_owned()),
        '\'' => Some(r#"'\\+''|'\\*"'\\*"'|&apos;"#.to_owned()),
        '"' => Some("&quot;".to_owned()),
        '&' => Some("&amp;".to_owned()),
        '<' => Some("&lt;".to_owned()),
        '>' => Some("&gt;".to_owned()),
        _ => None,
    });
    // The plain form comes last, since it may be the start of another.
    format!(r"(?:{}|\\*{})", forms.join("|"), regex::escape(&plain))
}
