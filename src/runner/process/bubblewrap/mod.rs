//! The runner's own sandbox. A command keeps the network, and gets its own processes and its own view of the files.

mod credentials;
mod hard_links;
mod places;
pub mod relay;
mod view;

use std::ffi::OsString;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use tempfile::TempDir;

use super::access::{expand, inherited};
use super::{Access, SOCKET_PATH, SOCKET_VARIABLE};
use crate::error::Error;
use crate::ops::Session;
use crate::workspace::{self, StateDirs};
use relay::Relay;
use view::{Mount, View};

/// Without its capabilities, not even root can undo a mount. There is no `--die-with-parent`, which would kill the
/// command before it could clean up: the watchdog ends the sandbox's first process, and with it all the others.
const ISOLATION: [&str; 5] = ["--unshare-user", "--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL"];

/// These lead to programs outside that hold keys, or that start commands.
const AGENT_VARIABLES: [&str; 5] = ["SSH_AUTH_SOCK", "GPG_AGENT_INFO", "DBUS_SESSION_BUS_ADDRESS", "TMUX", "DISPLAY"];

#[derive(Debug)]
pub struct Bubblewrap {
    program: PathBuf,
    state_dirs: StateDirs,
    /// The user's checkout.
    checkout: Option<PathBuf>,
    /// The repositories that hold the map.
    repositories: Vec<PathBuf>,
    git_config: Vec<PathBuf>,
    /// Hidden even where something else would open them, unless the user does.
    secrets: Vec<PathBuf>,
    /// What the user has opened.
    opened: Vec<(PathBuf, Mount)>,
    map: relay::Destination,
}

/// The sandbox of one command, which must outlive that command.
pub struct Enclosure {
    /// What comes before the command's own words.
    pub argv: Vec<OsString>,
    _relay: Relay,
    _files: TempDir,
}

impl Bubblewrap {
    /// The program if it works here, or else why not.
    pub fn locate() -> Result<PathBuf, String> {
        let program = which::which("bwrap").map_err(|_| "bubblewrap is not installed")?;
        let mut trial = Command::new(&program);
        trial.args(isolation()).args(["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "sh", "-c", ":"]);
        let failure = |cause: &str| format!("bubblewrap does not work here ({})", cause.trim().trim_end_matches('.'));
        match trial.stdin(Stdio::null()).output() {
            Ok(output) if output.status.success() => Ok(program),
            Ok(output) => Err(failure(String::from_utf8_lossy(&output.stderr).lines().next().unwrap_or("it failed"))),
            Err(error) => Err(failure(&error.to_string())),
        }
    }

    pub fn new(program: PathBuf, session: &Session) -> crate::error::Result<Self> {
        let (repo, setting) = (session.code_repo()?, session.setting());
        let paths = |key: &str| -> crate::error::Result<Vec<PathBuf>> {
            let read = |value: &String| {
                let unclear = || format!("{key} takes a path that starts with / or ~/, unlike {value:?}");
                expand(value.trim(), &inherited).ok_or_else(|| Error::bad_request(unclear()))
            };
            repo.config_values(key).iter().filter(|value| !value.trim().is_empty()).map(read).collect()
        };
        let read = paths("planr.sandboxRead")?.into_iter().map(|path| (path, Mount::Read));
        let write = paths("planr.sandboxWrite")?.into_iter().map(|path| (path, Mount::Write));
        let db = setting.db.as_ref().map(|db| setting.dir.join(db));
        Ok(Self {
            program,
            state_dirs: StateDirs::of(repo)?,
            checkout: repo.workdir().map(PathBuf::from),
            repositories: db.iter().cloned().chain([repo.common_dir().to_owned()]).collect(),
            git_config: repo.config_files(),
            secrets: credentials::places(repo).into_iter().chain(paths("planr.sandboxHide")?).collect(),
            opened: read.chain(write).collect(),
            map: relay::Destination { dir: setting.dir.clone(), db },
        })
    }

    /// Prepares to run a command in `dir`. Its `variables` tell in which role it reaches the map.
    pub fn enclose(&self, dir: &Path, access: &Access, variables: &[(OsString, OsString)]) -> Result<Enclosure> {
        let mut builder = tempfile::Builder::new();
        let files = builder.prefix("git-planr-").permissions(Permissions::from_mode(0o700)).tempdir()?;
        let view = self.view(dir, access).context("cannot prepare the sandbox")?;
        let relay = Relay::open(files.path(), self.map.clone(), variables).context("cannot open the map's socket")?;

        let mut argv: Vec<OsString> = vec![self.program.clone().into()];
        argv.extend(isolation().map(OsString::from));
        argv.extend(view.arguments(files.path())?);
        argv.extend(["--ro-bind".into(), files.path().join(relay::SOCKET).into(), SOCKET_PATH.into()]);
        argv.extend(["--setenv".into(), SOCKET_VARIABLE.into(), SOCKET_PATH.into()]);
        argv.extend(AGENT_VARIABLES.iter().flat_map(|name| ["--unsetenv", name]).map(OsString::from));
        argv.extend(["--chdir".into(), dir.into(), "--".into()]);
        Ok(Enclosure { argv, _relay: relay, _files: files })
    }

    /// Of two words on one path the later holds, and a path's own word holds over its folder's.
    fn view(&self, dir: &Path, access: &Access) -> Result<View> {
        let mut view = View::default();
        let secrets: Vec<_> = self.secrets.iter().filter_map(|path| dunce::canonicalize(path).ok()).collect();
        let is_secret =
            |path: &Path| dunce::canonicalize(path).is_ok_and(|real| secrets.iter().any(|it| real.starts_with(it)));

        access.needed.iter().for_each(|folder| drop(fs::create_dir_all(folder)));
        let writable: Vec<_> = places::caches().into_iter().chain(access.writable.iter().cloned()).collect();
        let own: Vec<_> = access.own.iter().map(PathBuf::as_path).chain([dir]).collect();
        // Inside a writable folder an earlier command may have left a link, which must open nothing.
        let is_planted = |path: &Path| {
            let mut folders = writable.iter().map(PathBuf::as_path).chain(own.iter().copied());
            folders.any(|folder| path != folder && path.starts_with(folder))
        };
        let may_open = |path: &&PathBuf| !is_planted(path) && !is_secret(path);

        let tools = places::tools().into_iter().chain(self.checkout.clone()).chain(workspace::this_program().ok());
        let readable: Vec<_> = tools.chain(access.readable.iter().cloned()).collect();
        view.put_all(readable.iter().filter(may_open), Mount::Read);
        for file in self.git_config.iter().filter(may_open).filter(|it| !self.is_in_repository(it)) {
            view.put(file, credentials::removed_from(file).map_or(Mount::Read, Mount::Text));
        }
        let is_opened = |path: &PathBuf| {
            self.opened.iter().any(|(folder, mount)| *mount == Mount::Write && path.starts_with(folder))
        };
        view.put_all(places::shadowed().iter().filter(may_open).filter(|it| !is_opened(it)), Mount::Shadow);
        view.put_all(places::private().iter().chain(&self.repositories), Mount::Empty);
        view.put_all([self.state_dirs.machine(), self.state_dirs.worktrees()], Mount::Empty);
        view.put_all(Access::of_programs(), Mount::Empty);
        view.put_all(writable.iter().filter(may_open), Mount::Write);
        view.put_all(access.guarded.iter().filter(|path| !path.is_symlink() && !is_secret(path)), Mount::Read);
        view.put_all(access.copied.iter().filter(may_open), Mount::Copy);
        view.put_all(&secrets, Mount::Empty);
        view.put_all(&own, Mount::Write);
        for (path, mount) in &self.opened {
            view.put(path, mount.clone());
        }
        hard_links::protect(dir, &self.state_dirs, &mut view)?;
        Ok(view)
    }

    fn is_in_repository(&self, path: &Path) -> bool {
        dunce::canonicalize(path)
            .is_ok_and(|path| self.repositories.iter().any(|repository| path.starts_with(repository)))
    }
}

/// A sandbox inside ours, such as Codex's, can be root only with this capability, which opens no file.
fn isolation() -> impl Iterator<Item = &'static str> {
    let nesting = rustix::process::getuid().is_root().then_some(["--cap-add", "CAP_SETFCAP"]);
    ISOLATION.into_iter().chain(nesting.into_iter().flatten())
}
