//! `import` and `export`, with a progress bar on a terminal.

use std::cell::Cell;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use super::app::App;
use crate::error::Result;
use crate::ops::transfer::{Export, Import, Progress};

const TICK: Duration = Duration::from_millis(200);

pub fn import(app: &App, request: Import) -> Result<()> {
    let session = app.session()?;
    let issues = |labels: &[String]| crate::runner::forge_issues(session, labels);
    app.show(&watched(app, |progress| request.run_watched(session, &issues, progress))?)
}

pub fn export(app: &App, request: Export) -> Result<()> {
    let session = app.session()?;
    app.show(&watched(app, |progress| request.run_watched(session, progress))?)
}

/// indicatif draws on standard error, and only if that is a terminal.
fn watched<T>(app: &App, work: impl FnOnce(Progress) -> T) -> T {
    let bar = if app.wants_json() { ProgressBar::hidden() } else { ProgressBar::no_length() };
    if bar.is_hidden() {
        return work(crate::ops::transfer::UNWATCHED);
    }
    let current = Cell::new("");
    let result = work(&|stage, done, total| {
        if current.replace(stage) != stage {
            let layout =
                if total.is_some() { "{spinner} {msg} {bar:30} {pos}/{len}" } else { "{spinner} {msg} {elapsed}" };
            bar.set_style(ProgressStyle::with_template(layout).unwrap_or_else(|_| ProgressStyle::default_spinner()));
            bar.set_length(total.unwrap_or_default() as u64);
            bar.set_message(stage);
            bar.enable_steady_tick(TICK);
        }
        bar.set_position(done as u64);
    });
    bar.finish_and_clear();
    result
}
