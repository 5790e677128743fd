//! What GitHub's checks say, and what a token may read of them, on the stand-in.

use git_planr::runner::forge::{Checks, Error, Forge, Limits, Merge, MergeMethod, Refusal, Settings};
use serde_json::json;

use crate::Change;
use crate::harness::{Canned, GitHubStandIn, REQUIRED_CHECK, RUNNER, TestForge};

fn output(change: &Change) -> Result<String, Error> {
    let Checks::Failed(failed) = change.inspect().checks else { panic!("no check has failed") };
    change.client.output(&failed[0])
}

#[test]
fn a_jobs_log_comes_from_another_server_which_gets_no_token() {
    let github = GitHubStandIn::start();
    let change = Change::open(&github, "planr/it", "it.txt");
    let printed = format!("{}greets FAILED with {}", "Compiling\n".repeat(100_000), github.token(RUNNER));
    github.fail_job(&change.head, REQUIRED_CHECK, &printed);
    let end = output(&change).unwrap();
    assert!(end.ends_with("Compiling\ngreets FAILED with ***\n##[error]Process completed with exit code 1."), "{end}");
    assert!(end.len() < 100_000);
    let downloads = github.model().downloads.clone();
    assert!(downloads.len() == 1 && !downloads[0].contains("authorization") && !downloads[0].contains("token-of"));
}

#[test]
fn annotations_stand_in_for_a_log_that_is_out_of_reach() {
    let github = GitHubStandIn::start();
    let change = Change::open(&github, "planr/it", "it.txt");
    let job = github.fail_job(&change.head, REQUIRED_CHECK, "greets FAILED");
    let warning = json!({ "path": "it.txt", "start_line": 1, "annotation_level": "warning", "message": "Old runner" });
    github.model().append(&format!("/check-runs/{job}/annotations"), warning);
    let annotation = "\n.github:1: Process completed with exit code 1.";

    github.answer_once("GET /actions", Canned::problem(429, "Slow down"));
    assert!(matches!(output(&change), Err(Error::RateLimited { .. })));
    github.answer_once("GET /actions", Canned::problem(302, "").with("location", "file:///log?sig=secret"));
    let told = output(&change).unwrap();
    assert!(told.contains("not an https URL") && told.ends_with(annotation) && !told.contains("secret"), "{told}");
    github.model().logs.clear();
    let told = output(&change).unwrap();
    assert!(told.contains("status 404") && told.ends_with(annotation) && !told.contains("sig="), "{told}");
    github.model().denied.push("/actions");
    let told = output(&change).unwrap();
    assert!(
        told.contains("lacks a permission") && told.ends_with(annotation) && !told.contains("Old runner"),
        "{told}"
    );
}

#[test]
fn another_apps_run_has_annotations_and_no_log() {
    let github = GitHubStandIn::start();
    let change = Change::open(&github, "planr/it", "it.txt");
    let run = github.add_check_run(&change.head, REQUIRED_CHECK, 7, Some("failure"));
    let note = json!({ "path": "it.txt", "start_line": 3, "annotation_level": "failure", "title": "Spelling", "message": "Ciao" });
    github.model().append(&format!("/check-runs/{run}/annotations"), note);
    assert_eq!(output(&change).unwrap(), "it.txt:3: Spelling: Ciao");
}

#[test]
fn a_run_that_never_judged_the_code_is_no_failure_and_no_pass() {
    let github = GitHubStandIn::start();
    let change = Change::open(&github, "planr/it", "it.txt");
    for conclusion in ["cancelled", "stale", "action_required"] {
        github.add_check_run(&change.head, REQUIRED_CHECK, 7, Some(conclusion));
        assert!(matches!(change.inspect().checks, Checks::Stalled(runs) if runs[0].summary.starts_with(conclusion)));
        assert_eq!(change.merge(), Merge::Refused(Refusal::ChecksPending));
    }
    github.add_check_run(&change.head, REQUIRED_CHECK, 7, Some("success"));
    change.assert_lands();
}

#[test]
fn preflight_tries_the_token_on_what_it_will_read() {
    let github = GitHubStandIn::start();
    let preflight = |denied| {
        github.model().denied = vec![denied];
        let client = github.client(RUNNER);
        client.preflight("main", MergeMethod::Squash).map(|()| client.limits())
    };
    for (denied, cause) in
        [("/check-runs", "fine-grained"), ("/statuses", "commit statuses"), ("/pulls", "pull requests")]
    {
        assert!(matches!(preflight(denied), Err(Error::CannotLand(why)) if why.contains(cause)), "{denied}");
    }
    assert_eq!(preflight("/actions").unwrap(), Limits { cannot_read_logs: true, ..Limits::default() });
    assert_eq!(preflight("/nothing").unwrap(), Limits::default());
}

#[test]
fn the_workflow_scope_matters_only_to_a_token_that_git_pushes_with() {
    let github = GitHubStandIn::start();
    let is_lacking = |scopes, settings| {
        github.model().scopes = scopes;
        let client = Forge::new(settings).unwrap();
        client.preflight("main", MergeMethod::Squash).unwrap();
        client.limits().cannot_edit_workflows
    };
    let usual = || github.settings(RUNNER);
    assert!(is_lacking(Some("gist, repo"), usual()));
    assert!(!is_lacking(Some("repo, workflow"), usual()) && !is_lacking(None, usual()));
    let by =
        |url: &str| Settings { remote_url: format!("{url}acme/greeter"), forge_url: Some(github.url()), ..usual() };
    assert!(!is_lacking(Some("repo"), by("git@git.example:")));
    assert!(!is_lacking(Some("repo"), by(&(github.url().replace("//", "//me:another@") + "/"))));
}
