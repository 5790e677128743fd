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
