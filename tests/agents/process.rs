use std::fs::{self, File};
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use git_planr::runner::process::{Confinement, Exit, LOG_LIMIT, Listener, Process, Stop, Stream};
use tempfile::tempdir;

use crate::workshop::{lives, this_test_again, wait_until};

/// Starts a plain child, one that ignores TERM, one without our environment and one in a session of its own.
const BROOD: &str = r#"
    sh -c 'echo $$ >plain; exec sleep 600' &
    sh -c 'trap "" TERM; echo $$ >stubborn; exec sleep 600' &
    env -i /bin/sh -c 'echo $$ >bare; exec sleep 600' &
    perl -MPOSIX -e 'setsid; exec @ARGV' sh -c 'echo $$ >detached; exec sleep 600' &
    until [ -s plain ] && [ -s stubborn ] && [ -s bare ] && [ -s detached ]; do sleep 0.01; done
    touch ready
"#;

fn survivors(dir: &Path) -> Vec<&'static str> {
    ["plain", "stubborn", "bare", "detached"].into_iter().filter(|name| lives(&dir.join(name))).collect()
}

#[test]
fn a_command_gets_its_folder_variables_and_input() {
    let dir = tempdir().unwrap();
    let log = dir.path().join("logs/run.log");
    let process = || Process::shell(r#"echo "$PWD $WORD"; echo oops >&2; cat; exit 3"#, dir.path()).log(&log);
    let finished = process().env("WORD", "one").stdin("\x1b[31mred\x1b[0m").run().unwrap();
    assert_eq!(finished.tail, format!("{} one\noops\nred", dir.path().display()));
    assert_eq!(finished.exit.to_string(), "exited with status 3");
    assert!(!finished.passed());

    process().env("WORD", "two").run().unwrap();
    let logged = fs::read_to_string(&log).unwrap();
    assert!(logged.contains(" one\n") && logged.ends_with(" two\noops\n"), "{logged}");
}

#[test]
fn the_variables_of_a_git_hook_are_cleared() {
    if std::env::var_os("INSIDE_A_HOOK").is_none() {
        let variables = [("INSIDE_A_HOOK", "1"), ("GIT_DIR", "/elsewhere"), ("GIT_INDEX_FILE", "index")];
        let again = this_test_again().envs(variables).output().unwrap();
        return assert!(again.status.success(), "{again:?}");
    }
    let finished = Process::shell(r#"echo "$INSIDE_A_HOOK$GIT_DIR$GIT_INDEX_FILE""#, "/").run().unwrap();
    assert_eq!(finished.tail, "1\n");
}

#[test]
fn input_that_is_never_read_blocks_nothing() {
    assert!(Process::argv(["true"], "/").stdin(&"x".repeat(1 << 20)).run().unwrap().passed());
}

#[test]
fn a_missing_program_is_named() {
    let error = Process::argv(["no-such-program"], "/").run().unwrap_err();
    assert!(error.to_string().contains("no-such-program"), "{error}");
}

#[test]
fn a_sandbox_gets_the_command_word_for_word() {
    let process = Process::argv(["sh", "-c", r#"echo "$BOX $1""#, "sh", "a  $b"], "/");
    assert_eq!(process.confined(&Confinement::in_sandbox("env BOX='in here'")).run().unwrap().tail, "in here a  $b\n");
}

#[test]
fn nothing_outlives_a_normal_exit() {
    let dir = tempdir().unwrap();
    assert!(Process::shell(BROOD, dir.path()).run().unwrap().passed());
    assert_eq!(survivors(dir.path()), [""; 0]);
}

#[test]
fn a_stop_lets_the_command_clean_up_and_ends_only_its_own_family() {
    let (stopped, spared) = (tempdir().unwrap(), tempdir().unwrap());
    let (stop, stop_later) = (Stop::new(), Stop::new());
    let line = format!("trap 'echo tidied; exit' TERM; {BROOD} wait");
    std::thread::scope(|scope| {
        let first = scope.spawn(|| Process::shell(&line, stopped.path()).stop(&stop).run().unwrap());
        scope.spawn(|| Process::shell(&line, spared.path()).stop(&stop_later).run().unwrap());
        wait_until(|| stopped.path().join("ready").exists() && spared.path().join("ready").exists());
        stop.raise();
        let finished = first.join().unwrap();
        let left = (survivors(stopped.path()).len(), survivors(spared.path()).len());
        stop_later.raise();
        assert_eq!((finished.exit, left), (Exit::Stopped, (0, 4)));
        assert!(finished.tail.contains("tidied"), "{finished:?}");
    });
}

#[test]
fn a_stop_that_is_already_raised_starts_nothing() {
    let stop = Stop::new();
    stop.raise();
    assert_eq!(Process::argv(["no-such-program"], "/").stop(&stop).run().unwrap().exit, Exit::Stopped);
}

#[test]
fn silence_and_endless_printing_both_time_out() {
    for line in ["sleep 600", "yes", "exec >&- 2>&-; sleep 600"] {
        let finished = Process::shell(line, "/").timeout(Duration::from_millis(100)).run().unwrap();
        assert_eq!(finished.exit, Exit::TimedOut, "{line}");
    }
}

#[test]
fn a_flood_of_output_keeps_its_start_and_its_end() {
    let dir = tempdir().unwrap();
    let log = dir.path().join("log");
    let line = format!("echo first; yes | head -c {}; echo last", 3 * LOG_LIMIT);
    let finished = Process::shell(&line, "/").log(&log).run().unwrap();
    let logged = fs::read_to_string(log).unwrap();
    assert!(logged.len() < LOG_LIMIT + 10_000 && finished.tail.len() < 10_000);
    assert!(logged.starts_with("first\n") && logged.contains("left out") && logged.ends_with("y\nlast\n"));
    assert!(finished.tail.ends_with("y\nlast\n"));
}

#[test]
fn a_listener_rewrites_lines_and_can_end_the_command() {
    struct Shouter(bool);
    impl Listener for Shouter {
        fn line(&mut self, stream: Stream, line: &str) -> Option<String> {
            self.0 |= line == "enough";
            (stream == Stream::Out).then(|| line.to_uppercase())
        }
        fn has_heard_enough(&self) -> bool {
            self.0
        }
    }
    let process = Process::shell("echo noise >&2; printf 'in '; echo parts; echo enough; sleep 600", "/");
    let finished = process.run_with(&mut Shouter(false)).unwrap();
    assert_eq!((finished.exit, finished.tail.as_str()), (Exit::Stopped, "IN PARTS\nENOUGH\n"));
}

#[test]
fn killing_the_runner_ends_the_process_tree_and_only_then_frees_the_lock() {
    if let Some(dir) = std::env::var_os("SUPERVISE_IN") {
        let lock = File::create(Path::new(&dir).join("lock")).unwrap();
        lock.lock().unwrap();
        let line = format!("cat >input; exec 9<&-; {BROOD} wait");
        Process::shell(&line, dir).stdin("the prompt").lock(Some(&lock)).run().unwrap();
        return;
    }
    let dir = tempdir().unwrap();
    let mut runner = this_test_again().env("SUPERVISE_IN", dir.path()).stdout(Stdio::null()).spawn().unwrap();
    wait_until(|| dir.path().join("ready").exists());
    runner.kill().unwrap();
    runner.wait().unwrap();

    let lock = File::open(dir.path().join("lock")).unwrap();
    wait_until(|| lock.try_lock().is_ok());
    assert_eq!(survivors(dir.path()), [""; 0]);
    assert_eq!(fs::read_to_string(dir.path().join("input")).unwrap(), "the prompt");
}

#[test]
fn a_daemon_that_slips_away_holds_no_lock() {
    let dir = tempdir().unwrap();
    let lock = File::create(dir.path().join("lock")).unwrap();
    lock.lock().unwrap();
    let daemon = r#"python3 -c 'import os; os.setsid(); os.execve("/bin/sh", ["sh", "-c", ": >up; while [ -e up ]; do /bin/sleep 0.1; done"], {})'"#;
    let line = format!("{daemon} >/dev/null 2>&1 & until [ -e up ]; do sleep 0.05; done");
    assert!(Process::shell(&line, dir.path()).lock(Some(&lock)).run().unwrap().passed());
    drop(lock);
    let again = File::open(dir.path().join("lock")).unwrap();
    wait_until(|| again.try_lock().is_ok());
}

#[test]
fn a_command_has_no_terminal_to_prompt_on() {
    let is_leader = "python3 -c 'import os; assert os.getsid(0) == os.getpgid(0)' && ! (: </dev/tty)";
    assert!(Process::shell(is_leader, "/").run().unwrap().passed());
}
