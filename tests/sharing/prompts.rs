//! A call in the background asks for nothing, and what the tests of HTTP and ssh both check.

use crate::support::*;

/// Runs a shell command that has a terminal. All that it shows there is standard output.
pub fn on_terminal(place: &Place, command: &str) -> Ran {
    place.exec("script", &["--quiet", "--return", "--command", command, "/dev/null"])
}

/// This clone with a dialog set up in every way, as in an editor. It leaves the file `asked`, and then runs `answer`.
pub fn with_dialogs(place: &Place, answer: &str) -> Place {
    place.script("dialog", &format!("#!/bin/sh\ntouch \"${{0%/*}}/asked\"\n{answer}\n"));
    let dialog = place.dir.join("dialog").display().to_string();
    place.git(&format!("config core.askPass {dialog}"));
    place.with_variable("GIT_ASKPASS", &dialog).with_variable("SSH_ASKPASS", &dialog).with_variable("DISPLAY", "none")
}

/// For a clone that its remote does not let in.
#[track_caller]
pub fn asks_nothing(place: &Place) {
    let [one, two] = [(); 2].map(|()| place.create("Unsent"));
    assert_eq!(place.json(&format!("pick {one}"))["confirmed"], false);
    place.refused("sync", "unreachable");
    let shown =
        on_terminal(place, &format!("git planr --json pick {two} >reply; git planr hook pre-push origin x <&- 2>said"));
    assert_eq!(shown.ok(), "");
    assert!(place.read("said").contains("was not pushed") && place.read("reply").contains("confirmed"));
    assert!(!place.has("asked"));
}

/// For two new clones that their remote lets in.
#[track_caller]
pub fn shares_between([ann, bob]: [Place; 2]) {
    ann.json("init");
    let item = ann.create("One");
    ann.json("sync");
    assert_eq!(bob.json("pick")["confirmed"], true);
    ann.refused(&format!("pick {item}"), "locked");
    bob.commit("code", "new");
    bob.json("done --summary Done");
    assert_eq!(bob.exec("git", &["push", "-q"]).stderr, "");
    ann.git("pull -q");
    assert_eq!(column(&ann.offline().json("why HEAD")["items"], "status"), ["closed"]);
}

#[test]
#[ignore = "needs script"]
fn a_program_that_git_starts_cannot_open_the_terminal() {
    let [ann] = team(["ann"]);
    ann.git("remote set-url origin ssh://host.invalid/remote.git");
    ann.git("config core.sshCommand 'touch called; echo Password: >/dev/tty; false'");
    asks_nothing(&ann);
    assert!(ann.has("called"));
}

#[test]
#[ignore = "needs script"]
fn a_call_that_left_the_terminal_still_ends_with_its_command() {
    for signal in ["-s INT 0", "-s KILL $planr"] {
        let [ann] = team(["ann"]);
        let hang = "trap 'touch ended; exit' TERM; touch called; while [ -e \"$PWD/.git\" ]; do sleep 0.1; done";
        ann.write("hang", hang);
        ann.git("config remote.origin.uploadpack 'sh hang'");
        // A shell would have its background job ignore the interrupt.
        let run = format!(
            "trap : INT; (until [ -e called ]; do sleep 0.1; done; planr=$(cat pid); kill {signal}) &
            sh -c 'echo $$ >pid; exec git-planr --json sync'; until [ -e ended ]; do sleep 0.1; done"
        );
        ann.write("run", run);
        on_terminal(&ann, "exec timeout --foreground 20 sh run");
        assert!(ann.has("ended"), "{signal}");
    }
}
