//! Whether a plan says enough to be built.

use super::copies;
use super::stored::{PlanView, Stored};
use crate::formats::plan::{self as markdown, BUILD_SECTIONS, PRODUCT_SECTIONS, SectionState, TASKS_FILE};
use crate::formats::{Cause, Reason, TaskList, TextFile, WarningCode};
use crate::model::record::Stage;
use crate::model::versions::overlap_line;
use crate::ops::prelude::*;

/// Say what a plan still lacks
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CheckPlan {
    /// The plan
    pub plan: String,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Flaw {
    pub file: String,
    pub section: Option<String>,
    pub message: String,
    pub fix: String,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Checked {
    pub ok: bool,
    pub plan: PlanView,
    pub warnings: Vec<Flaw>,
    /// How many items `map build` would make of it.
    pub tasks: usize,
    pub next: Option<String>,
}

impl Operation for CheckPlan {
    type Reply = Checked;

    fn run(self, session: &Session) -> Result<Checked> {
        copies::save_for(session, &self.plan)?;
        session.read(|map| Checked::of(map, &Stored::find(map, &self.plan)?))
    }
}

impl Checked {
    pub(super) fn of(map: &Map, stored: &Stored) -> Result<Self> {
        let (files, is_build) = (stored.files(map)?, stored.plan.stage == Stage::Build);
        let mut warnings: Vec<_> = files.iter().filter_map(overlap).collect();
        let has_overlap = !warnings.is_empty();
        let main = stored.path_of(stored.main_file());
        for section in if is_build { BUILD_SECTIONS } else { PRODUCT_SECTIONS } {
            let state = files.iter().map(|file| (markdown::section_state(file, section), &file.name)).max();
            let (file, what, fix) = match state {
                Some((SectionState::Filled, _)) => continue,
                Some((SectionState::Empty, file)) => {
                    (file, "has no text", format!("write under `## {section}`; comments do not count"))
                }
                _ => (&main, "is missing", format!("add `## {section}` with text under it")),
            };
            warnings.push(Flaw {
                file: file.clone(),
                section: Some(section.to_owned()),
                message: format!("{section} {what}"),
                fix,
            });
        }
        let flaw = |message: &str, fix: &str| Flaw {
            file: task_path(stored),
            section: None,
            message: message.to_owned(),
            fix: fix.to_owned(),
        };
        let mut count = 0;
        match tasks(stored, &files) {
            Ok(Some(list)) => {
                count = list.tasks.len();
                let links = list.skipped.iter().filter(|it| matches!(it.reason, Reason::MissingTarget | Reason::Cycle));
                warnings.extend(links.map(|link| flaw(&link.message, "correct its `Depends on:` line")));
                let twins = list.warnings.iter().filter(|warning| warning.code == WarningCode::DuplicateId);
                warnings.extend(twins.map(|twin| flaw(&twin.message, "give each task an id of its own")));
            }
            Ok(None) if is_build => warnings
                .push(flaw("it has no task", "add a heading like `### TASK-001: title`, or a line like `- [ ] title`")),
            Err(error) if !has_overlap => warnings.push(flaw(&error.message, "correct the file")),
            Ok(None) | Err(_) => {}
        }
        let (ok, id) = (warnings.is_empty(), stored.id());
        let next = command(if is_build {
            format!("map build --from {id}")
        } else {
            format!("plan split {id} --slice 'First slice'")
        });
        Ok(Self { ok, plan: stored.view(map)?, warnings, tasks: count, next: ok.then_some(next) })
    }
}

fn overlap(file: &TextFile) -> Option<Flaw> {
    let message = format!("edits overlap at line {}", overlap_line(&file.text)?);
    let fix = "keep what you want between <<<<<<< and >>>>>>>, and delete the three marker lines".to_owned();
    Some(Flaw { file: file.name.clone(), section: None, message, fix })
}

pub(super) fn task_path(stored: &Stored) -> String {
    stored.path_of(TASKS_FILE)
}

/// `None` if the plan has no task.
pub(super) fn tasks(stored: &Stored, files: &[TextFile]) -> Result<Option<TaskList>> {
    let file = files.iter().find(|file| file.name == task_path(stored));
    // The reader passes over markers in a code block, but the text there goes into items.
    if let Some(line) = file.and_then(|file| overlap_line(&file.text)) {
        return Err(Cause::MergeConflict.at(&task_path(stored), line).into());
    }
    Ok(file.map(markdown::tasks).transpose()?.flatten())
}
