//! Wording that every interface shares.

/// As much of `text` as takes `bytes` in JSON, with an ellipsis where it was cut.
pub fn clip(text: &str, bytes: usize) -> String {
    let mut used = 0;
    let cut = text.char_indices().find(|(_, letter)| {
        used += match letter {
            '"' | '\\' | '\n' | '\r' | '\t' => 2,
            ..' ' => 6,
            _ => letter.len_utf8(),
        };
        used > bytes
    });
    cut.map_or_else(|| text.to_owned(), |(at, _)| format!("{}…", &text[..at]))
}

/// A count with its noun, which takes an `s` unless there is one.
pub fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    match count.try_into().unwrap_or(u64::MAX) {
        1 => format!("1 {noun}"),
        count => format!("{count} {noun}s"),
    }
}
