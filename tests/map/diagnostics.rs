//! `PLANR_LOG`.

use crate::support::*;

#[test]
fn each_call_of_git_is_told_with_its_time_and_result_and_no_argument() {
    let [ann] = team(["ann"]);
    ann.create("'Private title'");
    let told = ann.with_variable("PLANR_LOG", "debug").run("--json pick");
    assert_eq!(told.json()["item"]["title"], "Private title");
    let push = told.stderr.lines().find(|line| line.contains(r#"git{command="push"}"#)).expect(&told.stderr);
    assert!(push.contains(" ms=") && push.ends_with("status=0"), "{push}");
    assert!(!told.stderr.to_lowercase().contains("private") && !told.stderr.contains("remote.git"), "{}", told.stderr);
}

#[test]
fn the_variable_chooses_what_is_told() {
    let [ann] = team(["ann"]);
    let told = |wanted: &str| ann.with_variable("PLANR_LOG", wanted).run("sync").stderr;
    for quiet in ["", "0", "info", "debug,git_planr::git=off"] {
        assert_eq!(told(quiet), "", "{quiet}");
    }
    for loud in ["1", "git_planr::git=debug"] {
        assert!(told(loud).contains("git{") && !told(loud).contains("note:"), "{loud}");
    }
    let mistaken = told("yes");
    assert!(mistaken.starts_with("note: PLANR_LOG takes a level") && mistaken.contains("git{"), "{mistaken}");
    assert!(!ann.world.path().join("home/.local").exists(), "a daily command keeps no log");
}
