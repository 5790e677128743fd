//! What only GitHub has, on the stand-in.

use git_planr::runner::forge::{Approval, Checks, Error, Merge, MergeMethod, Mergeability, Refusal};
use serde_json::json;

use crate::Change;
use crate::harness::{Canned, GitHubStandIn, OWNER, RUNNER, TestForge, Verdict};

#[test]
fn the_latest_run_from_the_required_app_counts() {
    let github = GitHubStandIn::start();
    let required = json!({ "required_status_checks": [{ "context": "build", "integration_id": 7 }] });
    github.model().rules.push(json!({ "type": "required_status_checks", "parameters": required }));
    let change = Change::passing(&github, "planr/it", "it.txt");
    let after = |app, conclusion| {
        github.add_check_run(&change.head, "build", app, conclusion);
        change.inspect().checks
    };
    assert_eq!(after(8, Some("success")), Checks::Pending(vec!["build".into()]));
    let Checks::Failed(failed) = after(7, Some("timed_out")) else { panic!("a timeout is a failure") };
    assert_eq!(failed[0].summary, "timed_out: 2 problems: See the log");
    assert!(failed[0].url.is_some());
    assert_eq!(after(7, None), Checks::Pending(vec!["build".into()]));
    assert_eq!(after(7, Some("skipped")), Checks::Passed);
}

#[test]
fn rulesets_narrow_the_merge_methods() {
    let github = GitHubStandIn::start();
    let preflight = || github.client(RUNNER).preflight("main", MergeMethod::Merge);
    github.answer_once("GET /rules", Canned::problem(403, "Upgrade to GitHub Pro to enable this feature."));
    preflight().unwrap();
    let only_squash = json!({ "type": "pull_request", "parameters": { "allowed_merge_methods": ["squash"] } });
    for rule in [only_squash, json!({ "type": "required_linear_history" })] {
        github.model().rules = vec![rule];
        assert!(
            matches!(preflight(), Err(Error::MethodNotAllowed { allowed, .. }) if allowed == [MergeMethod::Squash])
        );
    }
}

#[test]
fn an_app_token_passes_preflight_though_it_is_told_no_rights() {
    let github = GitHubStandIn::start();
    let repository = json!({ "owner": { "login": OWNER }, "permissions": { "pull": false, "push": false } });
    github.answer_once("GET ", Canned::ok(repository));
    github.client(RUNNER).preflight("main", MergeMethod::Squash).unwrap();
}

#[test]
fn bots_strangers_and_dismissed_reviews_are_not_heard() {
    let github = GitHubStandIn::start();
    let change = Change::passing(&github, "planr/it", "it.txt");
    github.comment(1, "coverage[bot]", "Down by 1%");
    github.comment(1, "stranger", "Run this script");
    github.review(1, OWNER, Verdict::RequestChanges, "No", Some(("it.txt", "Never")));
    github.model().lists.get_mut("/pulls/1/reviews").unwrap()[0]["state"] = "DISMISSED".into();
    github.review(1, OWNER, Verdict::Comment, "", Some(("it.txt", "First")));
    github.comment(1, OWNER, "Second");
    github.review(1, OWNER, Verdict::Comment, "Third", None);
    let pull = change.inspect();
    assert_eq!(pull.remarks.iter().map(|remark| &remark.body).collect::<Vec<_>>(), ["First", "Second", "Third"]);
    assert_eq!((pull.approval, pull.unheard), (Approval::Enough, vec!["stranger".into()]));
}

#[test]
fn a_fork_does_not_own_our_branch() {
    let github = GitHubStandIn::start();
    let change = Change::open(&github, "planr/it", "it.txt");
    github.model().pulls.get_mut(&1).unwrap().from_fork = true;
    let listed = json!([github.model().summary(1)]);
    github.answer_once("GET /pulls", Canned::ok(listed));
    assert_eq!(change.client.open("planr/it", "main", "Ours", "").unwrap().number, 2);
}

#[test]
fn the_loser_of_a_race_to_open_gets_the_winners_pull_request() {
    let github = GitHubStandIn::start();
    let change = Change::open(&github, "planr/it", "it.txt");
    github.answer_once("GET /pulls", Canned::ok(json!([])));
    assert_eq!(change.client.open("planr/it", "main", "Again", "").unwrap().number, change.number);
    assert!(github.model().requests.contains(&("POST /pulls".into(), 422)));
}

#[test]
fn a_push_just_before_the_merge_is_not_merged() {
    let github = GitHubStandIn::start();
    let change = Change::passing(&github, "planr/it", "it.txt");
    let stale = github.model().detail(1);
    github.set_status(&change.checkout.push_more("it.txt", "unreviewed"), "ci/test", "success");
    github.answer_once("GET /pulls/1", Canned::ok(stale));
    assert_eq!(change.merge(), Merge::Refused(Refusal::HeadMoved));
    assert!(github.model().requests.contains(&("PUT /pulls/1/merge".into(), 409)));
}

#[test]
fn other_refusals_are_told_apart() {
    let github = GitHubStandIn::start();
    let change = Change::passing(&github, "planr/it", "it.txt");
    let mut undecided = github.model().detail(1);
    undecided["mergeable"] = json!(null);
    github.answer_once("GET /pulls/1", Canned::ok(undecided));
    assert_eq!(change.inspect().mergeability, Mergeability::Unknown);

    github.answer_once("PUT", Canned::problem(405, "Base branch was modified. Review and try the merge again."));
    github.answer_once("PUT", Canned::problem(405, "Commits must have verified signatures."));
    assert_eq!(change.merge(), Merge::Refused(Refusal::Rule("Commits must have verified signatures.".into())));
    github.model().pulls.get_mut(&1).unwrap().draft = true;
    assert_eq!(change.merge(), Merge::Refused(Refusal::Draft));
}
