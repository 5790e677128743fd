//! One script of operations through the CLI, MCP and HTTP gives the same replies and the same errors.

use regex::Regex;
use serde_json::{Value, json};

use crate::mcp::Client;
use crate::server::Server;
use crate::support::solo;

/// The command line, the MCP tool and action, the route under `/v1`, the request, and the error's code if it fails.
type Step = (&'static str, &'static str, &'static str, Value, Option<&'static str>);

#[rustfmt::skip]
fn script() -> Vec<Step> {
    vec![
        ("pick", "work pick", "pick", json!({}), None),
        ("item create Alpha --label a", "item create", "item/create", json!({"title": "Alpha", "labels": ["a"]}), None),
        ("item create Beta --after alpha", "item create", "item/create", json!({"title": "Beta", "after": ["alpha"]}), None),
        ("item create ' '", "item create", "item/create", json!({"title": " "}), Some("bad_request")),
        ("item show gamma", "item show", "item/show", json!({"item": "gamma"}), Some("not_found")),
        ("pick beta", "work pick", "pick", json!({"item": "beta"}), Some("invalid_transition")),
        ("pick", "work pick", "pick", json!({}), None),
        ("map lane", "map lane", "map/lane", json!({}), None),
        ("done --summary Made --review", "work done", "done", json!({"summary": "Made", "review": true}), None),
        ("close alpha --summary Early", "work close", "close", json!({"item": "alpha", "summary": "Early"}), Some("invalid_transition")),
        ("review annotate alpha --message Hm", "review annotate", "review/annotate", json!({"item": "alpha", "message": "Hm"}), None),
        ("review close alpha --verdict complete --close-target", "review close", "review/close", json!({"review": "alpha", "verdict": "complete", "close_target": true}), None),
        ("done alpha --summary Again", "work done", "done", json!({"item": "alpha", "summary": "Again"}), Some("already_closed")),
        ("item list --status ready", "item list", "item/list", json!({"status": ["ready"]}), None),
        ("outcome show none", "plan get", "outcome/show", json!({"plan": "none"}), Some("not_found")),
        ("map status", "map status", "map/status", json!({}), None),
    ]
}

/// Without what differs from one map to the next: times, keys and hashes. A verdict's record also says what called.
fn comparable(reply: &Value) -> String {
    let chance =
        Regex::new(r"\d{4}-[\d-]+T[\d:.]+Z|(alpha|beta)-[0-9a-z]{10}\b|\b[0-9a-f]{8,}\b|size_bytes.*").unwrap();
    chance.replace_all(&format!("{reply:#}"), "$1*").into_owned()
}

/// Over MCP these name a tool call, and elsewhere a command.
fn without_hints(reply: &Value) -> String {
    Regex::new(r#""(hint|next)": ".*""#).unwrap().replace_all(&comparable(reply), "$1").into_owned()
}

#[test]
fn the_three_interfaces_agree() {
    let (cli, for_mcp, for_http) = (solo(), solo(), solo());
    let (mut mcp, server) = (Client::of(&for_mcp, "write"), Server::of(&for_http));
    let http = server.agent.with("Planr-Worker", &cli.worker);
    for (line, action, route, request, code) in script() {
        let by_cli = cli.run(&format!("--json {line}")).json();
        let mut in_full = request.clone();
        if ["pick", "peek", "done"].iter().any(|lean| action.ends_with(lean)) {
            in_full["full"] = true.into();
        }
        let (by_mcp, is_error) = mcp.raw(action, in_full);
        let by_http = http.post(&format!("/v1/{route}"), request);

        assert_eq!(by_cli["error"]["code"].as_str(), code, "{line}: {by_cli}");
        assert_eq!(without_hints(&serde_json::from_str(&by_mcp).unwrap()), without_hints(&by_cli), "{line} over MCP");
        assert_eq!(comparable(&by_http.json()), comparable(&by_cli), "{line} over HTTP");
        let status = match code {
            None => 200,
            Some("bad_request") => 400,
            Some("not_found") => 404,
            Some(_) => 409,
        };
        assert_eq!((is_error, by_http.status), (code.is_some(), status), "{line}");
    }
}

#[test]
fn a_server_neither_runs_a_command_nor_takes_a_run_on_trust() {
    let place = solo();
    let (item, mut mcp, server) = (place.create("Work"), Client::of(&place, "write"), Server::of(&place));
    let forged = json!([{"command": "true", "exit_status": 0, "dirty": false}]);
    for (field, value) in [("run", json!(["touch ran"])), ("runs", forged)] {
        let request = json!({"item": item, "summary": "Made", field: value});
        assert!(mcp.raw("work done", request.clone()).1, "{field}");
        for route in ["/v1/done", "/v1/log/add"] {
            assert_eq!(server.agent.post(route, request.clone()).status, 400, "{field} to {route}");
        }
    }
    assert!(!place.dir.join("ran").exists());
    assert_eq!((place.status(&item), place.json("log list")["logs"].take()), ("ready".to_owned(), json!([])));
}

#[test]
fn a_plan_is_edited_over_mcp_and_http_as_the_text_that_the_terminal_prints() {
    let place = solo();
    let first = crate::seen::propose(&place, "outcome new Goal", &["First"]);
    let (mut mcp, server) = (Client::of(&place, "write"), Server::of(&place));
    let printed = place.run("outcome edit goal --print").ok();
    assert_eq!(mcp.call("plan text", json!({"plan": "goal"}))["text"], printed);
    mcp.call("plan edit", json!({"plan": "goal", "text": printed.replace("First", "<Second>")}));
    assert!(server.person().get("/plans/goal").page().contains("## 1. &lt;Second&gt;"));

    let mut request = json!({"plan": "goal", "text": printed.replace("First", "Third"), "proposal": first});
    server.agent.post("/v1/outcome/edit", request.clone()).refused(409, "invalid_transition");
    request["proposal"] = server.agent.get("/v1/outcome/text?plan=goal").ok()["proposal"].take();
    assert_eq!(server.agent.post("/v1/outcome/edit", request).ok()["plan"]["issues"][0]["title"], "Third");
}
