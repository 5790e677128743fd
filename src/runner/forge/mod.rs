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
mod merge;
mod pull;
mod reviews;
mod settings;
mod token;
mod transport;
mod wire;

use serde_json::json;
use ureq::http::Method;

use self::address::{Address, Kind};
pub use self::error::{Error, Result};
use self::host::Host;
use self::http::Api;
pub use self::merge::{Merge, MergeMethod, Refusal};
pub use self::pull::{Approval, Checks, FailedCheck, Inspection, Mergeability, Pull, Remark, ReviewState, State};
use self::reviews::Writers;
pub use self::settings::Settings;

/// One repository on a forge. Calls block, and one value can serve many threads.
pub struct Forge {
    api: Api,
    host: &'static dyn Host,
}

impl Forge {
    /// Works out the host and finds a token for it, without a request.
    pub fn new(settings: Settings) -> Result<Self> {
        let address = Address::locate(&settings)?;
        let host: &dyn Host = match address.kind {
            Kind::GitHub => &github::GitHub,
            Kind::Gitea => &gitea::Gitea,
        };
        Ok(Self { api: Api::new(address, settings)?, host })
    }

    /// Makes sure that the token works, and that its owner may land on `target` by `method`.
    pub fn preflight(&self, target: &str, method: MergeMethod) -> Result<()> {
        let repository: wire::Repository = self.api.get("")?;
        if repository.archived {
            return Err(Error::CannotLand("the repository is archived".into()));
        }
        // For an app's token GitHub reports no right at all, not even to read, which tells nothing.
        if repository.permissions.as_ref().is_some_and(|may| may.pull && !may.push) {
            return Err(Error::CannotLand("the token may read the repository but not push to it".into()));
        }
        if repository.has_pull_requests == Some(false) {
            return Err(Error::CannotLand("the repository has pull requests turned off".into()));
        }
        let rules = self.host.rules(&self.api, target)?;
        if let Some(obstacle) = rules.obstacle {
            return Err(Error::CannotLand(format!("{target} {obstacle}")));
        }
        let allowed: Vec<_> = (MergeMethod::ALL.into_iter())
            .filter(|method| repository.allows(*method) && !rules.banned_methods.contains(method))
            .collect();
        if allowed.contains(&method) { Ok(()) } else { Err(Error::MethodNotAllowed { method, allowed }) }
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
        let mut inspection = Inspection::of(&pull)?;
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
        // GitHub shows its older kind of review rule to administrators only, but tells everyone that it blocks.
        if pull.is_blocked() && inspection.checks == Checks::Passed && inspection.approval == Approval::Enough {
            inspection.approval = Approval::Missing;
        }
        let comments = self.host.comments(&self.api, number, &reviews)?;
        inspection.remarks = reviews::remarks(&reviews, &comments, &mut writers)?;
        inspection.unheard = writers.outsiders();
        Ok(inspection)
    }

    /// Closes a pull request without merging it. One that has already ended stays as it is.
    pub fn close(&self, number: u64) -> Result<()> {
        if self.pull(number)?.state()? == State::Open {
            self.api.send(Method::PATCH, &format!("/pulls/{number}"), &json!({ "state": "closed" }))?;
        }
        Ok(())
    }

    /// Whether an open pull request has `branch` as its head or its base, so that deleting it would close one.
    pub fn branch_is_needed(&self, branch: &str) -> Result<bool> {
        let pulls = self.host.open_pulls_near(&self.api, branch)?;
        Ok(pulls.iter().any(|pull| pull.comes_from(branch) || pull.base.name == branch))
    }

    fn pull(&self, number: u64) -> Result<wire::Pull> {
        self.api.get(&format!("/pulls/{number}"))
    }
}
