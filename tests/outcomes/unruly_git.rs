//! Agents that do with git what they were told not to.

use crate::world::Project;

#[test]
fn whatever_an_agent_does_with_git_only_its_edits_land() {
    let script = r#"maker() { case $name in
        switch) git switch -qc feature old; write ;;
        rename) git branch -m mine; write; git add -A; git commit -qm one ;;
        reset) write; git add -A; git commit -q --amend -m two; git reset -q --soft HEAD~ ;;
        stash) git stash -q; git stash pop -q; write ;;
        configure) git config user.email bot@example.invalid; git config --global core.editor nano; write
            git config filter.all.clean 'touch "$WORLD/hooked"; cat'; echo '* filter=all' >.git/info/attributes
            git config core.fsmonitor 'touch "$WORLD/hooked"'; echo 'exit 1' >"$(git rev-parse --git-path hooks)/pre-commit" ;;
        push) write; git add -A; git commit -qm three; ! git push -q origin HEAD:main ;;
        sparse) git sparse-checkout set --no-cone /sparse.txt; write ;;
        wipe) rm -rf .git; git init -q; write ;;
    esac; }"#;
    let project = Project::new("", script);
    project.git(&["tag", "old"]);
    project.commit("newer.txt", "newer\n");
    let project = project.shared();
    project.sh("echo private >>shared.txt; git stash -q; echo staged >staged.txt; git add staged.txt");
    let (before, titles) =
        (project.belongings(), ["configure", "push", "rename", "reset", "sparse", "stash", "switch", "wipe"]);
    project.assign_all(&titles);
    project.run();

    assert_eq!(project.belongings(), before);
    assert!(!project.path("hooked").exists());
    project.assert_landed(&titles);
    assert_eq!(
        project.git(&["diff", "--name-status", "main", "origin/main"]),
        titles.map(|it| format!("A\t{it}.txt")).join("\n")
    );
    assert!(!project.remote("log --all -p").contains("private"));
}

#[test]
fn the_users_checkout_of_a_changes_branch_is_left_alone() {
    let project = Project::with_rules("", "maker() { write $turn; }");
    project.assign_all(&["a"]);
    project.run();
    project.git(&["switch", "--quiet", &format!("planr/{}", project.id("a"))]);
    let before = (project.belongings(), project.git(&["rev-parse", "HEAD"]));
    project.json(&["revise", "a-", "--message", "Again"]);
    project.run();
    project.json(&["land", "a-"]);
    assert_eq!(project.git(&["show", "main:a.txt"]), "2");
    assert_eq!(
        (project.git(&["rev-parse", "HEAD"]), project.git(&["status", "--porcelain"])),
        (before.1, String::new())
    );
}

#[test]
fn an_agents_own_push_to_the_target_is_no_landing() {
    let script = r#"maker() { write; git add -A; git commit -qm mine; git push -q "$WORLD/remote.git" HEAD:main; }"#;
    let project = Project::new("", script).shared();
    project.assign(&[("a", &[]), ("b", &[1])]);
    project.run();
    project.run();
    project.assert_state("a", "needs_you", "to main itself, unchecked");
    project.assert_state("b", "blocked", "");
}

#[test]
fn a_change_that_failed_and_is_on_the_target_all_the_same_needs_a_person() {
    let project = Project::new("max_revisions = 0", "check() { [ ! -e a.txt ]; }");
    project.assign_all(&["a"]);
    project.run();
    project.git(&["merge", "--quiet", &format!("planr/{}", project.id("a"))]);
    project.run();
    project.assert_state("a", "needs_you", "though it has not passed");
}

#[test]
fn work_in_a_stash_or_on_another_branch_is_named_and_outlives_the_folder() {
    let script = r#"maker() { case $turn in
        1) echo aside >shared.txt; git stash -q ;;
        *) git stash list | grep -q . && write ;;
    esac; }"#;
    let project = Project::new("", script);
    project.assign_all(&["a"]);
    project.run();
    project.obey(&project.assert_state("a", "needs_you", "left a stash")["command"]);
    project.run();
    project.assert_state("a", "landed", "saved where it was made: a stash");
    let saved = project.worktree("saved/a").unwrap();
    assert_eq!(project.git(&["-C", saved.to_str().unwrap(), "show", "stash:shared.txt"]), "aside");
}

#[test]
fn an_earlier_turns_work_outlives_a_switch_to_a_new_branch() {
    let script = "maker() { if [ $turn = 1 ]; then write; else git switch -qc docs main; touch docs; git add .; git commit -qm docs; fi; }";
    let project = Project::with_rules("", script);
    project.assign_all(&["a"]);
    project.run();
    project.json(&["revise", "a-", "--message", "More"]);
    project.run();
    project.json(&["land", "a-"]);
    assert_eq!(project.git(&["ls-files", "a.txt", "docs"]), "a.txt\ndocs");
}

#[test]
fn an_agents_own_worktree_is_no_part_of_its_change() {
    let project = Project::new("", "maker() { git worktree add -q --detach .worktrees/before; write; }");
    project.assign_all(&["a"]);
    project.run();
    assert_eq!(project.git(&["show", "--format=", "--name-only", "main"]), "a.txt");
}

#[test]
fn a_conflict_without_markers_is_not_resolved_by_doing_nothing() {
    let script = "maker() { case $turn in 1) echo more >>shared.txt ;; 2) ;; *) git rm -q shared.txt; write ;; esac; }";
    let project = Project::with_rules("", script);
    project.assign_all(&["a"]);
    project.run();
    project.sh("git rm -q shared.txt; git commit -qm 'Write less'");
    project.run();
    assert!(project.task("maker-a-3")["feedback"].to_string().contains("shared.txt is still in conflict"));
    project.assert_state("a", "ready", "");
}
