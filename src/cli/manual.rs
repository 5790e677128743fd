//! The manual page and shell completions, both made from the command line's definition.

use std::io::{self, Write};
use std::path::PathBuf;

use clap::{Args, Command};
use clap_complete::Shell;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};

use super::app::{App, print_json, unless_closed};
use crate::error::{Error, Result};

/// Git's own completion calls this for `git planr`, with the words of git's command line.
const BASH_BRIDGE: &str = r#"
complete -F _planr -o bashdefault -o default git-planr
_git_planr() {
    local at=${__git_cmd_idx:-1}
    local COMP_WORDS=(git-planr "${COMP_WORDS[@]:at+1}") COMP_CWORD=$((COMP_CWORD - at))
    _planr git-planr "${COMP_WORDS[COMP_CWORD]}" "${COMP_WORDS[COMP_CWORD - 1]}"
    COMPREPLY=("${COMPREPLY[@]/%/ }")
}
"#;

/// Fish means to do this for every `git-*` program, but version 3.6 gets their names wrong.
const FISH_BRIDGE: &str = r#"
complete -c git -f -n "__fish_git_using_command planr" -a "(__fish_git_complete_custom_command planr)"
"#;

/// Print the manual page, or install it so that `git planr --help` works
#[derive(Args)]
pub struct Manual {
    /// Write it to share/man beside this program's folder, where man looks
    #[arg(long)]
    install: bool,
}

/// Print a script that completes commands and options in your shell
#[derive(Args)]
pub struct Completions {
    /// The shell to complete in
    shell: Shell,
}

/// With the arguments of every subcommand, which are otherwise left until one is used.
fn definition(name: &'static str) -> Command {
    let mut definition = super::definition().name(name).disable_help_subcommand(true);
    definition.build();
    definition
}

impl Manual {
    pub fn run(self, app: &App) -> Result<()> {
        let page = page()?;
        if !self.install {
            return unless_closed(io::stdout().write_all(&page));
        }
        let path = installed_path()?;
        let written = path.parent().map_or(Ok(()), std::fs::create_dir_all).and_then(|()| std::fs::write(&path, page));
        written.map_err(|error| Error::from(error).during(format!("cannot write {}", path.display())))?;
        if app.wants_json() {
            return print_json(&serde_json::json!({ "installed": path }));
        }
        app.print(|screen| screen.line(format!("Installed {}.", path.display())))
    }
}

/// For each folder on PATH, man looks in `../share/man`.
fn installed_path() -> Result<PathBuf> {
    let program = which::which("git-planr").or_else(|_| std::env::current_exe())?;
    Ok(program.ancestors().nth(2).unwrap_or(&program).join("share/man/man1/git-planr.1"))
}

fn page() -> io::Result<Vec<u8>> {
    let (definition, mut page) = (definition("git-planr"), Vec::new());
    // With an empty date, the fields after it each move up by one.
    let top = Man::new(definition.clone().bin_name("git planr")).date(" ").manual("Git Manual");
    top.render_title(&mut page)?;
    top.render_name_section(&mut page)?;
    top.render_synopsis_section(&mut page)?;
    top.render_options_section(&mut page)?;
    let mut commands = Roff::new();
    commands.control("SH", ["COMMANDS"]);
    describe(&definition, "git planr", &mut commands);
    commands.to_writer(&mut page)?;
    Ok(page)
}

/// One page has every command, since git opens only that one.
fn describe(group: &Command, words: &str, roff: &mut Roff) {
    for command in group.get_subcommands().filter(|it| !it.is_hide_set() && it.get_name() != "help") {
        let words = format!("{words} {}", command.get_name());
        let arguments =
            || command.get_arguments().filter(|it| !it.is_global_set() && !it.is_hide_set() && it.get_id() != "help");
        let positionals = arguments().filter(|it| it.is_positional()).map(|it| format!(" {it}"));
        roff.control("SS", [format!("{words}{}", positionals.collect::<String>()).as_str()]);
        roff.text([roman(command.get_about().map(ToString::to_string).unwrap_or_default())]);
        for argument in arguments() {
            let values = argument.get_possible_values().iter().map(|it| it.get_name().to_owned()).collect::<Vec<_>>();
            let values = Some(values).filter(|it| !it.is_empty() && argument.get_action().takes_values());
            let help = argument.get_help().map(ToString::to_string).unwrap_or_default();
            roff.control("TP", []).text([clap_mangen::roff::bold(argument.to_string())]);
            roff.text([roman(help + &values.map(|it| format!(" [{}]", it.join(", "))).unwrap_or_default())]);
        }
        describe(command, &words, roff);
    }
}

impl Completions {
    pub fn run(self) -> Result<()> {
        let mut script = Vec::new();
        // Under a name with a hyphen, the script for bash completes nothing below the first word.
        let name = if self.shell == Shell::Bash { "planr" } else { "git-planr" };
        clap_complete::generate(self.shell, &mut definition(name), name, &mut script);
        match self.shell {
            Shell::Bash => script.extend(BASH_BRIDGE.as_bytes()),
            Shell::Fish => script.extend(FISH_BRIDGE.as_bytes()),
            _ => {}
        }
        unless_closed(io::stdout().write_all(&script))
    }
}
