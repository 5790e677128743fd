//! Repositories as teams have them. A fresh clone of what landed must pass.

use std::fs;

use crate::world::Project;

#[test]
fn a_check_never_sees_an_ignored_file_of_the_makers() {
    let script = r#"maker() { case $name:$turn in
        a:1) mkdir lib; echo true >lib/greet.sh; echo 'sh lib/greet.sh' >test.sh ;;
        a:2) git add --force lib ;;
        b:*) mkdir -p lib node_modules/x; echo mine >lib/notes; touch node_modules/x/y; write ;;
    esac; }
    check() { sh test.sh; }"#;
    let project = Project::new("", script);
    project.sh("printf 'lib/\\nnode_modules/\\n' >.gitignore");
    project.commit("test.sh", "true");
    let project = project.shared();
    project.assign_all(&["a", "b"]);
    project.run();

    assert_eq!(project.task("maker-a-2")["left_out"], serde_json::json!(["lib"]));
    project.assert_landed(&["a", "b"]);
    project.in_fresh_clone("sh test.sh");
    project.assert_state("b", "landed", "saved where it was made: lib.");
    let saved = project.worktree("saved/b").unwrap();
    assert_eq!(fs::read_to_string(saved.join("lib/notes")).unwrap(), "mine\n");
    assert!(
        !saved.join("node_modules").exists()
            && project.text(&["clean"]).contains(saved.file_name().unwrap().to_str().unwrap())
    );
}

#[test]
fn a_nested_repository_lands_as_its_files() {
    let script = r#"maker() { for dir in web web/inner empty; do
        git init -q $dir; echo $dir >$dir/app; [ $dir = empty ] || { git -C $dir add app; git -C $dir commit -qm scaffold; }
    done; git add web 2>/dev/null; }"#;
    let project = Project::new("", script).shared();
    project.assign_all(&["a"]);
    project.run();
    assert_eq!(
        project.in_fresh_clone("cat web/app web/inner/app empty/app; git ls-files web | wc -l"),
        "web\nweb/inner\nempty\n2"
    );
}

#[test]
fn odd_names_modes_and_kinds_of_file_land_as_they_were_left() {
    let script = r#"maker() {
        mv dir real; ln -s real dir; rm shared.txt; mkdir shared.txt; echo in >shared.txt/in; chmod +x real/file
        echo odd >"$(printf -- '-a "b"\n\377')"; git add -A; git write-tree >"$WORLD/meant"; git reset -q
    }"#;
    let project = Project::new("", script);
    project.commit("dir/file", "file");
    project.assign_all(&["a"]);
    project.run();
    assert_eq!(project.git(&["rev-parse", "main^{tree}"]), project.sh(r#"cat "$WORLD/meant""#));
}

#[test]
fn sparse_shallow_and_partial_clones_test_the_whole_tree_and_know_the_tags() {
    let script = r#"maker() { git describe --tags >"$WORLD/described"; echo $turn >api/version; }
        check() { [ $name = target ] || grep -qf web/needs api/version; }"#;
    let project = Project::new("", script);
    project.write("web/needs", "2\n");
    project.commit("api/version", "0\n");
    let project = project.shared();
    project.remote("config uploadpack.allowFilter true");
    project.remote("tag v1 main");
    let clone = project.clone_as("sparse", &["--depth=1", "--filter=blob:none", "--sparse"]);
    clone.assign_all(&["a"]);
    clone.run();
    clone.assert_landed(&["a"]);
    assert_eq!(project.in_fresh_clone("cat api/version web/needs"), "2\n2");
    assert!(project.sh(r#"cat "$WORLD/described""#).starts_with("v1-") && !clone.dir.join("web").exists());
}

fn with_submodule(script: &str) -> Project {
    let project = Project::new("max_revisions = 1", script);
    project.sh(r#"git config --global protocol.file.allow always
        git init -q -b main "$WORLD/lib"; echo 1 >"$WORLD/lib/version"; git -C "$WORLD/lib" add .; git -C "$WORLD/lib" commit -qm one
        git submodule -q add ../lib lib; git commit -qm 'Write lib'"#);
    project.shared()
}

#[test]
fn submodules_are_there_for_makers_and_checks_and_a_published_commit_lands() {
    let script = r#"maker() { grep -q 1 lib/version && git -C lib pull -q "$WORLD/lib" main; }
        check() { grep -q 2 lib/version; }"#;
    let project = with_submodule(script);
    project.sh(r#"cd "$WORLD/lib"; echo 2 >version; git commit -qam two"#);
    let clone = project.clone_as("without", &[]);
    clone.assign_all(&["a"]);
    clone.run();
    assert_eq!(project.in_fresh_clone("cat lib/version"), "2");
}

#[test]
fn work_inside_a_submodule_is_held_back_and_kept() {
    let script = r#"maker() { write; echo 2 >lib/version; [ $name = edit ] || git -C lib commit -qam two || true; }"#;
    let project = with_submodule(script);
    let before = project.belongings();
    project.assign_all(&["edit", "commit"]);
    project.run();
    project.assert_state("edit", "needs_you", "lib is a submodule with edits");
    project.assert_state("commit", "needs_you", "cannot be fetched");
    for title in ["edit", "commit"] {
        assert_eq!(fs::read_to_string(project.worktree(title).unwrap().join("lib/version")).unwrap(), "2\n");
    }
    assert_eq!(project.belongings(), before);

    project.json(&["retry", "edit-", "--overrule"]);
    project.run();
    assert_eq!(project.in_fresh_clone("cat lib/version edit.txt"), "1\nedit");
    assert_eq!(fs::read_to_string(project.worktree("saved/edit").unwrap().join("lib/version")).unwrap(), "2\n");
}

#[test]
#[ignore = "needs git-lfs"]
fn the_content_of_lfs_files_is_checked_and_uploaded() {
    let script =
        "maker() { grep -q one one.png && echo two >two.png; git lfs prune; }\ncheck() { grep -qx two two.png; }";
    let project = Project::new("", script);
    project.sh(
        r#"git lfs install --skip-repo; git lfs track '*.png'; echo one >one.png; git add -A; git commit -qm 'Write one'
        git init -q --bare -b main "$WORLD/remote.git"; git remote add origin "file://$WORLD/remote.git"
        git lfs push --all origin; git push -qu origin main; git planr sync"#,
    );
    project.assign_all(&["a"]);
    project.run();
    assert_eq!(
        project.in_fresh_clone("cat one.png two.png; git lfs ls-files --name-only"),
        "one\ntwo\none.png\ntwo.png"
    );
    project.git(&["lfs", "fsck"]);
}

#[test]
#[ignore = "needs git-crypt"]
fn files_of_git_crypt_are_plain_in_checkouts_and_encrypted_in_commits() {
    let script = "maker() { echo more >>secret.txt; git stash -q && grep -qx plain secret.txt && git stash pop -q; }\ncheck() { grep -q more secret.txt; }";
    let project = Project::new("", script);
    project.sh("git-crypt init; echo 'secret.txt filter=git-crypt diff=git-crypt' >.gitattributes");
    project.commit("secret.txt", "plain\n");
    project.assign_all(&["a"]);
    project.run();
    assert_eq!(project.sh("cat secret.txt"), "plain\nmore");
    assert!(project.git(&["cat-file", "blob", "main:secret.txt"]).contains("GITCRYPT"));
}

#[test]
fn read_only_folders_stop_neither_the_next_change_nor_cleaning() {
    let setup = "setup = 'test -d cache/m || { mkdir -p cache/m; touch cache/m/f; chmod -R a-w cache/m; }'";
    let project = Project::new(setup, "");
    project.assign(&[("a", &[]), ("b", &[1])]);
    // Root is stopped by no permission, unless it gives that right up.
    let as_user = r#"[ "$(id -u)" != 0 ] || set -- setpriv --bounding-set=-dac_override,-fowner; "$@" git planr"#;
    project.sh(&format!("{as_user} run --until-idle"));
    project.sh(&format!("{as_user} clean"));
    project.assert_landed(&["a", "b"]);
    assert_eq!(project.sh(r#"find "$HOME" -name cache"#), "");
}
