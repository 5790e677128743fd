//! Repositories as they come.

use crate::rig::{assert_sound, titles};
use crate::support::{Place, World, has_git, team, text};

/// The daily loop, which must leave the checkout as it was.
fn work(place: &Place) {
    let status = || place.exec("git", &["status", "--porcelain"]).stdout;
    let before = status();
    place.json("init");
    let first = place.create("First --priority 9");
    let second = place.create(&format!("Second --after {first}"));
    assert_eq!(place.json("pick")["item"]["id"], first);
    place.json("done --summary Done --review");
    place.as_worker("reviewer").json(&format!("review close {first} --verdict complete --close-target"));
    assert_eq!([place.status(&first), place.status(&second)], ["closed", "ready"]);
    assert_eq!(status(), before);
    assert_sound(place);
}

/// A clone made with `options` joins a map with some history, works on it, and sends its work back.
fn work_in_clone(options: &str) -> Place {
    let [ana] = team(["ana"]);
    let remote = ana.world.remote();
    remote.git("config uploadpack.allowFilter true");
    ana.create("Before");
    ana.commit("code.txt", "code");
    ana.git("push -q origin main");
    ana.json("sync");
    let place = ana.world.folder("clone");
    place.git(&format!("clone -q {options} file://{} .", remote.dir.display()));
    work(&place);
    place.json("sync");
    ana.json("sync");
    let later = ana.create("Later");
    ana.json("sync");
    place.git("fetch -q origin");
    assert_eq!(place.json(&format!("pick {later}"))["confirmed"], true);
    assert_eq!(titles(&ana), ["Before", "First", "Later", "Review: First", "Second"]);
    assert_eq!(titles(&place), titles(&ana));
    assert_sound(&remote);
    place
}

fn initialized(name: &str, options: &str) -> Place {
    let place = World::new().folder(name);
    place.git(&format!("init -q {options}"));
    place
}

#[test]
fn empty() {
    work(&initialized("empty", ""));
}

#[test]
fn bare() {
    work(&initialized("bare.git", "--bare"));
    work_in_clone("--bare");
}

#[test]
fn shallow() {
    assert_eq!(work_in_clone("--depth 1").git("rev-parse --is-shallow-repository"), "true");
}

#[test]
fn without_blobs() {
    assert_eq!(work_in_clone("--filter=blob:none").git("config remote.origin.promisor"), "true");
}

#[test]
fn without_trees() {
    work_in_clone("--filter=tree:0");
}

#[test]
fn a_shallow_fetch_of_the_map_can_restore_the_remote() {
    let place = work_in_clone("--depth 1");
    place.git("fetch -q --depth 1 origin");
    let remote = place.world.remote();
    remote.git("update-ref -d refs/planr/map");
    remote.git("gc -q --prune=now");
    place.json("sync");
    assert_eq!(titles(&place.world.clone_as("late")), titles(&place));
}

#[test]
fn a_linked_worktree_shares_the_map() {
    let main = World::new().repository("main");
    main.git("worktree add -q --detach ../linked");
    let linked = main.world.folder("linked");
    work(&linked);
    let held = text(&main.json("pick")["item"]["id"]);
    linked.refused(&format!("pick {held}"), "locked");
}

#[test]
fn a_submodule_has_a_map_of_its_own() {
    let outer = World::new().repository("outer");
    let url = format!("file://{}", outer.world.remote().dir.display());
    outer.git(&format!("-c protocol.file.allow=always submodule -q add {url} inner"));
    outer.git("commit -q -m 'Add a submodule'");
    outer.json("init");
    outer.create("Outer");
    work(&outer.within("inner"));
    outer.within("inner").json("sync");
    assert_eq!(titles(&outer), ["Outer"]);
    assert_eq!(outer.git("status --porcelain"), "");
}

#[test]
fn sha256() {
    let place = initialized("long", "--object-format=sha256");
    place.git("init -q --bare --object-format=sha256 ../remote.git");
    place.git("remote add origin ../remote.git");
    place.commit("code.txt", "code");
    place.git("push -q origin main");
    work(&place);
    place.write("../list.md", crate::rig::task_list("Packed", 60));
    place.json("import ../list.md --confirm");
    place.json("sync");
    assert_eq!(place.tip().len(), 64);
    assert_eq!(titles(&place.world.clone_as("other")), titles(&place));
}

#[test]
fn no_user_name() {
    let [place] = team(["nameless"]);
    place.world.folder("home").write(".gitconfig", "[user]\nuseConfigOnly = true\n");
    work(&place.as_worker(""));
    place.json("sync");
}

#[test]
fn a_subdirectory() {
    let [place] = team(["top"]);
    place.git("remote set-url origin ../remote.git");
    place.commit("deep/er/file.txt", "text");
    work(&place.within("deep/er"));
    place.within("deep/er").json("sync");
    assert!(place.dir.join(".planr/reviews").exists() && !place.dir.join("deep/er/.planr").exists());
}

#[test]
fn paths_with_spaces_quotes_and_other_scripts() {
    let place = World::new().repository("it's \"größe\" 日本語 $HOME %41?");
    place.git("init -q --bare '../далеко от дома.git'");
    place.git("remote add origin '../далеко от дома.git'");
    work(&place);
    place.json("sync");
    assert_eq!(place.json("pick")["confirmed"], true);
    assert!(
        place
            .dir
            .join(".git/planr")
            .read_dir()
            .unwrap()
            .flatten()
            .any(|it| it.path().extension().is_some_and(|it| it == "sqlite"))
    );
}

#[test]
fn reftable() {
    if !has_git([2, 45]) {
        return eprintln!("skipped: this git is older than reftables");
    }
    work(&initialized("empty", "--ref-format=reftable"));
    work(&initialized("bare.git", "--bare --ref-format=reftable --object-format=sha256"));
    assert_eq!(work_in_clone("--ref-format=reftable --depth 1").git("rev-parse --show-ref-format"), "reftable");
}
