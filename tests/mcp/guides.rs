//! `prompt` and `prime`.

use crate::support::{World, column, solo, text};

#[test]
fn a_prompt_needs_no_repository_and_writes_nothing() {
    let place = World::new().folder("plain");
    for (mode, words) in [("cli", "git planr pick"), ("mcp", "[mcp_servers.planr]"), ("http", "POST /v1/pick")] {
        let reply = place.json(&format!("prompt {mode} --client codex"));
        assert!(reply["mode"] == mode && reply["client"] == "codex" && reply["global_config_edited"] == false);
        assert!(text(&reply["prompt"]).contains(words));
    }
    assert_eq!(place.sh("ls -A"), "");
}

#[test]
fn every_command_in_the_guide_parses() {
    let guide = World::new().folder("plain").run("prompt cli").ok();
    let commands: Vec<_> = guide.split('`').filter_map(|span| span.strip_prefix("git planr ")).collect();
    assert!(commands.len() > 10);
    for command in commands {
        let words = shlex::split(&format!("git-planr {command}")).unwrap();
        git_planr::cli::definition().try_get_matches_from(words).unwrap();
    }
}

#[test]
fn prime_tells_a_worker_what_it_holds() {
    let place = solo();
    let (held, ready) = (place.create("Held"), place.create("Ready"));
    place.json(&format!("pick {held}"));
    let primer = place.json("prime");
    assert_eq!((column(&primer["held"], "id"), column(&primer["ready"], "id")), (vec![held.clone()], vec![ready]));
    assert!(place.as_worker("other").json("prime")["held"].as_array().unwrap().is_empty());

    let shown = place.run("prime").ok();
    assert!(place.sh(shown.rsplit("Next: ").next().unwrap()).contains(&held));
}

#[test]
fn prime_is_silent_where_there_is_no_map() {
    let world = World::new();
    for place in [world.folder("plain"), world.repository("unplanned")] {
        assert_eq!(place.sh("git planr prime 2>&1"), "");
        place.refused("prime", "not_found");
    }
}
