//! A small repository to run turns in.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use git_planr::runner::agent::{Agent, Item, Reason, Task, Turn, TurnReport};
use git_planr::runner::process::{Confinement, Stop};
use tempfile::TempDir;

pub static UNCONFINED: Confinement = Confinement::NONE;
pub const PATIENCE: Duration = Duration::from_secs(240);

pub struct Workshop {
    pub root: TempDir,
    pub checkout: PathBuf,
    pub planr: PathBuf,
    pub stop: Stop,
    scratch: PathBuf,
    log: PathBuf,
}

impl Workshop {
    pub fn new() -> Self {
        let root = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let at = |name| root.path().join(name);
        let (checkout, scratch, log) = (at("the checkout"), at("it's scratch"), at("logs/turn.log"));
        let planr = env!("CARGO_BIN_EXE_git-planr").into();
        let shop = Self { root, checkout, planr, stop: Stop::new(), scratch, log };
        fs::create_dir(&shop.checkout).unwrap();
        shop.git(&["init", "-q", "-b", "main"]);
        shop.commit(&[("greeting.txt", "hello\n")]);
        shop
    }

    pub fn git(&self, arguments: &[&str]) -> String {
        let output = Command::new("git")
            .args(["-c", "user.name=Test", "-c", "user.email=test@example.invalid"])
            .args(arguments)
            .current_dir(&self.checkout)
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap())
            .output()
            .unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    pub fn commit(&self, files: &[(&str, &str)]) {
        for (name, content) in files {
            write(&self.checkout.join(name), content);
        }
        self.git(&["add", "-A"]);
        self.git(&["commit", "-q", "-m", "Change"]);
    }

    /// Commits `files` and returns the task of reviewing them.
    pub fn review_of(&self, files: &[(&str, &str)]) -> Task {
        let base = self.git(&["rev-parse", "HEAD"]);
        self.commit(files);
        Task::review(item(), base)
    }

    pub fn turn<'a>(&'a self, task: &'a Task) -> Turn<'a> {
        Turn {
            task,
            checkout: &self.checkout,
            scratch: &self.scratch,
            log: &self.log,
            plan: Some("languages-p1"),
            worker: "runner-1",
            slot: 3,
            timeout: PATIENCE,
            stop: &self.stop,
            lock: None,
            confinement: &UNCONFINED,
            max_cost_usd: None,
            planr: &self.planr,
            db: None,
        }
    }

    pub fn run(&self, agent: &str, task: &Task) -> TurnReport {
        Agent::parse(agent).unwrap().run(&self.turn(task)).unwrap()
    }

    pub fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap_or_default()
    }
}

pub fn item() -> Item {
    Item {
        id: "italian-k7".into(),
        title: "Greet in Italian".into(),
        description: "Add ciao.".into(),
        files: vec!["italian.txt".into()],
    }
}

pub fn making() -> Task {
    Task::make(item(), Reason::Start)
}

/// Writes a file and its folders. One that starts with `#!` is executable.
pub fn write(path: &Path, content: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
    if content.starts_with("#!") {
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }
}

#[track_caller]
pub fn wait_until(mut condition: impl FnMut() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < PATIENCE, "waited in vain");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// Whether the process whose id is in `file` runs. A zombie does not.
pub fn lives(file: &Path) -> bool {
    let pid = fs::read_to_string(file).unwrap();
    let state = Command::new("ps").args(["-o", "stat=", "-p", pid.trim()]).output().unwrap().stdout;
    state.trim_ascii().first().is_some_and(|state| *state != b'Z')
}

/// A command that runs the current test again, in a process of its own.
pub fn this_test_again() -> Command {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--exact", std::thread::current().name().unwrap(), "--include-ignored", "--nocapture"]);
    command
}
