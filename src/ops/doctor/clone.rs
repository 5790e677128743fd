//! Checks of this machine and this clone.

use std::process::{Command, Stdio};

use super::{Check, Doctor};
use crate::ops::prelude::*;
use crate::ops::{hook, project};
use crate::store::{Hooks, Lfs, MAP_REF};

pub(super) fn git() -> Result<Check> {
    let (version, said) = crate::git::version()?;
    let [major, minor] = crate::git::OLDEST_FOR_LANDING;
    Ok(match version < crate::git::OLDEST_FOR_LANDING {
        true => Check::warning("git", format!("{said}; landing changes needs {major}.{minor} or later"), None),
        false => Check::good("git", said),
    })
}

pub(super) fn program() -> Check {
    match which::which("git-planr") {
        Ok(path) => Check::good("program", path.display().to_string()),
        Err(_) => {
            let own = std::env::current_exe().ok().filter(|path| path.file_stem().is_some_and(|it| it == "git-planr"));
            let folder = own.as_deref().and_then(|path| Some(crate::error::quoted(path.parent()?.to_str()?)));
            let hint = folder.map(|folder| format!("export PATH={folder}:\"$PATH\""));
            Check::problem("program", "git-planr is not on PATH, so git and its hooks cannot run it", hint)
        }
    }
}

pub(super) fn manual() -> Check {
    match Command::new("man").args(["-w", "git-planr"]).stdout(Stdio::null()).stderr(Stdio::null()).status() {
        Ok(status) if status.success() => Check::good("manual", "`git planr --help` opens it"),
        Ok(_) => Check::warning("manual", "not installed, so `git planr --help` fails", command("man --install")),
        Err(_) => Check::good("manual", format!("there is no man here; use `{}`", command("help"))),
    }
}

impl Doctor {
    pub(super) fn refs(&self, session: &Session) -> Result<Check> {
        let (store, broken) = (&session.store, session.store.broken_refs());
        if broken.is_empty() {
            return Ok(Check::good("refs", "all can be read"));
        }
        let mut fault = format!("damaged: {}", broken.join(", "));
        if broken.iter().any(|name| name == MAP_REF) {
            if store.home().is_none() {
                let advice = format!("{fault}; point it at the map's latest commit, which git lists as dangling");
                return Ok(Check::problem("refs", advice, "git fsck --no-reflogs".to_owned()));
            }
            fault += "; the remote's map takes its place, and `git fsck` lists the commits of any unshared writes";
        }
        self.mendable("refs", fault, || broken.iter().try_for_each(|name| store.drop_ref(name)))
    }

    pub(super) fn map(&self, session: &Session) -> Result<Check> {
        if session.store.tip()?.is_none() {
            project::ensure_no_map_elsewhere(session)?;
            return Ok(Check::problem("map", "this repository has no map yet", command("init")));
        }
        if self.fix {
            session.store.discard_cache();
        }
        let counts = session.store.read(|map| map.counts(None))?;
        Ok(Check::good("map", format!("items: {}, of which settled: {}", counts.total, counts.settled)))
    }

    pub(super) fn settings(&self, session: &Session) -> Result<Check> {
        let missing = session.store.missing_settings()?;
        if missing.is_empty() {
            let fetch = if session.store.home().is_some() { "fetch and pull bring the map, and " } else { "" };
            return Ok(Check::good("config", format!("{fetch}notes follow an amend or a rebase")));
        }
        let lines: Vec<_> = missing.iter().map(|(key, value)| format!("{key} = {value}")).collect();
        self.mendable("config", format!("missing: {}", lines.join(", ")), || session.store.add_settings())
    }

    pub(super) fn hooks(&self, session: &Session) -> Result<Check> {
        match session.store.hooks()? {
            Hooks::Running => {
                // A newer git may have a better way to run them.
                if self.fix {
                    session.store.reinstall_hooks()?;
                }
                let is_local = session.store.is_local();
                Ok(Check::good("hooks", if is_local { "in place" } else { "pre-push and post-merge carry the map" }))
            }
            Hooks::Off => Ok(Check::good("hooks", "turned off, so `git push` does not carry the map")),
            Hooks::Missing => {
                self.mendable("hooks", "not in place to carry the map".to_owned(), || session.store.reinstall_hooks())
            }
        }
    }

    /// `None` where Git LFS has no content.
    pub(super) fn lfs(&self, session: &Session) -> Option<Check> {
        let state = session.store.lfs().ok().filter(|state| *state != Lfs::Unused)?;
        Some(Check::of("lfs", || match state {
            Lfs::Behind => {
                let remote = hook::code_remote(session);
                let fault = format!("our pre-push hook kept Git LFS from uploading, so {remote} may lack content");
                self.mendable("lfs", fault, || session.store.catch_up_lfs(&remote, &[]))
            }
            Lfs::NotRun => {
                let remark = "no pre-push hook is seen to run Git LFS, and without one a push uploads no content";
                Ok(Check::warning("lfs", remark, "git lfs update --manual".to_owned()))
            }
            _ => Ok(Check::good("lfs", "a push uploads its content")),
        }))
    }
}
