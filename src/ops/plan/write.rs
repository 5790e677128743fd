//! Making and changing plans.

use super::copies::{self, keep_copies_current};
use super::stored::{PlanView, Stored};
use crate::error::quoted;
use crate::formats::TextFile;
use crate::formats::plan::{self as markdown, Product};
use crate::model::record::{Plan, PlanFile, Stage};
use crate::ops::input;
use crate::ops::prelude::*;
use crate::store::random_key;

#[derive(Debug, Serialize, JsonSchema)]
pub struct PlanReply {
    pub plan: PlanView,
    /// The paths of its files.
    pub files: Vec<String>,
    /// The plan that it was split from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    pub next: Option<String>,
}

/// Runs a change of one plan, and brings its working copy up to date.
fn change(session: &Session, mut change: impl FnMut(&mut Tx) -> Result<Stored>) -> Result<PlanReply> {
    let reply = session.write(|tx| {
        let stored = change(tx)?;
        let files = stored.files(tx)?.into_iter().map(|file| file.name).collect();
        let next = (!stored.plan.archived).then(|| command(format!("plan check {}", stored.id())));
        Ok(PlanReply { plan: stored.view(tx)?, files, source: None, note: None, next })
    })?;
    keep_copies_current(session);
    Ok(reply)
}

fn create(tx: &mut Tx, plan: Plan, files: Vec<TextFile>) -> Result<Stored> {
    let stored = Stored { key: random_key()?, plan };
    tx.put(stored.subject(), stored.plan.clone())?;
    for TextFile { name, text } in files {
        tx.put(stored.subject(), PlanFile { name, text })?;
    }
    Ok(stored)
}

/// Start a product plan, with its files in .planr/plans/
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewPlan {
    /// The idea, in a line
    pub title: String,
    /// What it runs on, such as web or cli
    #[arg(long)]
    pub platform: Option<String>,
    /// Add a section on its use of models
    #[arg(long)]
    #[serde(default)]
    pub ai: bool,
    /// Add a section on its backend
    #[arg(long)]
    #[serde(default)]
    pub backend: bool,
}

impl Operation for NewPlan {
    type Reply = PlanReply;

    fn run(self, session: &Session) -> Result<PlanReply> {
        let title = input::line("title", &self.title)?;
        let platform = self.platform.as_deref().map(|platform| input::line("platform", platform)).transpose()?;
        let product = Product { platform: platform.as_deref(), ai: self.ai, backend: self.backend };
        change(session, |tx| {
            create(tx, Plan { title: title.clone(), ..Plan::default() }, markdown::product_template(&title, product))
        })
    }
}

/// Add a decision or an assumption to a plan
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RefinePlan {
    /// The plan
    pub plan: String,
    /// What was decided or assumed
    #[arg(long, allow_hyphen_values = true)]
    pub note: String,
}

impl Operation for RefinePlan {
    type Reply = PlanReply;

    fn run(self, session: &Session) -> Result<PlanReply> {
        let note = TextFile::new("note", input::text("note", &self.note)?).text;
        copies::save_for(session, &self.plan)?;
        let reply = change(session, |tx| {
            let stored = Stored::find(tx, &self.plan)?;
            stored.ensure_current()?;
            stored.edit(tx, stored.main_file(), |text| markdown::with_decision(&TextFile::new("", text), &note))?;
            Ok(stored)
        })?;
        Ok(PlanReply { note: Some(note), ..reply })
    }
}

/// Start a build plan for one slice of a plan
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SplitPlan {
    /// The plan to take a slice of
    pub plan: String,
    /// What the slice is, in a line
    #[arg(long)]
    pub slice: String,
}

impl Operation for SplitPlan {
    type Reply = PlanReply;

    fn run(self, session: &Session) -> Result<PlanReply> {
        let title = input::line("slice", &self.slice)?;
        let reply = change(session, |tx| {
            let source = Stored::find(tx, &self.plan)?;
            source.ensure_current()?;
            let text = markdown::build_template(&title, &source.plan.path(source.key));
            let plan = Plan { title: title.clone(), stage: Stage::Build, source: Some(source.key), archived: false };
            create(tx, plan, vec![TextFile::new(PlanFile::OF_BUILD_PLAN, text)])
        })?;
        Ok(PlanReply { source: reply.plan.source_id.clone(), ..reply })
    }
}

/// Take a plan off the list; its files and items stay
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ArchivePlan {
    /// The plan
    pub plan: String,
    /// Put it back on the list
    #[arg(long)]
    #[serde(default)]
    pub undo: bool,
}

impl Operation for ArchivePlan {
    type Reply = PlanReply;

    fn run(self, session: &Session) -> Result<PlanReply> {
        change(session, |tx| {
            let mut stored = Stored::find(tx, &self.plan)?;
            if stored.plan.archived == self.undo {
                stored.plan.archived = !self.undo;
                tx.put(stored.subject(), stored.plan.clone())?;
            }
            let Counts { total, settled, .. } = tx.counts(Some(stored.key))?;
            if !self.undo && total > settled {
                session.notice(format!("unfinished items of this plan stay in the map: {}", total - settled));
            }
            Ok(stored)
        })
    }
}

/// Save the edits in .planr/plans/ to the map, and bring in those of others
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SavePlans {
    /// The plan to give a new text, where there is no working copy to edit
    pub plan: Option<String>,
    /// Which file of a product plan gets the text [default: PRODUCT.md]
    #[arg(long, requires = "plan")]
    pub name: Option<String>,
    /// The whole new text of that file
    #[arg(skip)]
    pub text: Option<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Saved {
    /// The files whose new text went into the map.
    pub saved: Vec<String>,
    /// The working copies that got the map's text.
    pub refreshed: Vec<String>,
}

impl Operation for SavePlans {
    type Reply = Saved;

    fn run(self, session: &Session) -> Result<Saved> {
        // The reply is to name the copies that were saved, so nothing else may save them first.
        session.has_seen_copies.set(true);
        session.require_map()?;
        let copies::Exchange { mut saved, refreshed, unreadable } = copies::exchange(session)?;
        if let Some((_, error)) = unreadable.into_iter().next() {
            return Err(error);
        }
        match (&self.plan, &self.text) {
            (Some(plan), Some(text)) => {
                saved.extend(session.write(|tx| self.replace(tx, plan, text))?);
                keep_copies_current(session);
            }
            (Some(plan), None) => session.read(|map| Stored::find(map, plan)).map(drop)?,
            (None, Some(_)) => return Err(Error::bad_request("name the plan that gets the text").hint("plan list")),
            (None, None) => {}
        }
        Ok(Saved { saved, refreshed })
    }
}

impl SavePlans {
    fn replace(&self, tx: &mut Tx, plan: &str, text: &str) -> Result<Option<String>> {
        let stored = Stored::find(tx, plan)?;
        let name = self.name.as_deref().unwrap_or(stored.main_file());
        if stored.plan.stage == Stage::Build && name != stored.main_file() {
            return Err(Error::bad_request("a build plan has one file, so it takes no name"));
        } else if !PlanFile::is_name(name) {
            return Err(Error::bad_request(format!(
                "{} is no plain name of a Markdown file, such as NOTES.md",
                quoted(name)
            )));
        }
        Ok(stored.edit(tx, name, |_| text.to_owned())?.then(|| stored.path_of(name)))
    }
}
