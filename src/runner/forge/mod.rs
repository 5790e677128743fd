//! Pull requests on GitHub, GitHub Enterprise, Gitea and Forgejo. Knows nothing of the map.
//!
//! [`Forge`] holds the rules that every host shares; `github` and `gitea` hold what differs.

mod address;
mod checks;
mod error;
mod gitea;
mod github;
mod host;
mod http;
mod issues;
mod merge;
mod preflight;
mod pull;
mod reviews;
mod settings;
mod token;
mod transport;
mod wire;

use std::sync::OnceLock;

use serde_json::json;
use ureq::http::Method;

use self::address::{Address, Kind};
pub use self::error::{Error, Result};
use self::host::Host;
use self::http::Api;
pub use self::merge::{Merge, MergeMethod, Refusal};
pub use self::preflight::Limits;
pub use self::pull::{
    Approval, Block, CheckRun, Checks, FailedCheck, Inspection, Mergeability, Place, Pull, Remark, Removal,
    ReviewState, State,
};
use self::reviews::Writers;
pub use self::settings::Settings;

/// One repository on a forge. Calls block, and one value can serve many threads.
pub struct Forge {
    api: Api,
    host: Box<dyn Host>,
    limits: OnceLock<Limits>,
}

impl Forge {
    /// Works out the host and finds a token for it, without a request.
    pub fn new(settings: Settings) -> Result<Self> {
        let settings = Settings { remote_url: address::resolve(&settings), ..settings };
        let address = Address::locate(&settings)?;
        let host: Box<dyn Host> = match address.kind {
            Kind::GitHub => Box::new(github::GitHub::default()),
            Kind::Gitea => Box::new(gitea::Gitea),
        };
        Ok(Self { api: Api::new(address, settings)?, host, limits: OnceLock::new() })
    }

    /// Returns the open pull request from `branch` into `target`, opening one if there is none.
    pub fn open(&self, branch: &str, target: &str, title: &str, body: &str) -> Result<Pull> {
        let existing = || -> Result<Option<wire::Pull>> {
            let pulls = self.host.open_pulls_near(&self.api, branch)?;
            Ok(pulls.into_iter().find(|pull| pull.comes_from(branch) && pull.base.name == target))
        };
        let request = json!({ "head": branch, "base": target, "title": title, "body": body });
        let pull = match existing()? {
            Some(pull) => pull,
            None => match self.api.send(Method::POST, "/pulls", &request) {
                Ok(reply) => reply.json()?,
                // Someone else may have opened it since we looked.
                Err(error @ Error::Rejected { status: 409 | 422, .. }) => existing()?.ok_or(error)?,
                Err(error) => return Err(error),
            },
        };
        Ok(Pull { number: pull.number, url: pull.html_url })
    }

    /// Reads where a pull request stands. Of one that has ended, it reads only the state, head and target.
    pub fn inspect(&self, number: u64) -> Result<Inspection> {
        let pull = self.pull(number)?;
        let mut inspection = Inspection::of(&pull, self.state(&pull)?);
        if inspection.state != State::Open {
            return Ok(inspection);
        }
        let rules = self.host.rules(&self.api, &pull.base.name)?;
        if !rules.checks.is_empty() {
            inspection.checks = checks::judge(&rules.checks, &self.host.reports(&self.api, &pull.head.sha)?);
        }
        inspection.mergeability = self.host.mergeability(&self.api, &pull, &rules)?;

        let mut writers = Writers::new(|login| self.host.may_write(&self.api, login));
        let reviews: Vec<wire::Review> = self.api.list(&format!("/pulls/{number}/reviews"))?;
        inspection.approval = reviews::approval(&reviews, rules.approvals, &mut writers)?;
        if rules.has_queue {
            inspection.place = github::queue::place(&self.api, &pull, &rules)?;
        }
        let is_unexplained = inspection.checks == Checks::Passed && inspection.approval == Approval::Enough;
        if pull.is_blocked() && is_unexplained && inspection.place != Place::Inside {
            github::blocks::explain(&self.api, &pull, &rules, &mut inspection)?;
        }
        let comments = self.host.comments(&self.api, number, &reviews)?;
        inspection.remarks = reviews::remarks(&reviews, &comments, &mut writers)?;
        inspection.unheard = writers.outsiders();
        Ok(inspection)
    }

    /// What a failed check printed or noted, where the host has that. It is not masked, but for our own token.
    pub fn output(&self, check: &FailedCheck) -> Result<String> {
        check.run.map_or(Ok(String::new()), |run| Ok(self.api.scrub(&self.host.output(&self.api, run)?)))
    }

    /// Changes a pull request's description, unless `edit` leaves it as it is.
    pub fn edit_description(&self, number: u64, edit: impl FnOnce(&str) -> String) -> Result<()> {
        let old = self.pull(number)?.body.unwrap_or_default();
        let new = edit(&old);
        if new != old {
            self.api.send(Method::PATCH, &format!("/pulls/{number}"), &json!({ "body": new }))?;
        }
        Ok(())
    }

    /// Closes a pull request without merging it. One that has already ended stays as it is.
    pub fn close(&self, number: u64) -> Result<()> {
        if self.pull(number)?.is_open() {
            self.api.send(Method::PATCH, &format!("/pulls/{number}"), &json!({ "state": "closed" }))?;
        }
        Ok(())
    }

    /// Whether an open pull request has `branch` as its head or its base, so that deleting it would close one.
    pub fn branch_is_needed(&self, branch: &str) -> Result<bool> {
        let pulls = self.host.open_pulls_near(&self.api, branch)?;
        Ok(pulls.iter().any(|pull| pull.comes_from(branch) || pull.base.name == branch))
    }

    fn state(&self, pull: &wire::Pull) -> Result<State> {
        if !pull.merged {
            return Ok(if pull.is_open() { State::Open } else { State::Closed });
        }
        let commit = self.host.merge_commit(&self.api, pull)?;
        commit.map(|commit| State::Merged { commit }).ok_or_else(|| Error::Unreachable {
            host: self.api.host(),
            reason: format!("it has yet to name the commit that pull request {} was merged as", pull.number),
        })
    }

    fn pull(&self, number: u64) -> Result<wire::Pull> {
        self.api.get(&format!("/pulls/{number}"))
    }
}
