//! Taking a secret out of text, and out of records of any kind.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use regex::Regex;
use serde_json::{Map, Value};

use super::escapes;
use super::record::{RecordFile, RecordId, RecordPath};
use crate::error::{Error, Result};

pub const MARK: &str = "[redacted]";
/// A shorter text is too likely to stand for something else as well.
pub const MIN_CHARS: usize = 6;
/// The fields that place a record, and hold no one's text.
const PLACING: [&str; 7] = ["format", "seq", "kind", "at", "nonce", "replaces", "stands_for"];

#[derive(Debug, Clone, Default)]
pub struct Secrets {
    /// Single lines, with their ASCII letters in lower case.
    texts: BTreeSet<String>,
    /// What finds them where they are escaped. It is made on first use.
    escaped: OnceCell<Vec<Regex>>,
    /// Ids whose slugs spell a part of a secret, and what each becomes.
    ids: BTreeMap<String, String>,
}

impl Secrets {
    /// Each line counts by itself, since a copy may have been indented or cut.
    pub fn of(text: &str) -> Result<Self> {
        let mut secrets = Self::default();
        text.lines().for_each(|line| secrets.add(line.trim()));
        if secrets.texts.is_empty() {
            let cause = format!("the text to redact needs {MIN_CHARS} characters on a line; add the words around it");
            return Err(Error::bad_request(cause));
        }
        Ok(secrets)
    }

    fn add(&mut self, line: &str) {
        self.escaped.take();
        let line = line.to_ascii_lowercase();
        // A title is stored with single spaces.
        let forms = [line.split_whitespace().collect::<Vec<_>>().join(" "), line];
        self.texts
            .extend(forms.into_iter().filter(|it| it.chars().count() >= MIN_CHARS && !MARK.contains(it.as_str())));
    }

    pub fn is_empty(&self) -> bool {
        self.texts.is_empty() && self.ids.is_empty()
    }

    pub fn scrub(&self, text: &str) -> String {
        self.blank(&self.rename(text))
    }

    /// `text` with the new ids in place of the old.
    pub fn rename(&self, text: &str) -> String {
        self.ids
            .iter()
            .filter(|(old, _)| text.contains(*old))
            .fold(text.to_owned(), |it, (old, new)| it.replace(old, new))
    }

    fn blank(&self, text: &str) -> String {
        let (lower, mut spans) = (text.to_ascii_lowercase(), Vec::new());
        for secret in &self.texts {
            spans.extend(lower.match_indices(secret).map(|(start, _)| (start, start + secret.len())));
            // A quotation that was cut short ends in an ellipsis.
            for (cut, _) in lower.match_indices('…') {
                let lengths = secret.char_indices().map(|(at, _)| at).skip(MIN_CHARS);
                spans.extend(lengths.filter(|it| lower[..cut].ends_with(&secret[..*it])).map(|it| (cut - it, cut)));
            }
        }
        if text.contains(escapes::SIGNS) {
            let patterns =
                self.escaped.get_or_init(|| self.texts.iter().filter_map(|it| escapes::pattern(it)).collect());
            spans.extend(patterns.iter().flat_map(|it| it.find_iter(text)).map(|found| (found.start(), found.end())));
        }
        spans.sort_unstable();
        let (mut blanked, mut done) = (String::new(), 0);
        for (start, end) in spans {
            if start >= done {
                blanked.extend([&text[done..start], MARK]);
            }
            done = done.max(end);
        }
        blanked + &text[done..]
    }

    /// Notes the ids that change, if a text of this record is its subject's title.
    pub fn learn_ids(&mut self, document: &Document) {
        for (_, text) in document.texts() {
            self.note_id(document, text, &self.blank(text));
        }
    }

    fn note_id(&mut self, document: &Document, title: &str, blanked: &str) {
        if title == blanked {
            return;
        }
        let [old, new] = [title, blanked].map(|title| document.path.subject.key.id(title));
        if !new.ends_with(&old) {
            self.ids.insert(old, new);
        }
    }

    /// Works out from a record and its stub what was taken out. So a marker need not say, and a clone that has
    /// made copies of its own can still find them.
    pub fn recover(&mut self, original: &Document, stub: &Document) {
        let blanked = stub.texts();
        for (place, text) in original.texts() {
            let Some(blanked) = blanked.get(&place) else { continue };
            self.note_id(original, text, blanked);
            for (line, blanked) in text.lines().zip(blanked.lines()) {
                taken_out(line, blanked).inspect(|secret| self.add(secret));
            }
        }
    }
}

/// The one text that, replaced by the mark, turns `line` into `blanked`.
fn taken_out<'a>(line: &'a str, blanked: &str) -> Option<&'a str> {
    let marks = blanked.matches(MARK).count().checked_sub(line.matches(MARK).count())?;
    let length = (line.len() + marks * MARK.len()).checked_sub(blanked.len())?.checked_div(marks)?;
    blanked.match_indices(MARK).filter_map(|(start, _)| line.get(start..start + length)).find(|guess| {
        let mut secrets = Secrets::default();
        secrets.add(guess);
        secrets.blank(line) == blanked
    })
}

/// A record as plain data, so that kinds which this program does not know are redacted like the rest.
#[derive(Debug, Clone, PartialEq)]
pub struct Document {
    pub path: RecordPath,
    fields: Map<String, Value>,
}

impl Document {
    pub fn of(file: &RecordFile) -> Option<Self> {
        let path = RecordPath::parse(&file.path)?;
        let is_json = RecordPath::is_json(&path.kind);
        let fields = if is_json { serde_json::from_str(&file.text).ok() } else { toml::from_str(&file.text).ok() }?;
        Some(Self { path, fields })
    }

    pub fn stands_for(&self) -> Option<RecordId> {
        self.fields.get("stands_for")?.as_str()?.parse().ok()
    }

    /// What other records know it by.
    pub fn id(&self) -> RecordId {
        self.stands_for().unwrap_or(self.path.hash)
    }

    /// Every text, by its place.
    fn texts(&self) -> BTreeMap<String, &str> {
        let written = self.fields.iter().filter(|(name, _)| !PLACING.contains(&name.as_str()));
        let (mut open, mut texts) = (Vec::from_iter(written.map(|(name, it)| (name.clone(), it))), BTreeMap::new());
        while let Some((place, value)) = open.pop() {
            match value {
                Value::String(text) => drop(texts.insert(place, text.as_str())),
                Value::Array(list) => {
                    open.extend(list.iter().enumerate().map(|(at, it)| (format!("{place}/{at}"), it)))
                }
                Value::Object(table) => open.extend(table.iter().map(|(name, it)| (format!("{place}/{name}"), it))),
                _ => {}
            }
        }
        texts
    }

    /// The same record with each text changed by `change`, which is also given its place.
    fn with_texts(&self, change: impl Fn(&str, &str) -> String) -> Self {
        let mut fields = Value::Object(self.fields.clone());
        for (place, text) in self.texts() {
            if let Some(value) = fields.pointer_mut(&format!("/{place}")) {
                *value = change(&place, text).into();
            }
        }
        Self { fields: fields.as_object().cloned().unwrap_or_default(), path: self.path.clone() }
    }

    pub fn says_the_same_as(&self, other: &Self) -> bool {
        self.texts() == other.texts()
    }

    pub fn without(&self, secrets: &Secrets) -> Self {
        self.with_texts(|_, text| secrets.scrub(text))
    }

    /// A new record with `mask` applied to every text but its writer's name. `None` if that changes nothing.
    pub fn masked(&self, mask: impl Fn(&str) -> String) -> Result<Option<RecordFile>> {
        let masked = self.with_texts(|place, text| if place == "by" { text.to_owned() } else { mask(text) });
        (masked != *self).then(|| self.file(&masked.fields)).transpose()
    }

    /// Two clones may each take another secret out of one record. Only the lines that both stubs have are safe.
    pub fn shared_with(&self, twin: &Self) -> Self {
        let theirs = twin.texts();
        self.with_texts(|place, text| {
            let mut others = theirs.get(place).unwrap_or(&text).split('\n');
            let lines = text.split('\n').map(|line| match others.next() {
                Some(other) if other == line => line,
                // Only an id's slug differs. A branch's name would not be one with the mark in it.
                Some(other) if !line.contains(MARK) && !other.contains(MARK) => {
                    std::cmp::max_by_key(line, other, |it| it.matches("redacted").count())
                }
                _ => MARK,
            });
            lines.collect::<Vec<_>>().join("\n")
        })
    }

    /// A file with this content, and the identity of the record that it came from.
    pub fn stub(&self) -> Result<RecordFile> {
        let mut fields = self.fields.clone();
        // With the nonce, a guess at the secret could be checked against the record's id.
        fields.shift_remove("nonce");
        fields.insert("stands_for".to_owned(), self.id().to_string().into());
        self.file(&fields)
    }

    fn file(&self, fields: &Map<String, Value>) -> Result<RecordFile> {
        let text = if RecordPath::is_json(&self.path.kind) {
            serde_json::to_string_pretty(fields)? + "\n"
        } else {
            toml::to_string(fields).map_err(|error| Error::internal(error.to_string()))?
        };
        let path = RecordPath { hash: RecordId::of(text.as_bytes()), ..self.path.clone() };
        Ok(RecordFile { path: path.to_string(), text })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;
    use crate::model::Key;
    use crate::model::record::{Header, Spec};

    #[test]
    fn copies_in_other_case_cut_short_or_indented_are_found() {
        let secrets = Secrets::of("Hunter2-Pass\r\n}\nsecond line\n").unwrap();
        assert_eq!(
            secrets.scrub("é HUNTER2-pass, hunter2…\n  second line }"),
            "é [redacted], [redacted]…\n  [redacted] }"
        );
        assert!(Secrets::of("short").is_err() && Secrets::of("redacted").is_err());
    }

    #[test]
    fn escaped_copies_are_found() {
        let secrets = Secrets::of(r#"Pa"s\s/é'&😀1"#).unwrap();
        for copy in [
            r#"Pa\"s\\s/é'&😀1"#,
            r#"Pa\\\"s\\\\s/é'&😀1"#,
            r#"Pa\"s\\s\/\u00E9'\u0026\ud83d\ude001"#,
            r#"Pa"s\s/é'\''&😀1"#,
            r#"Pa\"s\\s/\303\251'&\xf0\x9f\x98\x801"#,
            "Pa%22s%5Cs%2F%C3%A9%27%26%F0%9F%98%801",
            r"Pa&quot;s\s/é&#39;&amp;😀1",
        ] {
            assert_eq!(secrets.scrub(&format!("\"{copy}\\n\"")), "\"[redacted]\\n\"", "{copy}");
        }
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn a_stub_keeps_its_identity_and_gives_the_secret_back_only_beside_its_original(
            secret in "[A-Z][A-Z0-9\"\\\\é]{7,30}",
            around in proptest::collection::vec("[ .,\"'\n#日]{0,9}", 2..5),
        ) {
            let spec = Spec { title: around.join(&secret), priority: 3, ..Spec::default() };
            let file = RecordFile::new(Key::from_bits(7).into(), &Header::derived(1), &spec.into()).unwrap();
            let original = Document::of(&file).unwrap();
            let stub = original.without(&Secrets::of(&secret).unwrap()).stub().unwrap();

            let record = stub.read().unwrap();
            prop_assert_eq!(record.id, file.read().unwrap().id);
            prop_assert_eq!(record.get(), Some(&Spec { title: around.join(MARK), priority: 3, ..Spec::default() }));
            let mut recovered = Secrets::default();
            recovered.recover(&original, &Document::of(&stub).unwrap());
            prop_assert_eq!(recovered.scrub(&format!("x {secret} y")), format!("x {MARK} y"));
        }
    }
}
