//! Input past the limits of size and nesting, met under a cap on memory and processor time.

use serde_json::json;

use crate::forgery::{add_entries, add_files, item, key, raw, tree};
use crate::rig::titles;
use crate::support::{Place, Ran, solo, team, text};

const MEMORY_KIB: u32 = 1 << 20;
const PROCESSOR_SECONDS: u32 = 10;

/// Past either cap the system ends the program, which then prints no JSON.
fn capped(place: &Place, line: &str) -> Ran {
    let caps = format!("ulimit -d {MEMORY_KIB}; ulimit -t {PROCESSOR_SECONDS}");
    place.exec("sh", &["-c", &format!("{caps}; exec git-planr --json {line}")])
}

#[track_caller]
fn assert_refused(place: &Place, line: &str, cause: &str) {
    let (tip, ran) = (place.tip(), capped(place, line));
    assert_eq!(ran.status, Some(1), "{line}: {}", ran.stderr);
    assert!(text(&ran.json()["error"]["message"]).contains(cause), "{line}: {:.400}", ran.stdout);
    assert_eq!(place.tip(), tip);
}

fn honest_clone() -> (Place, Place) {
    let [place] = team(["ana"]);
    place.create("Honest");
    place.json("sync");
    (place.world.remote(), place)
}

/// `width` names for the tree or blob `id`.
fn names(repository: &Place, entry: &str, width: usize) -> String {
    format!("040000 tree {}", tree(repository, (0..width).map(|name| format!("{entry}\t{name}"))))
}

fn blob(repository: &Place) -> String {
    format!("100644 blob {}", repository.sh("echo x | git hash-object -w --stdin").trim())
}

#[test]
fn records_that_are_too_large_or_deep_are_set_aside() {
    let (remote, place) = honest_clone();
    let nested = |open: &str, close: &str| format!("{}1{}", open.repeat(200_000), close.repeat(200_000));
    let edit = |value: String| format!("format = 1\nseq = 2\nkind = 'edit'\nfield = 'title'\nvalue{value}\n");
    add_files(
        &remote,
        [
            item("large", json!({ "title": "Large", "description": "x".repeat(4 << 20) })),
            raw(key("deep"), 2, "edit", edit(format!(" = {}", nested("[", "]")))),
            raw(key("deep"), 2, "edit", edit(format!(" = {}", nested("{a=", "}")))),
            raw(key("deep"), 2, "edit", edit(format!("{} = 1", ".a".repeat(200_000)))),
            raw(key("deep"), 2, "log", format!(r#"{{"format":1,"seq":2,"kind":"log","x":{}}}"#, nested("[", "]"))),
            (format!("{}file", "deep/".repeat(200)), Vec::new()),
        ],
    );
    capped(&place, "sync").ok();
    assert_eq!(titles(&place), ["Honest"]);
}

#[test]
fn a_tree_that_spells_a_trillion_paths_is_passed_over() {
    let (remote, place) = honest_clone();
    let bomb = (0..6).fold(blob(&remote), |entry, _| names(&remote, &entry, 100));
    add_entries(&remote, ["journal", "redactions"].map(|name| format!("{bomb}\t{name}")));
    capped(&place, "sync").ok();
    capped(&place, "pick").ok();
    let late = place.world.clone_as("late");
    capped(&late, "init").ok();
    assert_eq!(titles(&late), ["Honest"]);
}

#[test]
fn a_tree_that_hides_its_repeats_is_refused_and_can_be_replaced() {
    let (remote, place) = honest_clone();
    let bomb = (0..4).fold(names(&remote, &blob(&remote), 20_000), |entry, _| names(&remote, &entry, 4));
    add_entries(&remote, [format!("{bomb}\tjournal")]);
    assert_refused(&place, "sync", "repeats");
    place.create("Meanwhile");
    place.sh(&text(&capped(&place, "sync").json()["error"]["hint"]));
    capped(&place, "sync").ok();
    assert_eq!(titles(&place.world.clone_as("late")), ["Honest", "Meanwhile"]);
}

#[test]
fn a_remote_map_that_is_no_commit_is_refused_and_can_be_replaced() {
    let (remote, place) = honest_clone();
    remote.sh("git update-ref refs/planr/map $(echo x | git hash-object -w --stdin)");
    assert_refused(&place, "sync", "blob");
    place.create("Meanwhile");
    place.sh(&text(&capped(&place, "sync").json()["error"]["hint"]));
    place.json("sync");
    assert_eq!(titles(&place.world.clone_as("late")), ["Honest", "Meanwhile"]);
}

#[test]
fn files_past_the_limits_are_refused() {
    let place = solo();
    std::fs::File::create(place.dir.join("huge")).unwrap().set_len(8 << 30).unwrap();
    assert_refused(&place, "import huge --confirm", "256");
    assert_refused(&place, "artifact add huge --file huge", "256");

    place.write("large", "x".repeat(5 << 20));
    assert_refused(&place, "artifact add large --file large", "4 MiB");
    place.write("deep.md", (0..2000).map(|depth| format!("{}- [ ] Task\n", "  ".repeat(depth))).collect::<String>());
    assert_refused(&place, "import deep.md --confirm", "64");
    place.write("deep.json", format!(r#"{{"tasks":[{}]}}"#, r#"{"id":1,"title":"T","subtasks":["#.repeat(100_000)));
    assert_refused(&place, "import deep.json --confirm", "deep.json");
    place.write("many.md", "- [ ] T\n".repeat(200_001));
    assert_refused(&place, "import many.md --confirm", "200");

    let laughs = (1..30).map(|n| format!("a{n}: &a{n} [{}]\n", vec![format!("*a{}", n - 1); 9].join(", ")));
    let laughs = format!("---\nid: task-1\ntitle: T\na0: &a0 x\n{}labels: *a29\n---\n", laughs.collect::<String>());
    place.write("laughs/task-1.md", laughs);
    assert_refused(&place, "import laughs --confirm", "task-1.md");
}
