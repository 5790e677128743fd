//! Fitting other people's text into what a change says of itself.

use crate::model::clip;

/// The first line of `text`, cut to fit in a sentence.
pub fn gist(text: &str) -> String {
    clip(text.trim().lines().next().unwrap_or_default(), 400)
}

/// An error's message as a sentence of its own. A branch, a path or an id at its start stays as it is.
pub fn sentence(message: &str) -> String {
    let is_word = |word: &str| word.trim_end_matches([':', ',', '.']).chars().all(char::is_alphabetic);
    let starts_with_word = message.split(' ').next().is_some_and(is_word);
    let (first, rest) = message.split_at(if starts_with_word { message.ceil_char_boundary(1) } else { 0 });
    format!("{}{}.", first.to_uppercase(), rest.trim_end_matches('.'))
}

#[cfg(test)]
mod tests {
    use super::sentence;

    #[test]
    fn only_a_word_gets_a_capital() {
        assert_eq!(sentence("échec: no disk."), "Échec: no disk.");
        assert_eq!(sentence("planr/a-1 shares no history with main"), "planr/a-1 shares no history with main.");
        assert_eq!(sentence(""), ".");
    }
}
