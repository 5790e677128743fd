//! Taking git-planr out of a clone.

use std::path::PathBuf;

use super::prelude::*;
use crate::error::quoted;
use crate::store::now;
use crate::workspace::{MIRROR_REFS, StateDirs};

/// Remove the map, the hooks and the settings from this clone; work that is nowhere else is saved to a file first
#[derive(Debug, Default, Args)]
pub struct Uninstall {
    /// Show what would be removed, and change nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Delete the map on the remote too
    #[arg(long)]
    pub remote: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Uninstalled {
    pub dry_run: bool,
    pub hooks: Vec<PathBuf>,
    /// Lines of git config.
    pub settings: Vec<String>,
    pub refs: Vec<String>,
    /// The cache, tokens and locks.
    pub folder: Option<PathBuf>,
    pub remote_refs: Vec<String>,
    /// A git bundle of the map, if it would otherwise be lost.
    pub backup: Option<PathBuf>,
    /// The command that brings the map back from it.
    pub restore: Option<String>,
    /// What may hold the user's own edits or code.
    pub kept: Vec<String>,
}

impl Operation for Uninstall {
    type Reply = Uninstalled;

    fn run(self, session: &Session) -> Result<Uninstalled> {
        let (store, repo) = (&session.store, session.store.repo());
        if session.setting().db.is_some() {
            let cause = format!("a map under --db is the folder {} and nothing else", repo.git_dir().display());
            return Err(Error::bad_request(format!("{cause}; delete that to remove it")));
        }
        if StateDirs::of(repo).is_ok_and(|state_dirs| state_dirs.runner_lock().is_shared()) {
            return Err(Error::new(Code::Locked, "a runner is at work in this clone; stop it first"));
        }
        let has_map = store.tip()?.is_some();
        // Only the remote's word of today shows that it has everything.
        let is_confirmed = match (self.dry_run, self.remote) {
            (true, _) => store.home().is_some(),
            (false, true) => store.pull().map(|_| true)?,
            (false, false) => has_map && store.pull().is_ok(),
        };
        let is_only_copy = store.tip()?.is_some() && (self.remote || !is_confirmed || store.has_unshared()?);
        let backup = is_only_copy.then(|| repo.common_dir().join(format!("planr-{}.bundle", now().millis())));
        let restore = |path: &PathBuf| {
            format!("git fetch {} '+refs/*:refs/*' && {}", quoted(&path.to_string_lossy()), command("init"))
        };
        let settings = store.settings()?;
        let remote_refs = if self.remote { store.remote_refs()? } else { Vec::new() };
        let reply = Uninstalled {
            dry_run: self.dry_run,
            hooks: store.hook_files(),
            settings: settings
                .iter()
                .chain(&store.hook_settings())
                .map(|(key, value)| format!("{key} = {value}"))
                .collect(),
            refs: [store.refs()?, repo.ref_names(&[MIRROR_REFS])?].concat(),
            folder: store.folder().exists().then(|| store.folder().to_owned()),
            remote_refs: remote_refs.into_iter().map(|it| it.name).collect(),
            restore: backup.as_ref().map(restore),
            backup,
            kept: kept(session)?,
        };
        if self.dry_run {
            return Ok(reply);
        }
        reply.backup.as_ref().map(|path| store.bundle(path)).transpose()?;
        if self.remote {
            // The map stays here then, and the bundle is of no use.
            store.delete_remote().inspect_err(|_| drop(reply.backup.as_ref().map(std::fs::remove_file)))?;
        }
        store.remove_hooks()?;
        settings.iter().try_for_each(|(key, value)| repo.remove_config(key, value))?;
        reply.refs.iter().try_for_each(|name| store.drop_ref(name))?;
        store.discard_cache();
        std::fs::remove_dir_all(store.folder())?;
        Ok(reply)
    }
}

fn kept(session: &Session) -> Result<Vec<String>> {
    let copies = session.checkout().filter(|top| top.join(".planr").exists()).map(|_| ".planr/".to_owned());
    let code = session.store.repo().ref_names(&["refs/heads/planr/", "refs/planr-saved"])?;
    Ok(copies.into_iter().chain(code).collect())
}
