//! Other remotes and refs, private maps, worktrees, and clones that lack something.

use crate::helpers::*;
use crate::support::*;

#[test]
fn a_host_that_takes_only_branches_carries_the_map_as_one() {
    let world = World::new();
    refuse(&world, "refs/[^h]");
    let [ann, bob] = ["ann", "bob"].map(|name| world.clone_as(name));
    for place in [&ann, &bob] {
        place.git("config planr.remoteRef planr-map");
        place.json("init");
        place.json("sync");
    }
    ann.create("One");
    assert_eq!(ann.json("pick")["confirmed"], true);
    let commit = ann.commit("code", "new");
    ann.json("done --summary Done");
    ann.git("push -q");
    assert_eq!(
        world.remote().refs("refs/heads"),
        ["main", "planr-map", "planr-map-notes"].map(|it| format!("refs/heads/{it}"))
    );
    bob.git("pull -q --prune");
    assert_eq!(bob.offline().titles(), ["One"]);
    assert!(bob.git(&format!("notes --ref planr show {commit}")).starts_with("Planr-Item: "));
}

#[test]
fn a_branch_of_code_is_never_taken_for_the_map() {
    let [ann] = team(["ann"]);
    ann.commit("code", "new");
    ann.git("push -q");
    let (code, map) = (ann.git("rev-parse HEAD"), ann.tip());
    ann.git("config planr.remoteRef main");
    let refusal = ann.refused("sync", "bad_request");
    ann.git("push -q");
    assert_eq!((ann.world.remote().git("rev-parse main"), ann.tip()), (code, map));
    ann.follow(&refusal);
    ann.json("sync");
}

#[test]
fn a_host_that_takes_no_notes_still_takes_the_map() {
    let [ann] = team(["ann"]);
    refuse(&ann.world, "refs/notes");
    ann.create("One");
    ann.create("Two");
    ann.json("pick");
    ann.commit("code", "new");
    assert_eq!(ann.json("done --summary Done --next")["next"]["confirmed"], true);
    assert!(notices(&ann.json("sync")).contains("did not take the notes"));
}

#[test]
fn planr_remote_names_another_home() {
    let [ann] = team(["ann"]);
    let home = ann.world.folder("plans.git");
    home.git("init -q --bare");
    ann.git("remote add plans ../plans.git");
    ann.git("config planr.remote plans");
    ann.create("Private");
    ann.refused("sync", "forbidden");
    ann.json("sync --adopt");
    ann.git("push -q origin main");
    assert!(home.stores("Private") && !ann.world.remote().stores("Private"));
    assert!(!ann.git("config --get-all remote.origin.fetch").contains("planr"));
}

#[test]
fn a_remote_that_is_added_later_gets_the_map_unless_it_is_local() {
    for (init, shared) in [("init", 1), ("init --local", 0)] {
        let ann = World::new().repository("ann");
        assert_eq!(ann.run(init).ok().contains("until you add the remote origin"), shared == 1);
        let remote = ann.world.remote();
        ann.git("remote add origin ../remote.git");
        ann.git("push -q origin main:other");
        assert_eq!(remote.refs("refs/planr").len(), shared);
        assert_eq!(ann.read(".git/config").contains("planr-remotes"), shared == 1);
    }
}

#[test]
fn a_local_map_shares_nothing_until_told_to() {
    let ann = World::new().clone_as("ann");
    assert_eq!(ann.calls_during("git planr init --local && git planr item create One && git planr pick"), 0);
    ann.follow(&ann.refused("sync", "bad_request"));
    ann.json("sync");
    assert!(ann.world.remote().stores("One"));
}

#[test]
fn a_map_in_a_db_leaves_the_repository_as_it_was() {
    let ann = World::new().clone_as("ann");
    let before = ann.sh("find .git -type f | sort; cat .git/config");
    assert_eq!(ann.calls_during("for c in init 'item create One' pick; do git planr --db ../db $c || exit; done"), 0);
    ann.refused("--db ../db sync", "bad_request");
    assert_eq!(ann.sh("find .git -type f | sort; cat .git/config"), before);
}

#[test]
fn every_worktree_and_branch_sees_one_map_and_pushes_it() {
    let [ann] = team(["ann"]);
    let item = ann.create("One");
    ann.git("worktree add -q ../side");
    let side = ann.within("../side").as_worker("side");
    side.json("pick");
    assert_eq!(ann.item(&item)["worker_id"], "side");
    ann.git("switch -q --orphan other");
    assert_eq!(ann.status(&item), "picked");
    side.create("Two");
    side.write("deep/file", "");
    side.within("deep").git("push -q origin side");
    assert!(ann.world.remote().stores("Two"));
}

fn cloned_with(world: &World, options: &str) -> Place {
    let place = world.folder("odd");
    place.git(&format!("clone -q {options} file://{} .", world.remote().dir.display()));
    place
}

#[test]
fn a_shallow_detached_clone_picks_and_restores_a_deleted_map() {
    let [ann] = team(["ann"]);
    let job = cloned_with(&ann.world, "--depth 1");
    job.git("switch -q --detach");
    job.json("init");
    for title in ["One", "Two"] {
        ann.create(title);
        ann.json("sync");
    }
    job.git("fetch -q --depth 1");
    assert_eq!(job.json("pick")["confirmed"], true);
    ann.world.remote().git("update-ref -d refs/planr/map");
    job.json("sync");
    assert_eq!(ann.world.clone_as("fresh").titles(), ["One", "Two"]);
}

#[test]
fn a_partial_clone_fetches_what_it_lacks() {
    for filter in ["blob:none", "tree:0"] {
        let [ann] = team(["ann"]);
        ann.world.remote().git("config uploadpack.allowFilter true");
        let thin = cloned_with(&ann.world, &format!("--filter={filter}"));
        thin.json("init");
        ann.create("One");
        ann.create("Two");
        ann.json("pick");
        ann.commit("code", "new");
        ann.json("done --summary Done");
        ann.git("push -q");
        thin.git("fetch -q");
        assert_eq!(notices(&thin.json("item list")), "", "{filter}");
        assert_eq!(thin.titles(), ["One", "Two"]);
        assert_eq!(thin.json("pick")["confirmed"], true);
    }
}

#[test]
fn repositories_with_sha256_share_a_map() {
    let world = World::new();
    world.folder("remote.git").git("init -q --bare --object-format=sha256");
    // Git 2.40 would clone an empty repository with SHA-1.
    let [ann, bob] = ["ann", "bob"].map(|name| world.folder(name));
    for place in [&ann, &bob] {
        place.sh("git init -q --object-format=sha256 && git remote add origin ../remote.git");
    }
    ann.json("init");
    ann.create("One");
    ann.json("sync");
    assert_eq!(bob.json("pick")["confirmed"], true);
    assert_eq!(bob.tip().len(), 64);
}
