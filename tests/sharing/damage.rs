//! Other git commands that rewrite or overwrite the map's ref.

use crate::helpers::*;
use crate::support::*;

/// Replaces a text in every ref's files and keeps their names, as `git filter-repo --replace-text` does.
fn rewrite(place: &Place, from: &str, to: &str) {
    place.sh(&format!(
        r#"export GIT_INDEX_FILE=.git/rewrite
        for ref in $(git for-each-ref --format='%(refname)' 'refs/planr*/**'); do
            git read-tree $ref
            for path in $(git ls-files); do
                blob=$(git cat-file blob :$path | sed 's/{from}/{to}/' | git hash-object -w --stdin)
                git update-index --cacheinfo 100644,$blob,$path
            done
            git update-ref $ref $(git commit-tree -m rewritten $(git write-tree))
        done"#
    ));
}

/// An open item, a reopened one and an open child that each hold up another, and each have the secret in a record.
fn with_secrets(place: &Place) -> [String; 3] {
    let open = place.create("'Rotate hunter2'");
    let reopened = place.create("Reopened");
    place.json(&format!("close {reopened} --summary Done"));
    place.json(&format!("item reopen {reopened} --reason 'It prints hunter2'"));
    let gate = place.create("Gate");
    place.create(&format!("'Hide hunter2' --parent {gate}"));
    let sibling = place.create(&format!("Sibling --parent {gate}"));
    place.json(&format!("close {sibling} --summary 'Used hunter2'"));
    [open, reopened, gate].map(|blocker| place.create(&format!("Later --after {blocker}")))
}

#[test]
fn an_altered_record_frees_nothing_and_the_remote_restores_it() {
    let [ann] = team(["ann"]);
    let dependents = with_secrets(&ann);
    ann.json("sync");
    let before = ann.json("map show");
    rewrite(&ann, "hunter2", "REMOVED");

    dependents.iter().for_each(|item| assert_eq!(ann.status(item), "pending"));
    assert_eq!([ann.status("rotate"), ann.status("sibling")], ["blocked", "closed"]);
    let picked = ann.offline().json("pick");
    assert!(picked["item"].is_null() && notices(&picked).contains("block 3 items"), "{picked}");
    ann.follow(&ann.offline().refused("done rotate --summary Done", "invalid_transition"));
    assert_eq!(ann.json("map show"), before);
}

#[test]
fn a_purge_that_was_pushed_reaches_a_clone_that_has_the_old_record() {
    for (replacement, title) in [("***REMOVED***", "Rotate [redacted]"), ("xxx", "Rotate xxx")] {
        let [ann, bob] = team(["ann", "bob"]);
        ann.create("'Rotate hunter2'");
        converge(&[&ann, &bob]);
        rewrite(&ann, "hunter2", replacement);
        ann.git("push -q --force --mirror");
        assert_eq!(bob.json("pick")["item"]["title"], title);
        converge(&[&ann, &bob]);
        for place in [&bob, &bob.world.remote()] {
            assert!(!place.git("log -p --all").contains("hunter2"));
        }
        assert_eq!(ann.status("rotate"), "picked");
    }
}

#[test]
fn a_purge_with_the_usual_mark_holds_before_it_is_pushed() {
    let [ann, bob] = team(["ann", "bob"]);
    ann.create("'Rotate hunter2'");
    converge(&[&ann, &bob]);
    bob.create("'Copy of hunter2'");
    rewrite(&ann, "hunter2", "***REMOVED***");
    converge(&[&ann, &bob]);
    assert_eq!(ann.titles(), ["Copy of [redacted]", "Rotate [redacted]"]);
    assert!(!ann.world.remote().git("log -p --all").contains("hunter2"));
}

#[test]
fn a_pushed_record_that_cannot_be_read_is_restored_by_another_clone() {
    let [ann, bob] = team(["ann", "bob"]);
    ann.create("Quoted");
    converge(&[&ann, &bob]);
    rewrite(&ann, "\"Quoted", "");
    ann.git("push -q --force origin refs/planr/map");
    bob.json("sync");
    assert_eq!(ann.json("pick")["item"]["title"], "Quoted");
}

#[test]
fn without_an_intact_copy_sync_and_doctor_give_the_command_that_accepts_the_new_text() {
    let [ann] = team(["ann"]);
    ann.create("'Rotate hunter2'");
    ann.json("sync");
    rewrite(&ann, "hunter2", "xxx");
    ann.offline().run("doctor --fix");
    assert_eq!(ann.status("rotate"), "blocked");
    ann.git("push -q --force --mirror");
    assert!(notices(&ann.json("sync")).contains("doctor --fix"));
    ann.follow(&crate::doctor::faults(&ann, "")[0]);
    assert_eq!(crate::doctor::faults(&ann, "").len(), 0);
    assert_eq!(ann.world.clone_as("bob").json("pick")["item"]["title"], "Rotate xxx");
}

#[test]
fn records_that_were_moved_into_a_folder_are_put_back() {
    let [ann] = team(["ann"]);
    ann.create("Sent");
    ann.json("sync");
    ann.create("Unsent");
    ann.sh(r#"tree=$(printf '040000 tree %s\tsub' $(git rev-parse 'refs/planr/map^{tree}') | git mktree)
        git update-ref refs/planr/map $(git commit-tree -m moved $tree)"#);
    assert_eq!(ann.json("sync")["sent"], 1);
    assert_eq!(ann.titles(), ["Sent", "Unsent"]);
    assert_eq!(ann.world.remote().git("ls-tree --name-only refs/planr/map"), "items\nproject");
}

#[test]
fn without_an_intact_copy_a_redaction_accepts_the_new_text() {
    let ann = solo();
    let dependents = with_secrets(&ann);
    rewrite(&ann, "hunter2", "REMOVED");
    ann.json("redact REMOVED --confirm");
    dependents.iter().for_each(|item| assert_eq!(ann.status(item), "pending"));
    let picked = ann.json("pick");
    assert_eq!((text(&picked["item"]["title"]), notices(&picked)), ("Rotate [redacted]".into(), String::new()));
}

#[test]
fn a_blocker_that_cannot_be_read_blocks_until_its_link_is_removed() {
    let ann = solo();
    let blocker = ann.create("hunter2");
    let item = ann.create(&format!("Later --after {blocker}"));
    rewrite(&ann, "\"hunter2", "");
    assert_eq!((ann.titles(), ann.status(&item)), (vec!["Later".to_owned()], "pending".into()));
    ann.json(&format!("item show {item}"));
    ann.json(&format!("link remove {blocker} {item}"));
    assert_eq!(ann.status(&item), "ready");
}

#[test]
fn a_mirror_clone_acknowledges_only_what_a_fetch_cannot_erase() {
    let [ann] = team(["ann"]);
    ann.git("clone -q --mirror ../remote.git ../mirror.git");
    let mirror = ann.within("../mirror.git");
    mirror.json("init");
    mirror.create("Online");
    let refusal = mirror.offline().refused("item create Lost", "forbidden");
    mirror.offline().refused("pick", "forbidden");
    ann.create("Theirs");
    assert_eq!(crate::doctor::faults(&mirror, "")[0]["hint"], refusal["hint"]);
    ann.sh("git planr sync && git fetch -q && git push -q --mirror");
    mirror.git("fetch -q --prune");
    assert_eq!(mirror.offline().titles(), ["Online", "Theirs"]);

    mirror.follow(&refusal);
    mirror.offline().create("Offline");
    mirror.git("fetch -q --prune");
    assert_eq!(mirror.titles(), ["Offline", "Online", "Theirs"]);
}

#[test]
fn the_cache_of_another_version_stays_until_it_is_abandoned_or_a_text_is_redacted() {
    let ann = solo();
    ann.create("hunter2");
    ann.sh("cd .git/planr; rm cache-*; touch -t 200001010000 cache-old.sqlite cache-busy.sqlite; touch cache-busy.sqlite-wal");
    assert_eq!(ann.titles(), ["hunter2"]);
    assert!(ann.has(".git/planr/cache-busy.sqlite") && !ann.has(".git/planr/cache-old.sqlite"));
    ann.json("redact hunter2 --confirm");
    assert!(!ann.has(".git/planr/cache-busy.sqlite"));
}
