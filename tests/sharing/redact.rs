//! A secret that is redacted is gone, and stays gone.

use git_planr::git::Repo;
use git_planr::model::Key;
use git_planr::model::record::{RecordFile, RecordId};
use git_planr::store::Store;

use crate::support::*;

const SECRET: &str = "Zq7_hunter2.Xy";

/// The places that have `word` in any case: objects that a ref or a reflog reaches, then names and texts of files.
fn traces(place: &Place, word: &str) -> String {
    place.sh(&format!(
        "git rev-list --objects --all --reflog | cut -d' ' -f1 | git cat-file --batch | grep -ai {word}
         grep -rlai {word} . --exclude-dir=objects; find . -iname '*{word}*'"
    ))
}

#[track_caller]
fn assert_gone(places: &[&Place]) {
    for place in places.iter().copied().chain([&places[0].world.remote()]) {
        assert_eq!(traces(place, "hunter2"), "", "in {}", place.worker);
    }
}

fn redact(place: &Place) -> serde_json::Value {
    place.json(&format!("redact {SECRET} --confirm"))
}

#[test]
fn every_copy_goes_and_every_effect_stays() {
    let [ann, bob] = team(["ann", "bob"]);
    [&ann, &bob].iter().for_each(|place| drop(place.git("config core.logAllRefUpdates always")));
    let item = ann.create(&format!("'Use {SECRET}' --label {SECRET} --priority 3"));
    let key = Key::of_id(&item).unwrap();
    ann.create(&format!("Next --after {item} --description 'See {item}'"));
    ann.json(&format!("item update {key} --description 'It is {SECRET}'"));
    ann.json(&format!("item update {key} --description Plain"));
    ann.json("pick");
    ann.commit("code", "");
    // The review's artifact quotes the first 400 bytes of this.
    ann.json(&format!("done --review --summary '{} {SECRET}'", "x".repeat(387)));
    ann.json(&format!("review close {key} --verdict not-complete --findings 'Hide {SECRET}'"));
    let story = ann.json(&format!("story add Tale --text 'Once {SECRET}'"))["story"]["id"].clone();
    ann.json(&format!("plan new 'Rotate {SECRET}'"));
    ann.sh("git push -q && git fetch -q");
    bob.sh("git pull -q && git worktree add -q ../side");
    let side = bob.within("../side");
    side.json("plan list");
    side.json(&format!("review artifact {}", text(&ann.json("artifact list")["artifacts"][0]["item_id"])));
    [&ann, &bob, &side].iter().for_each(|place| assert_ne!(traces(place, "hunter2"), ""));
    let statuses = column(&ann.json("item list")["items"], "status");

    let (tip, preview) = (ann.tip(), ann.run(&format!("redact {SECRET} --preview")).ok());
    assert!(tip == ann.tip() && !preview.contains("hunter2"), "{preview}");
    let said = ann.sh(&format!("echo {SECRET} | git planr redact - --confirm"));
    assert!(said.contains("gone from the map on origin") && said.contains("A host may keep"), "{said}");
    bob.git("fetch -q");
    bob.offline().json("item list");
    assert_gone(&[&ann, &bob, &side]);

    assert_eq!(column(&bob.json("item list")["items"], "status"), statuses);
    let shown = bob.item(&item);
    assert_eq!([&shown["title"], &shown["description"]], ["Use [redacted]", "Plain"]);
    assert_eq!(bob.json(&format!("story show {}", text(&story)))["story"]["id"], story);
    assert_eq!(bob.conflict_kinds(), [""; 0]);
    side.json("plan list");
    assert_eq!(bob.json("sync")["sent"], 0);
    ann.git("gc -q --prune=now");
    assert_eq!(ann.sh("git cat-file --batch-all-objects --batch | grep -ai hunter2; true"), "");
}

/// Two clones that both have an item with the secret in its title.
fn leaked() -> (Place, Place, String) {
    let [ann, bob] = team(["ann", "bob"]);
    let key = Key::of_id(&ann.create(&format!("'Use {SECRET} or swordfish'"))).unwrap();
    converge(&[&ann, &bob]);
    (ann, bob, key.to_string())
}

#[test]
fn an_offline_clone_keeps_its_work_and_brings_nothing_back() {
    for way in ["git planr sync", "git push -q", "git planr pick"] {
        let (ann, bob, key) = leaked();
        bob.git("fetch -q");
        bob.create("Own");
        bob.json(&format!("review request {key}"));
        bob.offline().json(&format!("note add --item {key} 'Tried {SECRET} twice'"));
        redact(&ann);
        bob.sh(way);
        ann.json("sync");
        assert_gone(&[&ann, &bob]);
        assert_eq!(ann.titles(), ["Own", "Review: Use [redacted] or swordfish", "Use [redacted] or swordfish"]);
        assert!(ann.stores("Tried [redacted] twice"));
        assert_eq!(ann.json("sync")["sent"], 0);
    }
}

#[test]
fn a_redaction_made_offline_says_so_and_reaches_later_copies() {
    let (ann, bob, key) = leaked();
    let ran = ann.offline().run(&format!("redact {SECRET} --confirm"));
    assert!(ran.status == Some(1) && ran.stdout.contains("may still be on origin"), "{ran:?}");
    bob.json(&format!("review request {key}"));
    bob.json("sync");
    ann.git("fetch -q");
    assert_eq!(ann.run("doctor").status, Some(1));
    ann.sh(ran.stdout.lines().find_map(|line| line.strip_prefix("Next: ")).unwrap());
    bob.json("sync");
    assert_gone(&[&ann, &bob]);
    assert_eq!(bob.titles().len(), 2);
}

#[test]
fn two_secrets_taken_out_of_one_record_at_once_both_go() {
    let (ann, bob, _) = leaked();
    bob.offline().run("redact swordfish --confirm");
    redact(&ann);
    converge(&[&bob, &ann]);
    assert_gone(&[&ann, &bob]);
    assert_eq!(traces(&ann, "swordfish") + &traces(&bob, "swordfish") + &traces(&ann.world.remote(), "swordfish"), "");
    assert_eq!(ann.titles(), ["[redacted]"]);
}

#[test]
fn what_agents_were_told_and_printed_is_scrubbed_in_each_clone() {
    let [ann, bob] = team(["ann", "bob"]);
    // It also prints a byte that is no UTF-8.
    let agent = r#"printf '\377'; cat "$PLANR_TASK"; echo '{"error": "Ask for swordfish"}' | tee "$PLANR_RESULT""#;
    for place in [&ann, &bob] {
        place.exec("git", &["config", "planr.agent", agent]).ok();
        place.run(&format!("outcome new 'Use {SECRET}'"));
    }
    converge(&[&ann, &bob]);
    let files_with =
        |word: &str| ann.sh(&format!("grep -rlai --exclude-dir=objects '{word}' ~ | sed 's,.*[./],,' | sort"));
    for (secret, word) in [(SECRET, "hunter2"), ("swordfish", "swordfish")] {
        assert_eq!(files_with(word), "json\njson\nlog\nlog\n");
        ann.json(&format!("redact {secret} --confirm"));
        assert_eq!(files_with(word), "json\nlog\n");
        bob.json("sync");
        assert_eq!(ann.sh(&format!("grep -rlai {word} ~; true")), "");
    }

    // No record has this.
    ann.refused("redact '\"role\": \"planner\"' --confirm", "not_found");
    assert_eq!(files_with("role.: .planner"), "json\nlog\n");
}

#[test]
fn a_stub_can_be_redacted_again() {
    let (ann, bob, key) = leaked();
    redact(&ann);
    ann.json("redact swordfish --confirm");
    bob.json("sync");
    assert_eq!(bob.item(&key)["title"], "Use [redacted] or [redacted]");
    assert_eq!(traces(&bob, "swordfish"), "");
}

#[test]
fn a_map_that_is_a_branch_leaves_no_trace_in_its_tracking_ref() {
    let ann = World::new().clone_as("ann");
    ann.sh(&format!("git config planr.remoteRef map && git planr init && git planr item create {SECRET}"));
    ann.sh("git push -q && git fetch -q && git rev-parse origin/map");
    redact(&ann);
    assert_gone(&[&ann]);
}

#[test]
fn records_of_a_newer_program_and_broken_files_are_covered() {
    let [ann] = team(["ann"]);
    let file = |kind: &str, text: String| RecordFile {
        path: format!("project/009-{kind}-{}.toml", RecordId::of(text.as_bytes())),
        text,
    };
    let newer = file("novel", format!("format = 1\nseq = 9\nkind = 'novel'\nkeep = 42\n[deep]\nlist = ['{SECRET}']\n"));
    let store = Store::new(Repo::open(&ann.dir).unwrap());
    store.write("ann", |tx| tx.put_files(vec![newer.clone(), file("item", format!("{SECRET} ]]"))])).unwrap();
    drop(store);
    assert_eq!(redact(&ann)["records"].as_array().unwrap().len(), 2);
    assert_gone(&[&ann]);
    assert!(ann.stores("keep = 42"));
}

#[test]
fn a_text_that_is_short_absent_or_structural_changes_nothing() {
    let ann = solo();
    ann.json(&format!("item update {} --priority 2", ann.create("One")));
    let tip = ann.tip();
    ann.refused("redact One --confirm", "bad_request");
    ann.refused("redact nowhere --confirm", "not_found");
    ann.refused("redact priority --confirm", "bad_request");
    assert_eq!(ann.tip(), tip);
}

#[test]
fn refs_that_a_mirror_push_left_on_the_remote_go_too() {
    for is_offline in [false, true] {
        let (ann, bob, _) = leaked();
        let saved = bob.sh(&format!("git commit-tree -m {SECRET} HEAD^{{tree}}"));
        bob.git(&format!("update-ref refs/planr-saved/work {saved}"));
        bob.sh("git update-ref refs/planr-of-mine/kept HEAD && git fetch -q && git push -q --mirror");
        let listed = ann.json(&format!("redact {SECRET} --preview"))["remote_refs"].to_string();
        assert!(
            ["seen", "remotes", "saved"].iter().all(|it| listed.contains(&format!("refs/planr-{it}/"))),
            "{listed}"
        );
        if is_offline {
            ann.offline().run(&format!("redact {SECRET} --confirm"));
            ann.json("sync");
        } else {
            assert_eq!(redact(&ann)["remote_refs"].to_string(), listed);
        }
        assert_gone(&[&ann]);
        assert_eq!(ann.world.remote().refs("refs/planr-*/**"), ["refs/planr-of-mine/kept"]);
    }
}

#[test]
fn a_redaction_is_pending_while_the_remote_keeps_such_a_ref() {
    let (ann, bob, _) = leaked();
    bob.git("push -q --mirror");
    crate::helpers::refuse(&ann.world, "refs/planr-seen");
    let ran = ann.run(&format!("--json redact {SECRET} --confirm"));
    assert_eq!((ran.status, &ran.json()["pending"]), (Some(1), &true.into()), "{ran:?}");
    ann.world.remote().sh("rm hooks/pre-receive");
    ann.json("sync");
    assert_gone(&[&ann]);
}

#[test]
fn escaped_copies_diffs_and_clock_notes_are_scrubbed() {
    let ann = solo();
    ann.exec("git", &["config", "planr.agent", r#"cat "$PLANR_TASK"; exit 1"#]).ok();
    ann.run(r#"outcome new 'Use a"b\hunter2'"#);
    ann.sh(
        r#"cd ~/.local/state/git-planr/*/turns/*/turn && mkdir -p change && printf %s '+a"b\hunter2' >change/change.diff"#,
    );
    ann.write(".git/planr/clocks/0000000000", r#"{"pick a\"b\\hunter2": {}}"#);
    let holders = || ann.sh("grep -rla --exclude-dir=objects hunter2 ~ .git/planr/clocks | wc -l");
    assert_eq!(holders().trim(), "4");
    ann.json(r#"redact 'a"b\hunter2' --confirm"#);
    assert_eq!(holders().trim(), "0");
}

#[test]
fn the_runners_idle_checkouts_are_removed_and_the_others_are_named() {
    // The runner refuses an older git.
    if !has_git([2, 43]) {
        return;
    }
    let ann = solo();
    ann.create("'Key hunter2'");
    ann.exec("git", &["config", "planr.agent", "echo text >file"]).ok();
    ann.run("outcome new Goal");
    ann.json(&format!("assign {}", ann.create("Work")));
    ann.run("run --until-idle");
    let folders = || ann.sh("ls ~/.local/state/git-planr/*/worktrees");
    assert!(folders().contains("bench."));
    let told = crate::helpers::notices(&ann.json("redact hunter2 --confirm"));
    assert!(folders().lines().count() == 1 && !folders().contains("bench."), "{}", folders());
    assert!(told.contains(folders().trim()), "{told}");
}
