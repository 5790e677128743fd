//! Each page's commands, run in order. A scripted agent stands in for a model; `tests/web` follows docs/http.md.

use super::script::{ROOT, Script, blocks};
use crate::support::*;

/// Lines that build or test git-planr itself.
const DEVELOPMENT: &[&str] = &["cargo ", ".ci/", "examples/"];

/// A clone with the example's code, and no map.
fn greeter() -> Place {
    let place = World::new().clone_as("greeter").with_variable("GREETER_PAUSE", "0").with_variable("SOURCE", ROOT);
    place.sh(r#"cp -R "$SOURCE/examples/greeter/project/." . && git add -Af && git commit -qm Greet && git push -q"#);
    place.exec("git", &["config", "planr.agent", r#""$SOURCE/examples/greeter/scripted-agent.sh""#]).ok();
    place
}

/// With the program in a folder of the test's own, since `man --install` writes beside it.
fn installed(place: &Place) -> Place {
    let bin = place.world.folder("cargo/bin");
    bin.exec("ln", &["-s", PROGRAM, "."]).ok();
    place.with_variable("PATH", &format!("{}:{}", bin.dir.display(), std::env::var("PATH").unwrap()))
}

/// It keeps the agent that is set, and answers no question.
fn unattended(script: Script) -> Script {
    script.without(&["git config planr.agent"]).replacing("git planr go ", "git planr go --yes ")
}

fn totals(place: &Place) -> (u64, u64) {
    let status = place.json("map status");
    (status["settled"].as_u64().unwrap(), status["total"].as_u64().unwrap())
}

#[test]
fn the_readme() {
    let here = installed(&greeter());
    here.write("tasks.md", "- [ ] Parse the flag\n");
    unattended(Script::of("README.md").without(DEVELOPMENT).without(&["cd ", "git planr serve"])).run(&here);
    assert_eq!(here.sh("./greet --lang it Ada"), "Ciao, Ada!\n");
    assert_eq!(here.status("parse-the-flag"), "in_review");
    assert!(here.read(".mcp.json").contains("planr"));
}

#[test]
fn the_daily_loop() {
    let here = World::new().repository("greeter");
    Script::of("docs/daily-loop.md").run(&here);
    assert_eq!(totals(&here), (9, 9));
}

#[test]
fn tracking() {
    let here = solo().with_variable("GIT_EDITOR", "sed -i s/Priority:.*/Priority:3/");
    Script::of("docs/tracking.md").run(&here);
    assert_eq!(column(&here.json("list --label bug")["items"], "title"), ["Retry failed webhooks"]);
    assert_eq!(here.item("retry")["priority"], 3);
}

#[test]
fn plans() {
    let here = solo().with_variable("TASKS", &blocks("docs/plans.md", "markdown")[0]);
    let edit = r#"printf '## %s\n\nText.\n\n' 'Scope Decision' Verification 'Acceptance Criteria' >edited.md
        printf '## Tasks\n\n%s' "$TASKS" >>edited.md
        mv edited.md .planr/plans/redirects-*.md
        git planr plan check"#;
    Script::of("docs/plans.md").replacing("git planr plan check", edit).run(&here);
    assert_eq!(here.json("plan check redirects")["ok"], true);
    assert_eq!(here.item("show-a-form")["work_type"], "frontend");
    here.json("done store-links --summary Stored");
    assert_eq!(column(&here.json("item list --status ready")["items"], "title"), ["Show a form", "Redirect"]);
}

#[test]
fn an_outcome_in_three_commands() {
    let here = greeter();
    here.json("init");
    let script = Script::block("docs/outcomes.md", "outcome apply");
    script.replacing("…", "More languages").replacing("<outcome>", "more-languages").run(&here);
    assert_eq!(totals(&here), (3, 3));
}

#[test]
fn changing_a_plan() {
    let here = greeter().with_variable("GIT_EDITOR", "true");
    here.json("init");
    here.json("outcome new 'More languages'");
    let page = "docs/changing-a-plan.md";
    Script::block(page, "outcome edit").replacing("<outcome>", "more-languages").run(&here);
    here.write("plan.md", &blocks(page, "markdown")[0]);
    here.json("outcome edit more-languages --file plan.md");
    here.json("outcome apply more-languages --assign");
    Script::block(page, "item insert").replacing("<item>", "greet-in-italian").run(&here);
    let progress = here.json("outcome show more-languages")["plan"]["progress"].take();
    assert_eq!(column(&progress, "title"), ["Greet in Italian", "Document the new language", "Greet in Dutch"]);
    assert_eq!(column(&progress, "state"), ["waiting", "blocked", "blocked"]);
}

#[test]
fn verification() {
    let here = greeter();
    here.json("init");
    Script::of("docs/verification.md").replacing("<outcome>", "greet-in-italian-and").run(&here);
    let outcome = here.json("outcome show greet-in-italian-and");
    assert_eq!((&outcome["plan"]["result"], &outcome["plan"]["rounds"]), (&"met".into(), &2.into()));
}

#[test]
fn agents_talking() {
    let here = solo();
    let item = here.create("Work");
    here.json(&format!("assign {item}"));
    let script = Script::block("docs/outcomes.md", "message ask").replacing("<item>", &item);
    script.clone().without(&["git planr message answer", "git planr message decline"]).run(&here);

    let sent = here.json("message list")["messages"].take();
    let id = |kind: &str| text(&sent.as_array().unwrap().iter().find(|it| it["kind"] == kind).unwrap()["id"]);
    script
        .without(&["git planr message ask", "git planr message handoff"])
        .replacing("answer <id>", &format!("answer {}", id("question")))
        .replacing("<id>", &id("handoff"))
        .run(&here);
    let mut states = column(&here.json("message list")["messages"], "state");
    states.sort();
    assert_eq!(states, ["answered", "declined"]);
}

#[test]
fn sharing() {
    let here = installed(&World::new().clone_as("ann"));
    here.write("src/auth.rs", "// A line\n".repeat(42));
    here.write("secret.txt", "hunter2-hunter2\n");
    let work = "git planr item create 'Sign in with hunter2-hunter2'
        git planr pick
        git add src
        git commit -m Auth
        git planr done --summary Done
        git planr why";
    let script = Script::of("docs/sharing.md").replacing("<url>", "$(git remote get-url origin)");
    let shown = script.replacing("git planr why", work).run(&here);
    assert!(shown.contains("Planr-Item: "), "{shown}");
    assert_eq!(here.world.clone_as("bob").item("sign-in")["title"], "Sign in with [redacted]");
    assert!(here.world.path().join("cargo/share/man/man1/git-planr.1").is_file());
}

#[test]
fn a_host_that_accepts_only_branches() {
    let here = World::new().clone_as("ann");
    Script::block("docs/teams.md", "remoteRef").run(&here);
    here.json("init");
    here.json("sync");
    assert_eq!(here.world.remote().git("rev-parse refs/heads/planr-map"), here.tip());
}

#[test]
fn a_map_in_a_repository_of_its_own() {
    let here = World::new().clone_as("ann");
    let maps = here.world.folder("maps.git");
    maps.git("init -q --bare");
    let script = Script::block("docs/teams.md", "--db");
    script.replacing("git@example.com:acme/greeter-map.git", &format!("'{}'", maps.dir.display())).run(&here);
    assert_eq!(maps.tip(), here.within("../map.git").tip());
    assert_eq!(here.world.remote().git("for-each-ref refs/planr"), "");
}

#[test]
fn mcp() {
    let here = solo();
    Script::of("docs/mcp.md").run(&here);
    assert!(here.read(".mcp.json").contains("planr"));
}

#[test]
fn moving_in() {
    let [here] = team(["ann"]);
    here.write("issues.jsonl", r#"{"id": "bd-42", "title": "Dig", "status": "closed"}"#);
    Script::of("docs/moving-in.md").run(&here);
    assert_eq!(here.world.clone_as("bob").status("bd-42"), "closed");
    assert_eq!(totals(&here), (1, 2));
}

#[test]
fn the_stored_format() {
    let here = solo();
    here.create("Example");
    let shown = Script::of("docs/format.md").run(&here);
    assert!(shown.contains("/001-item-") && shown.contains("title = \"Example\""), "{shown}");
}
