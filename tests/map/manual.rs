//! The manual's commands and links work.

use std::path::{Path, PathBuf};

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};

use crate::support::*;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn pages() -> Vec<PathBuf> {
    let docs = Path::new(ROOT).join("docs").read_dir().unwrap().map(|entry| entry.unwrap().path());
    docs.filter(|path| path.extension().is_some_and(|it| it == "md"))
        .chain([Path::new(ROOT).join("README.md")])
        .collect()
}

/// All of a page's `sh` blocks, as one script.
fn script(page: &Path) -> String {
    let (mut script, mut inside) = (String::new(), false);
    for event in Parser::new(&std::fs::read_to_string(page).unwrap()) {
        match event {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))) => inside = &*language == "sh",
            Event::End(TagEnd::CodeBlock) => inside = false,
            Event::Text(text) if inside => script += &text,
            _ => {}
        }
    }
    script
}

#[test]
fn the_daily_loop_runs_as_written() {
    let here = World::new().repository("greeter");
    here.sh(&format!("set -e\n{}", script(&Path::new(ROOT).join("docs/daily-loop.md"))));
    let status = here.json("map status");
    assert_eq!((&status["settled"], &status["total"]), (&8.into(), &8.into()));
}

#[test]
fn the_format_page_reads_a_real_map() {
    let here = solo();
    here.create("Example");
    let shown = here.sh(&format!("set -e\n{}", script(&Path::new(ROOT).join("docs/format.md"))));
    assert!(shown.contains("/001-item-") && shown.contains("title = \"Example\""), "{shown}");
}

#[test]
fn every_command_in_the_manual_is_one_that_the_program_takes() {
    let mut checked = 0;
    for page in pages() {
        for line in script(&page).replace("\\\n", " ").lines().filter(|line| line.starts_with("git planr ")) {
            let words = shlex::split(line).unwrap_or_else(|| panic!("{}: {line}", page.display()));
            let is_placeholder = |word: &str| word.starts_with('<') && word.ends_with('>');
            let is_own = |word: &&String| is_placeholder(word) || !word.starts_with(['|', '>', '<', '&', ';']);
            let own = words.iter().skip(1).take_while(is_own);
            let parsed = git_planr::cli::definition().try_get_matches_from(own);
            assert!(!parsed.as_ref().is_err_and(clap::Error::use_stderr), "{}: {line}: {parsed:?}", page.display());
            checked += 1;
        }
    }
    assert!(checked > 20);
}

#[test]
fn every_link_in_the_manual_leads_to_a_file() {
    for page in pages() {
        for event in Parser::new(&std::fs::read_to_string(&page).unwrap()) {
            if let Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) = event {
                let file = page.with_file_name(dest_url.split('#').next().unwrap());
                assert!(dest_url.starts_with("http") || file.exists(), "{}: {dest_url}", page.display());
            }
        }
    }
}
