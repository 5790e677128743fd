//! `map build`: a plan's tasks become items.

use std::path::PathBuf;

use super::check::{self, Checked};
use super::copies;
use super::stored::{PlanView, Stored};
use crate::error::quoted;
use crate::formats::planr::Extras;
use crate::formats::{Document, Reason, Skipped, TaskList, Warning};
use crate::ops::prelude::*;
use crate::ops::transfer::{Applied, Origin, Source, TaskImport, UNWATCHED};
use crate::ops::view::{ItemView, LinkView};

/// Make an item of each task of a plan; building again brings in what has changed
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BuildMap {
    /// The plan
    pub from: String,
}

/// The same for a Markdown file that is no plan of the map.
pub struct BuildFromFile(pub PathBuf);

#[derive(Debug, Serialize, JsonSchema)]
pub struct Built {
    pub plan: Option<PlanView>,
    /// In the order of the plan.
    pub created: Vec<ItemView>,
    /// The links to them.
    pub links: Vec<LinkView>,
    /// Items from an earlier build whose tasks have changed.
    pub updated: Vec<String>,
    /// Items that are cancelled because their tasks are gone.
    pub removed: Vec<String>,
    pub skipped: Vec<Skipped>,
    pub warnings: Vec<Warning>,
    pub next: String,
}

impl Operation for BuildMap {
    type Reply = Built;

    fn run(self, session: &Session) -> Result<Built> {
        copies::save_for(session, &self.from)?;
        session.write(|tx| {
            let stored = Stored::find(tx, &self.from)?;
            stored.ensure_current()?;
            let checking = format!("plan check {}", stored.id());
            let list = check::tasks(&stored, &stored.files(tx)?).map_err(|error| error.hint(&checking))?;
            let list = list.ok_or_else(|| {
                Error::bad_request(format!("{} has no task", check::task_path(&stored))).hint(&checking)
            })?;
            if !Checked::of(tx, &stored)?.ok {
                session.notice(format!("the plan does not pass `{}` yet", command(&checking)));
            }
            let built = build(session, tx, &list, &Origin::Plan(stored.key), &stored.id())?;
            Ok(Built { plan: Some(stored.view(tx)?), ..built })
        })
    }
}

impl Operation for BuildFromFile {
    type Reply = Built;

    fn run(self, session: &Session) -> Result<Built> {
        let Source { document: Document::List(list), origin } = Source::read(session, &self.0, Default::default())?
        else {
            let file = self.0.to_string_lossy();
            return Err(Error::bad_request(format!("{file} is a package"))
                .hint(format!("import --preview -- {}", quoted(&file))));
        };
        let name = self.0.file_name().unwrap_or_default().to_string_lossy();
        session.write(|tx| build(session, tx, &list, &origin, &name))
    }
}

fn build(session: &Session, tx: &mut Tx, list: &TaskList, origin: &Origin, name: &str) -> Result<Built> {
    let import = TaskImport {
        list,
        extras: &Extras::default(),
        origin,
        action: format!("built from {name}"),
        progress: UNWATCHED,
    };
    let Applied { mut report, created, .. } = import.apply(session, tx)?;
    report.skipped.retain(|skip| skip.reason != Reason::AlreadyImported);
    let entries = tx.entries(created)?;
    let links = entries.iter().map(|entry| LinkView::incoming(tx, entry, usize::MAX)).collect::<Result<Vec<_>>>()?;
    Ok(Built {
        plan: None,
        created: ItemView::list(tx, entries)?,
        links: links.concat(),
        updated: report.updated,
        removed: report.removed,
        skipped: report.skipped,
        warnings: report.warnings,
        next: command(if tx.counts(None)?.of(Status::Ready) > 0 { "pick" } else { "map status" }),
    })
}
