//! The requests that the manual shows, sent as they are written.

#[path = "../map/manual/script.rs"]
#[allow(dead_code, reason = "the other pages' tests use the rest")]
mod script;

use self::script::{Script, blocks};
use crate::mcp::Client;
use crate::plans::greeter;
use crate::server::Server;
use crate::support::{column, solo};

const CURL: &str = r#"curl() { command curl --silent --show-error --fail "$@"; }
"#;
const UNTIL_READY: &str = r#">/dev/null
    while [[ $(git planr outcome show greet-in-italian --json) == *'"status":"planning"'* ]]; do sleep 0.05; done"#;

#[test]
fn the_http_page_runs_as_written() {
    let place = greeter();
    place.git("remote add origin ../acme/greeter.git");
    let (item, server) = (place.create("Work"), Server::of(&place));
    let script = Script::of("docs/http.md").without(&["git planr serve"]);
    let script =
        script.replacing("127.0.0.1:7526", &server.host).replacing(r#"# until status is "ready""#, UNTIL_READY);
    Script(format!("{CURL}{}", script.0)).run(&place);

    let progress = &place.json("outcome show greet-in-italian")["plan"]["progress"];
    assert_eq!(column(progress, "title"), ["Greet in Italian", "Document the new languages"]);
    assert_eq!(place.item(&item)["worker_id"], "ada");
}

#[test]
fn the_call_on_the_mcp_page_hands_in_the_item_that_is_held() {
    let place = solo();
    let item = place.create("Work");
    place.json("pick");
    let call = serde_json::from_str(&blocks("docs/mcp.md", "json")[0]).unwrap();
    Client::of(&place, "write").ask("tools/call", call);
    assert_eq!(place.status(&item), "in_review");
}
