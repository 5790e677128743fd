//! Logs, notes and annotations.

use maud::{Markup, html};

use super::markdown;
use super::parts::{ago, sentence};
use crate::model::outcome::{State, Utterance};
use crate::model::record::Severity;
use crate::ops::view::{ContextView, LogView};

const MAX_LISTED: usize = 30;

pub fn log(log: &LogView) -> Markup {
    let lists = [("Files", &log.files), ("Commands", &log.commands), ("Tests", &log.tests)];
    html! {
        article.card.entry id={ "log-" (log.id) } {
            p.meta {
                strong { (log.worker_name) } span { (log.kind) } (ago(log.created_at))
                @if let Some(commit) = &log.commit { code { (format!("{commit:.8}")) } }
            }
            (markdown::block(&log.summary))
            @if !log.review_findings.is_empty() {
                ul.points { @for finding in &log.review_findings { li { (markdown::inline(finding)) } } }
            }
            dl.facts {
                @for (name, values) in lists.into_iter().filter(|(_, values)| !values.is_empty()) {
                    div { dt { (name) } dd { (codes(values)) } }
                }
                @for run in log.runs.iter().take(MAX_LISTED) {
                    div { dt { "Ran" } dd { code { (run.command) } " " (run.verdict()) } }
                }
            }
        }
    }
}

pub fn utterance(Utterance { kind, from, text, at, .. }: &Utterance) -> Markup {
    html! { article.card.entry { p.meta { strong { (from) } span { (kind) } (ago(*at)) } p.lines { (text) } } }
}

pub fn codes(values: &[String]) -> Markup {
    html! {
        @for value in values.iter().take(MAX_LISTED) { code { (value) } " " }
        @if values.len() > MAX_LISTED { span.soft { "and " (values.len() - MAX_LISTED) " more" } }
    }
}

pub fn context(context: &ContextView) -> Markup {
    let tone = context.remark.as_ref().map(|remark| match remark.severity {
        Severity::Info => State::Working,
        Severity::Warning => State::Revising,
        Severity::Blocking => State::NeedsYou,
    });
    html! {
        article.card.entry.remark[tone.is_some()] data-tone=[tone.map(super::badges::tone)] {
            p.meta {
                @if let Some(remark) = &context.remark {
                    strong { (remark.author) }
                    span.toned { (sentence(remark.severity.word())) }
                    @if let Some(file) = &remark.file {
                        code { (file) @if let Some(line) = remark.line { ":" (line) } }
                    }
                } @else {
                    strong { (context.worker_name) } span { (context.kind) }
                }
                (ago(context.created_at))
            }
            (markdown::block(&context.content))
        }
    }
}
