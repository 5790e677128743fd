//! A project without rules is offered its own test commands.

use serde_json::json;

use crate::world::Project;

const RULES: &str = ".planr/config.toml";

/// Its `make test` leaves a mark. The user has staged one edit and made another.
fn unruled() -> Project {
    let project = Project::empty("");
    project.git(&["init", "--quiet", "--initial-branch=main"]);
    project.install(&project.path("bin/make"), r#"[ "$1" = test ] && touch "$WORLD/tested""#);
    project.write("notes.txt", "first\n");
    project.commit("Makefile", "test:\n\ttrue\n");
    project.sh("echo staged >notes.txt; git add notes.txt; echo unstaged >notes.txt");
    let plan = json!({ "issues": [{ "title": "a", "body": "Do it.", "done": "It is done." }] });
    std::fs::write(project.path("plan.json"), plan.to_string()).unwrap();
    project
}

fn rules(project: &Project) -> Option<String> {
    std::fs::read_to_string(project.dir.join(RULES)).ok()
}

#[test]
fn init_shows_the_commands_and_writes_them_only_when_told_to() {
    let project = unruled();
    let shown = project.text(&["init"]);
    assert!(shown.contains("make test") && shown.contains("git planr init --yes"), "{shown}");
    let offer = project.json(&["init"])["rules"].take();
    assert_eq!(offer["found"]["checks"], json!([{ "name": "make", "run": "make test", "found_in": "Makefile" }]));
    assert_eq!((&offer["written"], rules(&project)), (&json!(false), None));

    let before = project.git(&["ls-files", "--stage"]);
    let offer = project.json(&["init", "--yes"])["rules"].take();
    assert!(offer["written"] == true && rules(&project).unwrap().contains("run = \"make test\""));
    assert!(offer["pending"]["why"].as_str().unwrap().contains("not committed"), "{offer}");
    assert_eq!(project.git(&["ls-files", "--stage"]), before);
    assert!(project.run().contains("does not apply yet, because it is not committed"));

    project.sh(&format!("mkdir sub; cd sub; {}", offer["pending"]["command"].as_str().unwrap()));
    assert_eq!(project.git(&["status", "--porcelain"]), "MM notes.txt");
    assert_eq!(project.json(&["init"])["rules"], json!({ "found": null, "written": false, "pending": null }));
}

#[test]
fn nothing_is_written_over_a_file_or_through_a_link() {
    let project = unruled();
    project.write(RULES, "# A draft\n");
    assert_eq!(project.json(&["init", "--yes"])["rules"]["written"], false);
    let notices = project.json(&["go", "--yes", "Goal"])["notices"].to_string();
    assert!(notices.contains("not committed"), "{notices}");
    assert_eq!((rules(&project).unwrap(), project.git(&["ls-files", RULES])), ("# A draft\n".into(), String::new()));

    project.sh(r#"rm -r .planr; mkdir "$WORLD/elsewhere"; ln -s "$WORLD/elsewhere" .planr"#);
    assert_eq!(project.json(&["init", "--yes"])["rules"]["written"], false);
    assert_eq!(rules(&project), None);
}

#[test]
fn the_first_go_is_tested_and_commits_only_the_rules() {
    let project = unruled();
    project.json(&["init"]);
    project.error(&["go", "Goal"]);
    assert_eq!(rules(&project), None);

    project.json(&["go", "--yes", "Goal"]);
    project.assert_state("a", "ready", "passed the required checks");
    assert!(project.path("tested").exists());
    assert_eq!(project.git(&["show", "--name-only", "--format=", "HEAD"]), RULES);
    assert_eq!(project.git(&["status", "--porcelain"]), "MM notes.txt");
}

#[test]
fn a_refused_commit_leaves_the_index_as_it_was() {
    let project = unruled();
    project.json(&["init"]);
    project.install(&project.dir.join(".git/hooks/pre-commit"), "echo Not today >&2; false");
    let before = project.git(&["ls-files", "--stage"]);
    let shown = project.text(&["go", "--yes", "Goal"]);
    assert!(shown.contains("Not today") && shown.contains("does not apply yet"), "{shown}");
    assert_eq!(project.git(&["ls-files", "--stage"]), before);
}

#[test]
fn each_reason_why_rules_are_not_in_force_is_named() {
    let project = unruled();
    project.json(&["init"]);
    let project = project.shared();
    let pending = || project.json(&["init"])["rules"]["pending"].take();
    let why = || pending()["why"].as_str().unwrap().to_owned();
    let pushed = project.remote("rev-parse main");
    project.text(&["go", "--yes", "Goal"]);
    assert_eq!(project.remote("rev-parse main"), pushed);
    assert!(why().contains("not committed, and the rules are read from origin/main"));

    project.commit(RULES, "review = false\n");
    assert!(why().contains("not pushed"));
    project.git(&["switch", "--quiet", "--create", "topic"]);
    assert!(why().contains("committed here"));
    project.git(&["switch", "--quiet", "main"]);
    project.obey(&pending()["command"]);
    assert_eq!(pending(), json!(null));
    assert!(project.run().contains("such as `make test`"));

    project.in_fresh_clone("echo 'review = true' >.planr/config.toml; git commit -qam Review; git push -q");
    assert!(project.run().contains("newer than yours"));
}

#[test]
#[ignore = "needs script"]
fn at_a_terminal_each_step_is_asked_for() {
    let project = unruled();
    assert!(project.at_terminal("git planr init", "n\n").contains("Write these to .planr/config.toml? [Y/n]"));
    assert_eq!(rules(&project), None);

    let shown = project.at_terminal("git planr go Goal", "y\nn\n\n");
    assert!(shown.contains("nothing is tested until then") && shown.contains("Next: git planr go -- Goal"), "{shown}");
    assert_eq!((rules(&project).is_some(), project.turns("planner")), (true, 0));

    project.at_terminal("git planr go Goal", "y\ny\n");
    project.assert_state("a", "ready", "passed the required checks");
}
