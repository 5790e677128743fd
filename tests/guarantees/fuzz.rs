//! Seeded mutations of valid input, given to each parser that this project wrote.

use std::panic::catch_unwind;

use fastrand::Rng;
use git_planr::formats::{self, TextFile, plan};
use git_planr::model::outcome::{Change, Mailbox, PlanningState, Rules};
use git_planr::model::record::{RecordFile, RecordId, RecordPath};
use git_planr::model::{History, Item, Key, Timestamp, conflict};
use git_planr::store::notes;

use crate::rig::seeds;

#[rustfmt::skip]
const PIECES: [&str; 44] = [
    "\n", "\r", "\t", "  ", "\0", "é", "実", "İ", "\u{feff}", "\u{2028}", "[", "]", "{", "}", "(", ")", "\"", "'", "\\",
    ",", ":", "=", ".", "-", "/", "*", "#", "### ", "```", "---\n", "<!--", "<<<<<<< ", "- [ ] ", "null", "true", "0",
    "-1", "4294967295", "18446744073709551616", "1e999", "nan", "T1-T999999999", "Depends on: ", "9999-12-31T23:59:60-23:59",
];

const LISTS: [&str; 7] = [
    "# Tasks\n## Phase 1\n- [ ] T001 [P] Parse\n- [x] T002 (docs) Write, depends on T001\n  - [ ] T003 Nested\n",
    "## Scope Decision\nSmall.\n### TASK-001: Parse\nBody\n### TASK-002 [P] (ui): Show\nDepends on: TASK-001\n## Decisions\n",
    "- [ ] 1. Top\n  - [ ] 1.1 (P) Inner\n  - [x] 1.2* Optional\n    - _Requirements: 1.1, 2_\n",
    r#"{"id":"b-1","title":"A","status":"open","priority":1,"created_at":"2025-01-01T00:00:00Z"}
{"id":"b-2","title":"B","status":"closed","dependencies":[{"issue_id":"b-2","depends_on_id":"b-1","type":"blocks"}]}"#,
    r#"{"master":{"tasks":[{"id":1,"title":"A","status":"done","subtasks":[{"id":1,"title":"B","dependencies":["1.2",2]}]}]}}"#,
    "---\nid: task-1\ntitle: A\nstatus: To Do\nlabels: [x]\ndependencies:\n  - task-2\ncreated_date: 2025-01-01\n---\n## Description\nText\n",
    r#"{"git_planr_package":1,"template":{"name":"t","tags":[]},"records":[{"path":"project/x","text":"y"}]}"#,
];

const RULES: &str =
    "branch = 'main'\nmax_agents = 2\nmax_cost_usd = 1.5\ncopy = ['.env']\n[[check]]\nname = 't'\nrun = 'true'\n";

fn mutate(rng: &mut Rng, seed_text: &str) -> String {
    let mut text = seed_text.to_owned();
    for _ in 0..rng.usize(1..5) {
        let mut span = |most| {
            let start = text.floor_char_boundary(rng.usize(..=text.len()));
            start..text.floor_char_boundary(start + rng.usize(..most))
        };
        let (target, source) = (span(6), span(60));
        let digits = text[target.start..].find(|letter: char| letter.is_ascii_digit()).map(|at| target.start + at);
        match (rng.u8(..8), digits) {
            (0, _) => text.replace_range(source, ""),
            (1, _) => text.insert_str(target.start, &text[source].repeat(rng.usize(1..20))),
            (2, Some(at)) => text.insert_str(at, &"9".repeat(rng.usize(1..19))),
            _ => text.replace_range(target, PIECES[rng.usize(..PIECES.len())]),
        }
    }
    text
}

/// `parse` must not panic, and must accept enough of the inputs to show that they reach past its first checks.
fn fuzz(name: &str, corpus: &[impl AsRef<str>], parse: impl Fn(usize, &str) -> bool + std::panic::RefUnwindSafe) {
    let seeds = seeds("PLANR_FUZZ", 3000);
    let (total, mut accepted) = (seeds.clone().count(), 0);
    for seed in seeds {
        let mut rng = Rng::with_seed(seed);
        let source = rng.usize(..corpus.len());
        let text = mutate(&mut rng, corpus[source].as_ref());
        accepted +=
            usize::from(catch_unwind(|| parse(source, &text)).unwrap_or_else(|_| panic!("seed {seed}: {text:?}")));
    }
    println!("{name}: {total} inputs, {accepted} accepted");
    assert!(accepted * 50 > total && accepted < total, "{accepted} of {total}");
}

#[test]
fn task_lists_and_plans() {
    let read = |text: &str| {
        formats::read(&TextFile::new("list", text), &formats::Options { parallel: true, ..Default::default() })
    };
    LISTS.iter().for_each(|text| drop(read(text).unwrap()));
    fuzz("task lists and plans", &LISTS, |_, text| {
        let file = TextFile::new("plan", text);
        plan::section_state(&file, "Scope Decision");
        assert!(plan::with_decision(&file, "Keep it").contains("> Keep it"));
        read(text).is_ok()
    });
}

/// Each mutated record gets the name that fits it, and is folded with the other records of its subject.
#[test]
fn records() {
    let files = crate::stored::files();
    let records: Vec<_> = files.iter().map(|file| file.read().unwrap()).collect();
    fuzz("records", &Vec::from_iter(files.iter().map(|file| &file.text)), |source, text| {
        let path =
            RecordPath { hash: RecordId::of(text.as_bytes()), ..RecordPath::parse(&files[source].path).unwrap() };
        let Ok(record) = (RecordFile { path: path.to_string(), text: text.to_owned() }).read() else { return false };
        let mut all: Vec<_> = records.iter().filter(|it| it.subject == path.subject).cloned().chain([record]).collect();
        let history = History::new(all.clone());
        let _ =
            (conflict::races(&history), Change::fold(&history), Mailbox::fold(&history), PlanningState::fold(&history));
        all.reverse();
        let item = Item::fold(path.subject.key, &history);
        assert_eq!(item, Item::fold(path.subject.key, &History::new(all)));
        item.inspect(|item| drop((item.id(), item.retry_at())));
        true
    });
}

#[test]
fn names_paths_and_rules() {
    let key = Key::derived(&["fuzz"]);
    let path = crate::forgery::raw(key, 1, "item", "").0;
    let corpus =
        [path, key.id("A title"), format!("Planr-Item: {key}"), "2025-01-01T00:00:00.000Z".into(), RULES.into()];
    fuzz("names, paths and rules", &corpus, |_, text| {
        assert!(key.id(text).bytes().all(|letter| letter == b'-' || letter.is_ascii_alphanumeric()));
        let time = text.parse::<Timestamp>().inspect(|time| assert_eq!(time.to_string().parse(), Ok(*time)));
        let found = [
            RecordPath::parse(text).is_some(),
            Key::of_id(text).is_some(),
            Key::range(text).is_some(),
            !notes::items_in(text).is_empty(),
            Rules::parse(text).is_ok(),
            time.is_ok(),
        ];
        found.contains(&true)
    });
}
