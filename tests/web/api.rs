//! `/v1` and its description.

use std::collections::BTreeSet;
use std::sync::Barrier;

use serde_json::{Value, json};

use crate::server::Server;
use crate::support::{Place, column, solo, team, text};

#[test]
fn a_bad_request_is_told_its_cause() {
    let place = solo();
    let server = Server::of(&place);
    for (body, cause) in [
        ("{", "line 1"),
        ("[]", "no JSON object"),
        ("", "missing field `title`"),
        (r#"{"title": 1}"#, "expected a string"),
        (r#"{"title": " "}"#, "the title is empty"),
        (r#"{"title": "a", "colour": 1}"#, "colour"),
        (r#"{"title": "a", "worker_id": 1}"#, "worker_id"),
        (r#"{"title": "a", "worker_id": "a\nb"}"#, "one line"),
    ] {
        let message = server.agent.send("POST", "/v1/item/create", body).refused(400, "bad_request");
        assert!(message.contains(cause), "{body}: {message}");
    }
    assert!(server.agent.get("/v1/item/list?limit=many").refused(400, "bad_request").contains("`limit`"));
    server.agent.post("/v1/pick?peek=true", json!({})).refused(400, "bad_request");
    server.agent.get("/repos/%ff/b/plans/c").refused(400, "bad_request");
    server.agent.get("/v1/pick").refused(405, "bad_request");
    server.agent.get("/v1/nothing").refused(404, "not_found");
}

#[test]
fn a_query_is_typed_by_its_operation() {
    let place = solo();
    let (first, server) = (place.create("1"), Server::of(&place));
    let second = place.create(&format!("2 --after {first}"));
    let ids = |query: &str| column(&server.agent.get(&format!("/v1/item/list?{query}")).ok()["items"], "id");
    assert_eq!(ids("status=pending&status=failed"), [second]);
    assert_eq!(ids("open=true&limit=1"), [first.as_str()]);
    assert_eq!(server.agent.get("/v1/search?query=1").ok()["results"][0]["id"], first);
}

#[test]
fn callers_without_names_are_never_one_owner() {
    let place = solo();
    let (id, server) = (place.create("Work"), Server::of(&place));
    let picked = server.agent.post("/v1/pick", json!({}));
    let (worker, done) = (picked.header("planr-worker").unwrap(), json!({"item": id, "summary": "Done"}));
    assert_eq!(picked.ok()["item"]["worker_id"], worker);
    assert!(text(&picked.ok()["notices"][0]).contains(worker));
    for other in [server.agent.clone(), server.agent.with("Planr-Worker", " "), server.person()] {
        assert_eq!(other.post("/v1/pick", json!({"item": id})).status, 409);
        assert_eq!(other.post("/v1/done", done.clone()).status, 409);
    }
    server.agent.post("/v1/pick/heartbeat", json!({"worker_id": worker})).ok();
    server.agent.with("Planr-Worker", worker).post("/v1/done", done).ok();
    assert_eq!(place.status(&id), "closed");
}

fn fifty_picks_get_fifty_items(place: &Place) {
    let server = Server::of(place);
    for number in 0..50 {
        server.agent.post("/v1/item/create", json!({"title": format!("Item {number}")})).ok();
    }
    let start = Barrier::new(50);
    let pick = || {
        start.wait();
        server.agent.post("/v1/pick", json!({})).ok()
    };
    let packets: Vec<Value> = std::thread::scope(|scope| {
        let threads: Vec<_> = (0..50).map(|_| scope.spawn(pick)).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    let held = place.json("item list --status picked")["items"].take();
    let owner = |item: &Value| (text(&item["id"]), text(&item["worker_id"]));
    let told = BTreeSet::from_iter(packets.iter().map(|packet| owner(&packet["item"])));
    assert_eq!((told.len(), &told), (50, &held.as_array().unwrap().iter().map(owner).collect()));
    assert!(packets.iter().all(|packet| packet["confirmed"] == true));
}

#[test]
fn fifty_concurrent_picks_get_fifty_items() {
    fifty_picks_get_fifty_items(&solo());
}

#[test]
fn fifty_concurrent_picks_on_a_shared_map_get_fifty_items() {
    let [place] = team(["ada"]);
    fifty_picks_get_fifty_items(&place);
}

#[test]
fn the_document_lists_routes_that_exist_and_no_reference_dangles() {
    let place = solo();
    let server = Server::of(&place);
    let reply = server.agent.get("/openapi.json");
    let document = reply.ok();
    for target in reply.body.split(r##""$ref":"#"##).skip(1).map(|rest| rest.split('"').next().unwrap()) {
        assert!(document.pointer(target).is_some(), "{target}");
    }
    for endpoint in git_planr::ops::catalog() {
        let path = format!("/v1/{}", endpoint.name.replace('.', "/"));
        assert!(document["paths"][&path]["post"]["summary"].as_str().unwrap().contains(' '), "{path}");
        server.person().post(&path, json!({"no_such_field": 1})).refused(400, "bad_request");
    }
    let apply = &document["paths"]["/repos/{owner}/{name}/plans/{plan}/apply"]["post"];
    let fields = apply["requestBody"]["content"]["application/json"]["schema"]["properties"].as_object().unwrap();
    assert_eq!(Vec::from_iter(fields.keys()), ["keep", "assign", "proposal"]);
}
