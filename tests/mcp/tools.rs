//! The tools, their roles and their errors.

use std::collections::HashSet;

use serde_json::{Value, json};

use crate::client::Client;
use crate::support::{World, solo, text};

fn actions(tools: &[Value]) -> Vec<String> {
    let of_tool = |tool: &Value| {
        let names = tool["inputSchema"]["properties"]["action"]["enum"].as_array().unwrap().clone();
        let tool = text(&tool["name"]);
        names.into_iter().map(move |action| format!("{tool} {}", text(&action)))
    };
    tools.iter().flat_map(of_tool).collect()
}

#[test]
fn ten_tools_at_most_fit_in_ten_thousand_bytes() {
    let tools = Client::of(&solo(), "write").tools();
    let bytes = json!({"tools": tools}).to_string().len();
    println!("{} tools with {} actions in {bytes} bytes", tools.len(), actions(&tools).len());
    assert!(tools.len() <= 10 && bytes < 10_000);
}

#[test]
fn the_manual_lists_every_action() {
    for tool in Client::of(&solo(), "write").tools() {
        let names = tool["inputSchema"]["properties"]["action"]["enum"].as_array().unwrap();
        let names: Vec<_> = names.iter().map(|name| format!("`{}`", text(name))).collect();
        let row = format!("| `{}` | {} |", text(&tool["name"]), names.join(", "));
        assert!(include_str!("../../docs/mcp.md").contains(&row), "docs/mcp.md lacks {row}");
    }
}

#[test]
fn an_agent_works_through_an_item_and_its_review() {
    let place = solo();
    let (mut maker, mut checker) = (Client::of(&place, "write"), Client::of(&place.as_worker("checker"), "write"));
    let first = text(&maker.call("item create", json!({"title": "Parse"}))["item"]["id"]);
    let second = text(&maker.call("item create", json!({"title": "Print", "after": [first]}))["item"]["id"]);
    assert_eq!(maker.call("work pick", json!({}))["item"]["id"], first);
    maker.call("memory context", json!({"text": "Input is UTF-8"}));
    maker.call("work done", json!({"summary": "Parsed", "cmd": ["make test"], "review": true}));
    assert_eq!(maker.call("work pick", json!({"work_type": "code"}))["item"], Value::Null);

    checker.call("work pick", json!({"work_type": "review"}));
    checker.call("review close", json!({"verdict": "complete", "close_target": true}));
    assert_eq!((place.status(&first), place.status(&second)), ("closed".into(), "ready".into()));
}

#[test]
fn replies_and_errors_are_those_of_the_command_line() {
    let place = solo();
    let (first, mut client) = (place.create("First"), Client::of(&place, "write"));
    let second = place.create(&format!("Second --after {first}"));
    assert_eq!(client.call("item show", json!({"item": second})), place.json(&format!("item show {second}")));
    assert_eq!(client.call("item list", json!({"status": ["ready"]})), place.json("item list --status ready"));
    assert_eq!(
        client.refused("item show", json!({"item": "nothing"}), "not_found")["message"],
        place.refused("item show nothing", "not_found")["message"]
    );
    assert_eq!(
        client.refused("work done", json!({"item": second, "summary": "Early"}), "invalid_transition")["message"],
        place.refused(&format!("done {second} --summary Early"), "invalid_transition")["message"]
    );
}

#[test]
fn no_tool_is_destructive_and_only_those_that_start_agents_reach_out() {
    for tool in Client::of(&solo(), "write").tools() {
        let (name, hints) = (text(&tool["name"]), &tool["annotations"]);
        assert!(hints["destructiveHint"] == false || hints["readOnlyHint"] == true, "{name}");
        assert_eq!(hints["openWorldHint"] != false, ["plan", "change"].contains(&name.as_str()), "{name}");
    }
}

#[test]
fn a_blank_names_nothing_except_where_it_clears_a_field() {
    let place = solo();
    let mut client = Client::of(&place, "write");
    let gate = client.call("item create", json!({"title": "Gate", "parent": "", "plan": ""}))["item"]["id"].take();
    assert_eq!(place.json("item create Apart --parent ' ' --plan ''")["item"]["parent_item_id"], Value::Null);
    let part = client.call("item create", json!({"title": "Part", "parent": gate}))["item"]["id"].take();
    assert_eq!(client.call("item list", json!({"parent": "", "label": "", "work_type": "", "status": ""}))["total"], 3);
    assert_eq!(place.json("item list --parent ''")["total"], 3);
    assert!(client.call("work pick", json!({"item": "", "plan": ""}))["item"].is_object());
    let moved = client.call("item update", json!({"item": part, "parent": ""}));
    assert_eq!(moved["item"]["parent_item_id"], Value::Null);
}

#[test]
fn a_reader_is_offered_no_write_and_refused_each() {
    let place = solo();
    let (item, mut reader) = (place.create("Work"), Client::of(&place, "read"));
    let (tools, tip) = (reader.tools(), place.tip());
    assert!(tools.iter().all(|tool| tool["annotations"]["readOnlyHint"] == true));
    let reads = actions(&tools);
    assert!(reads.contains(&"work peek".into()) && !reads.contains(&"work pick".into()));

    for action in actions(&Client::of(&place, "write").tools()) {
        if reads.contains(&action) {
            for arguments in [json!({}), json!({"item": item})] {
                let (reply, _) = reader.raw(&action, arguments);
                assert!(!reply.contains("forbidden") && !reply.contains("internal_error"), "{action}: {reply}");
            }
        } else {
            reader.refused(&action, json!({}), "forbidden");
        }
    }
    assert_eq!(place.tip(), tip);
}

#[test]
fn an_agent_cannot_approve() {
    let place = solo();
    let (item, mut client) = (place.create("Release"), Client::of(&place, "write"));
    client.call("review request_approval", json!({"item": item}));
    assert!(!actions(&client.tools()).contains(&"review approve".into()));
    for answer in ["review approve", "review deny"] {
        client.refused(answer, json!({"item": item, "by": "A person"}), "forbidden");
    }
    client.refused("work done", json!({"item": item, "summary": "Shipped"}), "invalid_transition");
    assert_eq!(place.run("mcp --role person").status, Some(2));
    for answer in ["approve", "deny"] {
        place.with_variable("PLANR_ROLE", "maker").refused(&format!("approval {answer} {item}"), "forbidden");
    }

    place.json(&format!("approval approve {item}"));
    client.call("work done", json!({"item": item, "summary": "Shipped"}));
}

#[test]
fn a_bad_call_is_told_what_would_do() {
    let mut client = Client::of(&solo(), "write");
    for (words, arguments, code, cause) in [
        ("items list", json!({}), "not_found", "item"),
        ("item remove", json!({}), "bad_request", "cancel"),
        ("item create", json!({}), "bad_request", "title"),
        ("item create", json!({"title": "A", "name": "B"}), "bad_request", "description"),
        ("item create", json!({"title": "A", "priority": "high"}), "bad_request", "`priority`"),
        ("item list", json!({"status": ["late"]}), "bad_request", "ready"),
        ("item list", json!({"offset": -1}), "bad_request", "-1"),
        ("help more", json!({"cursor": "9:9"}), "not_found", "cursor"),
    ] {
        let error = client.refused(words, arguments, code);
        assert!(text(&error["message"]).contains(cause), "{error}");
    }
    client.write("not json");
    let described = client.call("help describe", json!({"tool": "item", "name": "create"}));
    assert!(described["properties"]["max_retries"]["description"].is_string());
}

#[test]
fn a_models_loose_arguments_are_understood() {
    let mut client = Client::of(&solo(), "write");
    let arguments = json!({"title": "A", "labels": "ui", "parent": null, "into": [], "reason": "", "confirm": false});
    let item = client.call("item create", arguments)["item"].take();
    assert_eq!(item["labels"], json!(["ui"]));
    client.call("item insert", json!({"title": "B", "after": [item["id"]], "confirm": true}));
}

#[test]
fn a_client_connects_before_there_is_a_map() {
    let place = World::new().repository("new");
    let mut client = Client::of(&place, "write");
    place.sh(&text(&client.refused("map status", json!({}), "not_found")["hint"]));
    assert_eq!(client.call("map status", json!({}))["total"], 0);
}

#[test]
fn fifty_picks_at_once_get_fifty_items() {
    let place = solo();
    let titles: Vec<_> = (0..50).map(|number| format!("Part {number}")).collect();
    let mut clients = ["a", "b", "c", "d", "e"].map(|worker| Client::of(&place.as_worker(worker), "write"));
    clients[0].call("item breakdown", json!({"item": place.create("Whole"), "into": titles, "parallel": true}));
    for client in &mut clients {
        (0..10).for_each(|_| client.send("tools/call", json!({"name": "work", "arguments": {"action": "pick"}})));
    }
    let replies =
        clients.iter_mut().flat_map(|client| [(); 10].map(|()| text(&client.receive()["content"][0]["text"])));
    let ids: HashSet<_> = replies.map(|it| text(&serde_json::from_str::<Value>(&it).unwrap()["item"]["id"])).collect();
    assert_eq!(ids.len(), 50);
}
