//! Taking a secret out of the map, here and on the remote.

use super::input::{Intent, Mode};
use super::prelude::*;
use crate::model::record::{Area, RecordPath};
use crate::model::secret::Secrets;
use crate::store::scrub_working_copies;
use crate::workspace::PooledCheckout;

#[derive(Debug)]
pub struct Redact {
    pub text: String,
    pub intent: Intent,
}

/// A file that holds the text. No title is given, since that may be where it is.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Holder {
    pub path: String,
    pub kind: Option<String>,
    pub area: Option<Area>,
    pub key: Option<Key>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Redacted {
    pub mode: Mode,
    pub records: Vec<Holder>,
    pub remote: Option<String>,
    /// A clone's own refs that a mirror push left on the remote. They are deleted there, whatever they hold.
    pub remote_refs: Vec<String>,
    /// The remote may still have the text, until a sync gets through.
    pub pending: bool,
}

impl Operation for Redact {
    type Reply = Redacted;

    fn run(self, session: &Session) -> Result<Redacted> {
        let (mode, mut secrets, store) = (self.intent.mode()?, Secrets::of(&self.text)?, &session.store);
        session.require_map()?;
        let unreached = (!store.is_local()).then(|| store.pull().err()).flatten();
        let paths = match mode {
            Mode::Preview => store.find_secrets(&mut secrets)?,
            Mode::Apply => store.redact(session.worker(), &mut secrets)?,
        };
        let is_published = store.is_shared();
        let (mut trouble, mut remote_refs) = (unreached, Vec::new());
        if mode == Mode::Apply {
            // A log may hold a text that no record does.
            if paths.is_empty() {
                store.scrub_files(&secrets)?;
                store.remember_mirrored_refs()?;
            }
            // With `--db`, the store does not know this checkout.
            session.checkout().map(|checkout| scrub_working_copies(checkout, &secrets)).transpose()?;
            trouble = trouble.or_else(|| (is_published && store.is_forgetting()).then(|| store.publish().err())?);
            tell_of_branches(session, &secrets)?;
            if !paths.is_empty() {
                remove_pooled_checkouts(session);
            }
        }
        if store.home().is_some() && trouble.is_none() {
            let mirrored = match mode {
                Mode::Preview => store.mirrored_refs(),
                Mode::Apply => store.remove_mirrored_refs(),
            };
            (remote_refs, trouble) = mirrored.map_or_else(|error| (Vec::new(), Some(error)), |names| (names, None));
        }
        trouble.inspect(|error| session.notice(error.to_string()));
        let pending = store.is_forgetting() || (store.is_shared() && store.may_have_mirrored_refs());
        if paths.is_empty() && remote_refs.is_empty() && !pending {
            return Err(Error::not_found("no record of the map holds that text"));
        }
        let holder = |path: String| {
            let parsed = RecordPath::parse(&path);
            let (area, key) = parsed.as_ref().map(|it| (it.subject.area, it.subject.key)).unzip();
            Holder { kind: parsed.map(|it| it.kind), area, key, path }
        };
        Ok(Redacted {
            mode,
            records: paths.into_iter().map(holder).collect(),
            remote: is_published
                .then(|| store.home().map_or_else(|| store.repo().home_label(), |it| it.remote.clone())),
            remote_refs,
            pending,
        })
    }
}

/// The runner's checkouts hard-link the repository's objects, so they keep a redacted record through any `git gc`.
pub(super) fn remove_pooled_checkouts(session: &Session) {
    // The objects of a map under `--db` are in no checkout.
    let Some(state_dirs) = session.state_dirs().ok().filter(|_| session.setting().db.is_none()) else { return };
    let remove = |folder: &str| {
        let idle = PooledCheckout::idle(session.store.repo(), &state_dirs, folder)?;
        idle.map_or(Ok(false), |pooled| pooled.remove().map(|()| true))
    };
    for entry in state_dirs.worktrees().read_dir().into_iter().flatten().flatten() {
        let folder = entry.file_name().to_string_lossy().into_owned();
        if !(PooledCheckout::is_pooled(&folder) && remove(&folder) == Ok(true)) {
            session.notice(format!(
                "the runner's checkout {} may keep the old records among its git objects; `{}` removes it once its \
                 work has ended",
                entry.path().display(),
                command("clean")
            ));
        }
    }
}

/// The branch of a change is named after its item.
fn tell_of_branches(session: &Session, secrets: &Secrets) -> Result<()> {
    for name in session.code().map(|repo| repo.ref_names(&["refs/heads"])).transpose()?.unwrap_or_default() {
        let branch = name.trim_start_matches("refs/heads/");
        if secrets.rename(branch) != branch {
            let [old, new] = [branch, &secrets.rename(branch)].map(crate::error::quoted);
            session.notice(format!("a branch has an old id in its name; `git branch -m {old} {new}` renames it here"));
        }
    }
    Ok(())
}
