//! The rules by which GitHub blocks a merge, and its merge queue, on the stand-in.

use git_planr::runner::forge::{Approval, Checks, Error, Forge, Merge, MergeMethod, Place, Refusal, State};
use serde_json::{Value, json};

use crate::Change;
use crate::harness::{Canned, GitHubStandIn, OWNER, Protection, REQUIRED_CHECK, RUNNER, TestForge, Verdict};

fn under(kind: &str, parameters: Value) -> (GitHubStandIn, Change) {
    let github = GitHubStandIn::start();
    github.model().rules.push(json!({ "type": kind, "parameters": parameters }));
    let change = Change::passing(&github, "planr/it", "it.txt");
    (github, change)
}

#[track_caller]
fn assert_needs(change: &Change, words: &str) {
    let pull = change.inspect();
    assert_eq!(pull.approval, Approval::Enough);
    assert!(pull.block.as_ref().is_some_and(|block| block.needs.contains(words)), "{pull:?}");
    assert!(matches!(change.merge(), Merge::Refused(Refusal::Blocked(_))));
}

#[test]
fn open_conversations_are_named_under_either_kind_of_rule() {
    let (github, mut change) = under("pull_request", json!({ "required_review_thread_resolution": true }));
    github.model().threads = vec![false, true, false];
    assert_needs(&change, "2 conversations to be resolved");
    github.model().rules.clear();
    github.model().protected_by.push("conversations");
    change.client = github.client(RUNNER);
    assert_needs(&change, "2 conversations to be resolved");
    github.model().threads = vec![true];
    change.assert_lands();
}

#[test]
fn a_required_workflow_is_waited_for_and_its_failure_is_a_failed_check() {
    let (github, change) = under("workflows", json!({ "workflows": [{ "path": ".github/workflows/lint.yml" }] }));
    assert_needs(&change, "the workflow .github/workflows/lint.yml to pass");
    let run = |conclusion: &str| {
        let run = json!({ "path": ".github/workflows/lint.yml@main", "conclusion": conclusion });
        github.model().append("/actions/runs", run)
    };
    let (failed, job) = (run("failure"), github.fail_job(&change.head, "lint", "unused variable"));
    let jobs = vec![json!({ "id": job, "name": "lint", "conclusion": "failure" })];
    github.model().lists.insert(format!("/actions/runs/{failed}/jobs"), jobs);
    let Checks::Failed(failed) = change.inspect().checks else { panic!("the workflow has failed") };
    assert!(change.client.output(&failed[0]).unwrap().contains("unused variable"));
    run("success");
    change.assert_lands();
}

#[test]
fn scanning_is_named_and_may_lift_while_it_runs() {
    let (github, change) = under("code_scanning", json!({ "code_scanning_tools": [{ "tool": "CodeQL" }] }));
    assert_needs(&change, "code scanning by CodeQL");
    assert!(!change.inspect().block.unwrap().may_lift);
    github.add_check_run(&change.head, "Analyze", 7, None);
    assert!(change.inspect().block.unwrap().may_lift);
}

#[test]
fn a_missing_deployment_is_named() {
    let (github, change) = under("required_deployments", json!({ "required_deployment_environments": ["staging"] }));
    github.model().denied.push("/deployments");
    assert_needs(&change, "a successful deployment to staging");
    github.model().denied.clear();
    github.model().append("/deployments", json!({}));
    github.model().append("/deployments/1/statuses", json!({ "state": "failure" }));
    assert_needs(&change, "a successful deployment to staging");
    github.model().append("/deployments/1/statuses", json!({ "state": "success" }));
    change.assert_lands();
}

#[test]
fn only_a_missing_approval_is_called_one() {
    let github = GitHubStandIn::start();
    let change = Change::passing(&github, "planr/it", "it.txt");
    github.model().protected_by.push("required_deployments");
    assert_needs(&change, "only on its page");
    github.protect(Protection { approvals: 1, ..Protection::default() });
    assert_eq!((change.inspect().approval, change.inspect().block), (Approval::Missing, None));
}

#[test]
fn required_signatures_are_known_before_any_work() {
    let (github, change) = under("required_signatures", json!({}));
    assert_needs(&change, &format!("a verified signature on {:.8}, where GitHub says unsigned", change.head));
    let preflight = |signs: &str, method| {
        let mut settings = github.settings(RUNNER);
        let config = [("GIT_CONFIG_COUNT", "1"), ("GIT_CONFIG_KEY_0", "commit.gpgSign"), ("GIT_CONFIG_VALUE_0", signs)];
        settings.environment.extend(config.map(|(name, value)| (name.into(), value.into())));
        Forge::new(settings).unwrap().preflight("main", method)
    };
    github.model().rebase_allowed = true;
    for _ in ["by a ruleset", "by the older protection"] {
        assert!(matches!(preflight("no", MergeMethod::Squash), Err(Error::CannotLand(why)) if why.contains("gpgSign")));
        assert!(matches!(preflight("yes", MergeMethod::Rebase), Err(Error::MethodNotAllowed { .. })));
        preflight("yes", MergeMethod::Squash).unwrap();
        github.model().rules.clear();
        github.model().protected_by.push("required_signatures");
    }
}

#[test]
fn a_bot_is_heard_while_it_blocks_the_merge() {
    let github = GitHubStandIn::start();
    let change = Change::passing(&github, "planr/it", "it.txt");
    github.review(1, "lint[bot]", Verdict::Comment, "A walkthrough", Some(("it.txt", "A nit")));
    github.review(1, "lint[bot]", Verdict::RequestChanges, "One fault", Some(("it.txt", "Misspelt")));
    let pull = change.inspect();
    let heard: Vec<_> = pull.remarks.iter().map(|remark| (&*remark.body, remark.is_bots)).collect();
    assert_eq!((heard, pull.approval), (vec![("One fault", true), ("Misspelt", true)], Approval::ChangesRequested));
    github.review(1, "lint[bot]", Verdict::Approve, "Fine", None);
    assert_eq!(change.inspect().remarks, []);
    change.assert_lands();
}

#[test]
fn a_branch_with_a_queue_is_merged_by_that_alone() {
    let github = GitHubStandIn::start();
    github.model().protected_by.push("merge_queue");
    github.forbid_squash();
    let change = Change::open(&github, "planr/it", "it.txt");
    change.client.preflight("main", MergeMethod::Squash).unwrap();
    assert_eq!(change.merge(), Merge::Refused(Refusal::ChecksPending));
    github.set_status(&change.head, REQUIRED_CHECK, "success");
    for client in [github.client(OWNER), github.client(RUNNER)] {
        assert_eq!(change.merge_as(&client, MergeMethod::Squash), Merge::Queued);
    }
    assert_eq!((change.inspect().place, github.model().queue.len()), (Place::Inside, 1));
    (0..2).for_each(|_| change.client.dequeue(1).unwrap());
    assert!(matches!(change.inspect().place, Place::Removed(removal) if removal.reason == "manual"));

    assert_eq!(change.merge(), Merge::Queued);
    github.model().merge_first_in_queue();
    assert_eq!(change.inspect().state, State::Merged { commit: change.checkout.fetch_main() });
    assert!(github.model().requests.iter().all(|(request, _)| !request.starts_with("PUT")));
}

#[test]
fn graphql_errors_are_told_apart() {
    let (github, change) = under("merge_queue", json!({}));
    change.inspect();
    let failure = |error: Value| {
        github.answer_once("POST /graphql", Canned::ok(json!({ "errors": [error] })));
        change.client.inspect(1).unwrap_err()
    };
    assert!(matches!(failure(json!({ "type": "RATE_LIMITED", "message": "Wait" })), Error::RateLimited { .. }));
    assert!(matches!(failure(json!({ "type": "FORBIDDEN", "message": "No" })), Error::Forbidden { .. }));
    assert!(failure(json!({ "message": "Something went wrong while executing your query." })).is_transient());
}

#[test]
fn a_merge_is_named_by_its_event_in_a_stated_version_of_the_api() {
    let github = GitHubStandIn::start();
    let change = Change::passing(&github, "planr/it", "it.txt");
    github.merge_by_hand(1);
    assert_eq!(github.model().detail(1).get("merge_commit_sha"), None);
    github.answer_once("GET /issues/1/events", Canned::ok(json!([])));
    assert!(change.client.inspect(1).unwrap_err().is_transient());
    assert_eq!(change.inspect().state, State::Merged { commit: change.checkout.fetch_main() });
    assert_eq!(Vec::from_iter(github.model().versions.clone()), ["2022-11-28"]);
}
