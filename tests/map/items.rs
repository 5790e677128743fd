use serde_json::json;

use crate::support::*;

#[test]
fn an_item_answers_to_its_id_its_key_and_any_unique_prefix() {
    let here = solo();
    let id = here.create("'Add the flag'");
    here.create("'Add the manual'");
    let key = id.rsplit('-').next().unwrap();
    for name in [&id, key, &key[..7], "add-the-f", "ADD-THE-FLAG"] {
        assert_eq!(here.item(name)["id"], id);
    }
    let ambiguous = here.refused("item show add-the", "bad_request");
    assert!(text(&ambiguous["message"]).contains(&id));
    here.sh(&text(&ambiguous["hint"]));
    here.sh(&text(&here.refused("item show \"it's nothing\"", "not_found")["hint"]));
}

#[test]
fn an_id_outlives_a_change_of_title() {
    let here = solo();
    let id = here.create("Before");
    here.json(&format!("item update {id} --title After"));
    assert_eq!(here.item(&id)["title"], "After");
    assert_eq!(here.json("search before")["results"], json!([]));
    assert_eq!(column(&here.json("search after")["results"], "title"), ["After"]);
}

#[test]
fn an_update_changes_only_the_given_fields_and_an_empty_value_clears() {
    let here = solo();
    let id = here.create("Task --description Words --priority -2 --label a,b --post Green");
    let item = here.json(&format!("item update {id} --label '' --priority 3"))["item"].clone();
    assert_eq!((&item["labels"], &item["priority"], &item["description"]), (&json!([]), &json!(3), &json!("Words")));
    assert_eq!(here.json(&format!("item show {id}"))["conditions"]["post_condition"], "Green");
    here.refused(&format!("item update {id}"), "bad_request");
    here.refused(&format!("item update {id} --title ' '"), "bad_request");
}

#[test]
fn lists_filter_and_page() {
    let here = solo();
    let first = here.create("One --label ui");
    let second = here.create(&format!("Two --work-type Docs --after {first}"));
    let third = here.create("Three --priority 1");
    let ids = |arguments: &str| column(&here.json(&format!("item list {arguments}"))["items"], "id");
    assert_eq!(ids(""), [&*third, &first, &second]);
    assert_eq!(ids("--label ui"), [&*first]);
    assert_eq!(ids("--work-type docs"), [&*second]);
    assert_eq!(ids("--status ready,failed --offset 1"), [&*first]);
    let page = here.json("item list --limit 2");
    assert_eq!((&page["total"], &page["next_offset"]), (&json!(3), &json!(2)));
}

#[test]
fn a_loop_is_refused_spelled_out_and_leaves_nothing() {
    let here = solo();
    let a = here.create("A");
    let b = here.create(&format!("B --after {a}"));
    let child = here.create(&format!("Child --parent {b}"));
    let before = here.tip();
    for (line, spelled) in [
        (format!("link add {b} {a}"), format!("{a} -> {b} -> {a}")),
        (format!("link add {a} {a}"), format!("{a} -> {a}")),
        (format!("link add {child} {a}"), format!("{a} -> {b} -> {child} -> {a}")),
        (format!("link add {b} {child}"), format!("{child} -> {b} -> {child}")),
        (format!("item update {b} --parent {child}"), format!("{b} -> {child} -> {b}")),
        (format!("item create New --parent {a} --after {b}"), format!("-> {a} -> {b} ->")),
    ] {
        let message = text(&here.refused(&line, "invalid_transition")["message"]);
        assert!(message.contains(&spelled), "{line}: {message}");
    }
    assert_eq!(here.tip(), before);
}

#[test]
fn removing_a_link_frees_what_waited_and_adding_it_holds_again() {
    let here = solo();
    let a = here.create("A");
    let b = here.create(&format!("B --after {a}"));
    assert_eq!(column(&here.json(&format!("link remove {a} {b}"))["unlocked"], "id"), [&*b]);
    here.refused(&format!("link remove {a} {b}"), "not_found");
    here.json(&format!("link add {a} {b} --type related"));
    assert_eq!(here.status(&b), "ready");
    here.json(&format!("link add {a} {b} --type blocks"));
    assert_eq!(here.status(&b), "pending");
}

#[test]
fn a_cancelled_blocker_strands_its_dependent_and_the_inbox_frees_it() {
    let here = solo();
    let a = here.create("A");
    let b = here.create(&format!("B --after {a}"));
    let before = here.tip();
    assert_eq!(column(&here.json(&format!("item cancel {a} --preview"))["stranded"], "id"), [&*b]);
    assert_eq!(here.tip(), before);
    here.refused(&format!("item cancel {a}"), "bad_request");
    here.json(&format!("item cancel {a} --confirm"));
    assert_eq!(here.status(&b), "pending");
    here.sh(&text(&here.json("inbox")["inbox"][0]["command"]));
    assert_eq!(here.status(&b), "ready");
}

#[test]
fn reopening_holds_dependents_again() {
    let here = solo();
    let a = here.create("A");
    let b = here.create(&format!("B --after {a}"));
    here.refused(&format!("item reopen {a}"), "invalid_transition");
    here.json(&format!("done {a} --summary Done"));
    here.sh(&text(&here.refused(&format!("close {a} --summary Again"), "already_closed")["hint"]));
    assert_eq!([here.status(&a), here.status(&b)], ["ready", "pending"]);
}

#[test]
fn insert_goes_between_an_item_and_what_waited_for_it() {
    let here = solo();
    let a = here.create("A");
    let c = here.create(&format!("C --after {a}"));
    let before = here.tip();
    here.json(&format!("item insert B --after {a} --preview"));
    assert_eq!(here.tip(), before);
    let b = text(&here.json(&format!("item insert B --after {a} --confirm"))["item"]["id"]);
    assert_eq!(column(&here.json("map lane --critical")["critical"], "id"), [&*a, &b, &c]);
    assert_eq!(here.json("map show")["links"].as_array().unwrap().len(), 2);
}

#[test]
fn a_folder_without_a_repository_or_a_map_says_what_to_do() {
    let folder = World::new().folder("plain folder");
    folder.sh(&text(&folder.refused("pick", "not_found")["hint"]));
    folder.sh(&text(&folder.refused("pick", "not_found")["hint"]));
    assert_eq!(folder.json("pick")["reason"], "empty_map");
}

#[test]
fn db_keeps_a_map_apart_and_its_hints_stay_there() {
    let folder = World::new().folder("plain");
    folder.sh(&text(&folder.refused("--db 'my map' pick", "not_found")["hint"]));
    folder.json("item create Apart --db 'my map'");
    assert_eq!(folder.json("map status --db 'my map'")["total"], 1);
    folder.write("file", "text");
    folder.refused("--db file init", "bad_request");
}

#[test]
fn concurrent_writers_all_succeed_and_lose_nothing() {
    let here = solo();
    let writers: Vec<_> = (0..8).map(|n| here.as_worker(&format!("w{n}"))).collect();
    let write = |writer: Place| std::thread::spawn(move || [(); 4].map(|()| writer.create("Task")));
    let threads: Vec<_> = writers.into_iter().map(write).collect();
    let mut made: Vec<_> = threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect();
    let mut stored = column(&here.json("map show")["items"], "id");
    made.sort();
    stored.sort();
    assert_eq!(stored, made);
    here.git("fsck --strict");
}

#[test]
fn the_start_of_a_former_id_finds_an_item_unless_another_has_it_now() {
    let here = solo();
    here.create("'Memoize leaks'");
    here.json("edit memoize --title 'Unbounded cache'");
    here.json("edit unbounded --title 'Leaky cache'");
    for name in ["memoize", "unbounded"] {
        assert_eq!(here.json(&format!("show {name}"))["item"]["title"], "Leaky cache");
    }
    here.create("'Memoize again'");
    assert_eq!(here.json("show memoize")["item"]["title"], "Memoize again");
}
