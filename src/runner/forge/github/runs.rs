//! Check runs, and what a failed one has to say.

use std::io::BufReader;

use serde::Deserialize;

use super::job_log;
use crate::runner::forge::checks::{CheckReport, CheckState};
use crate::runner::forge::http::Api;
use crate::runner::forge::{CheckRun, Error, Result, wire};

const MAX_ANNOTATIONS: usize = 20;

pub fn reports(api: &Api, commit: &str) -> Result<Vec<CheckReport>> {
    let statuses: Vec<wire::Status> = api.list(&format!("/commits/{commit}/statuses"))?;
    let runs = api.list_within(&format!("/commits/{commit}/check-runs"), |page: Runs| page.check_runs)?;
    Ok(statuses.into_iter().map(CheckReport::from).chain(runs.into_iter().map(CheckReport::from)).collect())
}

/// A run that was cancelled, never finished or waits for a person has not judged the code.
pub fn state(conclusion: Option<&str>) -> CheckState {
    match conclusion {
        None => CheckState::Pending,
        Some("success" | "neutral" | "skipped") => CheckState::Passed,
        Some("cancelled" | "stale" | "action_required") => CheckState::Stalled,
        Some(_) => CheckState::Failed,
    }
}

/// The end of an Actions job's log, and otherwise the run's annotations.
pub fn output(api: &Api, run: CheckRun) -> Result<String> {
    let mut parts = Vec::new();
    if run.is_job {
        // A job has the id of its check run.
        let read = || api.download(&format!("/actions/jobs/{}/logs", run.id), |log| job_log::end(BufReader::new(log)));
        match read().or_else(|error| if matches!(error, Error::Unreachable { .. }) { read() } else { Err(error) }) {
            Ok(end) if !end.is_empty() => return Ok(end),
            Ok(_) => {}
            Err(error @ Error::RateLimited { .. }) => return Err(error),
            Err(error) => parts.push(format!("Its log could not be read: {error}")),
        }
    }
    let mut annotations: Vec<Annotation> = match api.list(&format!("/check-runs/{}/annotations", run.id)) {
        Err(error) if error.is_transient() => return Err(error),
        listed => listed.unwrap_or_default(),
    };
    if annotations.iter().any(Annotation::is_failure) {
        annotations.retain(Annotation::is_failure);
    }
    parts.extend(annotations.into_iter().take(MAX_ANNOTATIONS).map(Annotation::into_line));
    Ok(parts.join("\n"))
}

#[derive(Deserialize)]
struct Annotation {
    path: String,
    start_line: u64,
    annotation_level: Option<String>,
    title: Option<String>,
    message: Option<String>,
}

impl Annotation {
    fn is_failure(&self) -> bool {
        self.annotation_level.as_deref() == Some("failure")
    }

    fn into_line(self) -> String {
        joined([Some(format!("{}:{}", self.path, self.start_line)), self.title, self.message])
    }
}

fn joined(parts: impl IntoIterator<Item = Option<String>>) -> String {
    parts.into_iter().flatten().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(": ")
}

#[derive(Deserialize)]
struct Runs {
    check_runs: Vec<Run>,
}

#[derive(Deserialize)]
struct Run {
    id: u64,
    name: String,
    conclusion: Option<String>,
    html_url: Option<String>,
    app: Option<App>,
    output: Output,
}

#[derive(Deserialize)]
struct App {
    id: i64,
    slug: Option<String>,
}

#[derive(Deserialize)]
struct Output {
    title: Option<String>,
    summary: Option<String>,
    text: Option<String>,
}

impl From<Run> for CheckReport {
    fn from(run: Run) -> Self {
        let is_job = run.app.as_ref().is_some_and(|app| app.slug.as_deref() == Some("github-actions"));
        Self {
            id: run.id,
            name: run.name,
            app: Some(run.app.map_or(0, |app| app.id)),
            outcome: state(run.conclusion.as_deref()),
            summary: joined([run.conclusion, run.output.title, run.output.summary, run.output.text]),
            url: run.html_url,
            run: Some(CheckRun { id: run.id, is_job }),
        }
    }
}
