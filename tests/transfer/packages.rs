//! Packages: round trips, templates, and what one may not bring.

use git_planr::model::Key;
use git_planr::model::record::{Area, Body, Header, RecordFile, Redaction, Subject};

use super::*;

/// A map with a plan, a reviewed item, an open one, and memory of every sort.
fn worked_map() -> Place {
    let place = solo();
    place.json("plan new Garden");
    let first = place.create("'Dig | <b>deep</b>' --description 'Line\r\n```\nfence' --label soil");
    place.create(&format!("Sow --after {first}"));
    place.json("context add 'Clay below'");
    let review = text(&place.json(&format!("done {first} --summary Dug --cmd true --review"))["review"]["id"]);
    place.as_worker("checker").json(&format!("review close {review} --verdict complete --close-target"));
    place
}

fn records(place: &Place) -> Vec<String> {
    place
        .git("ls-tree -r refs/planr/map items plans journal")
        .lines()
        .filter(|line| !line.contains("-receipt-"))
        .map(str::to_owned)
        .collect()
}

#[test]
fn a_round_trip_keeps_every_record_in_both_formats() {
    let source = worked_map();
    for name in ["package.json", "package.md"] {
        source.json(&format!("export --include-plans --include-logs --template-name Beds --tag a,b --out {name}"));
        let copy = solo();
        let report = import(&copy, name, source.read(name).replace('\n', "\r\n"));
        assert_eq!((&report["template"]["name"], &report["template"]["tags"]), (&json!("Beds"), &json!(["a", "b"])));
        assert_eq!((&report["skipped"], &report["created"]["plans"]), (&json!([]), &json!(1)));
        assert_eq!(records(&copy), records(&source));
        assert_eq!(copy.json("map show"), source.json("map show"));
        assert_eq!(copy.json(&format!("import {name} --confirm"))["changed"], false);
    }
    assert!(source.read("package.md").contains(r"| Dig \| \<b\>deep\</b\> | closed |"));
}

#[test]
fn logs_and_plans_go_only_when_asked_for() {
    let (source, copy) = (worked_map(), solo());
    assert!(source.json("export --out p.json")["left_out"].as_u64().unwrap() > 0);
    let created = &import(&copy, "p.json", source.read("p.json"))["created"];
    assert_eq!(["items", "logs", "plans", "contexts"].map(|it| created[it].as_u64().unwrap()), [3, 0, 0, 1]);
    source.refused("export --out absent/p.json", "bad_request");
}

#[test]
fn a_template_gives_fresh_open_copies() {
    let place = worked_map();
    place.json("export --out p.json");
    for (name, total) in [("spring", 5), ("autumn", 7), ("spring", 7)] {
        assert_eq!(place.json(&format!("import p.json --confirm --as {name}"))["remaining"]["total"], total);
    }
    assert_eq!(statuses(&place)[3..5], ["Dig | <b>deep</b>: ready", "Sow: pending"]);
}

#[test]
fn a_held_pick_comes_only_with_restore() {
    let (source, copy) = (solo(), solo());
    let item = source.create("Dig");
    source.json("pick");
    source.json(&format!("pick progress {item} --percent 10"));
    source.json("export --out p.json");
    let report = import(&copy, "p.json", source.read("p.json"));
    assert_eq!(
        (column(&report["skipped"], "reason"), copy.status(&item)),
        (vec!["needs_restore".to_owned(); 2], "ready".into())
    );
    copy.json("import p.json --confirm --restore");
    assert_eq!(copy.json("map show"), source.json("map show"));
}

#[test]
fn a_package_neither_assigns_nor_approves_nor_ends_work_in_progress() {
    let (source, here) = (solo(), solo());
    let [held, gated, free] = ["Held", "Gated", "Free"].map(|title| source.create(title));
    source.json(&format!("approval request {gated}"));
    source.json("export --out p.json");
    import(&here, "p.json", source.read("p.json"));
    here.json(&format!("pick {held}"));

    source.json(&format!("item cancel {held} --confirm"));
    source.json(&format!("approval approve {gated}"));
    source.json(&format!("assign {free}"));
    source.json("export --out p.json");
    let before = here.tip();
    let report = import(&here, "p.json", source.read("p.json"));
    assert_eq!((column(&report["skipped"], "reason"), here.tip()), (vec!["needs_restore".to_owned(); 3], before));
}

#[test]
fn redaction_markers_and_damaged_records_stay_out() {
    let place = solo();
    place.create("Keep");
    let victim = derived_records(&place).remove(0);
    let key = Key::derived(&["marker"]);
    let packed = |area, header: &Header, body: Body| {
        let file = RecordFile::new(Subject::new(area, key), header, &body).unwrap();
        json!({"path": file.path, "text": file.text})
    };
    let marker = || Body::from(Redaction { paths: vec![victim.clone()] });
    let records = json!([
        packed(Area::Redactions, &Header::derived(1), marker()),
        packed(Area::Items, &Header::derived(1), marker()),
        {"path": victim, "text": "title = 'Other'"},
        {"path": "../../hooks/pre-push", "text": ""},
    ]);
    let before = place.tip();
    let report =
        import(&place, "p.json", json!({"git_planr_package": 1, "template": {}, "records": records}).to_string());
    assert_eq!(column(&report["skipped"], "reason"), ["unreadable", "unreadable", "not_portable", "not_portable"]);
    place.json("import p.json --confirm --restore");
    assert_eq!(place.tip(), before);
}

#[test]
fn a_planr_package_brings_its_plan_whose_build_adds_nothing() {
    let place = solo();
    let path = ".planr/plans/build/beds.md";
    let package = json!({
        "projects": [{"id": "p-1"}],
        "map": {"items": [{"id": "i-1", "title": "Dig", "status": "closed", "plan_path": path}, {"id": "i-2", "title": "Sow", "status": "picked", "plan_path": path}],
            "links": [{"from": "i-1", "to": "i-2", "kind": "blocks"}]},
        "logs": [{"id": "l-1", "item_id": "i-1", "kind": "completion", "summary": "Dug", "commands": ["true"]}],
        "plans": [{"id": "pl-1", "title": "Beds", "stage": "build", "path": path}],
        "plan_files": [{"plan_id": "pl-1", "path": path, "content": "### TASK-001: Dig\n\n### TASK-002: Sow\n"}],
    });
    import(&place, "p.json", package.to_string());
    assert_eq!(column(&place.json("log list --item i-1")["logs"], "summary"), ["Dug"]);
    assert_eq!(place.json("map build --from beds")["created"], json!([]));
    assert_eq!(statuses(&place), ["Dig: closed", "Sow: ready"]);
    assert_eq!(place.json("import p.json --confirm")["changed"], false);
}
