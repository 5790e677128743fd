//! Runners on several clones, which share nothing but the remote.

use std::fs;

use rustix::process::Signal;

use crate::forges::templates::{manifest_script, workflow_script};
use crate::world::{Project, eventually};

pub const TWELVE: [(&str, &[usize]); 12] = [
    ("a", &[]),
    ("b", &[]),
    ("c", &[]),
    ("d", &[]),
    ("e", &[1]),
    ("f", &[2]),
    ("g", &[3]),
    ("h", &[4, 1]),
    ("i", &[5]),
    ("j", &[6]),
    ("k", &[7]),
    ("l", &[8, 5]),
];

/// Each maker waits at a gate named after its clone.
pub const BY_CLONE: &str = r#"maker() { gate "$(basename "$HOME" .home)"; write; }"#;

/// Makes a clone's remote unreachable, or reachable again.
pub fn set_cut_off(project: &Project, is_cut_off: bool) {
    let rule = format!("url.{}.insteadOf", project.path("nowhere").display());
    let url = project.git(&["config", "remote.origin.url"]);
    project.git(&if is_cut_off { ["config", &rule, &url] } else { ["config", "--unset", &rule] });
}

/// Three runners, of which one is killed and one is cut off until its agent has been stopped for that.
pub fn land_twelve_on_three_clones(project: &Project) {
    project.assign(&TWELVE);
    let [killed, cut, steady] = ["killed", "cut", "steady"].map(|name| project.clone_as(name, &[]));
    let start = |clone: &Project| clone.start(&["run", "--until-idle", "--jobs", "1"]);
    let (doomed, isolated) = (start(&killed), start(&cut));
    project.await_gate("killed");
    project.await_gate("cut");
    drop(doomed);
    set_cut_off(&cut, true);
    eventually("both agents to be stopped", || !project.has_living_agents());

    project.open_gate("steady");
    let runner = steady.start_runner();
    eventually("the others' work to be taken over", || project.turns("maker") >= 6);
    set_cut_off(&cut, false);
    project.open_gate("cut");
    runner.finish();
    isolated.finish();
    project.json(&["sync"]);
    project.assert_landed(&TWELVE.map(|(title, _)| title));
}

#[test]
#[ignore = "slow"]
fn three_runners_land_twelve_changes_once_each() {
    let project = Project::new("runner_lease_seconds = 10", BY_CLONE).shared();
    land_twelve_on_three_clones(&project);
    assert_eq!(project.git(&["branch", "--remotes", "--list", "origin/planr/*"]), "");
}

#[test]
#[ignore = "slow"]
fn the_limit_on_changes_in_flight_counts_every_runner() {
    let project = Project::new("max_agents = 3", BY_CLONE).shared();
    project.assign_all(&["a", "b", "c", "d", "e"]);
    let other = project.clone_as("other", &[]);
    let runners = [&project, &other].map(|clone| clone.start(&["run", "--until-idle", "--jobs", "2"]));
    project.await_gate("project");
    project.await_gate("other");
    project.json(&["sync"]);
    assert_eq!(project.outcome()["totals"]["agents_at_work"], 3);
    project.open_gate("project");
    project.open_gate("other");
    runners.into_iter().for_each(|runner| drop(runner.finish()));
    project.assert_landed(&["a", "b", "c", "d", "e"]);
    assert_eq!(project.turns("maker"), 5);
}

#[test]
#[ignore = "slow"]
fn a_dead_runners_change_is_taken_over_from_its_branch() {
    let project =
        Project::new("runner_lease_seconds = 6", "reviewer() { [ $turn != 1 ] || gate review; approve; }").shared();
    project.assign_all(&["a"]);
    let other = project.clone_as("other", &[]);
    let runner = project.start_runner();
    project.await_gate("review");
    drop(runner);
    other.run();
    other.assert_landed(&["a"]);
    assert_eq!(project.turns("maker"), 1);
}

#[test]
#[ignore = "slow"]
fn a_runner_that_lost_the_queue_cannot_land() {
    let script = r#"reviewer() { gate review; approve; }
        check() { [ $name != queue ] || case $HOME in *other*) false ;; *) gate queue ;; esac; }"#;
    let project = Project::new("runner_lease_seconds = 6\nmax_revisions = 0", script).shared();
    project.assign_all(&["a"]);
    let sleeper = project.start_runner();
    project.await_gate("review");
    project.commit("moved.txt", "");
    project.git(&["push", "--quiet"]);
    project.open_gate("review");
    project.await_gate("queue");
    sleeper.signal(Signal::STOP);
    project.open_gate("queue");

    project.clone_as("other", &[]).run();
    sleeper.signal(Signal::CONT);
    sleeper.finish();
    project.assert_landed(&[]);
    project.assert_state("a", "needs_you", "On top of main");
}

#[test]
#[ignore = "slow"]
fn an_idle_runner_shares_what_was_closed_in_its_clone() {
    let project = Project::new("", "").shared();
    project.json(&["outcome", "apply", &project.propose(&[("a", &[]), ("b", &[1])])]);
    let other = project.clone_as("other", &[]);
    project.json(&["close", &project.id("a"), "--summary", "Done by hand"]);
    let _runner = project.start(&["run"]);
    let status = || other.json(&["item", "show", &other.id("b")])["item"]["status"].take();
    assert_eq!(status(), "pending");
    eventually("the close to arrive", || other.json(&["sync"]).is_object() && status() == "ready");
}

#[test]
#[ignore = "slow"]
fn six_agents_at_work_share_their_renewals() {
    let project = Project::new("runner_lease_seconds = 6", BY_CLONE).shared();
    project.assign_all(&["a", "b", "c", "d", "e", "f"]);
    let _runner = project.start_runner();
    eventually("six makers", || project.turns("maker") == 6);
    let remote = project.path("remote.git");
    let git = |args: &[&str]| project.git(&[&["-C", remote.to_str().unwrap()], args].concat());
    let since = format!("{}..refs/planr/map", git(&["rev-parse", "refs/planr/map"]));
    eventually("two renewals", || git(&["rev-list", "--count", &since]).parse::<u32>().unwrap() >= 2);
    for commit in git(&["rev-list", &since]).lines() {
        assert_eq!(git(&["show", "--name-only", "--format=", commit]).matches("-beat-").count(), 6);
    }
}

#[test]
#[ignore = "slow"]
fn the_workflow_lands_from_a_shallow_detached_checkout_on_a_host_that_takes_only_branches() {
    let project = Project::with_rules(crate::world::CHECK, "");
    project.git(&["config", "--global", "planr.remoteRef", "planr-map"]);
    let project = project.shared();
    project.install(&project.path("remote.git/hooks/update"), r#"case $1 in refs/heads/*) ;; *) exit 1 ;; esac"#);
    project.assign(&[("a", &[])]);
    project.run();
    project.json(&["land", "--no-wait", "a-"]);
    // The change now forks from below the shallow clone's one commit.
    project.commit("moved.txt", "");
    project.git(&["push", "--quiet"]);

    let mut job = Project::empty("");
    job.git(&["clone", "--quiet", "--depth=1", &format!("file://{}", project.path("remote.git").display()), "."]);
    job.git(&["switch", "--quiet", "--detach"]);
    job.git(&["remote", "set-head", "origin", "--delete"]);
    job.git(&["branch", "--delete", "--force", "main"]);
    job.git(&["config", "planr.remoteRef", "planr-map"]);
    job.variables = vec![("PLANR_AGENT".into(), "true".into()), ("PLANR_FORGE".into(), "github".into())];
    job.succeeds("bash", &["-euc", &workflow_script("run")]);
    project.json(&["sync"]);
    project.assert_landed(&["a"]);
}

#[test]
#[ignore = "slow"]
fn a_host_without_atomic_pushes_lands_in_two_steps() {
    let project = Project::new("", "").shared();
    project.git(&["-C", project.path("remote.git").to_str().unwrap(), "config", "receive.advertiseAtomic", "false"]);
    project.assign_all(&["a"]);
    project.run();
    project.assert_landed(&["a"]);
}

#[test]
#[ignore = "slow"]
fn a_map_with_a_remote_of_its_own_gets_no_code() {
    let project = Project::new("land = 'push'", r#"maker() { git planr item show $PLANR_ITEM && write; }"#).shared();
    let [db, home] = ["db.git", "home.git"].map(|name| project.path(name).display().to_string());
    let planr = |args: &[&str]| project.json(&[&["--db", &db], args].concat());
    planr(&["init"]);
    project.git(&["init", "--quiet", "--bare", &home]);
    project.git(&["-C", &db, "remote", "add", "origin", &home]);
    planr(&["item", "create", "a"]);
    planr(&["sync"]);
    planr(&["assign", "a-"]);
    assert_eq!(planr(&["run", "--until-idle"])["totals"]["landed"], 1);
    project.git(&["fetch", "--quiet"]);
    assert_eq!(project.landed_on("origin/main"), ["a"]);
    assert_eq!(project.git(&["ls-remote", "--heads", &home]), "");
}

#[test]
fn two_clones_that_apply_one_plan_open_the_union_of_what_they_kept() {
    let project = Project::new("", "").shared();
    project.propose(&[("a", &[]), ("b", &[]), ("c", &[])]);
    let other = project.clone_as("other", &[]);
    set_cut_off(&other, true);
    other.json(&["outcome", "apply", "goal", "--keep", "1,2"]);
    project.json(&["outcome", "apply", "goal", "--keep", "2,3"]);
    set_cut_off(&other, false);
    other.json(&["sync"]);
    assert_eq!((&other.outcome()["totals"]["total"], &other.json(&["item", "list"])["total"]), (&3.into(), &3.into()));
}

#[test]
#[ignore = "slow"]
fn the_pod_clones_makes_and_lands() {
    let mut project = Project::new("", "").shared();
    project.assign(&[("a", &[]), ("b", &[1])]);
    fs::create_dir_all(project.home()).unwrap();
    let (remote, agent) =
        (format!("file://{}", project.path("remote.git").display()), project.git(&["config", "planr.agent"]));
    let settings = [("PLANR_REPOSITORY", remote), ("PLANR_AGENT", agent), ("PLANR_FORGE", "github".into())];
    project.variables = settings.map(|(name, value)| (name.into(), value.into())).into();
    project.succeeds("bash", &["-euc", &manifest_script("run")]);
    project.json(&["sync"]);
    project.assert_landed(&["a", "b"]);
}
