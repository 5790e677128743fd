//! A command of several lines fails when any line does.

use std::process::{Command, Stdio};

/// `set -e` alone lets `a && b` and `! a` fail unnoticed. A script can still opt out with `set +e`.
const PRELUDE: &str =
    r#"set -e; planr_line() { set -- $?; case $- in *e*) [ "$1" = 0 ] || exit "$1" ;; esac; return "$1"; }"#;

pub fn strict(script: &str) -> String {
    if script.trim().lines().count() < 2 {
        return script.to_owned();
    }
    let (mut whole, mut command) = (format!("{PRELUDE}\n"), String::new());
    for line in script.lines() {
        command = command + line + "\n";
        if !line.ends_with('\\') && is_complete(&command) {
            whole = whole + &std::mem::take(&mut command) + "planr_line\n";
        }
    }
    whole + &command
}

/// Only the shell knows where a loop, a quotation or a here-document ends.
fn is_complete(command: &str) -> bool {
    let parses = |text: &str| {
        let status = Command::new("sh").args(["-n", "-c", text]).stdin(Stdio::null()).stderr(Stdio::null()).status();
        status.is_ok_and(|status| status.success())
    };
    // A here-document that is still open parses, but it also swallows a stray `fi`.
    parses(command) && !(command.contains("<<") && parses(&format!("{command}fi\n")))
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn run(script: &str) -> (Option<i32>, String) {
        let output = Command::new("sh").args(["-c", &strict(script)]).output().unwrap();
        (output.status.code(), String::from_utf8(output.stdout).unwrap())
    }

    #[test]
    fn any_failing_line_fails_the_whole() {
        for line in
            ["false", "false && true", "! true", "for x in 1 2; do\n[ $x = 2 ]\ndone", "true |\nfalse", "false\r"]
        {
            assert_eq!(run(&format!("{line}\necho on")), (Some(1), String::new()), "{line}");
        }
    }

    #[test]
    fn a_script_that_passes_means_what_it_did() {
        let script = "\n# Note.\nfalse || echo a \\\n b\ncat <<E\nc\nE\nif false; then\nexit 1\nfi\necho 'd\ne'\nset +e\nfalse\necho $?";
        assert_eq!(run(script), (Some(0), "a b\nc\nd\ne\n1\n".to_owned()));
    }
}
