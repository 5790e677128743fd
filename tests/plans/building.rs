//! From an idea to a finished plan.

use super::*;

fn failing(place: &Place, plan: &str) -> Vec<String> {
    let audit = place.json(&format!("plan audit {plan}"));
    let failed: Vec<_> = audit["clauses"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|it| it["pass"] == false)
        .map(|it| text(&it["clause"]))
        .collect();
    assert_eq!(audit["holds"], failed.is_empty());
    failed
}

#[test]
fn a_new_plan_lacks_its_sections_until_they_are_written() {
    let place = solo();
    let plan = place.json("plan new 'A garden' --platform web --ai");
    let path = format!("{}/PRODUCT.md", text(&plan["plan"]["path"]));
    let checked = place.json("plan check a-garden");
    assert_eq!(column(&checked["warnings"], "section"), ["Problem", "Requirements", "Success Criteria"]);
    place
        .write(&path, "\u{feff}## PROBLEM\r\nWeeds.\r\n## Requirements:\r\n* Beds\r\n## success criteria\r\nFood.\r\n");
    place.json("plan refine a-garden --note '- [ ] No hose'");
    assert!(place.read(&path).ends_with("Food.\n\n## Decisions\n\n> - [ ] No hose\n"));
    let checked = place.json("plan check a-garden");
    assert_eq!((&checked["ok"], &checked["tasks"]), (&json!(true), &json!(0)));
    place.sh(&text(&checked["next"]));
    assert_eq!(column(&place.json("plan list")["plans"], "stage"), ["product", "build"]);
    assert_eq!(place.git("status --porcelain"), "");
}

#[test]
fn a_check_names_a_dependency_that_is_no_task() {
    let place = solo();
    let (plan, path) = build_plan(&place);
    edit(&place, &path, "Spade deep.", "Depends on: TASK-009");
    let checked = place.json(&format!("plan check {plan}"));
    assert!(checked["ok"] == false && text(&checked["warnings"][0]["message"]).contains("TASK-009"), "{checked}");
}

#[test]
fn a_build_chains_the_tasks_and_a_second_adds_nothing() {
    let place = solo();
    let (plan, path) = build_plan(&place);
    let built = place.json(&format!("map build --from {plan}"));
    assert_eq!(column(&built["created"], "status"), ["ready", "pending", "pending"]);
    assert_eq!(column(&built["created"], "work_type"), ["code", "frontend", "code"]);
    assert_eq!(column(&built["created"], "plan_path"), [path.as_str(); 3]);
    let tip = place.tip();
    assert_eq!(place.json(&format!("map build --from {path}"))["created"], json!([]));
    assert_eq!(place.tip(), tip);
}

#[test]
fn a_rebuild_brings_changes_and_revives_no_removed_link() {
    let place = solo();
    let (plan, path) = build_plan(&place);
    place.json(&format!("map build --from {plan}"));
    place.json("link remove dig sow");
    edit(&place, &path, "Sow\n", "Sow\nIn rows.\n");
    edit(&place, &path, "### TASK-003: Reap\n", "");
    let built = place.json(&format!("map build --from {plan}"));
    assert_eq!((built["updated"].as_array().unwrap().len(), built["removed"].as_array().unwrap().len()), (1, 1));
    assert_eq!((place.status("sow"), text(&place.item("sow")["description"])), ("ready".into(), "In rows.".into()));
    assert_eq!(place.status("reap"), "cancelled");
}

#[test]
fn any_markdown_file_builds_the_items_that_its_import_would() {
    let place = solo();
    place.write("docs/plan.md", PLAN);
    assert_eq!(column(&place.json("map build --from docs/plan.md")["created"], "title"), ["Dig", "Sow", "Reap"]);
    assert_eq!(place.within("docs").json("import plan.md --confirm")["changed"], false);
    place.refused("map build --from docs/absent.md", "not_found");
    place.sh(&text(&place.refused("map build --from absent", "not_found")["hint"]));
}

#[test]
fn an_archived_plan_is_not_listed_or_built() {
    let place = solo();
    let (plan, _) = build_plan(&place);
    place.json(&format!("plan archive {plan}"));
    assert_eq!((&place.json("plan list")["total"], &place.json("plan list --all")["total"]), (&json!(1), &json!(2)));
    place.sh(&text(&place.refused(&format!("map build --from {plan}"), "invalid_transition")["hint"]));
    place.json(&format!("map build --from {plan}"));
}

#[test]
fn an_audit_holds_only_when_all_is_built_reviewed_and_proven() {
    let place = solo();
    let (plan, path) = build_plan(&place);
    assert_eq!(failing(&place, &plan), ["tasks_built"]);
    place.json(&format!("map build --from {plan}"));
    assert_eq!(failing(&place, &plan), ["items_settled", "no_blockers"]);
    place.json("done dig --summary Dug --cmd true");
    place.json("done sow --summary Sown");
    let review = text(&place.json("done reap --summary Reaped --cmd true --review")["review"]["id"]);
    place.json("approval request reap");
    assert_eq!(failing(&place, &plan), ["items_settled", "reviews_closed", "approvals_clear", "verification_logged"]);
    place.json("approval approve reap");
    place.json("log add --item sow --summary Checked --cmd true");
    place.as_worker("checker").json(&format!("review close {review} --verdict complete --close-target"));
    assert_eq!(failing(&place, &plan), [""; 0]);
    assert_eq!(place.json("plan audit garden")["remaining"]["total"], 4);

    edit(&place, &path, "## Verification", "### TASK-004: Eat\n\n## Verification");
    assert_eq!(failing(&place, &plan), ["tasks_built"]);
    assert_eq!(place.json("map status")["total"], 4);
}
