//! Agents and checks that misbehave, and the limits on them.

use serde_json::json;

use crate::world::{Project, eventually};

#[test]
fn an_agent_that_crashes_or_talks_nonsense_gets_three_tries() {
    let script = r#"maker() { write $turn; case $name in
        crash) echo boom; exit 3 ;;
        nonsense) result '[1' ;;
        late) [ $turn = 3 ] || exit 1 ;;
    esac; }"#;
    let project = Project::new("", script);
    project.assign_all(&["crash", "nonsense", "late"]);
    project.run();
    project.assert_state("crash", "needs_you", "status 3: boom");
    project.assert_state("nonsense", "needs_you", "no JSON");
    assert_eq!((project.turns("maker crash"), project.turns("maker nonsense")), (3, 3));
    project.assert_landed(&["late"]);
    assert!(project.text(&["diff", "crash"]).contains("+3"));
}

#[test]
#[ignore = "slow"]
fn an_agent_that_hangs_and_prints_without_end_is_ended_with_its_children() {
    let project = Project::new("agent_timeout_seconds = 1", r#"maker() { sleep 600 & echo $! >>"$WORLD/pids"; yes; }"#);
    project.assign_all(&["a"]);
    project.run();
    project.assert_state("a", "needs_you", "within 1 s");
    assert!(!project.has_living_agents());
    assert_eq!(project.turns("maker"), 3);
    assert_eq!(project.succeeds("find", &[project.home().to_str().unwrap(), "-size", "+32768k"]), "");
}

#[test]
fn an_agent_that_changes_nothing_or_asks_for_help_needs_a_person() {
    let script =
        r#"maker() { [ $name = idle ] || { write; [ $turn = 2 ] || result '{"needs_you": "No API key."}'; }; }"#;
    let project = Project::new("", script);
    project.assign_all(&["idle", "keyless"]);
    assert_eq!(project.start(&["run", "--until-idle", "--check"]).exit_code(), Some(3));
    project.assert_state("idle", "needs_you", "changed nothing");
    assert!(project.text(&["inbox"]).contains("No API key."));
    project.obey(&project.assert_state("keyless", "needs_you", "No API key.")["command"]);
    project.run();
    project.assert_landed(&["keyless"]);
    assert_eq!(project.turns("maker keyless"), 2);
}

#[test]
fn only_a_verdict_of_complete_passes() {
    let script = r#"maker() { write $turn; }
    reviewer() { echo spoilt >$name.txt; case $name in
        silent) ;;
        unsure) result '{"verdict": "unclear", "findings": ["Which colour?"]}' ;;
        strict) result '{"verdict": "not-complete", "findings": ["Too short."]}' ;;
        *) [ $turn = 2 ] && approve || result '{"verdict": "not-complete", "findings": ["Once more."]}' ;;
    esac; }"#;
    let project = Project::new("", script);
    project.assign_all(&["silent", "unsure", "strict", "fair"]);
    project.run();
    project.assert_state("silent", "needs_you", "verdict");
    project.assert_state("unsure", "needs_you", "Which colour?");
    project.assert_state("strict", "needs_you", "Too short.");
    assert_eq!(project.turns("maker strict revise"), 2);
    assert_eq!(project.task("maker-fair-2")["feedback"], json!(["Once more."]));
    project.assert_landed(&["fair"]);
    assert_eq!(project.git(&["show", "main:fair.txt"]), "2");
}

#[test]
fn a_flaky_check_is_retried_and_a_failing_one_goes_to_the_maker() {
    let rules = format!("auto_merge = true\n{}retries = 1", crate::world::CHECK);
    let project = Project::with_rules(
        &rules,
        "check() { echo litter >litter; echo 'expected 4'; [ $name = target ] || [ $turn -gt 3 ]; }",
    );
    project.assign_all(&["a"]);
    project.run();
    project.assert_landed(&["a"]);
    assert_eq!((project.turns("check a"), project.turns("maker")), (4, 2));
    assert!(project.task("maker-a-2")["feedback"][0].as_str().unwrap().contains("expected 4"));
    assert!(!project.dir.join("litter").exists());
}

#[test]
fn a_change_cannot_pass_by_editing_its_own_checks() {
    let script = "maker() { write; echo 'auto_merge = true' >.planr/config.toml; }\ncheck() { [ ! -e cheat.txt ]; }";
    let project = Project::new("", script);
    project.assign_all(&["cheat", "honest"]);
    project.run();
    project.assert_state("cheat", "needs_you", "check test");
    project.assert_state("honest", "ready", "rules");
    project.assert_landed(&[]);
}

#[test]
#[ignore = "slow"]
fn a_rate_limit_and_a_failed_setup_spend_no_retry() {
    let project = Project::new("", r#"maker() { [ $turn = 4 ] && write || result '{"retry_after_seconds": 1}'; }"#);
    project.assign_all(&["a"]);
    project.run();
    project.assert_landed(&["a"]);

    let project = Project::new(r#"setup = '[ ! -e "$WORLD/offline" ]'"#, "");
    project.assign_all(&["a"]);
    std::fs::write(project.path("offline"), "").unwrap();
    project.run();
    std::fs::remove_file(project.path("offline")).unwrap();
    project.obey(&project.assert_state("a", "needs_you", "The setup")["command"]);
    project.run();
    project.assert_landed(&["a"]);
    assert_eq!(project.turns("maker"), 1);
}

#[test]
fn an_outcome_stops_at_its_budget() {
    let project = Project::new("max_cost_usd = 1", r#"maker() { write; result '{"cost_usd": 0.75}'; }"#);
    project.assign(&[("a", &[]), ("b", &[1]), ("c", &[2])]);
    assert_eq!(project.outcome()["totals"]["cost_usd"], json!(null));
    assert!(project.run().contains("reported no cost"));
    assert_eq!(project.assert_state("b", "needs_you", "max_cost_usd")["cost_usd"], 0.75);
    assert_eq!(
        project.outcome()["totals"],
        json!({ "landed": 1, "total": 3, "agents_at_work": 0, "needs_you": 1, "cost_usd": 1.5, "rework": null })
    );
}

#[test]
fn the_longest_chain_starts_first_and_no_more_run_than_allowed() {
    let project =
        Project::new("max_agents = 2", r#"maker() { echo $PLANR_SLOT >"$WORLD/slot-$name"; gate all; write; }"#);
    project.assign(&[("a", &[]), ("b", &[]), ("c", &[]), ("d", &[3])]);
    let runners = [project.start_runner(), project.start_runner()];
    eventually("two makers", || project.path("slot-a").exists() && project.path("slot-c").exists());
    project.assert_state("b", "waiting", "");
    project.assert_state("c", "working", "");
    assert_eq!(project.outcome()["totals"]["agents_at_work"], 2);
    project.open_gate("all");
    runners.into_iter().for_each(|runner| drop(runner.finish()));
    assert_ne!(std::fs::read(project.path("slot-a")).unwrap(), std::fs::read(project.path("slot-c")).unwrap());
    project.assert_landed(&["a", "b", "c", "d"]);
    assert_eq!(project.turns("maker"), 4);
}

#[test]
fn follow_ups_are_opened_unassigned() {
    let project = Project::new(
        "",
        r#"maker() { write; result '{"follow_ups": [{"title": "Mend the fence", "body": "It leans."}]}'; }"#,
    );
    project.assign_all(&["a"]);
    project.run();
    assert_eq!(project.json(&["item", "show", "mend-the-fence"])["item"]["status"], "ready");
    assert!(project.outcome()["events"].as_array().unwrap().iter().any(|event| event["kind"] == "follow_up"));
    assert_eq!(project.turns("maker"), 1);
}

#[test]
fn agents_ask_hand_off_answer_and_decline() {
    let script = r#"maker() { write; case $name:$reason in
        a:start) gate a; git planr message ask b- 'Which port?'; git planr message handoff b- 'The docs'
            git planr message handoff b- 'The logo'; gate asked ;;
        b:answer) gate b; set -- $(sed -n '/"messages"/,/"checks"/s/.*"id": "\(.*\)",/\1/p' "$PLANR_TASK")
            git planr message answer $1 8080; git planr message answer $2 'Will do'; git planr message decline $3 ;;
    esac; }"#;
    let project = Project::with_rules("max_agents = 1", script);
    project.assign_all(&["b", "a"]);
    let states =
        || Vec::from_iter(project.outcome()["exchanges"].as_array().unwrap().iter().map(|it| it["state"].clone()));
    let runner = project.start_runner();
    project.open_gate("a");
    project.await_gate("asked");
    assert_eq!(states(), ["waiting"; 3]);
    project.open_gate("asked");
    project.await_gate("b");
    assert_eq!(states(), ["waiting"; 3], "a turn that dies must not lose its mail");
    project.open_gate("b");
    runner.finish();
    assert_eq!(states(), ["declined", "taken_on", "answered"]);
    assert!(project.task("maker-a-2")["messages"][0]["text"].as_str().unwrap().contains("8080"));
    project.assert_state("b", "ready", "");
    assert_eq!(project.turns("reviewer b"), 1);
}

#[test]
fn a_maker_at_work_gets_its_mail_with_its_next_call() {
    let project = Project::new("", r#"maker() { gate make; git planr --json map status >a.txt; }"#);
    project.assign_all(&["a"]);
    let runner = project.start_runner();
    project.await_gate("make");
    project.json(&["message", "ask", "a-", "How is it going?"]);
    project.open_gate("make");
    runner.finish();
    assert!(project.git(&["show", "main:a.txt"]).contains("How is it going?"));
    assert_eq!((project.turns("maker"), &project.outcome()["exchanges"][0]["state"]), (1, &json!("read")));
}

#[test]
fn the_sandbox_wraps_agents_and_checks_and_no_agent_may_land() {
    let script = r#"[ -n "$BOXED" ] || exit 1
        reviewer() { git planr land $PLANR_ITEM 2>&1 | grep 'needs a person' && approve; }"#;
    let project = Project::with_rules(crate::world::CHECK, script);
    project.git(&["config", "planr.sandbox", "env BOXED=1"]);
    project.assign_all(&["a"]);
    project.run();
    project.assert_state("a", "ready", "");
}

#[test]
fn a_rate_limit_is_named_on_each_change_that_it_holds_up() {
    let script =
        r#"maker() { case $name in a) gate limit; result '{"retry_after_seconds": 3600}' ;; *) write ;; esac; }"#;
    let project = Project::with_rules("", script);
    project.assign_all(&["a", "b"]);
    let _runner = project.start(&["run"]);
    project.await_state("b", "ready");
    project.open_gate("limit");
    project.await_state("a", "waiting");
    for title in ["a", "b"] {
        project.json(&["revise", &project.id(title), "--message", "Once more."]);
        let says_when = || project.change(title)["detail"].as_str().unwrap().contains("carries on at");
        crate::world::eventually("the time that it resumes", says_when);
    }
}
