//! The map goes only where the user's own push would go, and only to its own project.

use git_planr::git::Repo;
use git_planr::store::Store;

use crate::helpers::*;
use crate::support::*;

fn bare(world: &World, name: &str) -> Place {
    let place = world.folder(name);
    place.git("init -q --bare");
    place
}

fn is_shared(place: &Place) -> bool {
    Store::new(Repo::open(&place.dir).unwrap()).is_shared()
}

#[track_caller]
fn assert_provisional(place: &Place, cause: &str) {
    let picked = place.json("pick");
    assert!(picked["confirmed"] == false && notices(&picked).contains(cause), "{picked}");
}

#[test]
fn nothing_is_sent_while_the_users_pushes_go_elsewhere() {
    for setting in [
        "remote.origin.pushurl ../fork.git",
        "remote.origin.pushurl DISABLED",
        "url.DISABLED.pushInsteadOf file://",
        "remote.pushDefault fork",
        "branch.main.pushRemote ../fork.git",
    ] {
        let [ann, bob] = team(["ann", "bob"]);
        let (fork, upstream) = (bare(&ann.world, "fork.git"), ann.world.remote());
        bob.create("Theirs");
        bob.json("sync");
        let before = upstream.git("for-each-ref");
        ann.git("remote add fork ../fork.git");
        ann.git(&format!("config {setting}"));
        let item = ann.create("Private");

        assert_provisional(&ann, "your own pushes");
        assert_eq!(ann.titles(), ["Private", "Theirs"], "{setting}");
        assert!(notices(&ann.json(&format!("item cancel {item} --confirm"))).contains("not shared yet"));
        assert!(ann.run("project show").ok().contains("Nothing is sent"));
        ann.follow(&ann.refused("sync", "forbidden"));
        ann.refused("uninstall --remote", "forbidden");
        ann.exec("git", &["push", "origin", "main"]);
        assert_eq!((upstream.git("for-each-ref"), fork.refs("refs/planr").len()), (before, 0), "{setting}");

        ann.sh("git remote add home ../remote.git && git config planr.remote home && git planr sync");
        assert!(upstream.stores("Private"), "{setting}");
    }
}

#[test]
fn another_way_to_the_same_repository_is_used() {
    let [ann] = team(["ann"]);
    ann.git("config --add remote.origin.pushurl ../backup.git");
    ann.git("config --add remote.origin.pushurl ../remote.git/");
    ann.create("One");
    assert_eq!(ann.json("pick")["confirmed"], true);

    // Only the config is read for these.
    for (fetched, pushed, is_same) in [
        ("https://Example.invalid/acme/shop", "git@example.invalid:acme/shop.git", true),
        ("https://example.invalid:3000/acme/shop.git", "ssh://git@example.invalid:2222/acme/shop", true),
        ("https://example.invalid/acme/shop", "git@example.invalid:ann/shop.git", false),
        ("https://example.invalid/acme/shop", "https://other.invalid/acme/shop", false),
        ("https://example.invalid:1/acme/shop", "https://example.invalid:2/acme/shop", false),
    ] {
        ann.git(&format!("config remote.origin.url {fetched}"));
        ann.git(&format!("config --replace-all remote.origin.pushurl {pushed}"));
        let home = Repo::open(&ann.dir).unwrap().home_remote().unwrap();
        assert_eq!(home.push_url.ok().as_deref(), is_same.then_some(pushed), "{pushed}");
    }
}

#[test]
fn a_renamed_remote_stays_the_home_even_beside_a_new_origin() {
    let [ann, bob] = team(["ann", "bob"]);
    let fork = bare(&ann.world, "fork.git");
    ann.git("remote rename origin upstream");
    ann.git("remote add origin ../fork.git");
    let item = ann.create("One");
    assert_eq!(ann.json("pick")["confirmed"], true);
    bob.refused(&format!("pick {item}"), "locked");

    bob.create("Two");
    bob.json("sync");
    ann.git("fetch -q upstream");
    assert_eq!(ann.offline().titles(), ["One", "Two"]);
    ann.create("Three");
    ann.git("push -q origin main");
    ann.git("push -q upstream main");
    assert!(ann.world.remote().stores("Three") && fork.refs("refs/planr").is_empty());
}

#[test]
fn a_missing_home_makes_picks_provisional_until_sharing_is_turned_off() {
    for harm in ["remote remove origin", "config planr.remote mistyped"] {
        let [ann] = team(["ann"]);
        ann.create("One");
        ann.create("Two");
        ann.git(harm);
        assert_provisional(&ann, "is missing");
        ann.refused("pick stale --release --older-than-seconds 0", "unreachable");
        assert!(is_shared(&ann));
        ann.git("config planr.share false");
        assert_eq!(ann.json("pick")["confirmed"], true);
        assert!(!is_shared(&ann));
    }
}

#[test]
fn a_map_stays_shared_when_what_was_seen_is_lost_or_unreadable() {
    let [ann] = team(["ann"]);
    ann.world.remote().git("update-ref -d refs/planr/map");
    ann.run("doctor");
    assert!(ann.refs("refs/planr-seen").is_empty() && is_shared(&ann));
    if ann.has(".git/reftable") {
        return;
    }
    ann.sh("rm .git/planr/shared; mkdir -p .git/refs/planr-seen/origin; echo junk >.git/refs/planr-seen/origin/map");
    assert!(is_shared(&ann));
}

/// A second project, with code of its own, and its remote.
fn other_project(world: &World, has_map: bool) -> Place {
    let (remote, place) = (bare(world, "other.git"), world.folder("other"));
    place.git("init -q");
    place.commit("other", "code");
    place.sh("git remote add origin ../other.git && git push -q origin main");
    if has_map {
        place.sh("git planr init && git planr item create Foreign && git planr sync");
    }
    remote
}

#[test]
fn a_mistaken_url_exchanges_nothing() {
    for (is_published, has_map) in [(true, true), (true, false), (false, true), (false, false)] {
        let ann = World::new().clone_as("ann");
        ann.sh(if is_published { "git planr init && git planr sync" } else { "git planr init" });
        let (other, url) = (other_project(&ann.world, has_map), ann.git("remote get-url origin"));
        let before = other.git("for-each-ref");
        ann.create("Own");
        ann.git("remote set-url origin ../other.git");

        let cause = if is_published && !has_map { "address has changed" } else { "another project" };
        assert_provisional(&ann, cause);
        assert!(ann.exec("git", &["push", "origin", "main"]).stderr.contains(cause));
        ann.follow(&ann.refused("sync", "forbidden"));
        ann.git("fetch -q");
        assert_eq!(is_shared(&ann), is_published);
        ann.git(&format!("remote set-url origin {url}"));
        ann.json("sync");
        assert_eq!((ann.titles(), other.git("for-each-ref")), (vec!["Own".to_owned()], before));
        assert_eq!(ann.sh("git grep -l Foreign $(git for-each-ref --format='%(refname)'); true"), "");
    }
}

#[test]
fn a_person_can_ask_for_two_projects_maps_to_merge() {
    let [ann] = team(["ann"]);
    let other = other_project(&ann.world, true);
    ann.create("Own");
    ann.git("remote set-url origin ../other.git");
    ann.with_variable("PLANR_ROLE", "maker").refused("sync --adopt", "forbidden");
    ann.json("sync --adopt");
    assert!(ann.titles() == ["Foreign", "Own"] && other.stores("Own"));
}

#[test]
fn a_project_is_followed_when_it_moves_with_its_map_and_otherwise_on_request() {
    for (options, sync) in [("--mirror", "sync"), ("--bare", "sync --adopt")] {
        let [ann, bob] = team(["ann", "bob"]);
        bob.sh("git planr init 'Project hunter2' && git planr sync && git planr redact hunter2 --confirm");
        bob.commit("code", "that ann has not fetched");
        bob.git("push -q");
        ann.git(&format!("clone -q {options} ../remote.git ../moved.git"));
        ann.git("remote set-url origin ../moved.git");
        ann.create("One");
        ann.json(sync);
        assert_eq!(ann.json("pick")["confirmed"], true);
        assert!(ann.within("../moved.git").stores("One"));
    }
}

#[test]
fn a_map_that_was_started_before_its_remote_was_added_joins_the_teams() {
    let [ann] = team(["ann"]);
    let bob = ann.world.clone_as("bob");
    bob.sh("git remote remove origin && git planr init && git planr item create Early");
    bob.sh("git remote add origin ../remote.git && git planr sync");
    assert!(ann.world.remote().stores("Early"));
}

#[test]
fn a_shared_map_follows_no_address_that_lacks_it() {
    for make in ["git init -q --bare ../public.git", "git clone -q --bare ../remote.git ../public.git"] {
        for change in [
            "git remote set-url origin ../public.git",
            "git remote rename origin upstream && git remote add origin ../public.git && git remote remove upstream",
            "git remote set-url origin ../public.git && rm .git/planr/home",
        ] {
            let [ann] = team(["ann"]);
            ann.create("Private");
            ann.sh(&format!("{make} && {change}"));
            let (public, commit) = (ann.within("../public.git"), ann.commit("code", ""));
            let pushed = ann.exec("git", &["push", "origin", "main"]);
            assert!(pushed.stderr.contains("address has changed") && !pushed.stderr.contains("; try"), "{pushed:?}");
            assert_provisional(&ann, "sync --adopt");
            ann.refused("sync", "forbidden");
            assert_eq!((public.git("rev-parse main"), public.refs("refs").len()), (commit, 1), "{change}");
            ann.json("sync --adopt");
            assert!(public.stores("Private"));
        }
    }
}

#[test]
fn with_another_push_remote_each_message_names_the_way_out() {
    let [ann] = team(["ann"]);
    ann.sh("git remote add fork ../fork.git && git config remote.pushDefault fork");
    ann.create("One");
    let warning = ann.exec("git", &["push", "-q", "origin"]).stderr;
    let found = crate::doctor::faults(&ann, "");
    assert!(found.len() == 1 && found[0]["name"] == "remote" && !warning.contains("sync"), "{found:?} {warning}");
    let remedy = "git config planr.remote origin";
    for said in [warning, text(&found[0]["message"]), text(&ann.refused("sync", "forbidden")["message"])] {
        assert!(said.contains(remedy), "{said}");
    }
    ann.sh(&format!("{remedy} && git push -q origin"));
    assert!(ann.world.remote().stores("One"));
}

#[test]
fn a_forks_clone_is_led_to_the_map_on_its_other_remote() {
    let [ann] = team(["ann"]);
    ann.create("One");
    ann.sh("git planr sync && git clone -q --bare ../remote.git ../fork.git && git clone -q ../fork.git ../bob");
    let bob = ann.world.folder("bob");
    bob.git("remote add upstream ../remote.git");
    let refusal = bob.refused("map show", "not_found");
    assert_eq!(bob.refused("init", "not_found"), refusal);
    assert_eq!(crate::doctor::faults(&bob, "").last().unwrap()["hint"], refusal["hint"]);
    bob.follow(&refusal);
    assert_eq!(bob.titles(), ["One"]);
}
