//! Leaving, with nothing left behind and nothing lost.

use crate::helpers::*;
use crate::support::*;

fn state(place: &Place) -> String {
    place.sh("cat .git/config .git/hooks/*; ls -l .git/hooks | cut -c1-10; git for-each-ref; ls -d .git/planr*; true")
}

#[test]
fn a_clone_is_left_as_it_was_found() {
    for setup in ["true", "cp .git/hooks/pre-push.sample .git/hooks/pre-push", "git config core.hooksPath own"] {
        let [ann] = team(["ann"]);
        let bob = ann.world.clone_as("bob");
        bob.sh(setup);
        let before = state(&bob);
        bob.sh("git planr item create One && git push -q && git fetch -q");
        let installed = state(&bob);
        assert!(bob.run("uninstall --dry-run").ok().contains("refs/planr/map"));
        assert_eq!(state(&bob), installed);
        assert!(bob.json("uninstall")["backup"].is_null());
        assert_eq!(state(&bob), before, "{setup}");
        assert!(ann.world.remote().stores("One"));
        assert!(bob.run("uninstall").ok().contains("nothing to remove"));
    }
}

#[test]
fn work_that_is_nowhere_else_is_saved_and_can_be_brought_back() {
    let [unsent, deleted] = team(["unsent", "deleted"]);
    deleted.create("One");
    deleted.json("sync");
    deleted.world.remote().git("update-ref -d refs/planr/map");
    let local = solo();
    [&unsent, &local].iter().for_each(|place| drop(place.create("One")));
    for place in [unsent, deleted, local] {
        let said = place.run("uninstall").ok();
        assert!(place.refs("refs/planr").is_empty());
        place.git("gc -q --prune=now");
        place.sh(said.lines().last().unwrap());
        assert_eq!(place.titles(), ["One"]);
    }
}

#[test]
fn the_remotes_map_is_deleted_only_once_all_of_it_is_saved() {
    let [ann, bob] = team(["ann", "bob"]);
    bob.create("Theirs");
    bob.json("pick");
    bob.commit("code", "");
    bob.json("done --summary Done");
    bob.json("sync");
    let hooks = || ann.sh("cat .git/config .git/hooks/*");
    let installed = hooks();
    ann.offline().refused("uninstall --remote", "unreachable");
    refuse(&ann.world, "refs/");
    ann.refused("uninstall --remote", "forbidden");
    assert_eq!(hooks(), installed);
    refuse(&ann.world, "nothing");
    let reply = ann.json("uninstall --remote");
    assert_eq!(ann.world.remote().refs("refs"), ["refs/heads/main"]);
    ann.sh(&text(&reply["restore"]));
    assert_eq!(ann.titles(), ["Theirs"]);
}
