//! Having git run the pre-push and post-merge hooks, beside whatever hooks the user has.
//!
//! Where those are shell scripts in the clone's own `hooks` folder, each gets a block. Any other folder may be
//! tracked or shared with other repositories, and any other program cannot take a block, so those are forwarded to.

mod forward;
mod script;

use std::path::{Path, PathBuf};

use self::script::HOOKS;
use super::Store;
use crate::error::{Error, Result};
use crate::git::Repo;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Hooks {
    Running,
    Missing,
    /// By `planr.hooks`, `planr.share` or a `core.hooksPath` that turns all hooks off.
    Off,
}

/// Where hooks are, and where ours belong.
struct Layout {
    /// The folder that git uses now.
    active: PathBuf,
    /// The folder that it would use without git-planr.
    theirs: PathBuf,
    is_forwarded: bool,
    ours: PathBuf,
}

impl Layout {
    /// `None` if hooks are off.
    fn of(repo: &Repo) -> Option<Self> {
        let (own, paths) = (own_folder(repo), repo.config_values("core.hooksPath"));
        let chosen = paths.iter().rfind(|path| !path.ends_with(forward::FOLDER));
        let is_off = ["planr.hooks", "planr.share"].iter().any(|key| repo.config_flag(key) == Some(false));
        if is_off || chosen.is_some_and(|path| matches!(path.as_str(), "" | "/dev/null")) {
            return None;
        }
        let resolved = |path: &String| match path.strip_prefix("~/").zip(std::env::home_dir()) {
            Some((rest, home)) => home.join(rest),
            None => repo.workdir().unwrap_or(repo.git_dir()).join(path),
        };
        let [active, theirs] = [paths.last(), chosen].map(|path| path.map_or(own.clone(), resolved));
        let is_forwarded = chosen.is_some() || own.is_symlink() || !HOOKS.iter().all(|hook| hook.fits_in(&own));
        Some(Self { active, theirs, is_forwarded, ours: if is_forwarded { forward::folder(repo) } else { own } })
    }

    fn is_settled(&self, repo: &Repo) -> bool {
        let is_active =
            self.active == self.ours || dunce::canonicalize(&self.active).is_ok_and(|path| path == self.ours);
        is_active
            && HOOKS.iter().all(|hook| hook.is_in(&self.ours))
            && (!self.is_forwarded || forward::is_complete(repo, &self.theirs))
    }
}

fn own_folder(repo: &Repo) -> PathBuf {
    repo.common_dir().join("hooks")
}

fn state(repo: &Repo) -> Hooks {
    match Layout::of(repo) {
        None => Hooks::Off,
        Some(layout) if layout.is_settled(repo) => Hooks::Running,
        Some(_) => Hooks::Missing,
    }
}

fn remove_blocks(folder: &Path) -> Result<()> {
    HOOKS.iter().filter(|_| !folder.is_symlink()).try_for_each(|hook| hook.remove_from(folder))
}

impl Store {
    pub fn hooks(&self) -> Result<Hooks> {
        Ok(state(&self.repo.reopen()?))
    }

    pub fn install_hooks(&self) -> Result<()> {
        let _lock = self.lock("setup")?;
        let repo = self.repo.reopen()?;
        let Some(layout) = Layout::of(&repo) else { return Ok(()) };
        if !layout.is_settled(&repo) {
            // Until this has worked, no other command tries it again.
            let _ = std::fs::remove_file(self.hooked_stamp());
            if layout.is_forwarded {
                forward::install(&repo, &layout.theirs)?;
                remove_blocks(&own_folder(&repo))?;
            } else {
                forward::remove(&repo)?;
            }
            HOOKS.iter().filter(|hook| hook.fits_in(&layout.ours)).try_for_each(|hook| hook.add_to(&layout.ours))?;
            if self.hooks()? == Hooks::Missing {
                let cause = format!("git takes its hooks from {}, which is not this clone's", layout.active.display());
                return Err(Error::bad_request(cause).hint_command("git config --show-origin --get-all core.hooksPath"));
            }
        }
        Ok(std::fs::write(self.hooked_stamp(), "")?)
    }

    /// Puts the hooks back after a hook manager has replaced them. While they run, it reads a few small files.
    pub fn restore_hooks(&self) -> Result<()> {
        if self.hooked_stamp().exists() && state(&self.repo) == Hooks::Missing { self.install_hooks() } else { Ok(()) }
    }

    /// The files and folders that [`Self::remove_hooks`] changes.
    pub fn hook_files(&self) -> Vec<PathBuf> {
        let blocks = HOOKS.iter().flat_map(|hook| hook.carriers(&own_folder(&self.repo)));
        blocks.chain(forward::is_installed(&self.repo).then(|| forward::folder(&self.repo))).collect()
    }

    pub fn remove_hooks(&self) -> Result<()> {
        let _lock = self.lock("setup")?;
        let _ = std::fs::remove_file(self.hooked_stamp());
        forward::remove(&self.repo)?;
        remove_blocks(&own_folder(&self.repo))
    }

    fn hooked_stamp(&self) -> PathBuf {
        self.folder.join("hooked")
    }
}
