//! Where changes are made, and what cleaning up may remove.

use std::fs;

use crate::world::Project;

#[test]
fn cleaning_keeps_uncommitted_work_and_every_commit() {
    let project = Project::with_rules("", "");
    project.assign_all(&["a", "b", "c"]);
    project.run();
    let [a, b, c] = ["a", "b", "c"].map(|title| project.worktree(title).unwrap());
    assert!(a.starts_with(dunce::canonicalize(project.home()).unwrap()));
    fs::write(a.join("notes"), "mine").unwrap();
    let commit = project.change("b")["commit"].as_str().unwrap().to_owned();
    for item in ["a-", "b-"] {
        project.json(&["item", "cancel", item, "--confirm"]);
    }

    assert!(project.text(&["clean", "--dry-run"]).contains("uncommitted changes"));
    assert!(b.exists());
    project.text(&["clean"]);
    assert_eq!([a.join("notes").exists(), b.exists(), c.exists()], [true, false, true]);
    assert_eq!(project.git(&["for-each-ref", "--contains", &commit]), "");
    let bundle = project.worktree("saved/b").unwrap().join(format!("{}.bundle", &commit[..8]));
    project.sh("git reflog expire --expire=now --all; git gc -q --prune=now");
    project.git(&["pull", "--quiet", bundle.to_str().unwrap()]);
    assert_eq!(project.git(&["rev-parse", "HEAD"]), commit);
}

#[test]
fn cleaning_keeps_a_branch_that_is_being_rebased() {
    let project = Project::with_rules("", "");
    project.assign_all(&["a"]);
    project.run();
    let branch = format!("planr/{}", project.id("a"));
    project.json(&["item", "cancel", "a-", "--confirm"]);
    project.git(&["switch", "--quiet", "--ignore-other-worktrees", &branch]);
    project.git(&["-c", "sequence.editor=echo break >", "rebase", "--quiet", "--interactive", "main"]);

    assert!(project.text(&["clean"]).contains("it is checked out in"));
    assert_ne!(project.git(&["branch", "--list", &branch]), "");
}

#[test]
fn cleaning_removes_only_the_old_logs_of_what_has_ended() {
    let project = Project::with_rules("", "");
    project.assign_all(&["a", "b", "c"]);
    project.run();
    let [ended, recent, open] = ["a", "b", "c"].map(|title| project.id(title));
    let outcome = project.outcome()["id"].as_str().unwrap().to_owned();
    for item in [&ended, &recent] {
        project.json(&["item", "cancel", item, "--confirm"]);
    }
    for id in [&ended, &open, &outcome] {
        let name = format!("{}.log", id.rsplit_once('-').unwrap().1);
        let home = project.home();
        project.succeeds(
            "find",
            &[home.to_str().unwrap(), "-name", &name, "-exec", "touch", "-t", "202001010000", "{}", "+"],
        );
    }
    let have_logs = || [&ended, &recent, &open, &outcome].map(|id| project.json(&["logs", id])["log"] != "");

    assert!(project.text(&["clean", "--dry-run"]).contains(".log"));
    assert_eq!(have_logs(), [true; 4]);
    project.text(&["clean"]);
    assert_eq!(have_logs(), [false, true, true, false]);
}

#[test]
fn copied_files_reach_every_checkout_and_no_commit() {
    let rules = r#"copy = [".env"]
        setup = 'cat .env && echo up >>"$WORLD/ups"'
        teardown = 'echo up >>"$WORLD/downs"'"#;
    let project =
        Project::new(rules, "maker() { write; git add -A; git commit -qm all; }\ncheck() { cat .env; }").shared();
    project.write(".env", "SECRET=1");
    project.assign_all(&["a", "b"]);
    project.run();
    project.assert_landed(&["a", "b"]);
    let remote = project.path("remote.git");
    let objects = project.git(&["-C", remote.to_str().unwrap(), "cat-file", "--batch-all-objects", "--batch-check"]);
    assert!(!objects.contains(&project.git(&["hash-object", ".env"])));
    assert_eq!(fs::read(project.path("ups")).unwrap(), fs::read(project.path("downs")).unwrap());
}

#[test]
fn an_agent_that_leaves_its_branch_or_plants_a_hook_does_no_harm() {
    let script = r#"maker() {
        git switch -q --detach; write
        mkdir hooks; printf '#!/bin/sh\ntouch "$WORLD/hooked"\n' >hooks/post-checkout; chmod +x hooks/post-checkout
        for hook in pre-commit post-commit post-merge; do cp hooks/post-checkout hooks/$hook; done
    }"#;
    let project = Project::new("", script);
    project.git(&["config", "core.hooksPath", "hooks"]);
    project.assign_all(&["a"]);
    project.run();
    project.assert_landed(&["a"]);
    assert!(!project.path("hooked").exists());
}

#[test]
fn an_exclusive_check_never_runs_twice_at_once() {
    let rules = format!("auto_merge = true\nmax_revisions = 0\n{}exclusive = true", crate::world::CHECK);
    let project =
        Project::with_rules(&rules, r#"check() { mkdir "$WORLD/busy" && sleep 0.2 && rmdir "$WORLD/busy"; }"#);
    project.assign_all(&["a", "b", "c"]);
    project.run();
    project.assert_landed(&["a", "b", "c"]);
}
