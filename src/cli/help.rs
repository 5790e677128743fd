//! The first page of help, which clap would print as one long list.

use std::fmt::Write;

use clap::Command;

use super::screen::BOLD;

/// The last group also gets any command that none names.
const GROUPS: [(&str, &str); 7] = [
    ("Every day", "init status add list show edit comment close undo reopen search go sync"),
    ("Work on items", "pick done item link map plan review approval inbox"),
    (
        "Have agents do the work",
        "outcome assign unassign run diff logs land answer revise retry stop takeover message clean",
    ),
    ("Remember and look back", "log context note story artifact trace event why"),
    ("Connect agents and browsers", "install mcp serve token prompt prime"),
    ("Move in and out", "import export"),
    ("Upkeep", ""),
];

pub fn grouped(definition: Command) -> Command {
    let mut left = Vec::from_iter(definition.get_subcommands().filter(|command| !command.is_hide_set()));
    let width = left.iter().map(|command| command.get_name().len()).max().unwrap_or(0);
    let (heading, mut list) = (BOLD.underline(), String::new());
    for (title, names) in GROUPS {
        let place = |command: &Command| names.split(' ').position(|name| name == command.get_name());
        let mut own = Vec::from_iter(left.extract_if(.., |command| names.is_empty() || place(command).is_some()));
        own.sort_by_key(|command| place(command));
        let _ = writeln!(list, "{heading}{title}:{heading:#}");
        for command in own {
            let about = command.get_about().map(ToString::to_string).unwrap_or_default();
            let _ = writeln!(list, "  {BOLD}{:width$}{BOLD:#}  {about}", command.get_name());
        }
        list.push('\n');
    }
    let options = format!("{heading}Options:{heading:#}\n{{options}}");
    definition.help_template(format!("{{about}}\n\n{{usage-heading}} {{usage}}\n\n{list}{options}{{after-help}}"))
}
