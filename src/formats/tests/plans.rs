use super::*;
use crate::formats::plan::{self, SectionState};

#[test]
fn templates_have_their_sections_but_no_text_or_task() {
    let build = TextFile::new("plan", plan::build_template("Kettle", "source"));
    assert_eq!(plan::BUILD_SECTIONS.map(|section| plan::section_state(&build, section)), [SectionState::Empty; 3]);
    let product = plan::product_template("Kettle", plan::Product { platform: Some("web"), ai: true, backend: true });
    assert_eq!(
        plan::PRODUCT_SECTIONS.map(|section| plan::section_state(&product[0], section)),
        [SectionState::Empty; 3]
    );
    assert!(product.iter().chain([&build]).all(|file| plan::tasks(file) == Ok(None)));
}

#[test]
fn a_section_needs_text_of_its_own() {
    let state = |text| plan::section_state(&TextFile::new("plan", text), "Scope Decision");
    for filled in ["## 1. **SCOPE decision:**\nAll.", "Scope Decision\n---\n\nAll.", "##Scope Decision\n### In\n- All"]
    {
        assert_eq!(state(filled), SectionState::Filled, "{filled}");
    }
    for empty in ["## Scope Decision\n-\n## Next\nText", "## Scope Decision\n### TASK-001: Go\nText"] {
        assert_eq!(state(empty), SectionState::Empty, "{empty}");
    }
    assert_eq!(state("```\n## Scope Decision\nAll.\n```"), SectionState::Missing);
}

#[test]
fn a_task_heading_owns_the_text_up_to_the_next_section() {
    let list = list(
        "---\nname: kettle\n---\n## Tasks\n### TASK-001: Coil\nWind it.\n#### Done when\n- [ ] it glows\n\n\
         ### TASK-002 (frontend): Lid\n### TASK-003: Spout\nDepends on: TASK-001\n\n\
         ## Later\n- [ ] (docs) Manual\n## Acceptance Criteria\n- [ ] It boils\n",
    );
    assert_eq!(graph(&list), ["TASK-001", "TASK-002<TASK-001", "TASK-003<TASK-001", "Manual<TASK-002,TASK-003"]);
    assert_eq!(list.tasks[0].description, "Wind it.\n#### Done when\n- [ ] it glows");
    assert_eq!((&*list.tasks[1].title, list.tasks[1].work_type.as_deref()), ("Lid", Some("frontend")));
}

#[test]
fn decisions_gather_in_one_section_and_stay_text() {
    let add = |text: &str, note| plan::with_decision(&TextFile::new("plan", text), note);
    assert_eq!(add(&add("# Plan\n", "One"), "Two"), "# Plan\n\n## Decisions\n\n> One\n\n> Two\n");
    let text = add("## Decisions\n## Next\n", "x\n- [ ] Task");
    assert_eq!(text, "## Decisions\n\n> x\n> - [ ] Task\n\n## Next\n");
    assert_eq!(plan::tasks(&TextFile::new("plan", text)), Ok(None));
}
