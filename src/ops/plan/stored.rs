//! A plan as the map has it.

use std::collections::BTreeMap;

use super::find_plan;
use crate::formats::TextFile;
use crate::model::record::{Area, Plan, PlanFile, RecordId, Stage, Subject};
use crate::model::versions::{Versions, overlap_line};
use crate::ops::prelude::*;
use crate::ops::view::PROJECT_ID;

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct PlanView {
    pub id: String,
    pub title: String,
    pub slug: String,
    pub stage: Stage,
    /// Its working copy, from the top of a checkout.
    pub path: String,
    pub archived: bool,
    /// The plan that it is a slice of.
    pub source_id: Option<String>,
    pub project_id: &'static str,
}

pub(super) struct Stored {
    pub key: Key,
    pub plan: Plan,
}

impl Stored {
    pub fn at(map: &Map, key: Key) -> Result<Option<Self>> {
        let history = map.history(Subject::new(Area::Plans, key))?;
        Ok(history.latest::<Plan>().map(|(_, plan)| Self { key, plan: plan.clone() }))
    }

    /// Oldest first.
    pub fn all(map: &Map) -> Result<Vec<Self>> {
        map.subjects_with::<Plan>(Area::Plans)?.into_iter().filter_map(|key| Self::at(map, key).transpose()).collect()
    }

    pub fn find(map: &Map, name: &str) -> Result<Self> {
        let key = find_plan(map, name)?;
        let is_outcome = || {
            Error::bad_request(format!("{name} is an outcome, which has no files")).hint(format!("outcome show {key}"))
        };
        Self::at(map, key)?.ok_or_else(is_outcome)
    }

    pub fn id(&self) -> String {
        self.key.id(&self.plan.title)
    }

    pub fn subject(&self) -> Subject {
        Subject::new(Area::Plans, self.key)
    }

    pub fn view(&self, map: &Map) -> Result<PlanView> {
        let source = self.plan.source.map(|key| Self::at(map, key)).transpose()?.flatten();
        Ok(PlanView {
            id: self.id(),
            title: self.plan.title.clone(),
            slug: crate::model::slug(&self.plan.title),
            stage: self.plan.stage,
            path: self.plan.path(self.key),
            archived: self.plan.archived,
            source_id: source.map(|source| source.id()),
            project_id: PROJECT_ID,
        })
    }

    /// The working copy of the file called `name`.
    pub fn path_of(&self, name: &str) -> String {
        match self.plan.stage {
            Stage::Build => self.plan.path(self.key),
            Stage::Product => format!("{}/{name}", self.plan.path(self.key)),
        }
    }

    /// The file that has the sections it needs, and its decisions.
    pub fn main_file(&self) -> &'static str {
        if self.plan.stage == Stage::Build { PlanFile::OF_BUILD_PLAN } else { crate::formats::plan::PRODUCT_FILE }
    }

    pub fn versions(&self, map: &Map) -> Result<BTreeMap<String, Versions>> {
        let mut files = Versions::by_name(map.records(&RecordFilter::of::<PlanFile>().on(self.subject()))?);
        files.retain(|name, _| self.plan.stage == Stage::Product || name == PlanFile::OF_BUILD_PLAN);
        Ok(files)
    }

    /// Its files that have text, each called by the path of its working copy. An emptied file is a removed one.
    pub fn files(&self, map: &Map) -> Result<Vec<TextFile>> {
        let files = self.versions(map)?.into_iter().map(|(name, it)| TextFile::new(self.path_of(&name), it.text()));
        Ok(files.filter(|file| !file.text.is_empty()).collect())
    }

    /// Gives the file called `name` what `edit` makes of its text. Tells whether that changed it.
    pub fn edit(&self, tx: &mut Tx, name: &str, edit: impl FnOnce(&str) -> String) -> Result<bool> {
        let versions = self.versions(tx)?.remove(name).unwrap_or_default();
        let old = versions.text();
        let text = TextFile::new(name, edit(&old)).text;
        let is_change = text != old;
        if is_change {
            tx.put_replacing(self.subject(), PlanFile { name: name.to_owned(), text }, versions.heads())?;
        }
        Ok(is_change)
    }

    pub fn ensure_current(&self) -> Result<()> {
        match self.plan.archived {
            true => {
                Err(Error::invalid(format!("{} is archived", self.id()))
                    .hint(format!("plan archive {} --undo", self.id())))
            }
            false => Ok(()),
        }
    }
}

/// Each file of a current plan in which edits overlap: an id that all clones agree on, the plan's id, and the cause.
pub fn overlaps(map: &Map) -> Result<Vec<(RecordId, String, String)>> {
    let mut found = Vec::new();
    for stored in Stored::all(map)?.iter().filter(|stored| !stored.plan.archived) {
        for file in stored.files(map)? {
            let Some(line) = overlap_line(&file.text) else { continue };
            let cause = format!("edits overlap at {}:{line}; both are kept there, between markers", file.name);
            found.push((RecordId::of(file.name.as_bytes()), stored.id(), cause));
        }
    }
    Ok(found)
}
