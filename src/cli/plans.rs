//! The `plan` commands and `map build`.

use std::path::{Path, PathBuf};

use clap::Args;

use super::app::{App, read_text};
use super::groups::{Run, group};
use crate::error::Result;
use crate::ops::plan;

group! {
    Plan {
        New(plan::NewPlan),
        Refine(plan::RefinePlan),
        Split(plan::SplitPlan),
        Check(plan::CheckPlan),
        Audit(plan::AuditPlan),
        Show(plan::ShowPlan),
        List(plan::ListPlans),
        Archive(plan::ArchivePlan),
        Save(SaveFile),
    }
}

impl Plan {
    /// Showing and listing write nothing as operations, since a reader may call them. Here they save edits first.
    pub fn save_and_run(self, app: &App) -> Result<()> {
        if matches!(self, Self::Show(_) | Self::List(_)) {
            app.session()?.require_map()?;
            plan::keep_copies_current(app.session()?);
        }
        self.run(app)
    }
}

/// Save the edits in .planr/plans/ to the map, and bring in those of others
#[derive(Args)]
pub struct SaveFile {
    #[command(flatten)]
    save: plan::SavePlans,
    /// Take the plan's new text from a file; - for standard input
    #[arg(long, value_name = "FILE", requires = "plan")]
    from: Option<PathBuf>,
}

impl Run for SaveFile {
    fn run(self, app: &App) -> Result<()> {
        let text = self.from.as_deref().map(read_text).transpose()?.map(|file| file.text);
        app.answer(plan::SavePlans { text, ..self.save })
    }
}

/// Make an item of each task of a plan; building again brings in what has changed
#[derive(Args)]
pub struct Build {
    /// A plan, or any Markdown file with tasks
    #[arg(long, value_name = "PLAN|FILE")]
    from: String,
}

impl Run for Build {
    fn run(self, app: &App) -> Result<()> {
        let path = Path::new(&self.from);
        let whole =
            dunce::canonicalize(path).map_or_else(|_| self.from.clone(), |it| it.to_string_lossy().replace('\\', "/"));
        if whole.contains(".planr/plans/") {
            app.answer(plan::BuildMap { from: whole })
        } else if path.is_file() || self.from.contains(['/', '.']) || self.from == "-" {
            app.answer(plan::BuildFromFile(path.to_owned()))
        } else {
            app.answer(plan::BuildMap { from: self.from })
        }
    }
}
