//! Outcomes and messages, with the scripted agent in `agent.sh`.

use serde_json::json;

use crate::client::Client;
use crate::support::{Place, World, column, eventually, solo, text};

const HERE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/mcp");

fn with_agent(rules: &str) -> Place {
    let place = solo();
    place.commit(".planr/config.toml", rules);
    let agent = format!("sh {}/agent.sh", shlex::try_quote(HERE).unwrap());
    place.exec("git", &["config", "planr.agent", &agent]).ok();
    place
}

/// Plans an outcome over a connection that closes at once, then assigns its issues. Tells their ids.
fn assigned_issues(place: &Place) -> Vec<String> {
    let plan = Client::of(place, "write").call("plan create", json!({"brief": "Greet"}))["plan_id"].take();
    let mut reader = Client::of(place, "read");
    eventually("the plan", || {
        (reader.call("plan get", json!({"plan": plan}))["plan"]["status"] != "planning").then_some(())
    });
    let applied = Client::of(place, "write").call("plan apply", json!({"plan": plan, "assign": true}));
    column(&applied["plan"]["issues"], "number")
}

#[test]
fn a_ready_change_waits_for_a_person_to_land_it() {
    let place = with_agent("");
    let (item, mut client) = (assigned_issues(&place).remove(0), Client::of(&place, "write"));
    place.run("run --until-idle").ok();
    client.refused("change land", json!({"item": item}), "forbidden");
    assert_eq!(client.call("change show", json!({"item": item}))["change"]["state"], "ready");
}

#[test]
fn an_outcome_that_is_polled_does_not_repeat_itself() {
    let place = with_agent("auto_merge = true");
    let (items, mut client) = (assigned_issues(&place), Client::of(&place, "read"));
    place.run("run --until-idle").ok();
    let id = client.call("plan list", json!({}))["plans"][0]["id"].take();
    let full = client.call("plan get", json!({"plan": id, "full": true}))["plan"].take();
    assert_eq!(full, place.json(&format!("outcome show {}", text(&id)))["plan"]);

    let lean = client.call("plan get", json!({"plan": id}))["plan"].take();
    for field in ["status", "proposal", "exchanges", "totals"] {
        assert_eq!(lean.get(field), Some(&full[field]));
    }
    assert_eq!(column(&lean["issues"], "number"), items);
    assert_eq!(column(&lean["progress"], "state"), ["landed"; 3]);
    assert_eq!(column(&lean["events"], "text"), column(&full["events"], "text")[..5]);
    let (lean, full) = (lean.to_string().len(), full.to_string().len());
    println!("{lean} bytes of {full}");
    assert!(2 * lean < full);
}

#[test]
fn a_maker_gets_a_message_once_on_its_next_call() {
    let place = with_agent("");
    let items = assigned_issues(&place);
    let maker = place.with_variable("PLANR_ROLE", "maker");
    let maker_of = |item: &str| Client::of(&maker.with_variable("PLANR_ITEM", item), "write");
    let (mut asker, mut asked) = (maker_of(&items[0]), maker_of(&items[1]));
    let id = text(&asker.call("message ask", json!({"item": items[1], "text": "Which flag?"}))["message"]["id"]);

    let notice = text(&asked.call("item list", json!({}))["notices"][0]);
    assert!(notice.contains(&id) && notice.contains("Which flag?"), "{notice}");
    assert_eq!(asked.call("item list", json!({})).get("notices"), None);
    asked.call("message answer", json!({"id": id, "text": "--lang"}));
    let listed = asker.call("message list", json!({}));
    assert!(text(&listed["notices"][0]).contains("--lang") && listed["messages"][0]["state"] == "answered");
}

#[test]
fn an_agent_reaches_a_map_that_is_kept_apart() {
    let place = World::new().repository("code");
    place.git("config planr.agent 'git planr context add Seen && echo ciao >italian.txt'");
    place.commit(".planr/config.toml", "review = false");
    place.json("--db ../apart init");
    let item = text(&place.json("--db ../apart item create Greet")["item"]["id"]);
    place.json(&format!("--db ../apart assign {item}"));
    place.run("--db ../apart run --until-idle").ok();
    assert_eq!(column(&place.json("--db ../apart context list")["contexts"], "content"), ["Seen"]);
}

#[test]
#[ignore = "needs the MCP SDK for Python"]
fn the_official_client_drives_a_whole_outcome() {
    let python = std::env::var("PLANR_TEST_PYTHON").expect("run .ci/suites/mcp");
    // With the newest protocol that both sides speak, and with the handshake of the older ones.
    for mode in ["auto", "legacy"] {
        let place = with_agent("auto_merge = true");
        place.exec(&python, &[&format!("{HERE}/sdk_client.py"), mode]).ok();
        assert_eq!(place.git("ls-tree --name-only main"), ".planr\nitalian.txt\nportuguese.txt");
    }
}
