//! The pages as the server sends them. `tests/browser` drives a real browser.

use serde_json::json;

use crate::plans::{greeter, planned};
use crate::server::Server;
use crate::support::{solo, text};

#[test]
fn text_from_the_map_stays_text_and_nothing_comes_from_elsewhere() {
    let place = solo();
    let server = Server::of(&place);
    let odd = r#"odd"><img src=x onerror=a()></textarea><script>b()</script> [c](javascript:d) ![e](//example.com/f)"#;
    let agent = server.agent.with("Planr-Worker", odd);
    let call = |route: &str, body| agent.post(&format!("/v1/{route}"), body).ok();
    let fields = json!({
        "title": odd, "description": odd, "labels": [odd], "refs": [odd, "javascript:d"], "work_type": odd, "pre": odd
    });
    let id = text(&call("item/create", fields)["item"]["id"]);
    call("pick", json!({}));
    place.write("<script>.txt", odd);
    call("done", json!({"summary": odd, "files": ["<script>.txt"], "cmd": [odd], "review": true}));
    call("review/annotate", json!({"item": id, "message": odd, "file": "<script>.txt", "line": 1, "author": odd}));
    call("review/evidence", json!({"item": id, "pr_url": "javascript:d"}));
    call("approval/request", json!({"item": id, "reason": odd}));

    let (person, item) = (server.person(), format!("/items/{id}"));
    for path in ["/", "/?q=odd", "/?show=needs", "/?label=%22%3E%3Cscript%3E", "/review", &item, "/items/%3Cscript%3E"]
    {
        let reply = person.get(path);
        assert!(reply.header("content-security-policy").unwrap().starts_with("default-src 'none'; script-src 'self';"));
        assert!(reply.body.contains("&lt;script&gt;"), "{path} does not show the text");
        for live in ["<script>", "<img src=x", "=\"javascript:", "=\"//", "src=\"http", " style="] {
            assert!(!reply.body.contains(live), "{path} has {live}");
        }
    }
}

#[test]
fn a_review_shows_no_file_outside_its_change() {
    let place = solo();
    let id = place.create("Work");
    place.json("pick");
    place.world.folder("outside").write("key", "OUTSIDE");
    place.write("mine.txt", "MINE");
    place.git("config diff.mnemonicPrefix true");
    place.write("other.txt", "UNRELATED");
    place.sh("ln -s ../outside/key link && ln -s ../outside folder");
    let outside = place.world.path().join("outside/key");
    let files = format!("mine.txt,link,folder,folder/key,../outside/key,.git/config,*,{}", outside.display());
    place.json(&format!("done --summary Done --review --files '{files}'"));
    let server = Server::of(&place);
    for path in [format!("/review?item={id}"), format!("/v1/review/changes?diff=true&item={id}")] {
        let page = server.agent.get(&path).page();
        assert!(page.contains("MINE"), "{page}");
        assert!(
            ["OUTSIDE", "UNRELATED", "repositoryformatversion"].iter().all(|secret| !page.contains(secret)),
            "{page}"
        );
    }
    assert!(server.agent.get("/review").page().contains("data-file=\"mine.txt\""));
    for path in ["/assets/../../.git/config", "/items/..%2F.git%2Fconfig", "/v1/logs?item=../../outside/key"] {
        assert_eq!(server.agent.get(path).status, 404, "{path}");
    }
}

#[test]
fn the_map_filters_searches_and_pages() {
    let place = solo();
    let server = Server::of(&place);
    let list = |query: &str| {
        let page = server.agent.get(&format!("/?{query}")).page();
        page.split_once("id=\"list\"").unwrap().1.split_once("<aside").unwrap().0.to_owned()
    };
    assert!(list("").contains("The map is empty"));
    for number in 0..52 {
        let after = Vec::from_iter((number == 51).then_some("item-50"));
        let item = json!({
            "title": format!("Item {number} num{number}"), "after": after, "labels": [format!("l{}", number % 2)]
        });
        server.agent.post("/v1/item/create", item).ok();
    }
    for (query, rows) in [
        ("", 50),
        ("offset=50", 2),
        ("show=pending", 1),
        ("label=l1", 26),
        ("show=lane", 2),
        ("q=num7", 1),
        ("q=%22", 0),
    ] {
        assert_eq!(list(query).matches("<li ").count(), rows, "{query}");
    }
    for query in ["show=odd", "offset=-1"] {
        assert_eq!(server.agent.get(&format!("/?{query}")).status, 400);
    }
    assert!(list(&format!("offset={}", u64::MAX)).contains("No item"));
}

#[test]
fn a_form_calls_its_operation_and_a_page_says_when_no_runner_is_active() {
    let place = greeter();
    let server = Server::of(&place);
    let id = planned(&server);
    let path = format!("/plans/{id}");
    let person = server.person();
    let apply = |keep: &str| person.send("POST", "/do/outcome.apply", &format!("plan={id}&keep={keep}&assign=true"));
    assert!(apply("").body.contains("Keep one or more"));
    apply("&keep=2").ok();
    let page = person.get(&path).page();
    assert!(
        page.contains("No runner is active")
            && page.contains("Waiting for an agent")
            && !page.contains("Greet in Italian")
    );
    let _runner = Server::with(&place, &["--run"]);
    let page = crate::support::eventually("it to land", || {
        Some(person.get(&path).page()).filter(|it| it.contains("Landed on main"))
    });
    assert!(page.contains("Runner active") && !page.contains("No runner"));
}

#[test]
fn a_review_links_to_its_written_plan() {
    let place = solo();
    let plan = text(&place.json("plan new 'Tidy <up>'")["plan"]["id"]);
    let id = place.create(&format!("Work --plan {plan}"));
    place.json(&format!("done {id} --summary Done --review"));
    let server = Server::of(&place);
    let link = format!("href=\"/plans/{plan}\">Tidy &lt;up&gt;</a>");
    assert!(["/review", "/plans"].iter().all(|path| server.agent.get(path).page().contains(&link)));
    assert!(server.agent.get(&format!("/plans/{plan}")).page().contains("<h3>Problem</h3>"));
}
