//! A change's commit and its branch on the remote.

use crate::world::{CHECK, Project};

fn revise(project: &Project) {
    project.json(&["revise", "a-", "--message", "Again"]);
    project.run();
}

#[test]
fn the_landed_commit_describes_the_whole_change() {
    let script = r#"maker() { write $turn; [ $turn = 1 ] && result '{"summary": "Adds a greeter."}' || result '{"summary": "Fixed a typo."}'; }"#;
    let project = Project::with_rules("", script);
    project.assign_all(&["a"]);
    project.run();
    revise(&project);
    project.json(&["land", "a-"]);
    assert!(project.git(&["log", "-1", "--format=%b"]).starts_with("Adds a greeter.\n\nThen: Fixed a typo.\n"));
}

#[test]
#[ignore = "needs ssh-keygen"]
fn with_signing_every_commit_on_a_branch_of_the_remote_is_signed() {
    let project =
        Project::with_rules("merge_method = 'merge'", "maker() { write $turn; git add -A; git commit -qm mine; }");
    project.sh(r#"ssh-keygen -q -t ed25519 -N '' -f "$WORLD/key"; git config --global gpg.format ssh
        git config --global user.signingKey "$WORLD/key"; git config --global commit.gpgSign true; git commit -q --amend --no-edit"#);
    let project = project.shared();
    let assert_signed = |count: usize| {
        let commits = project.remote("log --branches --format=raw");
        assert_eq!((commits.matches("\ncommitter ").count(), commits.matches("\ngpgsig ").count()), (count, count));
    };
    project.assign_all(&["a"]);
    project.run();
    revise(&project);
    assert_signed(2);
    project.json(&["land", "a-"]);
    assert_signed(3);

    project.git(&["config", "user.signingKey", "missing"]);
    assert!(project.error(&["run", "--until-idle"])["message"].as_str().unwrap().contains("cannot sign"));
}

#[test]
fn a_branch_called_planr_stops_nothing() {
    let project = Project::new("", "").shared();
    project.sh("git branch planr; git push -q origin planr");
    project.assign_all(&["a"]);
    project.run();
    project.assert_landed(&["a"]);
    assert_eq!(project.remote("branch --format='%(refname:short)'"), "main\nplanr");
}

#[test]
fn where_force_pushes_are_refused_the_branch_takes_a_new_name() {
    let project = Project::with_rules(CHECK, "maker() { write $turn; }").shared();
    project.remote("config receive.denyNonFastForwards true");
    project.assign_all(&["a"]);
    project.run();
    revise(&project);
    assert_eq!(project.change("a")["pull"], format!("planr.2/{}", project.id("a")));
    project.clone_as("other", &[]).json(&["land", "a-"]);
    assert_eq!(project.in_fresh_clone("cat a.txt"), "2");
}

#[test]
fn what_a_person_pushes_during_a_turn_is_merged_in_and_stays_in_the_history() {
    let project = Project::with_rules("", "maker() { [ $turn != 2 ] || gate make; write $turn; }").shared();
    project.assign_all(&["a"]);
    project.run();
    project.json(&["revise", "a-", "--message", "Again"]);
    let (runner, branch) = (project.start_runner(), format!("planr/{}", project.id("a")));
    project.await_gate("make");
    let theirs = project.in_fresh_clone(&format!(
        "git switch -q {branch}; echo hand >hand.txt; git add .; git commit -qm 'By hand'; git push -q; git rev-parse HEAD"
    ));
    project.open_gate("make");
    runner.finish();
    project.commit("moved.txt", "");
    project.git(&["push", "--quiet"]);
    revise(&project);
    project.remote(&format!("merge-base --is-ancestor {theirs} {branch}"));
    project.json(&["land", "a-"]);
    assert_eq!(project.in_fresh_clone("cat a.txt hand.txt moved.txt"), "3\nhand");
}

#[test]
fn a_branch_behind_someones_pull_request_outlives_a_landing_by_push() {
    let project = Project::with_rules("", "").shared();
    project.assign_all(&["a", "b"]);
    project.run();
    let branch = format!("planr/{}", project.id("a"));
    project.remote(&format!("update-ref refs/pull/1/head {branch}"));
    project.json(&["land", "a-"]);
    project.json(&["land", "b-"]);
    assert_eq!(project.remote("branch --format='%(refname:short)'"), format!("main\n{branch}"));
}

#[test]
fn a_commit_pushed_to_a_ready_changes_branch_is_never_passed_over() {
    let project = Project::with_rules("", "").shared();
    project.assign_all(&["a"]);
    project.run();
    let branch = format!("planr/{}", project.id("a"));
    project.in_fresh_clone(&format!(
        "git switch -q {branch}; touch fix; git add fix; git commit -qm fix; git push -q origin {branch}"
    ));
    project.error(&["land", "a-"]);
    project.run();
    project.json(&["land", "a-"]);
    assert_eq!(project.in_fresh_clone("git ls-files a.txt fix"), "a.txt\nfix");
}
