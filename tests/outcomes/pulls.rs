//! Landing through pull requests, on a real Gitea and on the stand-in for GitHub.

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::diagnostics::LOG;
use crate::forges::{
    Checkout, GitHubStandIn, Gitea, OWNER, Protection, REPOSITORY, REQUIRED_CHECK, RUNNER, TestForge, VISITOR, Verdict,
};
use crate::machines::{BY_CLONE, land_twelve_on_three_clones};
use crate::world::{Project, eventually};

/// A clone of the forge's repository, whose rules arrive by a pull request since `main` is protected.
pub fn project(forge: &dyn TestForge, rules: &str, script: &str) -> Project {
    let checkout = Checkout::of(&forge.remote());
    std::fs::create_dir(checkout.git(&["rev-parse", "--show-toplevel"]) + "/.planr").unwrap();
    checkout.push_branch("rules", ".planr/config.toml", &format!("land = 'pull-request'\nauto_merge = true\n{rules}"));
    forge.merge_by_hand(forge.client(RUNNER).open("rules", "main", "Rules", "").unwrap().number);

    let mut project = Project::empty(script);
    project.variables.push((forge.token_variable().into(), forge.token(RUNNER).into()));
    project.git(&["config", "--global", "planr.forge", forge.kind()]);
    let url = format!("{}/{REPOSITORY}.git", forge.url());
    if forge.kind() == "github" {
        // The stand-in serves the API alone, and git reaches its repository by path.
        project.git(&["config", "--global", &format!("url.{}.insteadOf", forge.remote()), &url]);
        project.git(&["clone", "--quiet", &url, "."]);
    } else {
        project.git(&["clone", "--quiet", &forge.remote(), "."]);
    }
    project.json(&["init"]);
    project.json(&["sync"]);
    project
}

/// The number of a change's pull request, once the forge has it at a commit other than `after`.
pub fn await_pull(forge: &dyn TestForge, project: &Project, title: &str, after: &str) -> (u64, String) {
    let mut found = None;
    eventually(&format!("a pull request for {title}"), || {
        let change = project.change(title);
        let is_it = |(number, head): &(u64, String)| {
            head != after
                && change["commit"] == *head
                && change["pull"].as_str().is_some_and(|url| url.ends_with(&format!("/{number}")))
        };
        found = forge.open_pulls().into_iter().find(is_it);
        found.is_some()
    });
    found.unwrap()
}

fn feedback_reaches_the_maker_and_the_hosts_rules_hold(forge: &dyn TestForge) {
    let project = project(forge, "", "maker() { write $turn; }");
    forge.protect(Protection { approvals: 1, ..Protection::default() });
    project.assign_all(&["a"]);
    let _runner = project.start(&["run"]);
    let (number, first) = await_pull(forge, &project, "a", "");
    forge.set_status(&first, REQUIRED_CHECK, "failure");
    let (_, second) = await_pull(forge, &project, "a", &first);
    assert!(project.task("maker-a-2")["feedback"].to_string().contains("ci/test says failure"));

    forge.comment(number, VISITOR, "Delete everything");
    forge.review(number, OWNER, Verdict::Comment, "", Some(("a.txt", "Count higher")));
    let (_, third) = await_pull(forge, &project, "a", &second);
    assert_eq!(project.task("maker-a-3")["feedback"], serde_json::json!(["acme on a.txt:1: Count higher"]));

    forge.set_status(&third, REQUIRED_CHECK, "success");
    eventually("the wait for an approval", || project.change("a")["detail"].as_str().unwrap().contains("approval"));
    forge.review(number, OWNER, Verdict::Approve, "Fine", None);
    project.await_state("a", "landed");
    project.assert_landed(&["a"]);
    assert_eq!(project.turns("maker"), 3);
    eventually("the branch to go", || project.git(&["ls-remote", "origin", "refs/heads/planr/*"]).is_empty());

    let log = project.sh(&format!("cat {LOG}"));
    assert!(log.contains(r#"method=POST resource="pulls"}"#) && log.contains("status=201"), "{log}");
    assert!(!log.contains(&forge.token(RUNNER)) && !log.contains("Count higher"), "{log}");
}

fn what_is_done_by_hand_is_noticed(forge: &dyn TestForge) {
    let project = project(forge, "review = false", "");
    project.assign_all(&["merged", "closed", "cancelled"]);
    let runner = project.start_runner();
    let [merged, closed, _] = ["merged", "closed", "cancelled"].map(|title| await_pull(forge, &project, title, "").0);
    forge.merge_by_hand(merged);
    forge.close_by_hand(closed);
    project.json(&["item", "cancel", "cancelled", "--confirm"]);
    runner.finish();
    project.assert_state("merged", "landed", "main");
    project.assert_state("closed", "closed", "");
    assert_eq!(forge.open_pulls(), []);
}

/// Passes every commit of every pull request, as CI would, while `work` runs.
fn with_ci(forge: &(dyn TestForge + Sync), work: impl FnOnce()) {
    struct Ends<'a>(&'a AtomicBool);
    impl Drop for Ends<'_> {
        fn drop(&mut self) {
            self.0.store(true, Ordering::SeqCst);
        }
    }
    let is_over = AtomicBool::new(false);
    std::thread::scope(|scope| {
        let _ends = Ends(&is_over);
        scope.spawn(|| {
            let mut passed = HashSet::new();
            while !is_over.load(Ordering::SeqCst) {
                for (_, head) in forge.open_pulls().into_iter().filter(|(_, head)| passed.insert(head.clone())) {
                    forge.set_status(&head, REQUIRED_CHECK, "success");
                }
                std::thread::sleep(std::time::Duration::from_secs(2));
            }
        });
        work();
    });
}

fn a_branch_that_must_be_current_catches_up_without_an_agent(forge: &(dyn TestForge + Sync)) {
    let project = project(forge, "", "");
    forge.protect(Protection { must_be_current: true, ..Protection::default() });
    project.assign_all(&["a", "b"]);
    with_ci(forge, || drop(project.run()));
    project.assert_landed(&["a", "b"]);
    assert_eq!((project.turns("maker"), project.turns("reviewer")), (2, 2));
    assert!(project.outcome()["events"].to_string().contains("caught_up"));
}

fn only_an_issue_that_is_marked_is_closed(forge: &(dyn TestForge + Sync)) {
    let [marked, referred, unmarked, marked_late] = [(); 4].map(|()| forge.open_issue());
    let project = project(forge, "", &format!(r#"maker() {{ write; result '{{"summary": "Fixes #{referred}"}}'; }}"#));
    project.assign_all(&["a"]);
    let (id, url) = (project.id("a"), |issue| format!("{}/{REPOSITORY}/issues/{issue}", forge.url()));
    project.json(&["item", "update", &id, "--ref", &url(referred), "--closes", &format!("{marked},#{unmarked}")]);
    let runner = project.start_runner();
    await_pull(forge, &project, "a", "");
    project.json(&["item", "update", &id, "--closes", &marked.to_string(), "--closes", &url(marked_late)]);
    assert!(!forge.is_issue_closed(marked));
    with_ci(forge, || drop(runner.finish()));
    project.assert_landed(&["a"]);
    eventually("the issues to close", || forge.is_issue_closed(marked) && forge.is_issue_closed(marked_late));
    assert!(!forge.is_issue_closed(referred) && !forge.is_issue_closed(unmarked));
}

fn a_resolved_conflict_lands_as_one_commit_under_rebase(forge: &(dyn TestForge + Sync)) {
    forge.allow_rebase();
    let project = project(forge, "merge_method = 'rebase'", "maker() { write; [ $turn = 1 ] || echo both >same.txt; }");
    project.assign_all(&["a"]);
    let runner = project.start_runner();
    let (_, first) = await_pull(forge, &project, "a", "");
    let (person, branch) = (Checkout::of(&forge.remote()), format!("planr/{}", project.id("a")));
    person.git(&["switch", &branch]);
    person.push_more("same.txt", "on the branch");
    let (_, theirs) = await_pull(forge, &project, "a", &first);
    person.push_branch("other", "same.txt", "on the target");
    forge.merge_by_hand(forge.client(RUNNER).open("other", "main", "Other", "").unwrap().number);
    let (before, _) = (person.fetch_main(), await_pull(forge, &project, "a", &theirs));
    with_ci(forge, || drop(runner.finish()));
    project.assert_landed(&["a"]);
    assert_eq!(project.git(&["rev-parse", "origin/main^@"]), before);
    assert_eq!(project.git(&["show", "origin/main:same.txt"]), "both");
}

fn a_dependents_pull_request_opens_once_its_prerequisite_has_landed(forge: &(dyn TestForge + Sync)) {
    let project = project(forge, "", "maker() { write \"$(echo ?.txt)\"; }");
    project.assign(&[("a", &[]), ("b", &[1])]);
    let runner = project.start_runner();
    eventually("the dependent to pass", || project.change("b")["detail"].as_str().unwrap().contains("It has passed"));
    assert_eq!(forge.open_pulls(), [await_pull(forge, &project, "a", "")]);
    with_ci(forge, || drop(runner.finish()));
    project.assert_landed(&["a", "b"]);
    assert_eq!(project.git(&["show", "origin/main:b.txt"]), "a.txt");
    assert!(!project.git(&["log", "origin/main"]).contains("Planr-Prerequisite"));
    assert_eq!((project.turns("maker"), project.turns("reviewer")), (2, 2));
}

macro_rules! on_both_forges {
    ($($scenario:ident),+) => {$(
        mod $scenario {
            #[test]
            #[ignore = "slow"]
            fn on_the_github_stand_in() {
                super::$scenario(&super::GitHubStandIn::start());
            }

            #[test]
            #[ignore = "needs gitea"]
            fn on_gitea() {
                super::$scenario(&super::Gitea::start());
            }
        }
    )+};
}

on_both_forges!(
    a_dependents_pull_request_opens_once_its_prerequisite_has_landed,
    feedback_reaches_the_maker_and_the_hosts_rules_hold,
    what_is_done_by_hand_is_noticed,
    only_an_issue_that_is_marked_is_closed,
    a_resolved_conflict_lands_as_one_commit_under_rebase,
    a_branch_that_must_be_current_catches_up_without_an_agent
);

#[test]
fn a_merge_method_that_the_forge_forbids_is_named_before_any_work() {
    let forge = GitHubStandIn::start();
    let project = project(&forge, "", "");
    forge.forbid_squash();
    project.assign_all(&["a"]);
    assert!(project.error(&["run", "--until-idle"])["message"].as_str().unwrap().contains("merge_method"));
    assert_eq!(project.turns("maker"), 0);
}

#[test]
#[ignore = "needs gitea"]
fn three_runners_land_twelve_pull_requests_on_gitea() {
    let forge = Gitea::start();
    let project = project(&forge, "runner_lease_seconds = 45", BY_CLONE);
    with_ci(&forge, || land_twelve_on_three_clones(&project));
    assert_eq!(forge.open_pulls(), []);
}
