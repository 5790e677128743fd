//! A person's work on a change is never passed over.

use std::fs;
use std::path::PathBuf;

use crate::world::Project;

fn taken_over(project: &Project) -> PathBuf {
    project.assign_all(&["a"]);
    project.run();
    let path = PathBuf::from(project.json(&["takeover", "a-"])["path"].as_str().unwrap());
    fs::write(path.join("a.txt"), "by hand").unwrap();
    path
}

fn assert_lands_by_hand(project: &Project) {
    project.run();
    project.json(&["land", "a-"]);
    let landed = project.change("a")["commit"].as_str().unwrap().to_owned();
    assert_eq!(project.git(&["show", &format!("{landed}:a.txt")]), "by hand");
}

#[test]
fn a_change_is_taken_over_and_handed_back() {
    let project = Project::new("", "maker() { write; gate make; }");
    project.assign_all(&["a"]);
    let _runner = project.start(&["run"]);
    project.await_gate("make");
    let path = project.json(&["takeover", "a-"])["path"].as_str().unwrap().to_owned();
    assert!(!project.has_living_agents());
    assert_eq!(fs::read_to_string(format!("{path}/a.txt")).unwrap(), "a\n");
    fs::write(format!("{path}/a.txt"), "by hand").unwrap();
    let hand_back = project.assert_state("a", "needs_you", "taken it over")["command"].clone();
    project.sh(&format!("cd '{path}'; {}", hand_back.as_str().unwrap()));
    project.await_state("a", "landed");
    assert_eq!(project.git(&["show", "main:a.txt"]), "by hand");
    assert_eq!((project.turns("maker"), project.turns("reviewer")), (1, 1));
}

#[test]
fn neither_an_agent_nor_another_clone_ends_a_takeover() {
    let project = Project::with_rules("", "").shared();
    taken_over(&project);
    let other = project.clone_as("other", &[]);
    for words in ["retry a-", "revise a- --message More"] {
        assert!(project.sh(&format!("! PLANR_ROLE=maker git planr {words} 2>&1")).contains("needs a person"));
        assert!(other.sh(&format!("! git planr {words} 2>&1")).contains("in another clone"));
    }
    project.json(&["retry", "a-"]);
    assert_lands_by_hand(&other);
}

#[test]
fn the_maker_revises_what_the_person_left() {
    let project = Project::with_rules("", "maker() { [ $turn = 1 ] && write || touch more.txt; }");
    taken_over(&project);
    project.json(&["revise", "a-", "--message", "More"]);
    assert_lands_by_hand(&project);
    assert!(project.dir.join("more.txt").exists());
}

#[test]
fn the_work_is_found_after_the_repository_has_moved_and_a_copy_leaves_it_alone() {
    let mut project = Project::with_rules("", "");
    taken_over(&project);
    project.sh(r#"cp -R "$WORLD/project" "$WORLD/copy""#);
    assert!(project.sh(r#"cd "$WORLD/copy"; ! git planr retry a- 2>&1"#).contains("in another clone"));
    project.variables.push(("HOME".into(), project.home().into()));
    fs::rename(&project.dir, project.path("moved")).unwrap();
    project.dir = project.path("moved");
    project.json(&["retry", "a-"]);
    assert_lands_by_hand(&project);
}

#[test]
fn a_push_that_conflicts_with_the_persons_work_is_theirs_to_resolve() {
    let project = Project::with_rules("", "").shared();
    let path = taken_over(&project);
    project.in_fresh_clone(&format!(
        "git switch -q planr/{}; echo other >a.txt; git commit -qam other; git push -q",
        project.id("a")
    ));
    assert!(project.error(&["retry", "a-"])["message"].as_str().unwrap().contains("resolve a.txt"));
    let both = fs::read_to_string(path.join("a.txt")).unwrap();
    assert!(both.contains("by hand") && both.contains("other"), "{both}");
    assert!(project.error(&["retry", "a-"])["message"].as_str().unwrap().contains("conflict markers"));
    fs::write(path.join("a.txt"), "by hand").unwrap();
    project.json(&["retry", "a-"]);
    assert_lands_by_hand(&project);
}

/// The folder is laid out as version 0.1 did: a linked worktree with marks, and saved work in refs.
#[test]
fn a_worktree_that_the_last_version_lent_is_handed_back() {
    let project = Project::with_rules("", "");
    let (path, id) = (taken_over(&project), project.id("a"));
    project.sh(&format!(
        r#"dir='{}'; rm -rf "$dir" .git/planr/state-folder "$HOME"/.local/state/git-planr/*/checkouts
        git worktree add -q "$dir" planr/{id}; for mark in complete set-up by-hand; do touch "$(git -C "$dir" rev-parse --git-dir)/planr-$mark"; done
        git update-ref refs/planr-saved/{id}/0 "$(git commit-tree -m lost -p main 'main^{{tree}}')"
        cd "$dir"; echo one >one.txt; git add .; git commit -qm one; printf 'by hand' >a.txt"#,
        path.display()
    ));
    project.json(&["retry", "a-"]);
    assert_lands_by_hand(&project);
    assert!(project.dir.join("one.txt").exists() && project.worktree("saved/a").is_some());
    assert_eq!(project.sh("git worktree list | wc -l; git for-each-ref refs/planr-saved").trim(), "1");
}

#[test]
fn a_rebase_in_progress_is_not_handed_back() {
    let project = Project::with_rules("", "");
    let path = taken_over(&project);
    project
        .sh(&format!("cd '{}'; git commit -qam hand; ! git rebase -q --exec false HEAD~ 2>/dev/null", path.display()));
    assert!(project.error(&["retry", "a-"]).to_string().contains("A rebase is in progress"));
}
