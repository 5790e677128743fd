//! The `export` operation: the map's records in one file.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::{Progress, UNWATCHED, table};
use crate::formats::package::{self, Package, PackedRecord, Template};
use crate::model::record::{Area, Kind, Log, Project, RecordPath, Subject};
use crate::ops::input;
use crate::ops::map::WholeMap;
use crate::ops::prelude::*;
use crate::whole_file;

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum PackageFormat {
    Json,
    Markdown,
}

/// Write the map to a package, as a backup or a template
#[derive(Debug, Default, Args)]
pub struct Export {
    /// The file to write
    #[arg(long, value_name = "FILE")]
    pub out: PathBuf,
    /// Include plans, their files, and outcomes
    #[arg(long)]
    pub include_plans: bool,
    /// Include logs
    #[arg(long)]
    pub include_logs: bool,
    /// What to call the package [default: the project's name]
    #[arg(long, value_name = "NAME")]
    pub template_name: Option<String>,
    /// A word that describes the package; may be repeated
    #[arg(long = "tag", value_name = "TAG")]
    pub tags: Vec<String>,
    /// Markdown is a page for people, with the same records at its end [default: markdown for a .md file, else json]
    #[arg(long)]
    pub format: Option<PackageFormat>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Exported {
    pub out: String,
    pub format: PackageFormat,
    pub items: u64,
    pub records: usize,
    /// Records that `--include-logs` or `--include-plans` would add.
    pub left_out: usize,
}

impl Operation for Export {
    type Reply = Exported;

    fn run(self, session: &Session) -> Result<Exported> {
        self.run_watched(session, UNWATCHED)
    }
}

impl Export {
    pub fn run_watched(self, session: &Session, progress: Progress) -> Result<Exported> {
        let name = self.template_name.as_deref().map(|name| input::line("template's name", name)).transpose()?;
        progress("Reading", 0, None);
        let (mut files, whole, project) = session.read(|map| {
            if let count @ 1.. = map.problems()?.len() {
                session.notice(format!("unreadable records are left out: {count}; see `{}`", command("doctor")));
            }
            let project = map.history(Subject::PROJECT)?.latest::<Project>().map(|(_, project)| project.name.clone());
            Ok((map.files(&RecordFilter::default())?, WholeMap::of(map, None)?, project.unwrap_or_default()))
        })?;
        files.sort();
        let (total, mut records, mut left_out) = (files.len(), Vec::new(), 0);
        for (done, file) in files.into_iter().enumerate() {
            progress("Packing", done, Some(total));
            let is_wanted = match RecordPath::parse(&file.path).map(|path| (path.subject.area, path.kind)) {
                Some((Area::Plans | Area::Outcomes, _)) => self.include_plans,
                Some((Area::Items | Area::Journal, kind)) => self.include_logs || kind != Log::NAME,
                _ => continue,
            };
            left_out += usize::from(!is_wanted);
            records.extend(is_wanted.then_some(PackedRecord { path: file.path, text: file.text }));
        }
        let template = Template {
            name: name.unwrap_or_else(|| project.clone()),
            tags: input::list(&self.tags),
            source_project: project,
            created_at: crate::store::now().to_string(),
            planr_version: env!("CARGO_PKG_VERSION").to_owned(),
            schema_version: package::VERSION,
        };
        progress("Writing", 0, None);
        let package = Package { version: package::VERSION, template, map: serde_json::Value::Null, records };
        let records = package.records.len();
        let is_page = self.out.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("md"));
        let format = self.format.unwrap_or(if is_page { PackageFormat::Markdown } else { PackageFormat::Json });
        let text = match format {
            PackageFormat::Json => Package { map: serde_json::to_value(&whole)?, ..package }.to_json()?,
            PackageFormat::Markdown => package.to_markdown(&table::page(&package.template, &whole))?,
        };
        let out = self.out.to_string_lossy().into_owned();
        write(&self.out, &text)?;
        Ok(Exported { out, format, items: whole.counts.total, records, left_out })
    }
}

/// A failure leaves an earlier backup as it was. A link, a pipe or a device is written through.
fn write(path: &Path, text: &str) -> Result<()> {
    let is_special = path.symlink_metadata().is_ok_and(|earlier| !earlier.is_file());
    let written = if is_special { std::fs::write(path, text) } else { whole_file::write(path, text) };
    written.map_err(|error| {
        // The error's own text would name the draft.
        let cause = match error.kind() {
            ErrorKind::NotFound => "its folder does not exist".to_owned(),
            kind => kind.to_string(),
        };
        Error::bad_request(format!("cannot write {}: {cause}", path.display()))
    })
}
