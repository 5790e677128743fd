//! Tokens, roles, origins and sizes.

use std::io::Write;

use serde_json::json;

use crate::server::{Reply, Server, token};
use crate::support::{column, solo, text};

const PAGES: [&str; 5] = ["/", "/plans", "/plans/any", "/items/secret", "/review"];

#[test]
fn without_a_token_no_route_tells_or_changes_anything() {
    let place = solo();
    place.create("'Secret work'");
    let (server, tip) = (Server::of(&place), place.tip());
    let routes = server.agent.get("/openapi.json").ok()["paths"].take();
    for client in [server.stranger(), server.stranger().bearing("wrong"), server.stranger().bearing("../write.flock")] {
        for (path, methods) in routes.as_object().unwrap() {
            for method in methods.as_object().unwrap().keys() {
                client.send(&method.to_uppercase(), &path.replace(['{', '}'], ""), "").refused(401, "forbidden");
            }
        }
        assert_eq!(client.get("/openapi.json").header("www-authenticate"), Some("Bearer"));
        assert_eq!(client.send("POST", "/do/item.create", "title=a").status, 401);
        for path in PAGES.into_iter().chain(["/live", "/sign-in", "/sign-in?key=wrong"]) {
            let Reply { status, body, .. } = client.get(path);
            assert!(status == 401 && body.contains("sign-in link") && !body.contains("Secret"), "{path}: {body}");
        }
    }
    assert_eq!(place.tip(), tip);
}

#[test]
fn each_role_stops_where_the_next_begins() {
    let place = solo();
    let (server, id) = (Server::of(&place), place.create("Release"));
    let (reader, item) = (server.agent.bearing(&token(&place, "read")), json!({"item": id}));
    reader.post("/v1/item/show", item.clone()).ok();
    reader.post("/v1/approval/request", item.clone()).refused(403, "forbidden");
    server.agent.post("/v1/approval/request", item.clone()).ok();
    for path in ["/v1/approval/approve", "/v1/approval/deny", "/v1/land"] {
        assert!(server.agent.post(path, item.clone()).refused(403, "forbidden").contains("a person"));
    }
    assert_eq!(server.agent.send("POST", "/do/approval.approve", &format!("item={id}")).status, 403);
    place.refused("token new --role person", "bad_request");
    place.with_variable("PLANR_ROLE", "maker").refused("serve --port 0", "forbidden");
    assert_eq!(server.person().post("/v1/approval/approve", item).ok()["approval"]["status"], "approved");
}

#[test]
fn tokens_are_kept_hashed_outside_the_map_and_end_when_revoked() {
    let place = solo();
    let (tip, server) = (place.tip(), Server::of(&place));
    let secret = place.run("token new --name ci").ok().trim().to_owned();
    let (client, person) = (server.agent.bearing(&secret), server.person());
    client.get("/v1/map/status").ok();
    assert_eq!(place.exec("grep", &["-rF", &secret, place.world.path().to_str().unwrap()]).status, Some(1));
    assert_eq!(place.tip(), tip);

    let listed = place.json("token list")["tokens"].take();
    assert_eq!(column(&listed, "role"), ["write", "read", "person"]);
    assert!(!listed.to_string().contains(&secret));
    place.json(&format!("token revoke {}", text(&listed[1]["id"])));
    client.get("/v1/map/status").refused(401, "forbidden");
    assert!(!place.refused(&format!("token revoke {secret}"), "not_found").to_string().contains(&secret));
    place.json("token revoke browser");
    assert_eq!(person.get("/").status, 401);
    server.agent.get("/v1/map/status").ok();
}

#[test]
fn a_sign_in_outlives_its_server_but_its_link_does_not() {
    let place = solo();
    let first = Server::of(&place);
    let link = first.sign_in_path();
    let token = text(&first.stranger().send("POST", &link, "").ok()["token"]);
    let second = Server::of(&place);
    assert_eq!(second.stranger().send("POST", &link, "").status, 401);
    second.stranger().bearing(&token).get("/").page();
    assert_eq!(second.stranger().bearing(&token).send("POST", &second.sign_in_path(), "").ok()["token"], token);
}

#[test]
fn no_cookie_is_set_and_one_from_an_earlier_version_is_of_no_use() {
    let place = solo();
    let server = Server::of(&place);
    for method in ["GET", "POST"] {
        assert_eq!(server.stranger().send(method, &server.sign_in_path(), "").header("set-cookie"), None);
    }
    for (role, status) in [("write", 200), ("person", 401)] {
        let stored = json!({"id": role, "role": role, "name": "old", "created_at": "2027-01-01T00:00:00Z"});
        place.write(&format!(".git/planr/tokens/{}", git_planr::ops::token::hash(role)), stored.to_string());
        assert_eq!(server.stranger().bearing(role).get("/v1/map/status").status, status);
    }
}

#[test]
fn signing_out_and_revoking_end_the_link_too() {
    let place = solo();
    let signs_in = |server: &Server| server.stranger().send("POST", &server.sign_in_path(), "").status == 200;
    let server = Server::of(&place);
    let (leaving, staying) = (server.person(), server.person());
    assert_eq!(server.agent.send("POST", "/sign-out", "").status, 403);
    place.json(&format!("token revoke {}", token(&place, "read")));
    assert!(signs_in(&server));
    leaving.send("POST", "/sign-out", "").ok();
    assert_eq!((leaving.get("/").status, staying.get("/").status, signs_in(&server)), (401, 200, false));

    // In the second round nobody is signed in.
    for _ in 0..2 {
        let server = Server::of(&place);
        place.json("token revoke browser");
        assert!(!signs_in(&server));
    }
    assert!(signs_in(&Server::of(&place)));
}

#[test]
fn a_token_cannot_pass_its_own_work_as_somebody_else() {
    let place = solo();
    let server = Server::of(&place);
    let ci = server.agent.bearing(&text(&place.json("token new --role write --name ci")["token"]));
    let (maker, other_name) = (ci.with("Planr-Worker", "agent-1"), ci.with("Planr-Worker", "Ann"));
    let other_token = server.agent.with("Planr-Worker", "checker");
    for (judge, mode) in
        [(&maker, "single_agent"), (&other_name, "single_agent"), (&ci, "single_agent"), (&other_token, "independent")]
    {
        let id = place.create("Work");
        maker.post("/v1/done", json!({"item": id, "summary": "Made", "review": true})).ok();
        let mut verdict = json!({"review": id, "verdict": "complete", "close_target": true, "reviewer": "Grace"});
        judge.post("/v1/review/close", verdict.clone()).refused(403, "forbidden");
        verdict["reviewer"].take();
        let closed = judge.post("/v1/review/close", verdict).ok();
        assert_eq!(closed["review_mode"], mode);
        let record = place.read(&text(&closed["artifact"]["path"]));
        let signed = format!("Reviewer: the token ci as {}", text(&closed["caller"]));
        assert_eq!(record.contains(&signed), mode == "single_agent", "{record}");
    }
}

#[test]
fn a_token_is_not_offered_its_own_review_even_once_it_is_reissued() {
    let place = solo();
    let server = Server::of(&place);
    let issue = || server.agent.bearing(&text(&place.json("token new --role write --name ci")["token"]));
    let (id, first) = (place.create("Work"), issue());
    first.with("Planr-Worker", "maker").post("/v1/done", json!({"item": id, "summary": "Made", "review": true})).ok();
    assert!(first.with("Planr-Worker", "checker").post("/v1/pick", json!({})).ok()["item"].is_null());

    place.json("token revoke ci");
    let reissued = issue().with("Planr-Worker", "checker");
    assert!(reissued.post("/v1/pick", json!({})).ok()["item"].is_null());
    assert_eq!(server.agent.get("/v1/pick/peek").ok()["item"]["reviews"], id);
    assert_eq!(reissued.post("/v1/pick", json!({"work_type": "review"})).ok()["item"]["reviews"], id);
    assert_eq!(reissued.post("/v1/review/close", json!({"verdict": "complete"})).ok()["review_mode"], "single_agent");
}

#[test]
fn other_origins_and_hosts_change_and_learn_nothing() {
    let place = solo();
    place.create("'Secret work'");
    let (server, tip) = (Server::of(&place), place.tip());
    let person = server.person();
    for (name, value) in [
        ("Host", "example.com"),
        ("Host", "localhost.example.com"),
        ("Host", "example.com@localhost"),
        ("Origin", "https://example.com"),
        ("Origin", "http://127.0.0.1:1"),
        ("Origin", "null"),
        ("Sec-Fetch-Site", "cross-site"),
        ("Sec-Fetch-Site", "same-site"),
    ] {
        for client in [person.with(name, value), server.agent.with(name, value)] {
            client.post("/v1/pick", json!({})).refused(403, "forbidden");
            assert_eq!(client.send("POST", "/do/item.create", "title=a").status, 403);
            assert_eq!(client.send("OPTIONS", "/v1/pick", "").header("access-control-allow-origin"), None);
            for path in PAGES.into_iter().chain(["/v1/map/show", "/v1/events/stream", &server.sign_in_path()]) {
                let reply = client.get(path);
                assert!(reply.status == 403 && !reply.body.contains("Secret"), "{name}: {value} {path}: {reply:?}");
            }
        }
    }
    assert_eq!(person.without("Host").get("/").status, 403);
    assert_eq!(place.tip(), tip);
    person.with("Origin", &format!("http://{}", server.host)).post("/v1/pick", json!({})).ok();
    person.with("Host", "localhost:9").get("/").page();
    person.with("Sec-Fetch-Site", "cross-site").with("Sec-Fetch-Dest", "document").get("/").page();
}

#[test]
fn an_oversized_body_is_refused_without_waiting_for_it() {
    let place = solo();
    let server = Server::of(&place);
    let mut unsent = server.agent.with("Content-Length", "5000000000").open("POST", "/v1/item/create");
    unsent.write_all(b"{").unwrap();
    Reply::from(unsent).refused(413, "bad_request");

    place.write("big.json", json!({"title": "Big", "description": "a".repeat(3 << 20)}).to_string());
    let (token, url) = (token(&place, "write"), text(&server.started["url"]));
    for header in ["Transfer-Encoding: chunked", "Expect:", "Expect: 100-continue"] {
        let curl =
            format!("curl -s -o /dev/null -w '%{{http_code}}' --oauth2-bearer {token} -H '{header}' -d @big.json");
        assert_eq!(place.sh(&format!("{curl} {url}/v1/item/create")), "413", "{header}");
    }
    server.agent.post("/v1/item/create", json!({"title": "Large", "description": "a".repeat(900_000)})).ok();
}

#[test]
fn a_port_in_use_is_refused_with_a_way_out() {
    let place = solo();
    let server = Server::of(&place);
    let error = place.refused(&format!("serve --port {}", server.host.split(':').nth(1).unwrap()), "locked");
    assert_eq!(error["hint"], "git planr serve --port 0");
    place.world.repository("bare-of-maps").refused("serve --port 0", "not_found");
}
