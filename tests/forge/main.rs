//! The forge client, against a real Gitea and a stand-in for GitHub.

#[path = "../support/mod.rs"]
mod support;

mod contract;
mod credentials;
mod gitea;
mod github;
mod github_checks;
mod github_rules;
mod harness;
mod http;
mod issues;
mod remotes;
#[cfg(unix)]
mod templates;

use git_planr::runner::forge::{Forge, Inspection, Merge, MergeMethod, Refusal};

use self::harness::{Checkout, REQUIRED_CHECK, RUNNER, TestForge, eventually};

/// A pull request into `main`, opened by [`RUNNER`].
struct Change {
    client: Forge,
    checkout: Checkout,
    number: u64,
    head: String,
}

impl Change {
    fn open(forge: &dyn TestForge, branch: &str, file: &str) -> Self {
        let (client, checkout) = (forge.client(RUNNER), Checkout::of(&forge.remote()));
        let head = checkout.push_branch(branch, file, branch);
        let number = client.open(branch, "main", "Greet", "In Italian").unwrap().number;
        Self { client, checkout, number, head }
    }

    fn passing(forge: &dyn TestForge, branch: &str, file: &str) -> Self {
        let change = Self::open(forge, branch, file);
        forge.set_status(&change.head, REQUIRED_CHECK, "success");
        change
    }

    fn inspect(&self) -> Inspection {
        self.client.inspect(self.number).unwrap()
    }

    /// Asks again for as long as the forge says to.
    fn merge_as(&self, client: &Forge, method: MergeMethod) -> Merge {
        eventually("the forge to decide", || {
            let outcome = client.merge(self.number, &self.head, method, "Greet in Italian", "Planr-Item: k1").unwrap();
            (outcome != Merge::Refused(Refusal::TryAgain)).then_some(outcome)
        })
    }

    fn merge(&self) -> Merge {
        self.merge_as(&self.client, MergeMethod::Squash)
    }

    #[track_caller]
    fn assert_lands(&self) {
        assert_eq!(self.merge(), Merge::Merged { commit: self.checkout.fetch_main() });
    }
}
