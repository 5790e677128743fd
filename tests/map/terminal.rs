use std::process::Stdio;

use crate::support::*;

#[test]
fn text_from_the_map_never_drives_the_terminal() {
    let here = solo().with_variable("CLICOLOR_FORCE", "1");
    let nasty = "a\u{1b}]0;title\u{7}\u{1b}[2J\u{9b}2J\u{202e}z";
    let id =
        text(&here.exec(PROGRAM, &["item", "create", nasty, "--description", nasty, "--json"]).json()["item"]["id"]);
    here.exec(PROGRAM, &["note", "add", nasty, "--item", &id]).ok();
    let views = ["tree", "diagram", "mermaid", "dot"].map(|view| format!("map show --view {view}"));
    let others = ["item list", "trace item a", "search title", "event list", "pick"].map(String::from);
    let colors = regex::Regex::new("\u{1b}\\[[0-9;]*m").unwrap();
    for line in views.iter().chain(&others) {
        let shown = here.run(line).ok();
        let without_colors = colors.replace_all(&shown, "").into_owned();
        assert!(!without_colors.contains(['\u{1b}', '\u{7}', '\u{9b}', '\u{202e}']), "{line}: {shown:?}");
        assert!(shown.contains("title"), "{line}: {shown:?}");
    }
}

#[test]
fn color_is_for_terminals_and_can_be_refused() {
    let here = solo();
    here.create("Work");
    let forced = here.with_variable("CLICOLOR_FORCE", "1");
    assert!(forced.run("item list").ok().contains('\u{1b}'));
    assert!(!forced.run("item list --no-color").ok().contains('\u{1b}'));
    assert!(!here.run("item list").ok().contains('\u{1b}'));
}

#[test]
fn a_closed_pipe_is_no_failure() {
    let here = solo();
    here.create("Work");
    for line in ["map show", "map show --json", "map watch", "map watch --json"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = here.command(PROGRAM);
        let ran = Ran::from(command.args(line.split(' ')).stdout(writer).stderr(Stdio::piped()).output().unwrap());
        assert_eq!((ran.status, ran.stderr.as_str()), (Some(0), ""), "{line}");
    }
}

#[test]
fn misuse_is_a_json_error_too() {
    let here = solo();
    let error = here.refused("done --sumary x", "bad_request");
    assert!(text(&error["message"]).contains("--sumary"));
    here.sh(&text(&error["hint"]));
    here.refused("item list --status soon", "bad_request");
}

#[cfg(unix)]
#[test]
fn linked_as_planr_its_hints_say_so() {
    let here = World::new().repository("linked");
    let link = here.world.path().join("planr");
    std::os::unix::fs::symlink(PROGRAM, &link).unwrap();
    assert_eq!(here.exec(link.to_str().unwrap(), &["pick", "--json"]).json()["error"]["hint"], "planr init");
}
