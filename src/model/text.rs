//! Cutting text to size.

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
