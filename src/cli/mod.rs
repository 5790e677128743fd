//! The command line: parse a request, call one operation, render the reply.

pub mod app;
mod clients;
mod commands;
mod confined;
mod diagnostics;
mod done;
mod draft;
mod everyday;
mod groups;
mod help;
mod hook;
pub mod live;
mod log_file;
mod manual;
mod outcome;
mod piped_text;
mod plans;
mod render;
pub mod screen;
mod serve;
mod transfer;
mod upkeep;
mod views;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Args, CommandFactory, FromArgMatches, Parser};

use self::app::App;
use crate::error::{Error, quoted, set_program};

/// Plans, a task graph and reviews kept in git, for many coding agents on one repository
#[derive(Parser)]
#[command(name = "git-planr", version, max_term_width = 100)]
#[command(
    after_help = "Start with `git planr init`. With no command it shows `status`, and `git planr help <command>` explains one.\nAn agent's loop is `pick`, work, `done`."
)]
struct Cli {
    #[command(flatten)]
    global: Global,
    #[command(subcommand)]
    command: Option<commands::Command>,
}

#[derive(Args, Default)]
#[command(next_help_heading = "Everywhere")]
struct Global {
    /// Answer in JSON
    #[arg(long, global = true)]
    json: bool,
    /// Use no color
    #[arg(long, global = true)]
    no_color: bool,
    /// Keep the map in a bare repository of its own at this path
    #[arg(long, global = true, value_name = "PATH")]
    db: Option<PathBuf>,
}

/// The whole command line, for its help, manual and completions.
pub fn definition() -> clap::Command {
    Cli::command()
}

pub fn main() -> ExitCode {
    let arguments: Vec<OsString> = confined::without_mark(std::env::args_os().collect());
    let is_linked = arguments.first().and_then(|name| Path::new(name).file_stem()).is_some_and(|name| name == "planr");
    let program = if is_linked { "planr" } else { "git planr" };
    let has_flag = |flag: &str| arguments.iter().take_while(|it| *it != "--").any(|it| it == flag);
    let color = if has_flag("--no-color") { clap::ColorChoice::Never } else { clap::ColorChoice::Auto };

    let parse = |arguments: &[OsString]| {
        let wants_help = ["-h", "--help", "help"].into_iter().any(has_flag);
        let definition = if wants_help { help::grouped(definition()) } else { definition() };
        let matches = definition.bin_name(program).color(color).try_get_matches_from(arguments)?;
        Cli::from_arg_matches(&matches).map(|cli| (cli, matches))
    };
    let (cli, matches) = match parse(&arguments) {
        Ok(parsed) => parsed,
        Err(misuse) if misuse.use_stderr() && has_flag("--json") => {
            let text = misuse.render().to_string();
            let cause = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
            let error = Error::bad_request(cause.split_whitespace().collect::<Vec<_>>().join(" "));
            App::new(Global { json: true, ..Global::default() }).fail(&error.hint_command(format!("{program} help")));
            return ExitCode::from(2);
        }
        Err(misuse) => misuse.exit(),
    };
    let db = cli.global.db.as_ref().map(|db| format!(" --db {}", quoted(&db.to_string_lossy())));
    set_program(format!("{program}{}", db.unwrap_or_default()));

    diagnostics::start();
    let app = App::new(cli.global);
    let run = || {
        if !confined::runs_here(&app, everyday::operation_of(&confined::operation(&matches)), &arguments)? {
            return Ok(());
        }
        let command = match piped_text::filled_in(&matches, &arguments)? {
            Some(arguments) => parse(&arguments).map_err(|misuse| Error::bad_request(misuse.to_string()))?.0.command,
            None => cli.command,
        };
        command.unwrap_or_else(|| commands::Command::Status(Default::default())).run(&app)
    };
    if let Err(error) = run() {
        // Nobody reads the standard error of a detached planner.
        tracing::error!(code = ?error.code, cause = error.message, "failed");
        app.fail(&error);
    }
    app.finish();
    let code = app.exit_code();
    // The system frees it all at once, and sooner.
    std::mem::forget(app);
    code
}
