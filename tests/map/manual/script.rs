//! The commands of a page of the manual, and the few changes that a reader would make to run them.

use std::path::Path;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};

use crate::support::Place;

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// The page's code blocks in one language.
pub fn blocks(page: &str, language: &str) -> Vec<String> {
    let (mut blocks, mut open) = (Vec::new(), None::<String>);
    for event in Parser::new(&std::fs::read_to_string(Path::new(ROOT).join(page)).unwrap()) {
        match event {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(it))) if &*it == language => open = Some(String::new()),
            Event::Text(text) => open.iter_mut().for_each(|block| *block += &text),
            Event::End(TagEnd::CodeBlock) => blocks.extend(open.take()),
            _ => {}
        }
    }
    blocks
}

#[derive(Clone)]
pub struct Script(pub String);

impl Script {
    /// All of the page's `sh` blocks.
    pub fn of(page: &str) -> Self {
        Self(blocks(page, "sh").concat())
    }

    /// The first of them that has `words`.
    #[track_caller]
    pub fn block(page: &str, words: &str) -> Self {
        Self(blocks(page, "sh").into_iter().find(|block| block.contains(words)).expect(words))
    }

    #[track_caller]
    pub fn replacing(self, written: &str, meant: &str) -> Self {
        assert!(self.0.contains(written), "the page no longer says {written}");
        Self(self.0.replace(written, meant))
    }

    /// Leaves out the lines with any of these starts.
    pub fn without(self, starts: &[&str]) -> Self {
        let is_kept = |line: &&str| !starts.iter().any(|start| line.starts_with(start));
        Self(self.0.split_inclusive('\n').filter(is_kept).collect())
    }

    /// Every command must succeed. Tells what they printed.
    #[track_caller]
    pub fn run(&self, place: &Place) -> String {
        place.exec("bash", &["-euxo", "pipefail", "-c", &self.0]).ok()
    }
}
