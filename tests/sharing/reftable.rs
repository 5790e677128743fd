//! Refs answer alike in files and in a reftable. `.ci/suites/gits` runs all the other tests on reftables too.

use git_planr::git::{Repo, Worktree, parse_oid};

use crate::helpers::*;
use crate::support::*;

fn formats() -> impl Iterator<Item = &'static str> {
    ["files"].into_iter().chain(has_git([2, 45]).then_some("reftable"))
}

fn clone_in(world: &World, name: &str, format: &str) -> Place {
    let place = world.folder(name).with_variable("GIT_DEFAULT_REF_FORMAT", format);
    place.git(&format!("clone -q file://{} .", world.remote().dir.display()));
    assert_eq!(place.has(".git/reftable"), format == "reftable");
    place
}

#[test]
fn refs_are_read_moved_and_deleted() {
    for format in formats() {
        let ann = clone_in(&World::new(), "ann", format);
        let [one, two] = ["one", "two"].map(|name| parse_oid(&ann.commit(name, "")).unwrap());
        let (repo, name) = (Repo::open(&ann.dir).unwrap(), "refs/notes/ours");
        ann.git(&format!("branch {name}"));
        assert_eq!([name, "refs/notes", "refs/remotes/origin/HEAD"].map(|it| repo.read_ref(it).unwrap()), [None; 3]);
        assert!(repo.swap_ref(name, None, one).unwrap() && !repo.swap_ref(name, None, two).unwrap());
        assert!(!repo.swap_ref(name, Some(two), two).unwrap());
        assert_eq!(repo.read_ref(name).unwrap(), Some(one));

        ann.git(&format!("branch -D {name}"));
        ann.git(&format!("update-ref --create-reflog {name} {two}"));
        assert_eq!(repo.read_ref(name).unwrap(), Some(two));
        repo.drop_reflog(name).unwrap();
        assert_eq!(ann.git(&format!("reflog show {name}")), "");
        repo.set_ref(name, Some(one)).unwrap();
        assert_eq!(repo.ref_names(&["refs/notes"]).unwrap(), [name]);
        repo.set_ref(name, None).unwrap();
        assert!(ann.refs("refs/notes").is_empty(), "{format}");
    }
}

#[test]
fn each_checkout_has_its_own_head() {
    for format in formats() {
        let ann = clone_in(&World::new(), "ann", format);
        ann.git("worktree add -q ../side");
        let side = ann.within("../side");
        let (commit, repo) = (side.commit("code", ""), Repo::open(&side.dir).unwrap());
        assert_eq!((repo.head(), repo.branch().as_deref()), (parse_oid(&commit), Some("side")));
        assert_eq!(repo.symbolic_ref("refs/remotes/origin/HEAD").as_deref(), Some("refs/remotes/origin/main"));
        assert_eq!(["refs/heads/main", "refs/remotes/none/HEAD"].map(|it| repo.symbolic_ref(it)), [None, None]);
        let on = |branch| Worktree::all(&repo).iter().map(|seat| seat.is_on(branch)).collect::<Vec<_>>();
        assert_eq!([on("refs/heads/main"), on("refs/heads/side")], [[true, false], [false, true]], "{format}");

        side.git("switch -q --detach");
        assert_eq!((repo.head(), repo.branch()), (parse_oid(&commit), None));
        side.git("switch -q --orphan new");
        assert_eq!((repo.head(), repo.branch().as_deref()), (None, Some("new")));
    }
}

#[test]
fn clones_of_both_formats_share_a_map_and_lose_no_write() {
    let [ann] = team(["ann"]);
    for format in formats() {
        let place = clone_in(&ann.world, format, format);
        place.json("init");
        let workers: Vec<_> = (0..4).map(|number| place.as_worker(&format!("{format}{number}"))).collect();
        at_once(&workers, &format!("item create {format}"));
        assert!(at_once(&workers, "pick").iter().all(|reply| reply["confirmed"] == true), "{format}");
    }
    ann.json("sync");
    assert_eq!(column(&ann.json("item list")["items"], "status"), vec!["picked"; 4 * formats().count()]);
}

#[test]
fn the_tables_lock_is_cleared_only_if_a_killed_write_of_ours_left_it() {
    if !has_git([2, 45]) {
        return eprintln!("skipped: this git is older than reftables");
    }
    let ann = clone_in(&World::new(), "ann", "reftable");
    ann.json("init");
    ann.sh("touch -t 202001010000 .git/reftable/tables.list.lock");
    ann.refused("item create Refused", "internal_error");
    assert!(ann.has(".git/reftable/tables.list.lock"));
    ann.sh("touch -t 202001010000 .git/reftable.planr");
    ann.create("Stored");
    assert_eq!(ann.titles(), ["Stored"]);
    ann.commit("code", "");
}
