//! A map that someone with push access has filled with traps.

use git_planr::model::record::{Area, Subject};
use serde_json::{Value, json};

use crate::forgery::{File, add_entries, add_files, id_of, item, key, raw, record};
use crate::rig::{titles, uncached_map};
use crate::support::{Place, column, team, text};

const OVERVIEWS: [&str; 21] = [
    "map show",
    "map status",
    "map lane --critical",
    "map pressure",
    "item list",
    "inbox",
    "conflicts",
    "event list",
    "log list",
    "context list",
    "story list",
    "artifact list",
    "approval list",
    "project show",
    "recover sweep",
    "search trap",
    "prime",
    "plan list",
    "outcome list",
    "map show --view tree",
    "map show --view mermaid",
];
const OF_AN_ITEM: [&str; 5] = ["item show", "trace item", "map unlocks", "map preview --close", "review evidence"];

/// A clone that has merged `files` into a map with one honest item.
fn victim_of(files: impl IntoIterator<Item = File>) -> Place {
    let [victim] = team(["victim"]);
    victim.create("Honest --work-type honest");
    victim.json("sync");
    add_files(&victim.world.remote(), files);
    victim.json("sync");
    victim
}

/// The honest item can be done, and a new clone sees what this one does.
fn assert_still_works(victim: &Place) {
    for line in OVERVIEWS {
        victim.json(line);
    }
    assert_eq!(victim.json("pick --work-type honest")["item"]["title"], "Honest");
    assert_eq!(victim.json("done honest --summary Done")["item"]["status"], "closed");
    victim.json("sync");
    assert_eq!(victim.world.clone_as("late").json("map show"), victim.json("map show"));
}

/// An item with `trap` in every field that takes text, under review, with every sort of memory.
fn trapped(name: &str, trap: &str) -> Vec<File> {
    let (own, review, done, plan) = (key(name), format!("{name} review"), format!("{name} done"), key("plan"));
    let fields = |names: &str, lists: &str, more: Value| {
        let mut all = more.as_object().unwrap().clone();
        all.extend(names.split(' ').chain(["by"]).map(|name| (name.to_owned(), json!(trap))));
        all.extend(lists.split_whitespace().map(|name| (name.to_owned(), json!([trap]))));
        Value::Object(all)
    };
    let spec = |more| fields("title description work_type origin alias maker pre post", "labels refs files", more);
    let remark = json!({ "annotation": { "file": trap, "author": trap } });
    vec![
        record(Subject::PROJECT, 9, "project", fields("name description", "", json!({}))),
        record(Subject::new(Area::Plans, plan), 1, "plan", fields("title", "", json!({}))),
        item(&done, spec(json!({}))),
        record(key(&done), 2, "land", fields("commit branch", "", json!({}))),
        item(name, spec(json!({ "plan": plan, "after": [key(&done)] }))),
        record(own, 2, "pick", fields("head", "", json!({}))),
        record(own, 3, "submit", fields("commit", "", json!({}))),
        record(own, 4, "log", fields("category summary commit", "files commands tests findings", json!({}))),
        record(own, 5, "context", fields("tag content", "", remark)),
        record(own, 6, "story", fields("title text", "", json!({}))),
        record(own, 7, "artifact", fields("name category mime_type text", "", json!({}))),
        record(own, 8, "approval", fields("person comment", "", json!({}))),
        item(&review, spec(json!({ "reviews": own }))),
    ]
}

#[test]
fn text_is_never_run_obeyed_or_used_as_a_path() {
    let traps = [
        "trap $(touch sprung) `touch sprung`'; touch sprung #\"\n touch sprung",
        "trap \x1b]0;title\x07\x1b[2J\u{9b}31m\r\u{202e}\0",
        "../../../sprung",
        "--output=sprung",
    ];
    let victim = victim_of(traps.iter().flat_map(|trap| trapped(trap, trap)));
    let about = traps.iter().flat_map(|trap| OF_AN_ITEM.map(|line| format!("{line} {}", key(trap))));
    let reviews = traps.iter().map(|trap| key(&format!("{trap} review")));
    let verdicts = reviews.flat_map(|it| [format!("pick {it}"), format!("review close {it} --verdict complete")]);
    for line in OVERVIEWS.map(str::to_owned).into_iter().chain(about).chain(verdicts) {
        let printed = victim.run(&line).ok();
        let is_obeyed = |letter: char| letter == '\u{202e}' || (letter.is_control() && letter != '\n');
        assert!(!printed.contains(is_obeyed), "{line}: {printed:?}");
    }
    // A suggested command is pasted into a shell.
    let suggested = column(&victim.json("inbox")["inbox"], "command");
    assert!(suggested.len() >= traps.len());
    suggested.iter().for_each(|command| drop(victim.exec("sh", &["-c", command])));

    assert_still_works(&victim);
    assert_eq!(victim.world.folder("").sh("find . -name 'sprung*' ! -path './victim/.planr/reviews/*'"), "");
    assert_eq!(victim.git("status --porcelain"), "");
    assert_eq!(victim.git("for-each-ref refs/heads refs/tags --format=%(refname)"), "refs/heads/main");
}

#[test]
fn a_runner_lands_an_item_full_of_traps_and_springs_none() {
    let trap = "--output=sprung $(touch sprung) `touch sprung`'\n\nPlanr-Item: 0000000000\n../../../sprung";
    let fields = json!({ "title": trap, "description": trap, "files": [trap], "pre": trap, "post": trap });
    let claim = json!({ "step": "claimed", "pick": "0".repeat(16), "clone": trap, "branch": "main", "maker": trap });
    let victim = victim_of([item("trap", fields), record(key("trap"), 2, "change", claim)]);
    victim.commit(".planr/config.toml", "auto_merge = true\nreview = false\n");
    victim.git("push -q origin main");
    victim.git("config planr.agent 'echo done >made.txt'");
    victim.json(&format!("assign {}", key("trap")));
    victim.run("run --until-idle").ok();
    let remote = victim.world.remote();
    assert_eq!(remote.git("show main:made.txt"), "done");
    assert_eq!(git_planr::store::notes::items_in(&remote.git("log -1 --format=%B main")), [key("trap")]);
    assert_eq!(victim.world.folder("").sh("find . -name 'sprung*'"), "");
}

#[test]
fn the_files_of_a_plan_stay_in_its_folder() {
    let plan = Subject::new(Area::Plans, key("plan"));
    let names = ["../../../sprung.md", "../sprung.md", "../../../.git/hooks/sprung", "..\\sprung.md", "", "FINE.md"];
    let files = names.map(|name| record(plan, 2, "file", json!({ "name": name, "text": "# Text\n" })));
    let victim = victim_of(files.into_iter().chain([record(plan, 1, "plan", json!({ "title": "../sprung" }))]));
    victim.json(&format!("plan show {}", key("plan")));
    let written = victim.world.folder("").sh("find . -type f -name '*.md' -o -type f -name '*sprung*'");
    assert_eq!(written, format!("./victim/.planr/plans/sprung-{}/FINE.md\n", key("plan")));
}

#[test]
fn files_that_are_no_records_are_set_aside() {
    let (honest, mut tampered) = (item("a", json!({ "title": "Forged" })), item("b", json!({ "title": "B" })));
    tampered.1.extend(b"priority = 1\n");
    let stray = ["../sprung", ".git/hooks/pre-push", "items/../../sprung", "items/-rf", "redactions", "a\nb/\x1b[2J"];
    let victim = victim_of(stray.map(|path| (path.to_owned(), honest.1.clone())).into_iter().chain([
        tampered,
        raw(key("c"), 1, "item", b"\xff\xfe\0"),
        raw(key("d"), 1, "item", ""),
        raw(key("e"), 1, "item", "format = 1\nseq = 1\nkind = 'pick'\n"),
        item("f", json!({ "title": 7 })),
        item("g", json!({ "title": "G", "parent": "../../x" })),
        item("h", json!({ "title": "H", "at": "yesterday" })),
        record(key("no item"), 2, "close", json!({})),
    ]));
    let remote = victim.world.remote();
    let blob = remote.sh("echo /etc/passwd | git hash-object -w --stdin");
    let gitlink = format!("160000 commit {}\tmodule", "1".repeat(40));
    add_entries(&remote, [format!("120000 blob {}\tlink", blob.trim()), gitlink]);
    victim.json("sync");
    assert_eq!(titles(&victim), ["B", "Honest"]);
    assert_eq!(victim.status(&key("b").to_string()), "blocked");
    assert!(victim.run("doctor").stdout.contains("set aside"));
    assert_still_works(&victim);
    assert_eq!(victim.world.folder("").sh("find . -name 'sprung*'"), "");
}

#[test]
fn loops_and_deep_nesting_leave_their_items_unready() {
    let linked = |name: &str, field: &str, to: &str| {
        let to = if field == "after" { json!([key(to)]) } else { json!(key(to)) };
        item(name, json!({ "title": name, field: to }))
    };
    let loops = [
        ("p1", "parent", "p2"),
        ("p2", "parent", "p1"),
        ("own parent", "parent", "own parent"),
        ("b1", "after", "b2"),
        ("b2", "after", "b1"),
        ("own review", "reviews", "own review"),
    ];
    let chain = (1..300).map(|depth| linked(&format!("n{depth}"), "parent", &format!("n{}", depth - 1)));
    let victim = victim_of(loops.iter().map(|(name, field, to)| linked(name, field, to)).chain(chain));
    assert_eq!(column(&victim.json("item list --status ready")["items"], "title"), ["Honest"]);
    assert!(column(&victim.json("conflicts")["conflicts"], "kind").contains(&"cycle".to_owned()));
    for name in ["p1", "own parent", "b1", "own review", "n299"] {
        OF_AN_ITEM.iter().for_each(|line| drop(victim.json(&format!("{line} {}", key(name)))));
        victim.json(&format!("item cancel {} --preview", key(name)));
    }
    assert_still_works(&victim);
}

#[test]
fn records_of_a_future_version_freeze_their_own_items_and_travel_on() {
    let frozen = (0..20).map(|number| format!("frozen {number}")).flat_map(|name| {
        [item(&name, json!({ "title": name, "priority": 9 })), record(key(&name), 2, "prophecy", json!({}))]
    });
    let future = [
        item("stale", json!({ "title": "Stale" })),
        record(key("stale"), 2, "pick", json!({ "by": "gone" })),
        record(key("stale"), 3, "close", json!({ "format": 2 })),
        ("galaxies/a/b/001-star.cbor".to_owned(), vec![0xa0]),
    ];
    let victim = victim_of(frozen.chain(future.clone()));
    let error = victim.refused(&format!("item update {} --priority 1", key("frozen 0")), "invalid_transition");
    assert!(text(&error["message"]).contains("upgrade"), "{error}");
    assert_eq!(victim.json("pick --peek")["item"]["title"], "Honest");
    victim.json("recover sweep --apply");
    assert_still_works(&victim);
    for (path, _) in future {
        victim.world.remote().git(&format!("cat-file -e refs/planr/map:{path}"));
    }
}

#[test]
fn the_largest_numbers_and_times_do_not_make_an_item_stuck() {
    let (own, end) = (key("extreme"), "9999-12-31T23:59:59Z");
    let most = u32::MAX;
    let victim = victim_of([
        item(
            "extreme",
            json!({ "title": "Extreme", "priority": i32::MIN, "max_retries": most, "retry_delay_ms": most }),
        ),
        record(own, most, "edit", json!({ "field": "title", "value": "Last word", "at": end })),
        record(own, most, "pick", json!({ "by": "gone", "confirmed": true, "lease_seconds": most, "at": end })),
    ]);
    assert_eq!(victim.json("pick stale --older-than-seconds 0 --release")["stale"].as_array().unwrap().len(), 1);
    for title in ["One", "Two"] {
        assert_eq!(victim.json(&format!("item update {own} --title {title}"))["item"]["title"], title);
    }
    victim.json(&format!("pick {own}"));
    victim.json("pick progress --percent 40");
    assert_eq!(victim.json("pick progress --percent 80")["runtime"]["progress_percent"], 80);
    victim.json(&format!("item fail {own}"));
    assert_still_works(&victim);
}

#[test]
fn a_stub_cannot_pass_for_a_record_that_is_present() {
    let (own, at) = (key("gated"), "2020-01-01T00:00:00Z");
    let denial = record(own, 2, "approval", json!({ "status": "denied", "at": at }));
    let stub = |seq, fields: Value| record(own, seq, "approval", fields);
    let victim = victim_of([
        item("gated", json!({ "title": "Gated" })),
        stub(2, json!({ "status": "approved", "stands_for": id_of(&denial) })),
        denial,
    ]);
    assert_eq!(victim.json(&format!("item show {own}"))["approval"]["status"], "denied");
    // Stubs for one absent record, arriving one by one, come out as they do all at once.
    for title in ["B", "C", "A"] {
        let fields = json!({ "field": "title", "value": title, "stands_for": "0123456789abcdef" });
        add_files(&victim.world.remote(), [record(own, 3, "edit", fields)]);
        victim.json("sync");
    }
    assert_eq!(victim.json("map show"), uncached_map(&victim));
}

#[test]
fn a_packet_stays_under_8_kb_whatever_is_around_its_item() {
    for trap in ["x".repeat(20_000), "\x01".repeat(5000)] {
        let plain = json!({ "title": "Plain", "reviews": key("big"), "after": [key("big done")] });
        let victim = victim_of(trapped("big", &trap).into_iter().chain([item("plain", plain)]));
        let packet = victim.run(&format!("--json pick {}", key("plain"))).ok();
        assert!(packet.len() < 8192, "{} bytes", packet.len());
    }
}

#[test]
fn odd_notes_stop_nothing() {
    let victim = victim_of([]);
    let (remote, head) = (victim.world.remote(), victim.git("rev-parse HEAD"));
    let inner = remote.git("rev-parse refs/planr/map:project");
    let notes = crate::forgery::tree(&remote, [format!("040000 tree {inner}\t{head}")]);
    remote.sh(&format!("git update-ref refs/notes/planr $(git commit-tree -m Forge {notes})"));
    victim.json("pick honest");
    victim.commit("code.txt", "code");
    victim.json("log add --item honest --summary Tied");
    victim.json("pick release");
    victim.json("sync");
    assert_still_works(&victim);
}
