//! The real Git LFS, taken up before git-planr or after it.

use crate::doctor::faults;
use crate::support::*;
use crate::upgrade::set_up_as_released;

fn clone_with_lfs() -> Place {
    let ann = World::new().clone_as("ann");
    ann.git("lfs install --skip-repo");
    ann
}

fn commit_picture(place: &Place, name: &str) {
    place.sh("git lfs track '*.png' && git add .gitattributes");
    place.commit(name, &format!("Content of {name}"));
}

/// Whether a new clone gets the content of this file.
fn has_arrived(world: &World, name: &str) -> bool {
    let script = format!("rm -rf fresh && git clone -q file://$PWD/remote.git fresh && cat fresh/{name}");
    world.folder("").exec("sh", &["-c", &script]).stdout == format!("Content of {name}")
}

fn fault_names(place: &Place) -> Vec<String> {
    column(&faults(place, "").into(), "name")
}

#[test]
#[ignore = "needs git-lfs"]
fn a_push_uploads_content_whichever_came_first() {
    for setup in ["true", "git config core.hooksPath own", "git config lfs.storage elsewhere", "git lfs install"] {
        let ann = clone_with_lfs();
        ann.sh(&format!("{setup} && git planr init"));
        commit_picture(&ann, "one.png");
        ann.git("push -q");
        assert!(has_arrived(&ann.world, "one.png"), "{setup}");
        ann.create("One");
        commit_picture(&ann, "two.png");
        ann.git("push -q");
        assert!(has_arrived(&ann.world, "two.png") && ann.world.remote().stores("One"), "{setup}");
        assert_eq!(fault_names(&ann), [""; 0], "{setup}");
        // These make lockable files read-only.
        ann.sh("cd \"$(git rev-parse --git-path hooks)\" && for it in checkout commit merge; do grep lfs post-$it || exit; done");

        commit_picture(&ann, "three.png");
        ann.sh("git planr uninstall && git push -q");
        assert!(has_arrived(&ann.world, "three.png"), "{setup}");
    }
}

#[test]
#[ignore = "needs git-lfs"]
fn a_push_uploads_content_where_git_planr_cannot_run() {
    let ann = clone_with_lfs();
    ann.json("init");
    commit_picture(&ann, "one.png");
    ann.with_variable("PATH", &std::env::var("PATH").unwrap()).git("push -q");
    assert!(has_arrived(&ann.world, "one.png"));
}

#[test]
#[ignore = "needs git-lfs"]
fn a_repository_without_large_files_never_runs_it() {
    let ann = clone_with_lfs();
    ann.sh("git planr init && git lfs env && git commit -q --allow-empty -m More");
    let traced = ann.with_variable("GIT_TRACE", "1").exec("git", &["push", "-q"]);
    assert!(traced.status == Some(0) && !traced.stderr.contains("git-lfs"), "{traced:?}");
}

#[test]
#[ignore = "needs git-lfs"]
fn content_that_the_released_hooks_kept_back_is_uploaded_by_doctor_or_the_next_push() {
    for (hooks_path, mend) in
        [(None, "git planr doctor --fix"), (Some("own"), "git planr doctor --fix"), (None, "git push")]
    {
        let ann = clone_with_lfs();
        ann.sh("git planr init && git planr sync");
        set_up_as_released(&ann, hooks_path);
        commit_picture(&ann, "one.png");
        ann.git("push -q --no-verify");
        ann.git("switch -qc private");
        commit_picture(&ann, "private.png");
        ann.git("switch -q main");
        assert!(!has_arrived(&ann.world, "one.png") && fault_names(&ann).contains(&"lfs".to_owned()));
        commit_picture(&ann, "two.png");

        ann.sh(mend);
        assert!(has_arrived(&ann.world, "one.png"), "{mend}");
        assert_eq!(has_arrived(&ann.world, "two.png"), mend == "git push");
        ann.git("push -q");
        assert!(has_arrived(&ann.world, "two.png"), "{mend}");
        assert_eq!(ann.world.remote().sh("find lfs/objects -type f").lines().count(), 2);
        assert_eq!(fault_names(&ann), [""; 0], "{mend}");
    }
}

#[test]
#[ignore = "needs git-lfs"]
fn doctor_tells_of_a_hook_of_the_users_that_keeps_it_out() {
    let ann = clone_with_lfs();
    ann.script(".git/hooks/pre-push", "#!/bin/sh\ntrue\n");
    ann.sh("git planr init && git planr sync");
    commit_picture(&ann, "one.png");
    assert_eq!(fault_names(&ann), ["lfs"]);
    assert!(ann.follow(&faults(&ann, "")[0]).contains("git lfs pre-push"));
}
