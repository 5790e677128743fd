//! Fetches and pushes that leave the user's own fetches, tracking refs and hooks alone.

use std::rc::Rc;
use std::time::{Duration, Instant};

use super::gc::retrying;
use super::{Git, Oid, Repo};
use crate::error::{Code, Error, Result};

/// The time limits of a network call, and whether it may prompt.
#[derive(Debug, Clone, Copy)]
pub struct Network {
    /// How long the remote may be silent. A transfer takes as long as it needs.
    pub timeout: Duration,
    /// When a call ends even if bytes are flowing.
    pub deadline: Option<Instant>,
    /// Whether git and ssh may ask for a password.
    pub may_prompt: bool,
}

impl Default for Network {
    fn default() -> Self {
        Self { timeout: Duration::from_secs(30), deadline: None, may_prompt: false }
    }
}

/// A compare-and-swap of one ref on a remote.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RefUpdate {
    pub name: String,
    /// `None`: the ref must not exist.
    pub old: Option<Oid>,
    /// `None` deletes it.
    pub new: Option<Oid>,
}

/// What git said of a push. A ref that is not listed may still have moved, since an answer can get lost.
#[derive(Debug)]
pub struct Pushed {
    pub accepted: Vec<String>,
    pub cause: String,
}

/// Takes the place of the git program for fetches and pushes, so that a simulation can run them in its own process.
pub trait Transport {
    fn fetch(&self, repo: &Repo, refspecs: &[String]) -> Result<()>;
    fn push(&self, repo: &Repo, updates: &[RefUpdate], atomic: bool) -> Result<Pushed>;
}

impl Repo {
    /// Only the first call has an effect.
    pub fn use_transport(&self, transport: Rc<dyn Transport>) {
        self.transport.get_or_init(|| transport);
    }

    /// The git program, for a call that reaches a remote. Give a push `--progress`, or its upload counts as silence.
    pub fn networked(&self, network: Network) -> Git {
        let mut git = self.git().args(["-c", "core.fsync=committed,reference"]);
        git = git.idle_timeout(network.timeout, &self.common_dir().join("objects"));
        if let Some(deadline) = network.deadline {
            git = git.timeout(deadline.saturating_duration_since(Instant::now()));
        }
        if network.may_prompt {
            return git;
        }
        // An ssh that gets no password tries empty ones, which a host may answer with a ban.
        let has_own_ssh = self.config("core.sshCommand").is_some() || std::env::var_os("GIT_SSH").is_some();
        git.args((!has_own_ssh).then_some(["-c", "core.sshCommand=ssh -o BatchMode=yes"]).into_iter().flatten())
            .without_prompts()
    }

    /// Fetches by `refspecs` alone, and drops the local refs among them that the remote no longer has.
    pub fn fetch(&self, remote: &str, refspecs: &[String], network: Network) -> Result<()> {
        if let Some(transport) = self.transport.get() {
            return transport.fetch(self, refspecs);
        }
        let (began, was_gc_running) = (Instant::now(), self.is_gc_running());
        // A running gc would prune loose objects, so during one the fetch keeps its pack.
        let fetch = |again: bool| {
            let packing = (was_gc_running || again).then_some(["-c", "fetch.unpackLimit=1"]).into_iter().flatten();
            let git = fetching(self.networked(network).args(packing), remote).args(again.then_some("--refetch"));
            let git = git.args(["--refmap=", "--prune", "--no-filter"]);
            self.locking_all_refs(|| reached(remote, git.arg("--end-of-options").arg(remote).args(refspecs)))
        };
        // The fetch of a command that was killed may have left a lock, or may still be moving these refs.
        let targets: Vec<_> = refspecs.iter().filter_map(|it| Some(it.split_once(':')?.1.replace('*', ""))).collect();
        let tips = || targets.iter().map(|name| self.read_ref(name).ok()).collect::<Vec<_>>();
        let (before, tables) = (tips(), self.tables());
        let met_a_fetch = || targets.iter().any(|name| self.wait_for_locks_in_dir_of(name)) || tips() != before;
        let met_gc = || was_gc_running || self.is_gc_running();
        let met_a_writer = || self.wait_for_packed_refs_lock() || self.tables() != tables;
        let may_be_transient = || began.elapsed() < network.timeout && (met_a_fetch() || met_gc() || met_a_writer());
        retrying(|| fetch(false), may_be_transient)?;

        // A gc that started meanwhile has read the refs without these objects.
        let brought: Vec<_> = tips().into_iter().filter(|tip| !before.contains(tip)).flatten().flatten().collect();
        let is_at_risk = |tip: &Oid| self.is_gc_running() || !self.has_object(*tip);
        if !was_gc_running && brought.iter().any(is_at_risk) { retrying(|| fetch(true), || true) } else { Ok(()) }
    }

    /// Whether objects may be missing on purpose, as in a `blob:none` clone.
    pub fn is_partial(&self, remote: &str) -> bool {
        self.config_flag(&format!("remote.{remote}.promisor")) == Some(true)
    }

    /// Brings those of `objects` that a partial clone left out, in one call.
    pub fn fetch_missing(&self, remote: &str, objects: &[Oid], network: Network) -> Result<()> {
        let wanted: String = self.lacking(objects.iter().copied()).iter().map(|id| format!("{id}\n")).collect();
        if wanted.is_empty() {
            return Ok(());
        }
        // Told what we have, the remote would take the blobs of our commits for granted.
        let no_negotiation = ["-c", "fetch.negotiationAlgorithm=noop"];
        let git =
            fetching(self.networked(network).args(no_negotiation), remote).args(["--filter=blob:none", "--stdin"]);
        reached(remote, git.arg("--end-of-options").arg(remote).input(wanted))
    }

    /// Pushes to a URL, so that git moves no tracking ref under a fetch of the user's.
    pub fn push(&self, url: &str, updates: &[RefUpdate], atomic: bool, network: Network) -> Result<Pushed> {
        if let Some(transport) = self.transport.get() {
            return transport.push(self, updates, atomic);
        }
        let hex = |id: Option<Oid>| id.map(|id| id.to_string()).unwrap_or_default();
        // Git 2.56 still moves them if just one remote has this URL, so it is shown a second.
        let git = self.networked(network).args(["-c", &format!("remote.planr-push.url={url}")]);
        let git = git.args(["push", "--porcelain", "--progress", "--no-verify", "--no-follow-tags"]);
        let git = git.args(["--recurse-submodules=no", "--no-signed"]).args(atomic.then_some("--atomic"));
        let git = git.args(updates.iter().map(|it| format!("--force-with-lease={}:{}", it.name, hex(it.old))));
        let git = git.arg("--end-of-options").arg(url);
        let output = git.args(updates.iter().map(|it| format!("{}:{}", hex(it.new), it.name))).output()?;

        let (mut accepted, mut refusals) = (Vec::new(), Vec::new());
        for line in output.text().lines() {
            let [flag, refspec, summary] = line.splitn(3, '\t').collect::<Vec<_>>()[..] else { continue };
            let name = refspec.rsplit(':').next().unwrap_or_default().to_owned();
            if flag == "!" { refusals.push(format!("{name} {summary}")) } else { accepted.push(name) }
        }
        refusals.push(output.cause());
        Ok(Pushed { accepted, cause: refusals.join("; ") })
    }
}

fn reached(remote: &str, git: Git) -> Result<()> {
    let failure = match git.output() {
        Ok(output) if output.succeeded() => return Ok(()),
        Ok(output) => Error::new(Code::Unreachable, output.cause()),
        Err(error) => error,
    };
    let hint = format!("git ls-remote {}", crate::error::quoted(remote));
    Err(failure.during(format!("cannot reach {remote}")).hint_command(hint))
}

fn fetching(git: Git, remote: &str) -> Git {
    let settings = ["fetch.pruneTags=false".to_owned(), format!("remote.{remote}.pruneTags=false")];
    let git = git.args(settings.iter().flat_map(|setting| ["-c", setting]));
    let git = git.args(["fetch", "--quiet", "--no-write-fetch-head", "--no-tags", "--no-recurse-submodules"]);
    // The remote then tells how it is getting on, while it has nothing to send yet.
    git.args(["--progress", "--no-auto-gc", "--no-write-commit-graph"])
}
