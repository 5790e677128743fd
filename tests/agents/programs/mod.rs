//! The four real programs, against a stand-in for their models. `.ci/suites/agents` installs and runs them.

mod acp;
mod dialect;
mod model;
mod outcome;
mod planted;
mod resume;
mod roles;
mod server;
mod trouble;

use std::env;
use std::net::TcpListener;
use std::os::fd::{AsFd, OwnedFd};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;

use git_planr::runner::agent::{Task, TurnReport};

use crate::workshop::{Workshop, this_test_again, write};
use dialect::Program;
use model::{Model, Reply};

/// Makes one test for each program out of each of these functions.
macro_rules! for_each_program {
    ($($test:ident),* $(,)?) => {$(
        mod $test {
            super::super::for_each_program!($test: claude Claude, codex Codex, gemini Gemini, opencode OpenCode);
        }
    )*};
    ($test:ident: $($name:ident $program:ident),*) => {$(
        #[test]
        #[ignore = "needs the agent programs"]
        fn $name() {
            crate::programs::sealed(crate::programs::Program::$program, super::$test);
        }
    )*};
}
use for_each_program;

pub struct Bench {
    pub program: Program,
    pub model: Arc<Model>,
    pub shop: Workshop,
    pub home: PathBuf,
}

impl Bench {
    pub fn run(&self, task: &Task) -> TurnReport {
        let report = self.shop.run(&self.program.name(), task);
        println!("{}{report:?}", self.shop.log());
        report
    }

    /// Has the stand-in give these replies, one after each tool result.
    pub fn script(&self, replies: Vec<Reply>) {
        self.model.follow(move |_, step| replies.get(step).cloned().unwrap_or(Reply::Text("Nothing more.".into())));
    }

    /// Runs a shell line in the checkout, with `git planr` installed, and returns all that it printed.
    #[track_caller]
    pub fn sh(&self, line: &str) -> String {
        let output =
            Command::new("sh").args(["-c", line]).current_dir(&self.shop.checkout).stdin(Stdio::null()).output();
        let output = output.unwrap();
        let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        assert!(output.status.success(), "{line}: {printed}");
        printed
    }

    /// Codex loads a repository's settings only once its user has done this.
    pub fn trust_in_codex(&self) {
        let file = self.home.join(".codex/config.toml");
        let trust = format!("[projects.{:?}]\ntrust_level = \"trusted\"\n", self.shop.checkout);
        write(&file, &(std::fs::read_to_string(&file).unwrap() + &trust));
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.shop.checkout.join(name)
    }
}

/// Runs `test` in a process with a home of its own and none of our environment, so that no real account is in reach.
fn sealed(program: Program, test: fn(&Bench)) {
    if env::var_os("SEALED").is_some() {
        let listener = TcpListener::from(std::io::stdin().as_fd().try_clone_to_owned().unwrap());
        let home = env::var_os("HOME").unwrap().into();
        return test(&Bench { program, model: Model::serve(listener), shop: Workshop::new(), home });
    }
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    // Codex refuses a home in the system's temporary folder.
    let root = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let (home, temporary) = (root.path().join("home"), root.path().join("tmp"));
    std::fs::create_dir(&temporary).unwrap();
    for (name, content) in dialect::home_files(&url) {
        write(&home.join(name), &content);
    }
    let built = Path::new(env!("CARGO_BIN_EXE_git-planr")).parent().unwrap().to_owned();
    let path = env::join_paths([built].into_iter().chain(env::split_paths(&env::var_os("PATH").unwrap()))).unwrap();
    let mut again = this_test_again();
    again.env_clear().envs(dialect::variables(&url)).env("SEALED", "1").env("HOME", home).env("TMPDIR", temporary);
    let output = again.env("PATH", path).stdin(OwnedFd::from(listener)).output().unwrap();
    println!("{}{}", String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    assert!(output.status.success());
}
