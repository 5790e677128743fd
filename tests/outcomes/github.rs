//! What the runner makes of GitHub's logs, rules and merge queue, on the stand-in.

use serde_json::json;

use crate::diagnostics::LOG;
use crate::forges::{Checkout, GitHubStandIn, OWNER, REQUIRED_CHECK, TestForge, Verdict};
use crate::pulls::{await_pull, project};
use crate::world::{Project, eventually};

const COUNTING: &str = "maker() { write $turn; }";

fn await_queue(github: &GitHubStandIn, project: &Project, title: &str, number: u64) {
    eventually("the forge's queue", || {
        github.model().queue.contains(&number) && project.change(title)["detail"] == "It is in the forge's merge queue."
    });
}

#[test]
#[ignore = "slow"]
fn a_maker_gets_the_end_of_a_failed_jobs_log_masked() {
    let github = GitHubStandIn::start();
    let mut project = project(&github, "max_revisions = 1", COUNTING);
    project.variables.push(("DEPLOY_TOKEN".into(), "s3cret-Of-the-runner".into()));
    project.assign_all(&["a"]);
    let runner = project.start_runner();
    let printed =
        format!("{}greets FAILED at https://me:hunter2@db.example with s3cret-Of-the-runner", "ok\n".repeat(9000));
    let (_, first) = await_pull(&github, &project, "a", "");
    github.fail_job(&first, REQUIRED_CHECK, &printed);
    let (_, second) = await_pull(&github, &project, "a", &first);
    github.fail_job(&second, REQUIRED_CHECK, &printed);
    let said = runner.finish();
    project.assert_state("a", "needs_you", "used up its revisions");

    let feedback = project.task("maker-a-2")["feedback"][0].as_str().unwrap().to_owned();
    assert!(feedback.contains("ok\ngreets FAILED at https://db.example with ") && feedback.len() < 7000, "{feedback}");
    assert!(feedback.ends_with("exit code 1."), "{feedback}");
    let map = project.sh("git log -p refs/planr/map");
    assert!(map.contains("greets FAILED") && !map.contains("s3cret") && !map.contains("hunter2"));
    let log = project.sh(&format!("cat {LOG}")) + &said;
    assert!(log.contains("downloads from the forge") && !log.contains("greets") && !log.contains("sig="), "{log}");
}

#[test]
#[ignore = "slow"]
fn a_cancelled_check_and_an_open_conversation_wait_for_a_person_and_call_no_maker() {
    let github = GitHubStandIn::start();
    let project = project(&github, "", COUNTING);
    github.model().protected_by.push("conversations");
    github.model().threads.push(false);
    project.assign_all(&["a"]);
    let runner = project.start_runner();
    let (_, head) = await_pull(&github, &project, "a", "");
    github.add_check_run(&head, REQUIRED_CHECK, 7, Some("cancelled"));
    runner.finish();
    project.assert_state("a", "needs_you", "ci/test ended without a verdict (cancelled");

    github.add_check_run(&head, REQUIRED_CHECK, 7, Some("success"));
    project.run();
    project.assert_state("a", "needs_you", "needs 1 conversation to be resolved");
    github.model().threads = vec![true];
    project.run();
    project.assert_landed(&["a"]);
    assert_eq!(project.turns("maker"), 1);
}

#[test]
#[ignore = "slow"]
fn a_bot_that_is_never_content_uses_up_the_revisions() {
    let github = GitHubStandIn::start();
    let project = project(&github, "max_revisions = 1", COUNTING);
    project.assign_all(&["a"]);
    let (runner, mut head) = (project.start_runner(), String::new());
    for words in ["Misspelt", "Still misspelt"] {
        let number;
        (number, head) = await_pull(&github, &project, "a", &head);
        github.review(number, "lint[bot]", Verdict::RequestChanges, "", Some(("a.txt", words)));
    }
    runner.finish();
    assert_eq!(project.task("maker-a-2")["feedback"], json!(["lint[bot] on a.txt:1: Misspelt"]));
    project.assert_state("a", "needs_you", "used up its revisions");
}

#[test]
#[ignore = "slow"]
fn changes_land_through_githubs_queue_and_come_back_from_it() {
    let github = GitHubStandIn::start();
    let project = project(&github, "", COUNTING);
    github.model().rules.push(json!({ "type": "merge_queue" }));
    project.assign_all(&["a", "b"]);
    let _runner = project.start(&["run"]);
    let [(a, _), (b, first)] = ["a", "b"].map(|title| {
        let (number, head) = await_pull(&github, &project, title, "");
        github.set_status(&head, REQUIRED_CHECK, "success");
        await_queue(&github, &project, title, number);
        (number, head)
    });
    assert!(project.error(&["stop", "a"])["message"].as_str().unwrap().contains("too late"));
    github.model().merge_first_in_queue();
    project.await_state("a", "landed");
    assert!(!github.model().pulls[&a].is_open());

    let group = "9".repeat(40);
    github.fail_job(&group, REQUIRED_CHECK, "a and b disagree");
    github.model().remove_from_queue(b, "failed_checks", Some(&group));
    let (_, second) = await_pull(&github, &project, "b", &first);
    let feedback = project.task("maker-b-2")["feedback"].to_string();
    assert!(feedback.contains("failed in its merge queue") && feedback.contains("a and b disagree"), "{feedback}");

    github.set_status(&second, REQUIRED_CHECK, "success");
    await_queue(&github, &project, "b", b);
    github.comment(b, OWNER, "Count higher");
    let (_, third) = await_pull(&github, &project, "b", &second);
    assert!(github.model().queue.is_empty());

    github.set_status(&third, REQUIRED_CHECK, "success");
    await_queue(&github, &project, "b", b);
    github.model().remove_from_queue(b, "manual", None);
    project.await_state("b", "needs_you");
    project.obey(&project.assert_state("b", "needs_you", "out of the forge's merge queue: manual")["command"]);
    await_queue(&github, &project, "b", b);
    Checkout::of(&github.remote()).push_branch("ahead", "ahead.txt", "ahead");
    github.merge_by_hand(github.client(OWNER).open("ahead", "main", "Ahead", "").unwrap().number);
    github.model().merge_first_in_queue();
    project.await_state("b", "landed");
    project.assert_state("b", "landed", "only the forge tested");
    assert!(!project.change("a")["detail"].as_str().unwrap().contains("merge queue"));
    assert_eq!((project.turns("maker a"), project.turns("maker b")), (1, 3));
}

#[test]
#[ignore = "slow"]
fn a_conflict_in_githubs_queue_waits_for_what_was_ahead() {
    let github = GitHubStandIn::start();
    let project = project(&github, "", "maker() { echo \"$name $turn\" >same.txt; }");
    github.model().rules.push(json!({ "type": "merge_queue" }));
    project.assign_all(&["a", "b"]);
    let _runner = project.start(&["run"]);
    let [_, (b, first)] = ["a", "b"].map(|title| {
        let (number, head) = await_pull(&github, &project, title, "");
        github.set_status(&head, REQUIRED_CHECK, "success");
        await_queue(&github, &project, title, number);
        (number, head)
    });
    github.model().remove_from_queue(b, "merge_conflict", None);
    github.model().merge_first_in_queue();
    await_pull(&github, &project, "b", &first);
    assert_eq!(project.task("maker-b-2")["reason"], "catch_up");
}

#[test]
fn a_token_that_cannot_do_the_work_costs_no_turn() {
    let github = GitHubStandIn::start();
    let project = project(&github, "", "");
    project.assign_all(&["a"]);
    github.model().denied.push("/check-runs");
    assert!(project.error(&["run", "--until-idle"])["message"].as_str().unwrap().contains("cannot read check runs"));

    github.model().denied.clear();
    github.model().scopes = Some("repo");
    project.json(&["item", "update", &project.id("a"), "--files", ".github/workflows/ci.yml"]);
    assert!(project.run().contains("gh auth refresh"));
    project.assert_state("a", "needs_you", "lacks the workflow scope");
    assert_eq!(project.turns("maker"), 0);
}
