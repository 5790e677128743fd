//! The manual's commands and links work.

mod pages;
mod script;

use std::path::Path;

use pulldown_cmark::{Event, Parser, Tag};

use self::script::{ROOT, Script};

fn pages() -> Vec<String> {
    let docs = Path::new(ROOT).join("docs").read_dir().unwrap();
    let docs = docs.map(|entry| format!("docs/{}", entry.unwrap().file_name().display()));
    docs.filter(|page| page.ends_with(".md")).chain(["README.md".to_owned()]).collect()
}

#[test]
fn every_command_in_the_manual_is_one_that_the_program_takes() {
    let mut checked = 0;
    for page in pages() {
        for line in Script::of(&page).0.replace("\\\n", " ").lines().filter(|line| line.starts_with("git planr ")) {
            let words = shlex::split(line).unwrap_or_else(|| panic!("{page}: {line}"));
            let is_placeholder = |word: &str| word.starts_with('<') && word.ends_with('>');
            let is_own = |word: &&String| is_placeholder(word) || !word.starts_with(['|', '>', '<', '&', ';']);
            let own = words.iter().skip(1).take_while(is_own);
            let parsed = git_planr::cli::definition().try_get_matches_from(own);
            assert!(!parsed.as_ref().is_err_and(clap::Error::use_stderr), "{page}: {line}: {parsed:?}");
            checked += 1;
        }
    }
    assert!(checked > 20);
}

#[test]
fn every_link_in_the_manual_leads_to_a_file() {
    for page in pages().iter().map(|page| Path::new(ROOT).join(page)) {
        for event in Parser::new(&std::fs::read_to_string(&page).unwrap()) {
            if let Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) = event {
                let file = page.with_file_name(dest_url.split('#').next().unwrap());
                assert!(dest_url.starts_with("http") || file.exists(), "{}: {dest_url}", page.display());
            }
        }
    }
}

#[test]
fn every_script_that_the_manual_runs_is_there() {
    let commands: String = pages().iter().map(|page| Script::of(page).0).collect();
    let programs = commands.lines().filter_map(|line| line.split(' ').next());
    let scripts: Vec<_> = programs.filter(|it| it.starts_with(".ci/") || it.starts_with("examples/")).collect();
    assert!(!scripts.is_empty());
    for script in scripts {
        assert!(Path::new(ROOT).join(script).is_file(), "{script}");
    }
}
