//! The three plan routes, with the example's scripted agent in place of a model.

use serde_json::{Value, json};

use crate::server::{Server, token};
use crate::support::{Place, World, column, eventually, text};

const EXAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/greeter");

pub fn greeter() -> Place {
    let place = World::new().repository("greeter").with_variable("GREETER_PAUSE", "0");
    place.exec("cp", &["-R", &format!("{EXAMPLE}/project/."), "."]).ok();
    place.sh("git add --all --force && git commit -qm Greet");
    place.exec("git", &["config", "planr.agent", &format!("'{EXAMPLE}/scripted-agent.sh'")]).ok();
    place.json("init --local");
    place
}

/// The id of a new outcome whose plan is ready.
pub fn planned(server: &Server) -> String {
    let id = text(&server.agent.post("/repos/local/greeter/plans", json!({"brief": "More languages"})).ok()["plan_id"]);
    let status = || server.agent.get(&format!("/repos/local/greeter/plans/{id}")).ok()["status"].take();
    assert_eq!(eventually("the plan", || Some(status()).filter(|status| status != "planning")), "ready");
    id
}

#[test]
fn three_curl_calls_take_a_brief_to_landed() {
    let place = greeter();
    place.git("remote add origin ../acme/greeter.git");
    let server = Server::with(&place, &["--run"]);
    assert_eq!(server.started["repository"], "acme/greeter");
    let shell =
        place.with_variable("TOKEN", &token(&place, "write")).with_variable("HOST", &text(&server.started["url"]));
    let curl = |arguments: &str| -> Value {
        serde_json::from_str(&shell.sh(&format!(r#"curl {arguments} -H "Authorization: Bearer $TOKEN""#))).unwrap()
    };
    let post = |path: &str, body: &str| {
        curl(&format!(r#"-X POST $HOST{path} -H "Content-Type: application/json" -d '{body}'"#))
    };

    let created = post("/repos/acme/greeter/plans", r#"{"brief": "Greet in Italian, documented and tested."}"#);
    let path = format!("/repos/acme/greeter/plans/{}", text(&created["plan_id"]));
    let get = || curl(&format!("$HOST{path}"));
    let plan = eventually("the plan", || Some(get()).filter(|plan| plan["status"] != "planning"));
    assert_eq!((&plan["status"], &plan["issues"][2]["depends_on"]), (&json!("ready"), &json!([1, 2])));

    let applied = post(&format!("{path}/apply"), r#"{"assign": true, "keep": [1, 3]}"#);
    assert_eq!(column(&applied["progress"], "title"), ["Greet in Italian", "Document the new languages"]);
    let landed = eventually("both to land", || Some(get()).filter(|plan| plan["totals"]["landed"] == 2));
    assert_eq!((&landed["exchanges"], &landed["issues"][1]["number"]), (&json!([]), &Value::Null));
    assert_eq!(place.sh("./greet --lang it Ada"), "Ciao, Ada!\n");
}

#[test]
fn a_maker_that_is_sent_back_reads_the_new_annotations() {
    let place = greeter();
    let (task, id) = (place.world.path().join("task.json"), place.create("Work"));
    place.exec("git", &["config", "planr.agent", &format!("cp \"$PLANR_TASK\" '{}'", task.display())]).ok();
    place.json(&format!("assign {id}"));
    let server = Server::of(&place);
    for (remark, message) in [("Old", "First"), ("New", "Second")] {
        server.agent.post("/v1/review/annotate", json!({"item": id, "message": remark, "file": "a", "line": 2})).ok();
        server.agent.post("/v1/revise", json!({"item": id, "message": message})).ok();
    }
    place.json("run --until-idle");
    let task: Value = serde_json::from_slice(&std::fs::read(task).unwrap()).unwrap();
    assert_eq!(
        task["feedback"],
        json!(["First", "Second", "Annotation (info) at a:2: Old", "Annotation (info) at a:2: New"])
    );
}

#[test]
fn a_question_is_answered_on_the_page_or_over_http() {
    let place = greeter();
    let id = place.create("Work");
    place.exec("git", &["config", "planr.agent", r#"echo '{"needs_you": "<b>Which?"}' >"$PLANR_RESULT""#]).ok();
    place.json(&format!("assign {id}"));
    place.json("run --until-idle");
    let server = Server::of(&place);
    let (person, path) = (server.person(), format!("/items/{id}"));
    let page = person.get(&path).page();
    assert!(page.contains("/do/answer") && page.contains("The maker asks: &lt;b&gt;Which?"), "{page}");
    assert_eq!(person.send("POST", "/do/answer", &format!("item={id}&text=This")).status, 200);
    assert!(!person.get(&path).page().contains("/do/answer"));

    place.json("run --until-idle");
    server.agent.post("/v1/answer", json!({"item": id, "text": "That"})).ok();
    let trace = place.json(&format!("trace item {id}"));
    assert_eq!(column(&trace["conversation"], "text"), ["<b>Which?", "This", "<b>Which?", "That"]);
    assert!(person.get(&path).page().contains(">That<"));
}

#[test]
fn refusals_have_their_status() {
    let place = greeter();
    let server = Server::of(&place);
    let (plans, agent) = ("/repos/local/greeter/plans", &server.agent);
    let (plan, reader) = (format!("{plans}/{}", planned(&server)), agent.bearing(&token(&place, "read")));
    let apply = format!("{plan}/apply");
    assert!(
        agent
            .post("/repos/acme/other/plans", json!({"brief": "a"}))
            .refused(404, "not_found")
            .contains("local/greeter")
    );
    agent.get(&format!("{plans}/nothing")).refused(404, "not_found");
    for body in [json!({}), json!({"brief": ""}), json!({"brief": "a".repeat(8001)})] {
        agent.post(plans, body).refused(400, "bad_request");
    }
    for keep in [json!([]), json!([0]), json!([4]), json!("1")] {
        agent.post(&apply, json!({"keep": keep})).refused(400, "bad_request");
    }
    reader.get(&plan).ok();
    reader.post(plans, json!({"brief": "a"})).refused(403, "forbidden");
    reader.post(&apply, json!({})).refused(403, "forbidden");
    assert_eq!(column(&agent.send("POST", &apply, "").ok()["progress"], "state"), ["open", "open", "blocked"]);
    agent.post(&apply, json!({})).refused(409, "invalid_transition");
}
