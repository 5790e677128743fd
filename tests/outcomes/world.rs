//! A sealed home with repositories, the real binary and a scripted agent.

use std::ffi::OsString;
use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::rc::Rc;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::started::Started;

pub const BINARY: &str = env!("CARGO_BIN_EXE_git-planr");
pub const CHECK: &str = "[[check]]\nname = 'test'\nrun = 'sh \"$WORLD/agent.sh\" check'\n";

/// One clone. Those that are made from it share its world: the agent's script, its gates and its diary.
pub struct Project {
    world: Rc<TempDir>,
    pub dir: PathBuf,
    pub variables: Vec<(String, OsString)>,
}

#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(240);
    while !holds() {
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(100));
    }
}

impl Project {
    /// With `auto_merge` and the scripted check, after `rules`.
    pub fn new(rules: &str, script: &str) -> Self {
        Self::with_rules(&format!("auto_merge = true\n{rules}\n{CHECK}"), script)
    }

    pub fn with_rules(rules: &str, script: &str) -> Self {
        let project = Self::empty(script);
        project.git(&["init", "--quiet", "--initial-branch=main"]);
        project.write(".planr/config.toml", rules);
        project.commit("shared.txt", "start\n");
        project.json(&["init"]);
        project
    }

    /// An empty folder.
    pub fn empty(script: &str) -> Self {
        let world = Rc::new(crate::scratch::folder());
        let path = |name: &str| world.path().join(name);
        fs::write(path("agent.sh"), include_str!("agent.sh")).unwrap();
        fs::write(path("script.sh"), script).unwrap();
        let agent = format!("sh {}", path("agent.sh").display());
        fs::write(
            path("gitconfig"),
            format!("[user]\nname = Ada\nemail = ada@example.invalid\n[planr]\nsandbox = none\nagent = {agent}\n"),
        )
        .unwrap();
        let project = Self { dir: path("project"), world, variables: Vec::new() };
        fs::create_dir(&project.dir).unwrap();
        project
    }

    /// Gives it a bare remote, with the code and the map.
    pub fn shared(self) -> Self {
        self.git(&["init", "--quiet", "--bare", "--initial-branch=main", self.path("remote.git").to_str().unwrap()]);
        self.git(&["remote", "add", "origin", self.path("remote.git").to_str().unwrap()]);
        self.git(&["push", "--quiet", "--set-upstream", "origin", "main"]);
        self.json(&["sync"]);
        self
    }

    /// Another machine's clone, with a home of its own.
    pub fn clone_as(&self, name: &str, options: &[&str]) -> Self {
        let url = self.git(&["remote", "get-url", "origin"]);
        let url = if url.starts_with('/') { format!("file://{url}") } else { url };
        let clone = Self { world: self.world.clone(), dir: self.path(name), variables: self.variables.clone() };
        self.git(&[&["clone", "--quiet"], options, &[&url, clone.dir.to_str().unwrap()]].concat());
        clone.json(&["init"]);
        clone
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.world.path().join(name)
    }

    pub fn home(&self) -> PathBuf {
        self.dir.with_extension("home")
    }

    pub fn command(&self, program: &str) -> Command {
        let mut folders = vec![self.path("bin"), Path::new(BINARY).parent().unwrap().to_owned()];
        folders.extend(std::env::split_paths(&std::env::var_os("PATH").unwrap()));
        let mut command = Command::new(program);
        command.current_dir(&self.dir).env_clear().stdin(Stdio::null());
        command
            .env("PATH", std::env::join_paths(folders).unwrap())
            .env("HOME", self.home())
            .env("WORLD", self.path(""));
        command.env("GIT_CONFIG_GLOBAL", self.path("gitconfig")).env("GIT_CONFIG_NOSYSTEM", "1");
        command.envs(self.variables.clone());
        command
    }

    #[track_caller]
    pub fn succeeds(&self, program: &str, args: &[&str]) -> String {
        let output = self.command(program).args(args).output().unwrap();
        assert!(output.status.success(), "{program} {args:?}: {}", printed(&output));
        String::from_utf8_lossy(&output.stdout).trim_end().to_owned()
    }

    #[track_caller]
    pub fn git(&self, args: &[&str]) -> String {
        self.succeeds("git", args)
    }

    #[track_caller]
    pub fn text(&self, args: &[&str]) -> String {
        self.succeeds(BINARY, args)
    }

    #[track_caller]
    pub fn json(&self, args: &[&str]) -> Value {
        serde_json::from_str(&self.text(&[&["--json"], args].concat())).unwrap()
    }

    #[track_caller]
    pub fn error(&self, args: &[&str]) -> Value {
        let output = self.command(BINARY).arg("--json").args(args).output().unwrap();
        assert!(!output.status.success(), "{args:?} succeeded: {}", printed(&output));
        serde_json::from_slice::<Value>(&output.stdout).unwrap()["error"].take()
    }

    /// Runs a suggested command as it was printed.
    #[track_caller]
    pub fn obey(&self, command: &Value) -> String {
        self.succeeds("sh", &["-c", command.as_str().unwrap()])
    }

    pub fn write(&self, path: &str, text: &str) {
        fs::create_dir_all(self.dir.join(path).parent().unwrap()).unwrap();
        fs::write(self.dir.join(path), text).unwrap();
    }

    pub fn commit(&self, path: &str, text: &str) {
        self.write(path, text);
        self.git(&["add", "--all"]);
        self.git(&["commit", "--quiet", "--message", &format!("Write {path}")]);
    }

    /// Has the planner propose these titles, each after the given positions, and gives the outcome's id.
    pub fn propose(&self, issues: &[(&str, &[usize])]) -> String {
        let issue = |(title, after): &(&str, &[usize])| json!({ "title": title, "body": "Do it.", "done": "It is done.", "depends_on": after });
        fs::write(
            self.path("plan.json"),
            json!({ "issues": issues.iter().map(issue).collect::<Vec<_>>() }).to_string(),
        )
        .unwrap();
        self.json(&["outcome", "new", "Goal"])["plan"]["id"].as_str().unwrap().to_owned()
    }

    pub fn assign(&self, issues: &[(&str, &[usize])]) {
        self.json(&["outcome", "apply", &self.propose(issues), "--assign"]);
    }

    /// Assigns issues that depend on nothing.
    pub fn assign_all(&self, titles: &[&str]) {
        self.assign(&titles.iter().map(|title| (*title, &[][..])).collect::<Vec<_>>());
    }

    pub fn outcome(&self) -> Value {
        self.json(&["outcome", "show", "goal"])["plan"].take()
    }

    #[track_caller]
    pub fn change(&self, title: &str) -> Value {
        self.outcome()["progress"].as_array().unwrap().iter().find(|change| change["title"] == title).unwrap().clone()
    }

    pub fn id(&self, title: &str) -> String {
        self.change(title)["number"].as_str().unwrap().to_owned()
    }

    #[track_caller]
    pub fn assert_state(&self, title: &str, state: &str, detail: &str) -> Value {
        let change = self.change(title);
        assert!(
            change["state"] == state && change["detail"].as_str().unwrap().contains(detail),
            "{:#}",
            self.outcome()
        );
        change
    }

    #[track_caller]
    pub fn await_state(&self, title: &str, state: &str) {
        eventually(&format!("{title} to be {state}"), || self.change(title)["state"] == state);
    }

    pub fn start(&self, args: &[&str]) -> Started {
        let (file, log) = tempfile::NamedTempFile::new_in(self.path("")).unwrap().keep().unwrap();
        let mut command = self.command(BINARY);
        command.args(args).stdout(File::try_clone(&file).unwrap()).stderr(file).process_group(0);
        Started { child: command.spawn().unwrap(), log }
    }

    pub fn start_runner(&self) -> Started {
        self.start(&["run", "--until-idle"])
    }

    #[track_caller]
    pub fn run(&self) -> String {
        self.start_runner().finish()
    }

    #[track_caller]
    pub fn await_gate(&self, gate: &str) {
        eventually(&format!("the gate {gate}"), || self.path(&format!("at-{gate}")).exists());
    }

    pub fn open_gate(&self, gate: &str) {
        fs::write(self.path(&format!("go-{gate}")), "").unwrap();
    }

    /// How many calls of the agent or the check start with `words`, such as `maker a`.
    pub fn turns(&self, words: &str) -> usize {
        let diary = fs::read_to_string(self.path("turns")).unwrap_or_default();
        diary.lines().filter(|line| format!("{line} ").starts_with(&format!("{words} "))).count()
    }

    /// What an agent was told in a turn, such as `maker-a-2`.
    pub fn task(&self, turn: &str) -> Value {
        serde_json::from_slice(&fs::read(self.path(&format!("task-{turn}.json"))).unwrap()).unwrap()
    }

    /// The titles of the changes on `branch`, oldest first.
    pub fn landed_on(&self, branch: &str) -> Vec<String> {
        let trailers = self.git(&["log", "--reverse", "--format=%(trailers:key=Planr-Item,valueonly)", branch]);
        trailers.split_whitespace().map(|id| id.rsplit_once('-').unwrap().0.to_owned()).collect()
    }

    /// Each of `titles` is on the target exactly once, nothing else is, and the map agrees.
    #[track_caller]
    pub fn assert_landed(&self, titles: &[&str]) {
        let is_shared = !self.git(&["remote"]).is_empty();
        if is_shared {
            self.git(&["fetch", "--quiet", "--prune"]);
        }
        let mut landed = self.landed_on(if is_shared { "origin/main" } else { "main" });
        landed.sort();
        let outcome = self.outcome();
        assert_eq!(landed, titles, "{outcome:#}");
        assert_eq!(outcome["totals"]["landed"], titles.len(), "{outcome:#}");
    }

    pub fn has_living_agents(&self) -> bool {
        let pids = fs::read_to_string(self.path("pids")).unwrap_or_default();
        let states = Command::new("ps")
            .args(["-o", "stat=", "-p", &pids.split_whitespace().collect::<Vec<_>>().join(",")])
            .output();
        String::from_utf8_lossy(&states.unwrap().stdout).split_whitespace().any(|state| !state.starts_with('Z'))
    }

    /// The folder of a change, or with `saved/` before its title the folder of its saved work.
    pub fn worktree(&self, title: &str) -> Option<PathBuf> {
        let (folder, title) = title.rsplit_once('/').unwrap_or((".", title));
        let clones = self.home().join(".local/state/git-planr").read_dir().unwrap();
        let path = |clone: fs::DirEntry| clone.path().join("worktrees").join(folder).join(self.id(title));
        clones.flatten().find_map(|clone| dunce::canonicalize(path(clone)).ok())
    }

    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        self.succeeds("sh", &["-ec", script])
    }

    /// Runs a shell command that has a terminal, on which `typed` is waiting. Tells what it showed.
    #[track_caller]
    pub fn at_terminal(&self, line: &str, typed: &str) -> String {
        let script = r#"printf %s "$2" | NO_COLOR=1 script --quiet --return --command "$1" /dev/null"#;
        self.succeeds("sh", &["-c", script, "sh", line, typed])
    }

    /// Git in the bare remote.
    #[track_caller]
    pub fn remote(&self, line: &str) -> String {
        self.sh(&format!(r#"git -C "$WORLD/remote.git" {line}"#))
    }

    /// Runs `script` in a new clone of the remote.
    #[track_caller]
    pub fn in_fresh_clone(&self, script: &str) -> String {
        let clone = r#"git clone -q --recurse-submodules "file://$WORLD/remote.git" "$WORLD/fresh""#;
        self.sh(&format!(r#"rm -rf "$WORLD/fresh"; {clone}; cd "$WORLD/fresh"; {script}"#))
    }

    /// All that is the user's own in the repository.
    pub fn belongings(&self) -> String {
        self.sh(r#"git for-each-ref refs/heads refs/tags refs/remotes | grep -v 'planr/'; git stash list --format=%H
            git symbolic-ref HEAD; git status --porcelain; git ls-files -s; git diff; git worktree list
            cat .git/config "$GIT_CONFIG_GLOBAL"; ls .git/hooks"#)
    }

    /// An executable script, written by a child so that no other test's fork finds the file busy.
    pub fn install(&self, path: &Path, script: &str) {
        let write = r#"mkdir -p "$(dirname "$1")" && printf '#!/bin/sh\n%s\n' "$2" >"$1" && chmod +x "$1""#;
        self.succeeds("sh", &["-c", write, "sh", path.to_str().unwrap(), script]);
    }
}

fn printed(output: &Output) -> String {
    format!("{}{}", String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr))
}
