//! What all requests share, and the way from a request to a session.

use std::sync::Arc;

use super::map_watcher::MapWatcher;
use super::sign_in_keys::SignInKeys;
use crate::error::{Error, Result};
use crate::ops::token::Tokens;
use crate::ops::{Session, Setting};

pub type Routes = axum::Router<Arc<Context>>;
pub type Shared = axum::extract::State<Arc<Context>>;

pub struct Context {
    setting: Setting,
    pub tokens: Tokens,
    pub keys: SignInKeys,
    pub watcher: MapWatcher,
    /// Each `owner/name` that the repository answers to, the best first.
    pub names: Vec<String>,
}

impl Context {
    pub fn new(session: &Session) -> Result<Self> {
        let repo = session.code().unwrap_or(session.store.repo());
        let remote = repo.config("planr.remote").unwrap_or_else(|| "origin".to_owned());
        let remotes = repo.config(&format!("remote.{remote}.url")).as_deref().and_then(owner_and_name);
        let folder = repo.workdir().unwrap_or(repo.git_dir()).file_name().unwrap_or_default().to_string_lossy();
        Ok(Self {
            setting: session.setting().clone(),
            tokens: Tokens::of(&session.store),
            keys: SignInKeys::new(&session.store)?,
            watcher: MapWatcher::start(session.setting().clone()),
            names: remotes.into_iter().chain([format!("local/{folder}")]).collect(),
        })
    }

    /// Does `work` on a thread that may block, as `worker` or else as the person who started the server.
    pub async fn session<T: Send + 'static>(
        &self,
        worker: Option<String>,
        work: impl FnOnce(&Session) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let setting = Setting { worker: worker.or_else(|| self.setting.worker.clone()), ..self.setting.clone() };
        let task = tokio::task::spawn_blocking(move || work(&Session::open(&setting)?));
        task.await.map_err(|error| Error::internal(error.to_string()))?
    }
}

/// The last two parts of a remote's URL. A part that could be a host's credentials is no owner.
fn owner_and_name(url: &str) -> Option<String> {
    let url = url.trim_end_matches('/');
    let mut parts = url.strip_suffix(".git").unwrap_or(url).rsplit(['/', ':']);
    let (name, owner) = (parts.next()?, parts.next()?);
    let is_plain = |part: &str| !part.trim_matches('.').is_empty() && !part.contains(['@', '?', '#', '\\']);
    (is_plain(owner) && is_plain(name)).then(|| format!("{owner}/{name}"))
}

#[cfg(test)]
mod tests {
    use super::owner_and_name;

    #[test]
    fn names_come_from_any_kind_of_url_and_hold_no_password() {
        for url in ["https://me:pw@example.com/acme/greeter.git", "git@example.com:acme/greeter", "/srv/acme/greeter/"]
        {
            assert_eq!(owner_and_name(url).as_deref(), Some("acme/greeter"), "{url}");
        }
        for url in ["https://me:pw@example.com/greeter.git", "../greeter.git", "greeter"] {
            assert_eq!(owner_and_name(url), None, "{url}");
        }
    }
}
