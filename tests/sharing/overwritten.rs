//! Records come back after another program has moved the map's ref.

use crate::doctor::faults;
use crate::helpers::*;
use crate::support::*;

const FETCH_ALL: &str = "git fetch -qu origin '+refs/*:refs/*'";
/// What `git filter-repo --path` does to a map, none of whose files is at that path.
const FILTER: &str = "git for-each-ref --format='delete %(refname)' 'refs/planr*/**' | git update-ref --stdin
    git reflog expire --expire=now --all && git gc -q --prune=now";

fn with_unsent_work() -> [Place; 2] {
    let [ann, bob] = team(["ann", "bob"]);
    bob.create("Theirs");
    bob.json("sync");
    ann.create("Unsent");
    [ann, bob]
}

#[test]
fn unsent_records_come_back_from_git_or_from_the_cache() {
    for harm in [
        format!("{FETCH_ALL} && rm .git/planr/cache-*"),
        format!("{FETCH_ALL} && git gc -q --prune=now"),
        "git update-ref refs/planr/map refs/planr/map~".to_owned(),
        "git update-ref -d refs/planr/map".to_owned(),
        FILTER.to_owned(),
    ] {
        for first in ["map show", "sync", "init", "doctor"] {
            let [ann, _] = with_unsent_work();
            ann.sh(&harm);
            assert_eq!(notices(&ann.json(first)), "", "{harm}; {first}");
            ann.json("sync");
            assert_eq!(ann.titles(), ["Theirs", "Unsent"], "{harm}; {first}");
            assert!(ann.world.remote().stores("Unsent"));
        }
    }
}

#[test]
fn unsent_ties_come_back_with_the_records() {
    let [ann] = team(["ann"]);
    for (title, then) in [("Sent", "git push -q"), ("Unsent", FETCH_ALL)] {
        ann.create(title);
        ann.json("pick");
        ann.commit(title, "");
        ann.json("done --summary Done");
        ann.sh(&format!("git tag -f last && {then}"));
    }
    ann.json("map show");
    assert!(ann.git("notes --ref=planr show last").contains("Planr-Item"));
}

#[test]
fn a_loss_that_cannot_be_mended_is_told_until_it_is_accepted() {
    let [ann, _] = with_unsent_work();
    ann.sh(&format!("{FILTER} && rm .git/planr/cache-*"));
    assert!(notices(&ann.json("sync")).contains("never sent are lost"));
    ann.follow(&faults(&ann, "")[0]);
    assert_eq!((notices(&ann.json("sync")), faults(&ann, "").len()), (String::new(), 0));
}

#[test]
fn taking_records_back_undoes_no_redaction() {
    for is_own in [true, false] {
        let [ann, bob] = team(["ann", "bob"]);
        ann.create("'Key hunter2'");
        converge(&[&ann, &bob]);
        ann.create("'Copy of hunter2'");
        if is_own { ann.offline() } else { bob }.run("redact hunter2 --confirm");
        ann.sh(FETCH_ALL);
        assert_eq!(ann.titles(), ["Copy of [redacted]", "Key [redacted]"]);
        ann.json("sync");
        assert!(!ann.world.remote().stores("hunter2"));
    }
}

#[test]
fn another_projects_map_neither_replaces_ours_nor_merges_with_it() {
    let [ann] = team(["ann"]);
    ann.create("Own");
    ann.world.repository("other").sh("git planr init && git planr item create Foreign");
    ann.git("fetch -q ../other +refs/planr/map:refs/planr/map");
    assert_eq!(ann.titles(), ["Own"]);
}
