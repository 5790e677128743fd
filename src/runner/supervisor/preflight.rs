//! Before anything is spent: is there an agent, and will a change be able to land?

use std::sync::{Arc, mpsc};
use std::time::Instant;

use super::{Claims, Options, Runner, Timers, Vigil};
use crate::error::{Error, Result};
use crate::model::outcome::{Landing, RULES_FILE};
use crate::ops::Session;
use crate::ops::outcome::is_shared;
use crate::runner::RunnerConfig;
use crate::runner::agent::Role;
use crate::runner::process::Stop;
use crate::workspace::{Freshness, Target, rules_file};

impl<'a> Runner<'a> {
    pub fn prepare(session: &'a Session, options: Options, stop: &Stop, notice: &'a dyn Fn(&str)) -> Result<Self> {
        session.require_map()?;
        let (store, repo) = (&session.store, session.code_repo()?);
        let config = Arc::new(RunnerConfig::of(session)?);
        if store.home().is_some()
            && let Err(error) = store.pull()
            && is_shared(store)
        {
            return Err(error);
        }
        let was_shared = is_shared(store);
        let target = Target::find(repo, was_shared, Freshness::FetchNow)?;
        let mut runner = Self {
            store,
            repo,
            // A name of its own, so that its picks never pass for those of the person who started it.
            worker: format!("runner/{}", session.worker()),
            _presence: config.state_dirs.runner_lock().share()?,
            claims: Claims::new()?,
            config,
            options,
            stop: stop.child(),
            notice,
            noticed: Default::default(),
            was_shared,
            target: target.clone(),
            obstacle: None,
            forge: None,
            vigil: Vigil::start(),
            running: Default::default(),
            finished: Vec::new(),
            round: None,
            findings: None,
            aftermath: Default::default(),
            chores: Vec::new(),
            events: mpsc::channel(),
            timers: Timers { polled: Some(Instant::now()), fetched: Some(Instant::now()), ..Timers::default() },
            known: Default::default(),
            can_move: true,
        };
        runner.check_agents()?;
        runner.check_git()?;
        runner.connect(&target)?;
        runner.advise()?;
        Ok(runner)
    }

    fn roles(&self) -> &'static [Role] {
        match (self.options.with_agents, self.target.rules.review) {
            (false, _) => &[],
            (true, false) => &[Role::Maker],
            (true, true) => &[Role::Maker, Role::Reviewer],
        }
    }

    fn check_agents(&mut self) -> Result<()> {
        self.config.preflight(self.roles())?;
        for role in self.roles() {
            let agent = self.config.agent(*role)?;
            if self.target.rules.max_cost_usd.is_some() && agent.never_reports_cost() {
                self.warn(format!("{} reports no cost, so max_cost_usd cannot limit it.", agent.name()));
            }
        }
        Ok(())
    }

    fn check_git(&self) -> Result<()> {
        let ((version, said), oldest @ [major, minor]) = (crate::git::version()?, crate::git::OLDEST_FOR_LANDING);
        if version < oldest {
            return Err(Error::bad_request(format!(
                "the runner needs git {major}.{minor} or later, and this is {said}"
            )));
        }
        let identity = self.repo.git().args(["var", "GIT_COMMITTER_IDENT"]).output()?;
        if !identity.succeeded() {
            return Err(Error::bad_request("git does not know who you are, so it cannot commit")
                .hint_command("git config user.name \"$USER\" && git config user.email \"$USER@localhost\""));
        }
        if self.repo.signs_commits() {
            self.repo.commit_tree(self.repo.tree_of(self.target.tip)?, &[], "Try the signing key")?;
        }
        let Some(origin) = self.target.origin.as_ref().filter(|_| !is_shared(self.store)) else { return Ok(()) };
        // On a shared map the first claim proves the right to push. Here a dry run has to.
        origin.try_push(self.repo, self.target.tip)
    }

    /// Makes sure of the forge, the first time that the rules ask for one.
    pub(super) fn connect(&mut self, target: &Target) -> Result<()> {
        let Some(origin) = target.origin.as_ref().filter(|_| target.landing == Landing::PullRequest) else {
            self.forge = None;
            return Ok(());
        };
        if self.forge.is_none() {
            let forge = crate::runner::config::forge(self.repo, origin)?;
            forge.preflight(&target.branch, target.rules.merge_method)?;
            self.forge = Some(Arc::new(forge));
        }
        Ok(())
    }

    fn advise(&mut self) -> Result<()> {
        let Target { branch, tip, origin, rules, landing } = self.target.clone();
        let source = origin.map_or(branch.clone(), |origin| format!("{}/{branch}", origin.name));
        let in_force = rules_file(self.repo, tip)?.and_then(|file| self.repo.blob(file).ok());
        let written = self.config.checkout.as_ref().and_then(|top| std::fs::read(top.join(RULES_FILE)).ok());
        let text =
            |bytes: &Option<Vec<u8>>| bytes.as_deref().map(|bytes| String::from_utf8_lossy(bytes).replace('\r', ""));
        if written.is_some() && text(&written) != text(&in_force) {
            self.warn(format!("The rules come from {RULES_FILE} as committed on {source}, which differs from yours."));
        } else if rules.checks.is_empty() && landing != Landing::PullRequest && self.options.with_agents {
            self.warn(format!(
                "No checks are required, so nothing is tested. Add a [[check]] to {RULES_FILE} on {source}."
            ));
        }
        Ok(())
    }
}
