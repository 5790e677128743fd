//! Naming the rule behind `blocked`, which is all that GitHub says of a pull request that fails any of them.

use serde::Deserialize;
use serde_json::json;

use super::{Node, Nodes, runs};
use crate::model::counted;
use crate::runner::forge::checks::CheckState;
use crate::runner::forge::error::if_visible;
use crate::runner::forge::host::Rules;
use crate::runner::forge::http::{Api, escape};
use crate::runner::forge::{Approval, Block, CheckRun, Checks, FailedCheck, Inspection, Result, wire};

const REVIEWS: &str = "query Reviews($id: ID!) {
  node(id: $id) { ... on PullRequest { reviewDecision reviewThreads(last: 100) { nodes { isResolved } } } }
}";

/// For a pull request that is blocked, though the checks and approvals that we know of are there.
pub fn explain(api: &Api, pull: &wire::Pull, rules: &Rules, inspection: &mut Inspection) -> Result<()> {
    let mut found = Findings { api, pull, unmet: Vec::new(), possible: rules.unverifiable.clone(), failed: Vec::new() };
    if let Some(Node { node }) = if_visible(api.query::<Node<Reviews>>(REVIEWS, json!({ "id": pull.node_id })))? {
        match node.review_decision.as_deref() {
            Some("REVIEW_REQUIRED") => inspection.approval = Approval::Missing,
            Some("CHANGES_REQUESTED") => inspection.approval = Approval::ChangesRequested,
            _ => {}
        }
        let open = node.review_threads.nodes.iter().flatten().filter(|thread| !thread.is_resolved).count();
        if rules.resolved_conversations && open > 0 {
            found.unmet.push(format!("{} to be resolved", counted(open, "conversation")));
        }
    } else if rules.resolved_conversations {
        found.possible.push("its conversations to be resolved".into());
    }
    if rules.signatures {
        found.signatures()?;
    }
    let is_for_a_person = !found.unmet.is_empty();
    found.workflows(&rules.workflows)?;
    rules.environments.iter().try_for_each(|environment| found.deployment(environment))?;

    if !found.failed.is_empty() {
        inspection.checks = Checks::Failed(found.failed);
        return Ok(());
    }
    let needs = match (&found.unmet[..], &found.possible[..]) {
        // What GitHub's queue does not take, it refuses in its own words.
        ([], _) if inspection.approval != Approval::Enough || rules.has_queue => return Ok(()),
        ([], []) => "something that the forge shows only on its page".into(),
        ([], possible) => possible.join(", or "),
        (unmet, _) => unmet.join(", and "),
    };
    let is_running = || Ok(runs::reports(api, &pull.head.sha)?.iter().any(|it| it.outcome == CheckState::Pending));
    let may_lift = !is_for_a_person && if_visible(is_running())? == Some(true);
    inspection.block = Some(Block { needs, may_lift });
    Ok(())
}

struct Findings<'a> {
    api: &'a Api,
    pull: &'a wire::Pull,
    /// Both follow the word "needs". These were seen to be missing.
    unmet: Vec<String>,
    /// These the branch requires, and the token cannot tell whether they are there.
    possible: Vec<String>,
    failed: Vec<FailedCheck>,
}

impl Findings<'_> {
    fn signatures(&mut self) -> Result<()> {
        let commits: Vec<Listed> = self.api.list(&format!("/pulls/{}/commits", self.pull.number))?;
        let fault = |it: Listed| Some((it.sha, it.commit.verification.filter(|it| !it.verified)?.reason));
        if let Some((commit, reason)) = commits.into_iter().find_map(fault) {
            self.unmet.push(format!("a verified signature on {commit:.8}, where GitHub says {reason}"));
        }
        Ok(())
    }

    fn workflows(&mut self, required: &[String]) -> Result<()> {
        if required.is_empty() {
            return Ok(());
        }
        let path = format!("/actions/runs?head_sha={}", self.pull.head.sha);
        let listed = if_visible(self.api.list_within(&path, |page: WorkflowRuns| page.workflow_runs))?;
        for workflow in required {
            let wanted = format!("the workflow {workflow} to pass");
            let Some(listed) = &listed else {
                self.possible.push(wanted);
                continue;
            };
            let is_it = |run: &&WorkflowRun| run.path.split('@').next().is_some_and(|path| path.ends_with(workflow));
            let latest = listed.iter().filter(is_it).max_by_key(|run| run.id);
            match latest.map(|run| (run, runs::state(run.conclusion.as_deref()))) {
                Some((_, CheckState::Passed)) => {}
                Some((run, CheckState::Failed)) => {
                    self.unmet.push(wanted);
                    self.failed_jobs(run.id)?;
                }
                _ => self.unmet.push(wanted),
            }
        }
        Ok(())
    }

    fn failed_jobs(&mut self, run: u64) -> Result<()> {
        let jobs = self.api.list_within(&format!("/actions/runs/{run}/jobs"), |page: Jobs| page.jobs)?;
        let failed = jobs.into_iter().filter(|job| runs::state(job.conclusion.as_deref()) == CheckState::Failed);
        self.failed.extend(failed.map(|job| FailedCheck {
            name: job.name,
            summary: job.conclusion.unwrap_or_default(),
            url: job.html_url,
            run: Some(CheckRun { id: job.id, is_job: true }),
        }));
        Ok(())
    }

    fn deployment(&mut self, environment: &str) -> Result<()> {
        let path = format!("/deployments?sha={}&environment={}", self.pull.head.sha, escape(environment));
        let has_succeeded = || {
            for deployment in self.api.list::<wire::Id>(&path)? {
                let statuses: Vec<Deployed> = self.api.list(&format!("/deployments/{}/statuses", deployment.id))?;
                if statuses.iter().any(|status| status.state == "success") {
                    return Ok(true);
                }
            }
            Ok(false)
        };
        let wanted = format!("a successful deployment to {environment}");
        match if_visible(has_succeeded())? {
            Some(true) => {}
            Some(false) => self.unmet.push(wanted),
            None => self.possible.push(wanted),
        }
        Ok(())
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Reviews {
    review_decision: Option<String>,
    review_threads: Nodes<Thread>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Thread {
    is_resolved: bool,
}

#[derive(Deserialize)]
struct Listed {
    sha: String,
    commit: Commit,
}

#[derive(Deserialize)]
struct Commit {
    verification: Option<Verification>,
}

#[derive(Deserialize)]
struct Verification {
    verified: bool,
    reason: String,
}

#[derive(Deserialize)]
struct WorkflowRuns {
    workflow_runs: Vec<WorkflowRun>,
}

#[derive(Deserialize)]
struct WorkflowRun {
    id: u64,
    path: String,
    conclusion: Option<String>,
}

#[derive(Deserialize)]
struct Jobs {
    jobs: Vec<Job>,
}

#[derive(Deserialize)]
struct Job {
    id: u64,
    name: String,
    conclusion: Option<String>,
    html_url: Option<String>,
}

#[derive(Deserialize)]
struct Deployed {
    state: String,
}
