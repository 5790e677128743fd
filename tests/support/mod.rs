//! Real repositories in a sealed environment, and the real program run in them.

#![allow(dead_code, reason = "each test program uses its own part")]

mod scratch;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_git-planr");

/// A folder with a home and repositories in it, removed with its last user.
#[derive(Clone)]
pub struct World(Arc<TempDir>);

/// A folder of a [`World`], and the worker who runs commands there.
#[derive(Clone)]
pub struct Place {
    pub world: World,
    pub dir: PathBuf,
    pub worker: String,
    variables: Vec<(String, String)>,
}

#[derive(Debug)]
pub struct Ran {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl World {
    pub fn new() -> Self {
        let world = Self(Arc::new(scratch::folder()));
        let config = "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n[gc]\nauto = 0\n";
        // Scripted agents tell a test of their progress through files outside their checkouts.
        world.folder("home").write(".gitconfig", format!("{config}[planr]\nsandbox = none\n"));
        world
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// A plain folder, whose worker is called like it.
    pub fn folder(&self, name: &str) -> Place {
        let dir = self.path().join(name);
        std::fs::create_dir_all(&dir).unwrap();
        Place { world: self.clone(), dir, worker: name.to_owned(), variables: Vec::new() }
    }

    /// A repository with one commit, no remote and no map.
    pub fn repository(&self, name: &str) -> Place {
        let place = self.folder(name);
        place.git("init -q");
        place.git("commit -q --allow-empty -m start");
        place
    }

    /// The bare repository that clones share. It is made, with one commit, on first use.
    pub fn remote(&self) -> Place {
        let remote = self.folder("remote.git");
        if !remote.dir.join("HEAD").exists() {
            remote.git("init -q --bare");
            self.repository("seed").git("push -q ../remote.git main");
        }
        remote
    }

    /// A fresh clone of the remote, in which git-planr has not run.
    pub fn clone_as(&self, name: &str) -> Place {
        let (place, url) = (self.folder(name), format!("file://{}", self.remote().dir.display()));
        place.exec("git", &["clone", "-q", &url, "."]).ok();
        place
    }
}

/// A repository with a map and no remote.
pub fn solo() -> Place {
    let place = World::new().repository("solo");
    place.json("init");
    place
}

/// Clones that share one published map.
pub fn team<const N: usize>(names: [&str; N]) -> [Place; N] {
    let world = World::new();
    names.map(|name| {
        let place = world.clone_as(name);
        place.json("init");
        place.json("sync");
        place
    })
}

/// Syncs until each has all that the others have.
pub fn converge(places: &[&Place]) {
    for place in places.iter().chain(places) {
        place.json("sync");
    }
}

/// Polls until `look` finds something. The deadline is generous, and only a failure waits for it.
#[track_caller]
pub fn eventually<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(began.elapsed() < Duration::from_secs(120), "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(25));
    }
}

/// Whether the git on PATH is this version or a later one.
pub fn has_git(version: [u32; 2]) -> bool {
    git_planr::git::version().unwrap().0 >= version
}

/// Whether git-planr's hooks are lines of config, and not files.
pub fn has_config_hooks() -> bool {
    has_git([2, 54])
}

/// The string at `key` in each element of a JSON array.
pub fn column(list: &Value, key: &str) -> Vec<String> {
    list.as_array().unwrap().iter().map(|element| text(&element[key])).collect()
}

#[track_caller]
pub fn text(value: &Value) -> String {
    value.as_str().unwrap_or_else(|| panic!("{value} is no string")).to_owned()
}

fn words(line: &str) -> Vec<String> {
    shlex::split(line).unwrap()
}

impl Ran {
    /// Standard output of a run that must have succeeded.
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.status, Some(0), "{}{}", self.stdout, self.stderr);
        self.stdout
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("no JSON in {self:?}"))
    }
}

impl From<std::process::Output> for Ran {
    fn from(output: std::process::Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self { status: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }
}

impl Place {
    pub fn as_worker(&self, worker: &str) -> Self {
        Self { worker: worker.to_owned(), ..self.clone() }
    }

    pub fn within(&self, relative: &str) -> Self {
        Self { dir: self.dir.join(relative), ..self.clone() }
    }

    pub fn with_variable(&self, name: &str, value: &str) -> Self {
        Self { variables: [self.variables.clone(), vec![(name.to_owned(), value.to_owned())]].concat(), ..self.clone() }
    }

    /// Any program, with nothing of the user's environment but PATH, and git-planr first on that.
    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let inherited = std::env::var_os("PATH").unwrap_or_default();
        let path =
            [Path::new(PROGRAM).parent().unwrap().to_owned()].into_iter().chain(std::env::split_paths(&inherited));
        let mut command = Command::new(program);
        command
            .current_dir(&self.dir)
            .stdin(Stdio::null())
            .env_clear()
            .env("PATH", std::env::join_paths(path).unwrap());
        command.env("HOME", self.world.path().join("home")).env("GIT_CEILING_DIRECTORIES", self.world.path());
        // Many tests handle a ref's file, so git's own default is not left to decide.
        command.env("GIT_DEFAULT_REF_FORMAT", std::env::var("PLANR_TEST_REF_FORMAT").as_deref().unwrap_or("files"));
        command.env("GIT_CONFIG_NOSYSTEM", "1").env("PLANR_WORKER_ID", &self.worker).envs(self.variables.clone());
        command
    }

    pub fn exec(&self, program: &str, arguments: &[impl AsRef<std::ffi::OsStr>]) -> Ran {
        self.command(program).args(arguments).output().unwrap().into()
    }

    /// git-planr with the words of `line`, split as a shell would.
    pub fn run(&self, line: &str) -> Ran {
        self.exec(PROGRAM, &words(line))
    }

    /// The JSON reply of a command that must succeed.
    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        let ran = self.run(&format!("--json {line}"));
        assert_eq!(ran.status, Some(0), "{line}: {}{}", ran.stdout, ran.stderr);
        ran.json()
    }

    /// The JSON error of a command that must fail with `code`.
    #[track_caller]
    pub fn refused(&self, line: &str, code: &str) -> Value {
        let ran = self.run(&format!("--json {line}"));
        assert_ne!(ran.status, Some(0), "{line}: {}", ran.stdout);
        assert_eq!(ran.json()["error"]["code"], code, "{line}: {}", ran.stdout);
        ran.json()["error"].clone()
    }

    /// Runs a shell command, such as a hint, that must succeed.
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        self.exec("sh", &["-c", script]).ok()
    }

    #[track_caller]
    pub fn git(&self, line: &str) -> String {
        self.exec("git", &words(line)).ok().trim_end().to_owned()
    }

    pub fn write(&self, relative: &str, content: impl AsRef<[u8]>) {
        let path = self.dir.join(relative);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }

    #[track_caller]
    pub fn read(&self, relative: &str) -> String {
        std::fs::read_to_string(self.dir.join(relative)).unwrap()
    }

    /// Commits one file, and tells the commit.
    pub fn commit(&self, relative: &str, content: &str) -> String {
        self.write(relative, content);
        self.exec("git", &["add", "--", relative]).ok();
        self.exec("git", &["commit", "-q", "-m", &format!("Write {relative}")]).ok();
        self.git("rev-parse HEAD")
    }

    /// `item create` with these arguments. Tells the new id.
    #[track_caller]
    pub fn create(&self, arguments: &str) -> String {
        text(&self.json(&format!("item create {arguments}"))["item"]["id"])
    }

    #[track_caller]
    pub fn item(&self, id: &str) -> Value {
        self.json(&format!("item show {id}"))["item"].clone()
    }

    #[track_caller]
    pub fn status(&self, id: &str) -> String {
        text(&self.item(id)["status"])
    }

    /// The commit of the local map.
    pub fn tip(&self) -> String {
        self.git("rev-parse refs/planr/map")
    }
}
