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

/// With each letter of a script that puts no spaces between words set apart, so that a word is a run of them.
pub fn spaced(text: &str) -> String {
    let mut spaced = String::with_capacity(text.len());
    for letter in text.chars() {
        match letter {
            // Thai and Lao, Khmer, the Japanese syllabaries, Han, and Hangul, whose particles join their nouns.
            '\u{e00}'..='\u{eff}'
            | '\u{1780}'..='\u{17ff}'
            | '\u{3005}'..='\u{30ff}'
            | '\u{3400}'..='\u{9fff}'
            | '\u{ac00}'..='\u{d7af}'
            | '\u{f900}'..='\u{faff}'
            | '\u{ff66}'..='\u{ff9f}'
            | '\u{20000}'..='\u{3ffff}' => spaced.extend([' ', letter, ' ']),
            _ => spaced.push(letter),
        }
    }
    spaced
}

/// The words of a title that say something, in lower case.
pub fn title_words(title: &str) -> Vec<String> {
    const FILLERS: [&str; 10] = ["a", "an", "the", "of", "in", "on", "at", "to", "for", "is"];
    let title = spaced(&title.to_lowercase());
    let words = title.split(|letter: char| !letter.is_alphanumeric());
    words.filter(|word| !word.is_empty() && !FILLERS.contains(word)).map(str::to_owned).collect()
}

/// Whether two titles differ by little more than a slip or the order of their words. Numbers must agree.
pub fn are_nearly_alike(one: &str, other: &str) -> bool {
    let [mut one, mut other] = [one, other].map(title_words);
    let numbers = |words: &[String]| words.concat().replace(|letter: char| !letter.is_numeric(), "");
    let is_close = |one: &[String], other: &[String]| {
        similar::TextDiff::from_chars(one.concat().as_str(), other.concat().as_str()).ratio() >= 0.86
    };
    if one.is_empty() || numbers(&one) != numbers(&other) {
        return false;
    }
    is_close(&one, &other) || {
        one.sort();
        other.sort();
        is_close(&one, &other)
    }
}
