//! Rate limits, refusals, spent budgets and programs that are signed out.

use std::fs;

use git_planr::runner::agent::{Agent, Ending, Turn};
use git_planr::runner::process::Confinement;
use serde_json::json;

use super::model::Reply;
use super::{Bench, Program, for_each_program};
use crate::workshop::making;

for_each_program!(tells_a_rate_limit_from_a_refusal, preflight_notices_a_sign_out);

mod stops_at_the_limit_on_cost {
    super::for_each_program!(stops_at_the_limit_on_cost: claude Claude, opencode OpenCode);
}

mod waits_for_a_busy_model_and_until_a_stated_time {
    super::for_each_program!(waits_for_a_busy_model_and_until_a_stated_time: codex Codex);
}

fn waits_for_a_busy_model_and_until_a_stated_time(bench: &Bench) {
    let agent =
        "codex -c model_providers.stand-in.request_max_retries=0 -c model_providers.stand-in.stream_max_retries=0";
    let ending_after = |status, error| {
        bench.script(vec![Reply::Refusal(status, 0, json!({"error": error}))]);
        bench.shop.run(agent, &making()).ending
    };
    for (status, code, words) in [(503, "server_is_overloaded", "at capacity"), (500, "server_error", "high demand")] {
        assert_eq!(
            ending_after(status, json!({"code": code})),
            Ending::RateLimited { seconds: 300 },
            "{}",
            bench.shop.log()
        );
        assert!(bench.shop.log().contains(words), "{}", bench.shop.log());
    }
    let now = || std::time::UNIX_EPOCH.elapsed().unwrap().as_secs();
    for wait in [2 * 3600, 50 * 3600] {
        let (before, lifts) = (now(), now() + wait);
        let ending = ending_after(429, json!({"type": "usage_limit_reached", "resets_at": lifts}));
        let Ending::RateLimited { seconds } = ending else { panic!("{ending:?}") };
        assert!(now() + seconds >= lifts && before + seconds <= lifts + 60, "{seconds} s for {wait} s");
    }
}

fn tells_a_rate_limit_from_a_refusal(bench: &Bench) {
    bench.script(vec![bench.program.rate_limit()]);
    let seconds = match bench.program {
        Program::Claude | Program::Codex => 300,
        Program::Gemini => 900,
        Program::OpenCode => 1,
    };
    assert_eq!(bench.run(&making()).ending, Ending::RateLimited { seconds });

    let error = json!({"type": "invalid_request_error", "code": 400, "message": "Too long"});
    bench.script(vec![Reply::Refusal(400, 0, json!({"type": "error", "error": error}))]);
    assert!(matches!(bench.run(&making()).ending, Ending::Crashed { why } if why.contains("Too long")));
}

fn preflight_notices_a_sign_out(bench: &Bench) {
    let name = bench.program.name();
    let agent = Agent::parse(&name).unwrap();
    assert!(Agent::on_path().contains(&agent));
    agent.preflight(&Confinement::default()).unwrap();

    fs::write(bench.home.join(".codex/config.toml"), "analytics.enabled = false").unwrap();
    fs::write(bench.home.join(".config/opencode/opencode.json"), r#"{"enabled_providers": ["anthropic"]}"#).unwrap();
    let without_keys = "env -u ANTHROPIC_API_KEY -u CODEX_API_KEY -u GEMINI_API_KEY";
    let error = agent.preflight(&Confinement::in_sandbox(without_keys)).unwrap_err().to_string();
    assert!(error.starts_with(&format!("`{name}` is signed out")), "{error}");
    assert_eq!(bench.model.heard(), "");
}

fn stops_at_the_limit_on_cost(bench: &Bench) {
    let (program, task) = (bench.program, making());
    bench.model.follow(move |_, step| program.shell(&format!("echo {step}")));
    let turn = Turn { max_cost_usd: Some(0.001), ..bench.shop.turn(&task) };
    let report = Agent::parse(&program.name()).unwrap().run(&turn).unwrap();
    assert!(matches!(report.ending, Ending::Crashed { .. }), "{report:?}");
    assert!(report.cost_usd.unwrap() >= 0.001);
}
