//! Decisions on a runner's changes and on plans name what was seen, and no file of a change is hidden.

use git_planr::model::outcome::Step;
use git_planr::ops::{Session, Setting};
use serde_json::json;

use crate::mcp::Client;
use crate::server::Server;
use crate::support::{Place, column, solo, team, text};

/// The maker runs `make.sh`, and the planner proposes `plan.json`. Both are in the home folder.
const AGENT: &str = r#"case $PLANR_ROLE in
    planner) cp ~/plan.json "$PLANR_RESULT" ;;
    maker) sh ~/make.sh ;;
    reviewer) echo '{"verdict": "complete"}' >"$PLANR_RESULT" ;;
    esac"#;

fn with_agent(place: &Place, file: &str, content: &str) {
    let home = place.world.folder("home");
    home.write("agent.sh", AGENT);
    home.write(file, content);
    place.git(&format!("config planr.agent 'sh {}/agent.sh'", home.dir.display()));
}

fn run(place: &Place, id: &str, script: &str) -> String {
    with_agent(place, "make.sh", script);
    place.json("run --until-idle");
    text(&place.json(&format!("diff {id}"))["commit"])
}

/// The id and the commit of a change that `script` has made.
pub fn made(place: &Place, script: &str) -> (String, String) {
    let id = place.create("Work");
    place.json(&format!("assign {id}"));
    (id.clone(), run(place, &id, script))
}

fn revised(place: &Place, id: &str, script: &str) -> String {
    place.json(&format!("revise {id} -m More"));
    run(place, id, script)
}

pub fn propose(place: &Place, line: &str, titles: &[&str]) -> String {
    let issues = Vec::from_iter(titles.iter().map(|it| json!({"title": it, "body": "Do it.", "done": "It is done."})));
    with_agent(place, "plan.json", &json!({ "issues": issues }).to_string());
    text(&place.json(line)["plan"]["proposal"])
}

#[test]
fn land_refuses_a_later_commit_and_says_what_changed() {
    let place = solo();
    let (id, seen) = made(&place, "echo 1 >seen.txt");
    let now = revised(&place, &id, "seq 3 >unseen.txt");
    let refusal = place.refused(&format!("land {id} --commit {seen}"), "invalid_transition");
    assert!(text(&refusal["message"]).ends_with("Changed since: unseen.txt (+3 -0)"), "{refusal}");
    assert!(place.sh(&text(&refusal["hint"])).contains("unseen.txt"));
    let unknown = place.refused(&format!("land {id} --commit {}", "0".repeat(40)), "invalid_transition");
    assert!(text(&unknown["message"]).contains("lacks a commit"), "{unknown}");
    place.refused(&format!("land {id} --commit HEAD"), "bad_request");
    assert_eq!(place.json(&format!("land {id} --commit {now:.8}"))["change"]["state"], "landed");
}

#[test]
fn a_clean_replay_keeps_a_decision_and_is_no_part_of_what_changed() {
    let place = solo();
    let (id, seen) = made(&place, "echo 1 >seen.txt");
    place.json(&format!("approval request {id}"));
    place.json(&format!("approval approve {id}"));
    place.commit("target.txt", "Meanwhile\n");
    // A forge that wants its branches up to date causes this step.
    let session = Session::open(&Setting { dir: place.dir.clone(), ..Setting::default() }).unwrap();
    let behind = Step::FellBehind { commit: seen.clone().try_into().unwrap() };
    session.write(|tx| tx.put(tx.find(&id)?.key, behind.clone())).unwrap();
    assert_ne!(run(&place, &id, "false"), seen);
    assert_eq!(place.json("approval list --open")["total"], 0);
    let land = format!("land {id} --commit {seen} --no-wait");
    assert_eq!(place.json(&land)["change"]["state"], "queued");

    revised(&place, &id, "echo 2 >unseen.txt");
    let refusal = place.refused(&land, "invalid_transition");
    assert!(text(&refusal["message"]).ends_with("Changed since: unseen.txt (+1 -0)"), "{refusal}");
}

#[test]
fn a_clone_that_is_behind_decides_against_the_remote() {
    let [ada, bob, cy] = team(["ada", "bob", "cy"]);
    let (id, _) = made(&ada, "echo 1 >seen.txt");
    ada.json(&format!("approval request {id}"));
    for reader in [&bob, &cy] {
        reader.json("sync");
        reader.json(&format!("diff {id}"));
    }
    revised(&ada, &id, "echo 2 >unseen.txt");
    for (reader, line) in [(&bob, format!("land {id} --no-wait")), (&cy, format!("approval approve {id}"))] {
        let refusal = reader.refused(&line, "invalid_transition");
        assert!(text(&refusal["message"]).ends_with("Changed since: unseen.txt (+1 -0)"), "{refusal}");
    }
    cy.git("remote set-url origin ../gone.git");
    assert!(cy.json(&format!("approval approve {id}"))["notices"].to_string().contains("not shared yet"));
}

#[test]
fn an_approval_lets_no_later_commit_land_and_is_asked_for_again() {
    let place = solo();
    let (id, first) = made(&place, "echo 1 >seen.txt");
    place.json(&format!("approval request {id}"));
    assert_eq!(place.json(&format!("approval approve {id} --commit {first}"))["commit"], first);
    assert_eq!(place.json("approval list --open")["total"], 0);

    let second = revised(&place, &id, "echo 2 >unseen.txt");
    place.refused(&format!("land {id}"), "invalid_transition");
    assert!(!place.dir.join("unseen.txt").exists());
    assert_eq!(place.json("approval list --open")["approvals"][0]["approval"]["status"], "requested");
    let inbox = place.json("inbox")["inbox"].take();
    assert_eq!(column(&inbox, "kind"), ["approval"]);
    let server = Server::of(&place);
    for path in [format!("/items/{id}"), "/review".to_owned()] {
        let page = server.agent.get(&path).page();
        assert!(page.contains("Give approval") && page.contains(&format!(r#"name="commit" value="{second}""#)));
    }
    place.sh(&text(&inbox[0]["command"]));
    place.json("run --until-idle");
    assert_eq!(place.read("unseen.txt"), "2\n");
}

#[test]
fn positions_are_opened_only_from_the_proposal_that_was_seen() {
    let [ada, bob] = team(["ada", "bob"]);
    let seen = propose(&ada, "outcome new Goal", &["Kept", "Dropped"]);
    bob.json("sync");
    let now = propose(&ada, "outcome replan goal --note Other", &["Unseen", "Kept"]);
    ada.json("sync");
    for (place, named) in [(&ada, format!("--proposal {seen}")), (&bob, String::new())] {
        let refusal = place.refused(&format!("outcome apply goal --keep 1 {named}"), "invalid_transition");
        let changed = r#"#1 "Unseen" is new; #2 "Kept" has moved; "Dropped" is gone"#;
        assert!(text(&refusal["message"]).ends_with(changed), "{refusal}");
    }
    assert_eq!(bob.json("item list")["total"], 0);
    let applied = bob.json(&format!("outcome apply goal --keep 2 --proposal {now}"));
    assert_eq!(column(&applied["plan"]["progress"], "title"), ["Kept"]);
}

#[test]
fn a_huge_file_hides_no_other_on_any_interface() {
    const FILES: &str =
        "seq -f 'a dependency with a long name and its checksum, number %g' 12500 >a.lock; echo LATER >z.txt";
    let (by_runner, by_hand) = (solo(), solo());
    let (id, _) = made(&by_runner, FILES);
    let other = by_hand.create("Work");
    by_hand.sh(FILES);
    by_hand.json(&format!("done {other} --summary Made --files a.lock,z.txt --review"));

    for (place, action, mut request) in [
        (&by_runner, "change diff", json!({"item": id})),
        (&by_hand, "review changes", json!({"item": other, "diff": true})),
    ] {
        let mut client = Client::of(place, "read");
        let reply = client.call(action, request.clone());
        let diff = reply.get("git").unwrap_or(&reply);
        let file = |path, added, shown| json!({"path": path, "added": added, "removed": 0, "shown": shown});
        assert_eq!(diff["files"], json!([file("a.lock", 12500, false), file("z.txt", 1, true)]));
        assert!(text(&diff["diff"]).contains("+LATER") && reply.get("cut_short").is_none());
        request["file"] = "a.lock".into();
        assert!(client.call(action, request.clone())["cut_short"].is_string());
        request["file"] = "absent".into();
        assert!(client.raw(action, request).0.contains("not_found"));

        let server = Server::of(place);
        let page = server.agent.get("/review").page();
        assert!(page.contains("LATER") && !page.contains("number 12500"));
        let link =
            page.split_once("data-left-out=\"a.lock\"").unwrap().1.split('"').find(|it| it.starts_with("/review"));
        let alone = server.agent.get(&link.unwrap().replace("&amp;", "&")).page();
        assert!(alone.contains("number 12500") && !alone.contains("name=\"commit\""));
    }
}
