//! Two real programs that have no adapter, through the Agent Client Protocol.

use std::env;

use git_planr::runner::agent::{Agent, Ending, Task};
use serde_json::json;

use super::model::{Reply, TOKENS_PER_REPLY};
use super::{Bench, Program, sealed};
use crate::workshop::{UNCONFINED, making};

#[derive(Clone, Copy, PartialEq)]
enum Guest {
    Qwen,
    Copilot,
}

macro_rules! for_each_guest {
    ($($test:ident),*) => {$(
        mod $test {
            for_each_guest!($test: qwen Qwen, copilot Copilot);
        }
    )*};
    ($test:ident: $($name:ident $guest:ident),*) => {$(
        #[test]
        #[ignore = "needs the agent programs"]
        fn $name() {
            // Both speak to the stand-in as Claude Code does.
            super::sealed(super::Program::Claude, |bench| super::$test(bench, super::Guest::$guest));
        }
    )*};
}

for_each_guest!(lands_a_change, reports_trouble, a_planner_is_refused_a_command);

impl Guest {
    fn setting(self) -> String {
        let url = env::var("ANTHROPIC_BASE_URL").unwrap();
        match self {
            Self::Qwen => "acp ANTHROPIC_MODEL=claude-sonnet-4-5 qwen --acp --approval-mode default".into(),
            Self::Copilot => format!(
                "acp COPILOT_OFFLINE=true COPILOT_PROVIDER_TYPE=anthropic COPILOT_PROVIDER_BASE_URL={url} \
                 COPILOT_PROVIDER_API_KEY=stand-in COPILOT_MODEL=claude-sonnet-4-5 copilot --acp"
            ),
        }
    }

    fn shell(self, line: &str) -> Reply {
        let tool = if self == Self::Qwen { "run_shell_command" } else { "bash" };
        Reply::Call(tool.into(), json!({"command": line, "description": "Run it"}))
    }
}

/// Qwen Code's requests spell a tool's result in a way that the stand-in does not count.
fn has_used_a_tool(request: &str) -> bool {
    request.contains("tool_use_id")
}

fn lands_a_change(bench: &Bench, guest: Guest) {
    bench.model.follow(move |request, _| {
        if request.contains("You are the reviewer") {
            let verdict = if request.contains("+ciao") { "complete" } else { "unclear" };
            Reply::Text(json!({"findings": [], "verdict": verdict}).to_string())
        } else if has_used_a_tool(request) {
            Reply::Text(json!({"summary": "Added it"}).to_string())
        } else {
            guest.shell("echo ciao >italian.txt; git planr context add 'Greetings are files'")
        }
    });
    bench.shop.commit(&[(".planr/config.toml", "auto_merge = true\n")]);
    bench.shop.git(&["config", "planr.agent", &guest.setting()]);
    bench.sh("git config planr.sandbox bubblewrap && git planr init");
    bench.sh("git planr item create 'Greet in Italian' && git planr assign greet-");
    println!("{}", bench.sh("git planr run --until-idle; git planr logs greet-"));

    assert_eq!(bench.shop.git(&["ls-tree", "--name-only", "main"]), ".planr\ngreeting.txt\nitalian.txt");
    assert!(bench.shop.git(&["log", "-1", "main"]).contains("Added it"));
    assert!(bench.sh("git planr context list").contains("Greetings are files"));
    assert!(bench.sh("git planr logs greet-").contains("> execute echo ciao"));
}

fn reports_trouble(bench: &Bench, guest: Guest) {
    let refusal = |status, kind: &str| {
        vec![Reply::Refusal(status, 0, json!({"type": "error", "error": {"type": kind, "message": "Not now"}}))]
    };
    bench.script(refusal(401, "authentication_error"));
    let ending = bench.shop.run(&guest.setting(), &making()).ending;
    assert!(matches!(&ending, Ending::Crashed { why } if why.contains("401")), "{ending:?}");
    // Qwen Code waits a rate limit out by itself, for minutes.
    if guest == Guest::Copilot {
        bench.script(refusal(429, "rate_limit_error"));
        let ending = bench.shop.run(&guest.setting(), &making()).ending;
        assert!(matches!(ending, Ending::RateLimited { .. }), "{ending:?}");
    }

    let program = if guest == Guest::Qwen { "qwen" } else { "copilot" };
    let signed_out = Agent::parse(&format!("acp env -u ANTHROPIC_API_KEY {program} --acp")).unwrap();
    let error = signed_out.preflight(&UNCONFINED).unwrap_err().to_string();
    assert!(error.contains("is signed out"), "{error}");
}

fn a_planner_is_refused_a_command(bench: &Bench, guest: Guest) {
    bench.model.follow(move |request, _| match request.contains("That was refused") {
        true => Reply::Text(json!({"error": "Done already"}).to_string()),
        false => guest.shell("echo planted >planted.txt"),
    });
    let report = bench.shop.run(&guest.setting(), &Task::plan("Greet"));
    println!("{}{report:?}", bench.shop.log());
    assert!(bench.shop.log().contains("echo planted") && !bench.file("planted.txt").exists());
    assert_eq!(report.ending, Ending::Refusal("Done already".into()));
    assert_eq!(report.tokens, Some(2 * TOKENS_PER_REPLY));
}
