//! The agent programs that need no set-up but their name.

pub mod acp;
mod claude;
mod codex;
mod gemini;
mod launch;
mod limit;
mod opencode;
mod resume;
mod schema;
mod transcript;

use std::sync::LazyLock;

use anyhow::{Result, ensure};
use regex::Regex;
use serde_json::Value;

use super::turn::last_words;
use super::{PROBE_TIMEOUT, Turn, TurnReport};
use crate::runner::process::{Confinement, Finished, Process};
use launch::Launch;
use resume::{Conversation, Seen};
use transcript::Transcript;

static ADAPTERS: [&dyn Adapter; 4] = [&claude::Claude, &codex::Codex, &gemini::Gemini, &opencode::OpenCode];

/// What differs between the programs.
trait Adapter: Sync {
    fn name(&self) -> &'static str;

    /// The npm package that installs it.
    fn package(&self) -> &'static str;

    fn reports_cost(&self) -> bool;

    fn has_own_sandbox(&self) -> bool {
        false
    }

    /// Fails, with the fix, unless the program has a model to call. It calls none.
    fn check_sign_in(&self, probe: &Probe) -> Result<()>;

    /// Adds the arguments, variables and files of one turn.
    fn configure(&self, launch: &mut Launch) -> Result<()>;

    /// Takes in one line of the program's JSON output.
    fn read(&self, event: &Value, transcript: &mut Transcript);

    /// What to log for a line that is not JSON.
    fn read_text<'a>(&self, line: &'a str, _transcript: &mut Transcript) -> Option<&'a str> {
        Some(line)
    }
}

pub fn names() -> impl Iterator<Item = &'static str> {
    ADAPTERS.iter().map(|adapter| adapter.name())
}

/// A setting that names a known program. Its parts are shell text, as any other setting is.
pub struct Program<'a> {
    adapter: &'static dyn Adapter,
    /// Such as `NAME=value `.
    variables: &'a str,
    path: &'a str,
    options: &'a str,
}

impl<'a> Program<'a> {
    /// `None` for a line that does more than start a known program with options.
    pub fn parse(setting: &'a str) -> Option<Self> {
        static SHAPE: LazyLock<Regex> = LazyLock::new(|| {
            let piece = r#"(?:[^\s'"\\|;&<>]|\\.|'[^']*'|"(?:[^"\\]|\\.)*")"#;
            Regex::new(&format!(r"^((?:\w+={piece}* +)*)((?:{piece}*/)?(\w+))((?: +-(?:{piece}| )*)?)$"))
                .expect("the pattern is fixed")
        });
        let (_, [variables, path, name, options]) = SHAPE.captures(setting)?.extract();
        let adapter = *ADAPTERS.iter().find(|adapter| adapter.name() == name)?;
        Some(Self { adapter, variables, path, options })
    }

    pub fn reports_cost(&self) -> bool {
        self.adapter.reports_cost()
    }

    pub fn has_own_sandbox(&self) -> bool {
        self.adapter.has_own_sandbox() && !self.options.contains("danger")
    }

    pub fn preflight(&self, confinement: &Confinement) -> Result<()> {
        let (name, probe) = (self.adapter.name(), Probe { program: self, confinement });
        let version = probe.program("--version")?;
        ensure!(
            version.passed(),
            "the agent's program `{name}` is missing or does not start{}; install it with `npm install -g {}`, \
             or choose another with `git config planr.agent`",
            last_words(&version.tail),
            self.adapter.package()
        );
        self.adapter.check_sign_in(&probe)
    }

    /// Starts the program once, in a new conversation or in the `earlier` one.
    fn call(&self, turn: &Turn, prompt: String, earlier: Option<&Conversation>) -> Result<(TurnReport, Seen)> {
        let mut launch = Launch::new(turn, prompt)?;
        launch.resumes = earlier.map(|earlier| earlier.id.clone());
        self.adapter.configure(&mut launch)?;

        // The user's options come last, so that they override ours.
        let line = format!(r#"{}{} "$@"{}{}"#, self.variables, self.path, self.options, launch.subcommand);
        let argv = ["sh", "-c", &line, "sh"].into_iter().chain(launch.arguments.iter().map(String::as_str));
        let process = Process::argv(argv, &launch.folder).envs(launch.variables.iter().cloned());
        let mut transcript = Transcript::new(self.adapter, turn);
        transcript.earlier = earlier.map(|earlier| earlier.spent).unwrap_or_default();
        let finished = turn.supervise(process)?.stdin(&launch.prompt).run_with(&mut transcript)?;
        let seen = std::mem::take(&mut transcript.seen);
        Ok((transcript.report(&finished), seen))
    }
}

/// Asks questions where the agent will run: with the setting's variables, and inside the sandbox.
struct Probe<'a> {
    program: &'a Program<'a>,
    confinement: &'a Confinement,
}

impl Probe<'_> {
    fn program(&self, arguments: &str) -> Result<Finished> {
        self.shell(&format!("{} {arguments}", self.program.path))
    }

    fn shell(&self, line: &str) -> Result<Finished> {
        // An empty folder has no project settings to load.
        let folder = tempfile::tempdir()?;
        let line = format!("export NO_COLOR=1 {}\n{line}", self.program.variables);
        Process::shell(&line, folder.path()).confined(self.confinement).timeout(PROBE_TIMEOUT).run()
    }

    /// The words that follow the program's name in the setting, unexpanded.
    fn options(&self) -> Vec<String> {
        shlex::split(self.program.options).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_known_name_may_have_variables_a_folder_and_options() {
        for (setting, parts) in [
            ("claude", ("", "claude", "")),
            ("codex -m $MODEL -c 'a=\"x;y\"'", ("", "codex", " -m $MODEL -c 'a=\"x;y\"'")),
            ("A=1 B='x y' ~/'my bin'/gemini --debug", ("A=1 B='x y' ", "~/'my bin'/gemini", " --debug")),
        ] {
            let program = Program::parse(setting).unwrap();
            assert_eq!((program.variables, program.path, program.options), parts);
        }
    }

    #[test]
    fn any_other_line_is_a_shell_command() {
        let lines = ["claudette", "my-claude", "claude -p >out", "claude -p\ntrue", "codex exec -", "gemini -m 'x"];
        for setting in lines {
            assert!(Program::parse(setting).is_none(), "{setting}");
        }
    }
}
