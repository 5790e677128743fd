//! Keeping git, and the programs that it starts, from asking a person for anything.

use std::io;
use std::process::{Child, Command};

/// The environment in which git, ssh, Git LFS and Git Credential Manager fail where they would ask.
/// Credential helpers and ssh agents still answer.
pub const NO_PROMPTS: [(&str, &str); 5] = [
    ("GIT_TERMINAL_PROMPT", "0"),
    // When it is empty, git skips `core.askPass` and `SSH_ASKPASS` too.
    ("GIT_ASKPASS", ""),
    // Together these send ssh's questions to a program that declines, and not to the terminal.
    ("SSH_ASKPASS", "false"),
    ("SSH_ASKPASS_REQUIRE", "force"),
    ("GCM_INTERACTIVE", "never"),
];

/// Passes Ctrl-C, and the death of this process, on to a git that has left the terminal. Dropping it ends that.
#[cfg_attr(not(unix), allow(dead_code))]
pub(super) struct SignalRelay(Child);

/// Starts git where it cannot open the terminal, as an older ssh or a credential helper would in spite of
/// [`NO_PROMPTS`].
pub(super) fn spawn_unattended(mut command: Command) -> io::Result<(Child, Option<SignalRelay>)> {
    command.envs(NO_PROMPTS);
    #[cfg(unix)]
    if std::fs::File::open("/dev/tty").is_ok() {
        use process_wrap::std::{CommandWrap, CommandWrapper, ProcessSession};
        use std::process::Stdio;

        // Only the hook that starts a session is wanted, and not the library's own kind of child.
        ProcessSession.pre_spawn(&mut command, &CommandWrap::from(Command::new("git")))?;
        let git = command.spawn()?;
        let script = r#"trap 'kill -s TERM -- "-$1"; exit' HUP INT TERM; read -r _ || kill -s TERM -- "-$1""#;
        let mut relay = Command::new("sh");
        relay.args(["-c", script, "planr-relay", &git.id().to_string()]);
        let relay = relay.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
        return Ok((git, relay.ok().map(SignalRelay)));
    }
    Ok((command.spawn()?, None))
}

impl Drop for SignalRelay {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}
