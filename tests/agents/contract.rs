//! The agent contract, with shell lines as scripted agents.

use std::time::Duration;

use git_planr::model::outcome::{Speech, Utterance};
use git_planr::ops::pick::Fact;
use git_planr::runner::agent::{Agent, Ending, FollowUp, Message, Reason, Task, Turn, Verdict};
use git_planr::runner::process::Confinement;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::workshop::{Workshop, item, making, write};

fn answering(result: &str) -> String {
    format!(r#"printf %s {} >"$PLANR_RESULT""#, shlex::try_quote(result).unwrap())
}

#[test]
fn an_agent_gets_the_task_and_the_ids() {
    let shop = Workshop::new();
    let message = Message { id: "m1".into(), kind: "question".into(), from: "french-k2".into(), text: "Flag?".into() };
    let task =
        Task { feedback: vec!["Too shy".into()], messages: vec![message], ..Task::make(item(), Reason::CatchUp) };
    shop.run(
        r#"cp "$PLANR_TASK" task; echo $PLANR_ROLE $PLANR_PLAN $PLANR_ITEM $PLANR_WORKER_ID $PLANR_SLOT; cat"#,
        &task,
    );

    let given: Value = serde_json::from_slice(&std::fs::read(shop.checkout.join("task")).unwrap()).unwrap();
    let expected = json!({
        "role": "maker", "reason": "catch_up", "feedback": ["Too shy"], "checks": [], "related": [],
        "context": [], "conversation": [],
        "item": {"id": "italian-k7", "title": "Greet in Italian", "description": "Add ciao.", "files": ["italian.txt"]},
        "messages": [{"id": "m1", "kind": "question", "from": "french-k2", "text": "Flag?"}],
    });
    assert_eq!(given, expected);
    let log = shop.log();
    assert!(log.starts_with("maker languages-p1 italian-k7 runner-1 3\n# You are the maker"), "{log}");
    for part in ["Add ciao.", "conflict markers", "Too shy", "question m1 from french-k2:\nFlag?", "result.json"] {
        assert!(log.contains(part), "{part} is not in {log}");
    }
}

#[test]
fn git_planr_is_the_runners_own_binary() {
    let mut shop = Workshop::new();
    shop.planr = shop.root.path().join("some-name");
    std::os::unix::fs::symlink(which::which("echo").unwrap(), &shop.planr).unwrap();
    shop.run("git planr message list", &making());
    assert_eq!(shop.log(), "message list\n");
}

#[test]
fn a_planner_proposes_or_refuses() {
    let (shop, task) = (Workshop::new(), Task::plan("Greet in Italian"));
    let report = shop.run(&answering(r#"{"issues": [{"title": "A"}], "error": null, "cost_usd": 0.25}"#), &task);
    assert_eq!((report.ending, report.cost_usd), (Ending::Proposal(json!({"issues": [{"title": "A"}]})), Some(0.25)));
    assert_eq!(shop.run(&answering(r#"{"error": "Too vague"}"#), &task).ending, Ending::Refusal("Too vague".into()));
    assert!(matches!(shop.run("true", &task).ending, Ending::Nonsense { .. }));
}

#[test]
fn a_makers_result_is_optional() {
    let shop = Workshop::new();
    let full = r#"{"summary": "Did it", "needs_you": "A key", "follow_ups": [{"title": "Typo"}], "cost_usd": -1}"#;
    let report = shop.run(&answering(&format!("\u{feff}{full}\r\n")), &making());
    let follow_ups = vec![FollowUp { title: "Typo".into(), body: String::new() }];
    assert_eq!(
        report.ending,
        Ending::Made { summary: Some("Did it".into()), needs_you: Some("A key".into()), follow_ups }
    );
    assert_eq!(report.cost_usd, None);
    assert_eq!(shop.run("true", &making()).ending, Ending::Made { summary: None, needs_you: None, follow_ups: vec![] });
}

#[test]
fn only_a_stated_verdict_from_a_clean_exit_counts() {
    let shop = Workshop::new();
    let task = shop.review_of(&[("italian.txt", "ciao\n")]);
    let pass = answering(r#"{"verdict": "complete"}"#);
    assert_eq!(shop.run(&pass, &task).ending, Ending::Verdict { verdict: Verdict::Complete, findings: vec![] });
    // The first of these would find the verdict above, were it left in the scratch folder.
    let bad_results = ["{}", "complete", "[]", r#"{"verdict": true}"#, r#"{"verdict": "incomplete"}"#].map(answering);
    let bad_files = ["true", r#"mkfifo "$PLANR_RESULT""#, r#"yes '' | head -c 2000000 >"$PLANR_RESULT""#];
    for agent in bad_files.map(String::from).iter().chain(&bad_results) {
        assert!(matches!(shop.run(agent, &task).ending, Ending::Nonsense { .. }), "{agent}");
    }
    let crashed = shop.run(&format!("{pass}; echo out of memory; exit 7"), &task).ending;
    assert_eq!(crashed, Ending::Crashed { why: "it exited with status 7: out of memory".into() });
    let loose = shop.run(&answering(r#"{"verdict": "Not_Complete", "findings": "No test"}"#), &task).ending;
    assert_eq!(loose, Ending::Verdict { verdict: Verdict::NotComplete, findings: vec!["No test".into()] });
}

#[test]
fn a_change_cannot_hide_from_its_reviewer() {
    let shop = Workshop::new();
    let task = shop.review_of(&[(".gitattributes", "* -diff\n"), ("italian.txt", "ciao\n")]);
    shop.run("cat", &task);
    assert!(shop.log().contains("\n+ciao\n"), "{}", shop.log());
}

#[test]
fn a_long_diff_is_cut_and_the_reviewer_is_told_where_the_rest_is() {
    let shop = Workshop::new();
    let task = shop.review_of(&[("long.txt", &"é\n".repeat(200_000))]);
    shop.run("cat", &task);
    assert!(shop.log().len() < 110_000 && shop.log().contains("change.diff"));
}

#[test]
fn a_rate_limit_is_no_crash() {
    let agent = answering(r#"{"retry_after_seconds": 1.5, "cost_usd": 0.1}"#);
    for agent in [format!("{agent}; exit 1"), agent] {
        let report = Workshop::new().run(&agent, &making());
        assert_eq!((report.ending, report.cost_usd), (Ending::RateLimited { seconds: 2 }, Some(0.1)));
    }
}

#[test]
fn a_turn_times_out_or_is_stopped() {
    let (shop, task) = (Workshop::new(), making());
    let turn = Turn { timeout: Duration::from_millis(50), ..shop.turn(&task) };
    assert_eq!(Agent::parse("sleep 600").unwrap().run(&turn).unwrap().ending, Ending::TimedOut);
    shop.stop.raise();
    assert_eq!(shop.run("sleep 600", &shop.review_of(&[("a", "a")])).ending, Ending::Stopped);
}

#[test]
fn preflight_names_a_command_that_cannot_run() {
    let preflight = |setting: &str| Agent::parse(setting)?.preflight(&Confinement::default());
    for fine in ["sh agent.sh", "./in-the-checkout", "MODEL=x agent", "if true; then :; fi", "$HOME/agent"] {
        preflight(fine).unwrap();
    }
    for (setting, cause) in
        [("no-such-agent -x", "`no-such-agent` was not found"), ("sh '", "not a valid"), (" ", "empty")]
    {
        let error = preflight(setting).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn preflight_looks_inside_the_sandbox() {
    let dir = tempfile::tempdir().unwrap();
    write(&dir.path().join("boxed-agent"), "#!/bin/sh\n");
    let sandbox = format!("env PATH=\"{}:$PATH\"", dir.path().display());
    Agent::parse("boxed-agent").unwrap().preflight(&Confinement::in_sandbox(sandbox)).unwrap();
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn no_brief_adds_a_heading_to_the_prompt(brief in "(`{1,5}|~~~|\n|\n## Your result\n|text){1,12}") {
        use pulldown_cmark::{Event, Parser, Tag};
        let shop = Workshop::new();
        shop.run("cat", &Task::plan(brief));
        let headings = Parser::new(&shop.log()).filter(|event| matches!(event, Event::Start(Tag::Heading { .. }))).count();
        prop_assert_eq!(headings, 4);
    }

    #[test]
    fn nothing_that_was_said_adds_a_heading_or_a_speaker(text in "(`{1,5}|\n|\n## Open points\n|\nA person answered:\n){1,12}") {
        use pulldown_cmark::{Event, Parser, Tag};
        let outline = |text: &str| {
            let (shop, text) = (Workshop::new(), text.to_owned());
            let (kind, at) = (Speech::Summary, Default::default());
            let conversation = vec![Utterance { kind, from: text.clone(), text: text.clone(), at, is_persons: false }];
            let context = vec![Fact { kind: text.clone(), item: None, text }];
            shop.run("cat", &Task { conversation, context, ..making() });
            let is_ours = |event: &Event| matches!(event, Event::Start(Tag::Heading { .. } | Tag::Paragraph));
            Parser::new(&shop.log()).filter(is_ours).count()
        };
        prop_assert_eq!(outline(&text), outline("plain"));
    }
}
