//! The adapters, with shell scripts in the programs' places that print events of the same shape.

use git_planr::runner::agent::{Agent, Ending, Task, TurnReport};
use git_planr::runner::process::Confinement;
use serde_json::{Value, json};

use crate::workshop::{Workshop, making, write};

/// The setting for a script called `name` that prints `events` and then runs `end`.
fn printing(shop: &Workshop, name: &str, events: &[Value], end: &str) -> String {
    let lines: String = events.iter().map(|event| format!("{event}\n")).collect();
    let path = shop.root.path().join(name);
    write(&path, &format!("#!/bin/sh\ncat <<'END'\n{lines}END\n{end}\n"));
    shlex::try_quote(path.to_str().unwrap()).unwrap().into_owned()
}

fn codex_says(text: &str) -> Value {
    json!({"type": "item.completed", "item": {"type": "agent_message", "text": text}})
}

fn run_codex(task: &Task, events: &[Value], end: &str) -> TurnReport {
    let shop = Workshop::new();
    shop.run(&printing(&shop, "codex", events, end), task)
}

#[test]
fn the_users_options_follow_ours_and_reach_the_program_whole() {
    let shop = Workshop::new();
    let program = printing(&shop, "codex", &[], r#"echo "$EXTRA"; printf '%s\n' "$@""#);
    shop.run(&format!("EXTRA=set {program} --model 'big one'"), &making());
    let log = shop.log();
    assert!(log.starts_with("set\nexec\n") && log.ends_with("--model\nbig one\n"), "{log}");
}

#[test]
fn a_maker_may_end_in_plain_words_but_a_planner_may_not() {
    let events = [codex_says("All done.")];
    let made = Ending::Made { summary: Some("All done.".into()), needs_you: None, follow_ups: vec![] };
    assert_eq!(run_codex(&making(), &events, "").ending, made);
    assert!(matches!(run_codex(&Task::plan("Greet"), &events, "").ending, Ending::Nonsense { .. }));
}

#[test]
fn a_result_counts_only_if_nothing_came_after_it() {
    let (task, result) = (Task::plan("Greet"), codex_says(r#"{"issues": []}"#));
    let command = json!({"type": "item.started", "item": {"type": "command_execution", "command": "ls"}});
    let failure = json!({"type": "turn.failed", "error": {"message": "Lost"}});
    assert!(matches!(run_codex(&task, &[result.clone(), command], "").ending, Ending::Nonsense { .. }));
    assert_eq!(run_codex(&task, &[result.clone(), failure], "").ending, Ending::Crashed { why: "Lost".into() });
    assert!(matches!(run_codex(&task, &[result], "exit 1").ending, Ending::Crashed { .. }));
}

#[test]
fn a_rate_limit_that_has_passed_explains_no_crash() {
    let limit = json!({"type": "error", "message": "Rate limit reached. Try again in 7s."});
    let ending = |events: &[Value]| run_codex(&making(), events, "exit 1").ending;
    assert_eq!(ending(std::slice::from_ref(&limit)), Ending::RateLimited { seconds: 7 });
    assert!(matches!(ending(&[limit, codex_says("Back at work.")]), Ending::Crashed { .. }));
}

#[test]
fn a_subscription_is_waited_for_until_it_resets() {
    let shop = Workshop::new();
    let reset = time::OffsetDateTime::now_utc().unix_timestamp() + 7200;
    let events = [
        json!({"type": "rate_limit_event", "rate_limit_info": {"status": "rejected", "resetsAt": reset}}),
        json!({"type": "assistant", "error": "rate_limit", "message": {"content": [{"type": "text", "text": "No"}]}}),
        json!({"type": "result", "subtype": "success", "is_error": true, "api_error_status": 429, "total_cost_usd": 0}),
    ];
    let report = shop.run(&printing(&shop, "claude", &events, "exit 1"), &making());
    assert!(matches!(report.ending, Ending::RateLimited { seconds: 3600..=7200 }), "{report:?}");
    assert_eq!(report.cost_usd, None);
}

#[test]
fn a_models_words_cannot_steer_the_terminal() {
    let shop = Workshop::new();
    shop.run(&printing(&shop, "codex", &[codex_says("a\u{1b}[2Jb\rc\nd")], ""), &making());
    assert_eq!(shop.log(), "abc\nd\n");
}

#[test]
fn preflight_says_how_to_install_a_missing_program() {
    let error =
        Agent::parse("/no/such/gemini -m pro").unwrap().preflight(&Confinement::default()).unwrap_err().to_string();
    assert!(error.contains("`gemini` is missing") && error.contains("npm install -g @google/gemini-cli"), "{error}");
}
