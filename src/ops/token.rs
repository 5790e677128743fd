//! Tokens for the HTTP server. Each is a file of this clone, named by its hash; none is ever in the map.

use std::fs;
use std::path::PathBuf;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use sha2::{Digest, Sha256};

use super::prelude::*;
use super::{Role, input};
use crate::store::{Store, now, random_key};

const ID_CHARS: usize = 10;
/// The name of every sign-in's token.
const BROWSER: &str = "browser";
const SIGN_IN_SECONDS: u64 = 30 * 24 * 3600;

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Grant {
    /// The start of the token's hash.
    pub id: String,
    pub role: Role,
    pub name: Option<String>,
    pub created_at: Timestamp,
    pub expires_at: Option<Timestamp>,
}

impl Grant {
    /// How the map names it.
    pub fn label(&self) -> String {
        format!("the token {}", self.name.as_ref().unwrap_or(&self.id))
    }
}

#[derive(Serialize, Deserialize)]
struct Stored {
    #[serde(flatten)]
    grant: Grant,
    /// An earlier version kept sign-ins in cookies, which every other server on the host may have been sent.
    #[serde(default)]
    is_no_cookie: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Issued {
    /// Shown this once.
    pub token: String,
    #[serde(flatten)]
    pub grant: Grant,
}

#[derive(Debug, Clone)]
pub struct Tokens {
    folder: PathBuf,
}

/// 256 random bits that are safe in a URL and a header.
pub fn secret() -> Result<String> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).map_err(|error| Error::internal(format!("no random numbers: {error}")))?;
    Ok(format!("planr_{}", BASE64_URL_SAFE_NO_PAD.encode(bytes)))
}

pub fn hash(secret: &str) -> String {
    Sha256::digest(secret).iter().map(|byte| format!("{byte:02x}")).collect()
}

impl Tokens {
    pub fn of(store: &Store) -> Self {
        Self { folder: store.folder().join("tokens") }
    }

    pub fn sign_in(&self) -> Result<Issued> {
        self.issue(Role::Person, Some(BROWSER.to_owned()), Some(SIGN_IN_SECONDS))
    }

    fn issue(&self, role: Role, name: Option<String>, lifetime_seconds: Option<u64>) -> Result<Issued> {
        let (token, created_at) = (secret()?, now());
        let (hash, expires_at) = (hash(&token), lifetime_seconds.map(|seconds| created_at.plus_seconds(seconds)));
        let grant = Grant { id: hash[..ID_CHARS].to_owned(), role, name, created_at, expires_at };
        fs::create_dir_all(&self.folder)?;
        let stored = serde_json::to_string(&Stored { grant: grant.clone(), is_no_cookie: true })?;
        crate::whole_file::write_private(&self.folder.join(hash), &stored)?;
        Ok(Issued { token, grant })
    }

    /// What `token` allows, unless it is unknown, revoked or expired.
    pub fn check(&self, token: &str) -> Option<Grant> {
        live_grant(&self.folder.join(hash(token)))
    }

    /// A sign-in link works only while this is what it was when the link was made.
    pub fn link_generation(&self) -> Option<String> {
        fs::read_to_string(self.folder.join("links")).ok()
    }

    fn end_links(&self) -> Result<()> {
        fs::create_dir_all(&self.folder)?;
        Ok(crate::whole_file::write(&self.folder.join("links"), &random_key()?.to_string())?)
    }

    /// Where the worker names that `token` has used are kept. They go by its name, so that reissuing it loses none.
    fn workers(&self, token: &Grant) -> PathBuf {
        token
            .name
            .as_ref()
            .map_or_else(|| self.workers_by_id(token), |name| self.folder.join("workers").join(hash(name)))
    }

    /// An earlier version kept those of a named token here too.
    fn workers_by_id(&self, token: &Grant) -> PathBuf {
        self.folder.join("workers").join(&token.id)
    }

    /// Oldest first.
    fn all(&self) -> Vec<(PathBuf, Grant)> {
        let paths = self.folder.read_dir().into_iter().flatten().flatten().map(|file| file.path());
        let mut all: Vec<_> = paths.filter_map(|path| live_grant(&path).map(|grant| (path, grant))).collect();
        all.sort_by_key(|(_, grant)| grant.created_at);
        all
    }
}

impl Session {
    /// The token that an agent calls with. A person's sign-in does not count.
    pub fn agent_token(&self) -> Option<Grant> {
        self.token.borrow().clone().filter(|token| token.role != Role::Person)
    }

    /// Remembers that the caller's token has taken up work under the caller's name.
    pub(super) fn note_token_worker(&self) -> Result<()> {
        let Some(token) = self.agent_token() else { return Ok(()) };
        let folder = Tokens::of(&self.store).workers(&token);
        fs::create_dir_all(&folder)?;
        Ok(fs::write(folder.join(hash(self.worker())), "")?)
    }

    /// Whether `worker` is the caller. A token chooses a name with each request, so every name that it used counts.
    pub fn is_known_as(&self, worker: &str) -> bool {
        let has_used_it = |token: Grant| {
            let tokens = Tokens::of(&self.store);
            [tokens.workers(&token), tokens.workers_by_id(&token)].iter().any(|it| it.join(hash(worker)).exists())
        };
        worker == self.worker() || self.agent_token().is_some_and(has_used_it)
    }
}

fn live_grant(path: &std::path::Path) -> Option<Grant> {
    let Stored { grant, is_no_cookie } = serde_json::from_slice(&fs::read(path).ok()?).ok()?;
    let is_safe = is_no_cookie || grant.role != Role::Person;
    (is_safe && grant.expires_at.is_none_or(|end| now() < end)).then_some(grant)
}

/// Make a token for a script or an agent
#[derive(Debug, Args)]
pub struct NewToken {
    /// What it may do
    #[arg(long, value_parser = ["read", "write"], default_value = "read")]
    pub role: String,
    /// What it is for
    #[arg(long)]
    pub name: Option<String>,
}

impl Operation for NewToken {
    type Reply = Issued;

    fn run(self, session: &Session) -> Result<Issued> {
        session.require_map()?;
        let name = self.name.map(|name| input::line("name", &name)).transpose()?;
        Tokens::of(&session.store).issue(self.role.parse().map_err(Error::bad_request)?, name, None)
    }
}

/// List this clone's tokens and signed-in browsers
#[derive(Debug, Args)]
pub struct ListTokens {}

#[derive(Debug, Serialize, JsonSchema)]
pub struct TokenList {
    pub tokens: Vec<Grant>,
}

impl Operation for ListTokens {
    type Reply = TokenList;

    fn run(self, session: &Session) -> Result<TokenList> {
        Ok(TokenList { tokens: Tokens::of(&session.store).all().into_iter().map(|(_, grant)| grant).collect() })
    }
}

/// End a token or a browser's sign-in, at once. The sign-in links that were printed end with a sign-in
#[derive(Debug, Args)]
pub struct RevokeToken {
    /// Its id, its name, or the token itself
    pub token: String,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Revoked {
    pub revoked: Vec<Grant>,
}

impl Operation for RevokeToken {
    type Reply = Revoked;

    fn run(self, session: &Session) -> Result<Revoked> {
        let (tokens, hash) = (Tokens::of(&session.store), hash(&self.token));
        let mut named = tokens.all();
        named
            .retain(|(path, it)| it.id == self.token || it.name.as_ref() == Some(&self.token) || path.ends_with(&hash));
        if self.token == BROWSER || named.iter().any(|(_, grant)| grant.role == Role::Person) {
            // Otherwise whoever has the link would simply sign in again.
            tokens.end_links()?;
            session.notice(format!("the sign-in links have ended; `{}` prints a new one", command("serve")));
        } else if named.is_empty() {
            // What was typed may be a secret, so it is not repeated.
            return Err(Error::not_found("this clone has no such token").hint("token list"));
        }
        for (path, grant) in &named {
            fs::remove_file(path)?;
            // Most tokens have no such folder.
            let _ = fs::remove_dir_all(tokens.workers_by_id(grant));
        }
        Ok(Revoked { revoked: named.into_iter().map(|(_, grant)| grant).collect() })
    }
}
