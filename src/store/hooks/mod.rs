//! Having git run our hooks, beside whatever hooks the user has or installs later.
//!
//! A git that takes hooks from config gets them that way. With an older one, where the user's hooks are shell scripts
//! in the clone's own `hooks` folder, each gets a block. Any other folder may be tracked or shared with other
//! repositories, and any other program cannot take a block, so those are forwarded to.

mod configured;
mod forward;
mod lfs;
mod script;

use std::path::{Path, PathBuf};

pub use self::lfs::Lfs;
use self::script::HOOKS;
use super::Store;
use super::settings::ConfigLine;
use crate::error::{Error, Result, command};
use crate::git::Repo;

/// The one exit status of git-planr that stops a push, so that a broken program stops none. `hooks/pre-push` has it too.
pub const REFUSED_PUSH: u8 = 77;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Hooks {
    Running,
    Missing,
    /// By `planr.hooks`, or by a `core.hooksPath` that turns all hooks off.
    Off,
}

/// Where hooks are, and where ours belong if they are to be files.
struct Layout {
    /// The folder that git uses now.
    active: PathBuf,
    /// The folder that it would use without git-planr.
    theirs: PathBuf,
    is_forwarded: bool,
    ours: PathBuf,
}

impl Layout {
    fn of(repo: &Repo) -> Self {
        let (own, chosen) = (own_folder(repo), users_hooks_path(repo));
        let resolved = |path: &String| match path.strip_prefix("~/").zip(std::env::home_dir()) {
            Some((rest, home)) => home.join(rest),
            None => repo.workdir().unwrap_or(repo.git_dir()).join(path),
        };
        let [active, theirs] =
            [&repo.config("core.hooksPath"), &chosen].map(|it| it.as_ref().map_or(own.clone(), resolved));
        let is_forwarded = chosen.is_some() || own.is_symlink() || (misfit(&own).is_some() && !uses_pre_commit(repo));
        Self { active, theirs, is_forwarded, ours: if is_forwarded { forward::folder(repo) } else { own } }
    }

    fn is_settled(&self, repo: &Repo) -> bool {
        let is_active =
            self.active == self.ours || dunce::canonicalize(&self.active).is_ok_and(|path| path == self.ours);
        is_active
            && HOOKS.iter().all(|hook| hook.is_in(&self.ours) || !(hook.carries_map || hook.fits_in(&self.ours)))
            && match self.is_forwarded {
                true => forward::is_complete(repo, &self.theirs),
                false => !lfs::is_waiting(repo, &self.ours),
            }
    }

    fn install(&self, repo: &Repo) -> Result<()> {
        if self.is_forwarded {
            forward::install(repo, &self.theirs)?;
            remove_blocks(&own_folder(repo))?;
        } else if forward::is_installed(repo) || lfs::is_waiting(repo, &self.ours) {
            remove_files(repo)?;
        }
        HOOKS.iter().filter(|hook| hook.fits_in(&self.ours)).try_for_each(|hook| hook.add_to(&self.ours))
    }
}

/// The name of a hook in `folder` that must carry the map, but cannot take our block.
fn misfit(folder: &Path) -> Option<&'static str> {
    HOOKS.iter().find(|hook| hook.carries_map && !hook.fits_in(folder)).map(|hook| hook.name)
}

/// `pre-commit install` refuses while `core.hooksPath` is set, which forwarding does.
fn uses_pre_commit(repo: &Repo) -> bool {
    repo.workdir().is_some_and(|top| top.join(".pre-commit-config.yaml").exists())
}

fn own_folder(repo: &Repo) -> PathBuf {
    repo.common_dir().join("hooks")
}

fn users_hooks_path(repo: &Repo) -> Option<String> {
    repo.config_values("core.hooksPath").into_iter().rfind(|path| !path.ends_with(forward::FOLDER))
}

fn are_off(repo: &Repo) -> bool {
    repo.config_flag("planr.hooks") == Some(false)
        || users_hooks_path(repo).is_some_and(|path| matches!(path.as_str(), "" | "/dev/null"))
}

/// It starts no process, and so takes for granted that git still reads hooks from config.
fn state(repo: &Repo) -> Hooks {
    match are_off(repo) {
        true => Hooks::Off,
        false if configured::is_installed(repo) || Layout::of(repo).is_settled(repo) => Hooks::Running,
        false => Hooks::Missing,
    }
}

fn remove_blocks(folder: &Path) -> Result<()> {
    HOOKS.iter().filter(|_| !folder.is_symlink()).try_for_each(|hook| hook.remove_from(folder))
}

fn files(repo: &Repo) -> Vec<PathBuf> {
    let blocks = HOOKS.iter().flat_map(|hook| hook.carriers(&own_folder(repo)));
    blocks.chain(forward::is_installed(repo).then(|| forward::folder(repo))).collect()
}

/// Ours may have been running Git LFS, which then needs its own hooks before the next push.
fn remove_files(repo: &Repo) -> Result<()> {
    forward::remove(repo, &own_folder(repo))?;
    remove_blocks(&own_folder(repo))?;
    if lfs::is_waiting(repo, &Layout::of(repo).theirs) { repo.install_lfs_hooks() } else { Ok(()) }
}

impl Store {
    pub fn hooks(&self) -> Result<Hooks> {
        let repo = self.repo.reopen()?;
        Ok(match state(&repo) {
            Hooks::Running if configured::is_installed(&repo) && !configured::is_supported()? => Hooks::Missing,
            state => state,
        })
    }

    pub fn are_hooks_off(&self) -> bool {
        are_off(&self.repo)
    }

    /// Leaves hooks that are in place as they are.
    pub fn install_hooks(&self) -> Result<()> {
        match state(&self.repo.reopen()?) {
            Hooks::Off => Ok(()),
            Hooks::Missing => self.reinstall_hooks(),
            Hooks::Running => self.lock("setup").and_then(|_lock| Ok(std::fs::write(self.hooked_stamp(), "")?)),
        }
    }

    /// Installs the hooks in the best way that this git allows.
    pub fn reinstall_hooks(&self) -> Result<()> {
        let _lock = self.lock("setup")?;
        let repo = self.repo.reopen()?;
        let layout = Layout::of(&repo);
        if lfs::is_kept_out(&repo, &layout) {
            std::fs::write(self.lfs_stamp(), "")?;
        }
        // Until this has worked, no other command tries it again.
        let _ = std::fs::remove_file(self.hooked_stamp());
        // What another program has installed in the forwarding folder runs only while git looks there.
        if configured::is_supported()? && forward::foreign(&repo).is_empty() {
            configured::install(&repo)?;
            if !files(&repo).is_empty() {
                remove_files(&repo)?;
            }
        } else {
            configured::remove(&repo)?;
            layout.install(&repo)?;
        }
        if state(&repo.reopen()?) == Hooks::Missing {
            if let Some(name) = misfit(&layout.ours).filter(|_| !layout.is_forwarded) {
                let wrap = format!("pre-commit install -t {name} && {}", command("doctor --fix"));
                let cause = format!("your {name} hook is no shell script; `{wrap}` runs it from one, beside ours");
                return Err(Error::bad_request(cause).hint_command(wrap));
            }
            let cause = format!("git takes its hooks from {}, which is not this clone's", layout.active.display());
            return Err(Error::bad_request(cause).hint_command("git config --show-origin --get-all core.hooksPath"));
        }
        Ok(std::fs::write(self.hooked_stamp(), "")?)
    }

    /// Puts the hooks back after a hook manager has replaced them, and brings what an earlier version set up to date.
    /// While all is well, it reads a few small files.
    pub fn restore_hooks(&self) -> Result<()> {
        // `doctor` tells of a setting that could not be renewed.
        let _ = self.renew_settings();
        if self.hooked_stamp().exists() && state(&self.repo) == Hooks::Missing { self.install_hooks() } else { Ok(()) }
    }

    /// The files and folders that [`Self::remove_hooks`] changes.
    pub fn hook_files(&self) -> Vec<PathBuf> {
        files(&self.repo)
    }

    /// The lines of config that it removes.
    pub fn hook_settings(&self) -> Vec<ConfigLine> {
        configured::present(&self.repo)
    }

    pub fn remove_hooks(&self) -> Result<()> {
        let _lock = self.lock("setup")?;
        let _ = std::fs::remove_file(self.hooked_stamp());
        let repo = self.repo.reopen()?;
        configured::remove(&repo)?;
        if files(&repo).is_empty() { Ok(()) } else { remove_files(&repo) }
    }

    fn hooked_stamp(&self) -> PathBuf {
        self.folder.join("hooked")
    }
}
