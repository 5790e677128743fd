//! The `import` operation.

use std::path::PathBuf;

use super::{Amounts, ImportReport, Origin, Progress, Source, TaskImport, UNWATCHED, package, template};
use crate::error::quoted;
use crate::formats::planr::Extras;
use crate::formats::{Document, Options, Skipped, TaskList};
use crate::model::dates::DateOrder;
use crate::ops::input::{self, Intent, Mode};
use crate::ops::prelude::*;

const FORGE: &str = "the forge";

/// Bring in a task list from another tool, or a package
///
/// Reads the issues of GitHub and Gitea, CSV from Jira, Linear or a spreadsheet, beads, Markdown checklists, spec-kit,
/// Kiro, OpenSpec, Task Master, Backlog.md, and packages of Planr and of this program. Importing a list again brings in
/// what has changed in it, and undoes no work done here.
#[derive(Debug, Default, Args)]
pub struct Import {
    /// A file or a folder; - for standard input
    #[arg(required_unless_present_any = ["forge", "labels"])]
    pub file: Option<PathBuf>,
    /// Read this repository's issues from GitHub, Gitea or Forgejo
    #[arg(long, conflicts_with_all = ["file", "parallel", "restore", "date_order"])]
    pub forge: bool,
    /// With --forge: only issues that have this label; may be repeated
    #[arg(long = "label", value_name = "LABEL", requires = "forge", conflicts_with = "file")]
    pub labels: Vec<String>,
    #[command(flatten)]
    pub intent: Intent,
    /// Keep it apart from other lists under this name; of a package, make a fresh copy with every item open
    #[arg(long = "as", value_name = "NAME")]
    pub name: Option<String>,
    /// Let Markdown tasks wait only for what they name, and not for those written before them
    #[arg(long)]
    pub parallel: bool,
    /// Whether a date like 03/04/2027 in a CSV file has its day or its month first
    #[arg(long, value_name = "ORDER")]
    pub date_order: Option<DateOrder>,
    /// Trust a package as your own backup: bring back its held picks and assignments too
    #[arg(long, conflicts_with = "name")]
    pub restore: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Imported {
    pub file: String,
    pub mode: Mode,
    /// Whether the file has anything that the map lacked.
    pub changed: bool,
    pub report: FullReport,
    /// The map with the import in it.
    pub remaining: Counts,
    pub next: Option<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct FullReport {
    #[serde(flatten)]
    pub report: ImportReport,
    pub requires_confirm: bool,
    /// In a preview: `created`, under the name that Planr gives it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub would_create: Option<Amounts>,
    /// In a preview: `skipped`, likewise.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub would_skip: Option<Vec<Skipped>>,
}

impl Operation for Import {
    type Reply = Imported;

    fn run(self, session: &Session) -> Result<Imported> {
        self.run_watched(session, &|_| Err(Error::bad_request("name a file to import")), UNWATCHED)
    }
}

/// Reads the issues that have all of these labels. The forge's client is in a layer above this one.
pub type ReadIssues<'a> = &'a dyn Fn(&[String]) -> Result<TaskList>;

impl Import {
    pub fn run_watched(self, session: &Session, issues: ReadIssues, progress: Progress) -> Result<Imported> {
        let mode = self.intent.mode()?;
        let name = self.name.as_deref().map(|name| input::line("name", name)).transpose()?;
        progress("Reading", 0, None);
        let options = Options { parallel: self.parallel, date_order: self.date_order, ..Options::default() };
        let Source { mut document, origin } = match &self.file {
            Some(file) => Source::read(session, file, options)?,
            None => Source { document: Document::List(issues(&self.labels)?), origin: Origin::Place(FORGE.to_owned()) },
        };
        let action = match &origin {
            Origin::Place(place) if !place.is_empty() => format!("imported from {place}"),
            _ => "imported".to_owned(),
        };
        if let (Document::Package(package), Some(_)) = (&document, &name) {
            document = Document::List(template::tasks(package, progress));
        }
        let origin = &name.map_or(origin, Origin::Named);
        let (report, changed, remaining) = session.write_if(mode == Mode::Apply, |tx| {
            let of_list = |tx: &mut Tx, list, extras: &Extras| {
                let applied =
                    TaskImport { list, extras, origin, action: action.clone(), progress }.apply(session, tx)?;
                Ok::<_, Error>((applied.report, applied.is_change))
            };
            let (report, changed) = match &document {
                Document::List(list) => of_list(tx, list, &Extras::default())?,
                Document::Planr(list, extras) => of_list(tx, list, extras)?,
                Document::Package(package) => package::apply(tx, package, self.restore, &action, progress)?,
            };
            Ok((report, changed, tx.counts(None)?))
        })?;
        let is_preview = mode == Mode::Preview;
        let next = match mode {
            Mode::Preview => changed.then(|| self.confirming()),
            Mode::Apply => (remaining.of(Status::Ready) > 0).then(|| command("pick")),
        };
        let (would_create, would_skip) = is_preview.then(|| (report.created.clone(), report.skipped.clone())).unzip();
        let report = FullReport { report, requires_confirm: is_preview, would_create, would_skip };
        let file = self.file.map_or(FORGE.to_owned(), |file| file.to_string_lossy().into_owned());
        Ok(Imported { file, mode, changed, report, remaining, next })
    }

    fn confirming(&self) -> String {
        let file = self.file.as_ref().map(|file| file.to_string_lossy());
        let mut words = vec!["import --confirm".to_owned()];
        words.extend(self.name.as_deref().map(|name| format!("--as={}", quoted(name))));
        words.extend(self.labels.iter().map(|label| format!("--label={}", quoted(label))));
        let flags = [
            (self.forge, "--forge"),
            (self.parallel, "--parallel"),
            (self.restore, "--restore"),
            (self.date_order == Some(DateOrder::DayFirst), "--date-order dmy"),
            (self.date_order == Some(DateOrder::MonthFirst), "--date-order mdy"),
            (file.as_ref().is_some_and(|file| file.starts_with('-')), "--"),
        ];
        words.extend(flags.iter().filter(|(is_set, _)| *is_set).map(|(_, flag)| (*flag).to_owned()));
        words.extend(file.map(|file| quoted(&file).to_string()));
        command(words.join(" "))
    }
}
