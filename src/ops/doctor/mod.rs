//! Looking over a clone's setup, and mending it.

mod clients;
mod clone;
mod records;
mod remote;

pub(super) use self::records::{altered_records, lost_records};
use super::clients::Clients;
use super::prelude::*;

/// Check this clone's map, hooks and remote, and say what to do about each fault
#[derive(Debug, Default, Args)]
pub struct Doctor {
    /// Also check that this coding agent has the map's MCP server
    #[arg(long, value_parser = Clients::parser())]
    pub client: Option<Clients>,
    /// Mend what can be mended in this clone, and build the cache anew
    #[arg(long)]
    pub fix: bool,
}

crate::model::words! {
    Health { Good = "ok", Fixed = "fixed", Warning = "warning", Problem = "problem" }
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Check {
    pub name: &'static str,
    pub status: Health,
    pub message: String,
    /// The command that helps.
    pub hint: Option<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Diagnosis {
    /// No check found a problem. There may be warnings.
    pub ok: bool,
    pub checks: Vec<Check>,
}

impl Check {
    fn good(name: &'static str, message: impl Into<String>) -> Self {
        Self { name, status: Health::Good, message: message.into(), hint: None }
    }

    fn warning(name: &'static str, message: impl Into<String>, hint: impl Into<Option<String>>) -> Self {
        Self { name, status: Health::Warning, message: message.into(), hint: hint.into() }
    }

    fn problem(name: &'static str, message: impl Into<String>, hint: impl Into<Option<String>>) -> Self {
        Self { status: Health::Problem, ..Self::warning(name, message, hint) }
    }

    /// A check that cannot be made has found a problem too.
    fn of(name: &'static str, check: impl FnOnce() -> Result<Self>) -> Self {
        check().unwrap_or_else(|error| Self::problem(name, error.message, error.hint))
    }
}

impl Doctor {
    /// A problem that `mend` ends.
    fn mendable(&self, name: &'static str, fault: String, mend: impl FnOnce() -> Result<()>) -> Result<Check> {
        if !self.fix {
            return Ok(Check::problem(name, fault, command("doctor --fix")));
        }
        mend().map(|()| Check { status: Health::Fixed, ..Check::good(name, fault) })
    }
}

impl Operation for Doctor {
    type Reply = Diagnosis;

    fn run(self, session: &Session) -> Result<Diagnosis> {
        let mut checks = vec![Check::of("git", clone::git), clone::program(), clone::manual()];
        checks.push(Check::of("refs", || self.refs(session)));
        if session.store.broken_refs().is_empty() {
            checks.extend(self.losses(session));
            checks.extend(remote::checks(session));
            checks.push(Check::of("map", || self.map(session)));
        }
        if session.store.tip().is_ok_and(|tip| tip.is_some()) {
            checks.extend(self.alterations(session));
            checks.extend(records::set_aside_and_races(session).unwrap_or_default());
            if session.setting().db.is_none() {
                checks.push(Check::of("config", || self.settings(session)));
                checks.push(Check::of("hooks", || self.hooks(session)));
                checks.extend(self.lfs(session));
            }
        }
        for client in self.client.into_iter().flat_map(Clients::each) {
            checks.push(Check::of(client.word(), || self.check_client(session, client)));
        }
        Ok(Diagnosis { ok: checks.iter().all(|check| check.status != Health::Problem), checks })
    }
}
