//! What a Planr package holds beside its tasks, as derived records.

use std::collections::HashMap;

use time::OffsetDateTime;

use super::ImportReport;
use super::identity::is_derived;
use crate::formats::planr::{self, Extras};
use crate::formats::{Reason, SkipKind, Skipped, TextFile};
use crate::model::record::*;
use crate::ops::prelude::*;

/// For something that was said elsewhere, by its own author and at its own time.
pub(super) fn quoted_header(by: &str, at: Option<OffsetDateTime>) -> Header {
    Header { by: by.to_owned(), at: at.map(Timestamp::from), ..Header::derived(1) }
}

fn plan_key(namespace: &str, plan: &planr::Plan) -> Key {
    Key::derived(&["plan", namespace, &plan.id])
}

pub(super) fn plan_of_each_task<'a>(extras: &'a Extras, namespace: &str) -> HashMap<&'a str, Key> {
    let built = |plan: &'a planr::Plan| {
        let key = plan_key(namespace, plan);
        plan.tasks.iter().map(move |task| (task.as_str(), key))
    };
    extras.plans.iter().flat_map(built).collect()
}

pub(super) fn files(
    map: &Map,
    extras: &Extras,
    namespace: &str,
    keys: &HashMap<&str, Key>,
    report: &mut ImportReport,
) -> Result<Vec<RecordFile>> {
    let mut files = Vec::new();
    let mut put = |id: &str, item: &Option<String>, header: Header, body: Body| {
        let journal = || Subject::new(Area::Journal, Key::derived(&["memory", namespace, id]));
        let subject = item.as_deref().and_then(|item| keys.get(item)).map_or_else(journal, |key| (*key).into());
        // Its own id keeps it apart from another with the same words and time.
        RecordFile::new(subject, &Header { nonce: id.to_owned(), ..header }, &body).map(|file| files.push(file))
    };
    for log in extras.logs.iter().cloned() {
        let planr::Log { item_id, kind, summary, files, commands, tests, review_findings, created_at, id } = log;
        let log = Log { category: kind, summary, files, commands, tests, findings: review_findings, ..Log::default() };
        put(&id, &item_id, quoted_header("", created_at), log.into())?;
    }
    for it in &extras.contexts {
        let context = Context { tag: it.kind.to_lowercase(), content: it.content.clone(), annotation: None };
        put(
            &it.id,
            &it.item_id,
            quoted_header(it.worker_id.as_deref().unwrap_or_default(), it.created_at),
            context.into(),
        )?;
    }
    for it in &extras.artifacts {
        let Some(text) = it.content.clone() else {
            let message = format!("the package names the artifact {}, but lacks its text", it.name);
            report.skipped.push(Skipped::new(SkipKind::File, &it.id, Reason::MissingTarget, message));
            continue;
        };
        let (category, mime_type) =
            (it.kind.clone().unwrap_or_default(), it.mime_type.clone().unwrap_or("text/plain".into()));
        let artifact = Artifact { name: it.name.clone(), category, mime_type, text };
        put(&it.id, &it.item_id, quoted_header("", it.created_at), artifact.into())?;
    }
    for plan in &extras.plans {
        files.extend(plan_files(map, Subject::new(Area::Plans, plan_key(namespace, plan)), plan, report)?);
    }
    Ok(files)
}

fn plan_files(map: &Map, subject: Subject, source: &planr::Plan, report: &mut ImportReport) -> Result<Vec<RecordFile>> {
    let (stage, mut files) = (source.stage.parse().unwrap_or_default(), Vec::new());
    if !map.history(subject)?.has::<Plan>() {
        let plan = Plan { title: source.title.clone(), stage, source: None, archived: source.archived };
        files.push(RecordFile::new(subject, &Header::derived(1), &plan.into())?);
        report.created.plans += 1;
    }
    let versions = map.records(&RecordFilter::of::<PlanFile>().on(subject))?;
    for (place, (name, text)) in source.files.iter().enumerate() {
        let is_single = stage == Stage::Build;
        if (is_single && place > 0) || (!is_single && !PlanFile::is_name(name)) {
            let message = format!("{name} is no Markdown file that the plan \"{}\" can hold", source.title);
            report.skipped.push(Skipped::new(SkipKind::File, name, Reason::NotATask, message));
            continue;
        }
        let name = if is_single { PlanFile::OF_BUILD_PLAN } else { name };
        let file = PlanFile { name: name.to_owned(), text: TextFile::new(name, text).text };
        // A new version follows the last one imported, so it merges with edits made here.
        let last = versions.iter().find(|it| is_derived(it) && it.get::<PlanFile>().is_some_and(|it| it.name == name));
        if last.is_none_or(|last| last.get() != Some(&file) && last.header.stands_for.is_none()) {
            let seq = last.map_or(1, |last| last.header.seq).saturating_add(1);
            let header = Header { replaces: last.iter().map(|last| last.id).collect(), ..Header::derived(seq) };
            files.push(RecordFile::new(subject, &header, &file.into())?);
        }
    }
    Ok(files)
}
