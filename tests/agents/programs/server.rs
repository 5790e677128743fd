//! The real programs as clients of the real MCP server.

use std::fs;

use git_planr::runner::agent::{Ending, Task};
use serde_json::json;

use super::{Bench, Program, for_each_program};
use crate::workshop::making;

for_each_program!(every_role_reads_the_map_and_only_a_maker_writes, finds_the_installed_server);

fn every_role_reads_the_map_and_only_a_maker_writes(bench: &Bench) {
    let program = bench.program;
    // A server that the repository has installed, with the write role, must not take the runner's place.
    bench.sh("git planr init --client all && git planr item create 'Count the zebras'");
    bench.trust_in_codex();
    let review = bench.shop.review_of(&[("italian.txt", "ciao\n")]);
    for (task, result) in [
        (Task::plan("Greet"), json!({"acceptance": [], "issues": [], "error": "Done already", "needs_you": null})),
        (review, json!({"findings": [], "verdict": "complete"})),
        (making(), json!({"summary": "Done", "needs_you": null, "follow_ups": []})),
    ] {
        bench.script(vec![
            program.planr("item", json!({"action": "list"})),
            program.planr("memory", json!({"action": "context", "text": format!("From a {}", task.role.as_str())})),
            program.result(result),
        ]);
        assert!(!matches!(bench.run(&task).ending, Ending::Crashed { .. } | Ending::Nonsense { .. }));
        assert!(bench.model.heard().contains("Count the zebras"), "{:?}", task.role);
    }
    let contexts = bench.sh("git planr context list --json");
    assert_eq!(contexts.matches("From a").count(), 1, "{contexts}");
    assert!(contexts.contains("From a maker") && contexts.contains("runner-1"), "{contexts}");
}

fn finds_the_installed_server(bench: &Bench) {
    let name = bench.program.name();
    bench.sh(&format!("git planr init --client {name}"));
    // Each of these stands for the user's answer to the program's question on trust.
    let (line, sign) = match bench.program {
        Program::Claude => {
            let project = json!({"hasTrustDialogAccepted": true, "enabledMcpjsonServers": ["planr"]});
            let trust = json!({"projects": {bench.shop.checkout.to_str().unwrap(): project}});
            fs::write(bench.home.join(".claude.json"), trust.to_string()).unwrap();
            ("claude mcp list", "connected")
        }
        Program::Codex => {
            bench.trust_in_codex();
            ("codex mcp list", "enabled")
        }
        Program::Gemini => ("GEMINI_CLI_TRUST_WORKSPACE=true gemini mcp list", "connected"),
        Program::OpenCode => ("opencode mcp list", "connected"),
    };
    let list = bench.sh(line).to_lowercase().replace("disconnected", "down");
    assert!(list.lines().any(|line| line.contains("planr") && line.contains(sign)), "{list}");
}
