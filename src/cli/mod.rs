//! The command line: parse a request, call one operation, render the reply.

pub mod app;
mod clients;
mod commands;
mod confined;
mod diagnostics;
mod done;
mod groups;
mod hook;
pub mod live;
mod log_file;
mod manual;
mod outcome;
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
#[command(after_help = "Start with `git planr init`. An agent's loop is `pick`, work, `done`.")]
struct Cli {
    #[command(flatten)]
    global: Global,
    #[command(subcommand)]
    command: commands::Command,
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

    let matches = definition().bin_name(program).color(color).try_get_matches_from(&arguments);
    let operation = matches.as_ref().map(confined::operation).unwrap_or_default();
    let cli = match matches.and_then(|mut matches| Cli::from_arg_matches_mut(&mut matches)) {
        Ok(cli) => cli,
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
    let runs_here = confined::runs_here(&app, &operation, &arguments);
    if let Err(error) = runs_here.and_then(|runs_here| if runs_here { cli.command.run(&app) } else { Ok(()) }) {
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
