//! `git push --mirror` neither rewinds the shared map nor publishes a local one.

use crate::helpers::*;
use crate::support::*;

#[track_caller]
fn refusal_of(place: &Place, push: &str) -> String {
    let pushed = place.exec("sh", &["-c", push]);
    assert_eq!(pushed.status, Some(1), "{pushed:?}");
    pushed.stderr
}

#[test]
fn a_push_that_would_drop_a_pick_is_refused_and_the_next_one_passes() {
    for push in [
        "git push -q --mirror",
        "git fetch -q && git push -q --mirror",
        "git push -q --mirror ../remote.git",
        "git push -qf origin refs/planr/map",
    ] {
        let [ann, bob] = team(["ann", "bob"]);
        let item = bob.create("One");
        converge(&[&bob, &ann]);
        bob.json("pick");
        ann.create("Unsent");
        assert!(refusal_of(&ann, push).contains("push again"), "{push}");
        ann.sh(push);
        ann.refused(&format!("pick {item}"), "locked");
        assert!(ann.world.remote().stores("Unsent"));
    }
}

#[test]
fn a_push_that_would_delete_the_map_is_refused_unless_the_hooks_are_off() {
    let ann = World::new().clone_as("ann");
    ann.sh("git config planr.remoteRef planr-map && git planr init && git planr sync");
    for push in ["git push --mirror", "git push origin :planr-map"] {
        assert!(refusal_of(&ann, push).contains("git config planr.hooks false"));
    }
    assert_eq!(ann.world.remote().refs("refs/heads"), ["refs/heads/main", "refs/heads/planr-map"]);
    ann.sh("git config planr.hooks false && git push -q --mirror");
    assert_eq!(ann.world.remote().refs("refs/heads"), ["refs/heads/main"]);
}

#[test]
fn a_local_map_is_not_published_and_other_pushes_pass() {
    let ann = World::new().clone_as("ann");
    ann.sh("git planr init --local && git init -q --bare ../public.git");
    let public = ann.within("../public.git");
    for target in ["origin", "../public.git"] {
        assert!(refusal_of(&ann, &format!("git push --mirror {target}")).contains("planr.share is off"));
        assert_eq!(ann.exec("git", &["push", "-q", "--all", target]).stderr, "");
    }
    assert_eq!([public.refs("refs"), ann.world.remote().refs("refs")], [["refs/heads/main"]; 2]);
}

#[test]
fn a_shared_map_moves_to_a_new_host_with_all_other_refs() {
    let [ann] = team(["ann"]);
    ann.create("One");
    ann.sh("git init -q --bare ../new.git && git push -q --mirror ../new.git && git remote set-url origin ../new.git");
    assert_eq!(ann.json("pick")["confirmed"], true);
    assert_eq!(notices(&ann.json("sync")), "");
}
