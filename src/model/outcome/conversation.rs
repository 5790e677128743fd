//! All that has been said about one item, in order. It is never stored: it follows from the item's records.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Asker, Change, Critic, Made, Mailbox, Step, Talk};
use crate::model::record::{Body, Context, Field, Record, RecordId};
use crate::model::{History, Key, Timestamp, words};

words! {
    Speech {
        Question = "question",
        Answer = "answer",
        /// Why the change was sent back.
        Finding = "finding",
        /// The maker's account of a turn, with its reply to any findings.
        Summary = "summary",
        /// What `revise` asked for.
        Request = "request",
        Note = "note",
        Annotation = "annotation",
        /// A question or a handoff from outside the item, with its reply.
        Message = "message",
        /// The item's title or description was changed. The text has the earlier one.
        Reworded = "reworded",
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Utterance {
    pub kind: Speech,
    /// `maker`, `reviewer`, `checks`, `queue`, `screen`, `pull request`, or the name of a worker.
    pub from: String,
    pub text: String,
    pub at: Timestamp,
    /// Neither a runner nor one of its agents said it.
    #[serde(skip)]
    pub is_persons: bool,
}

/// A change to an item's title or description.
pub struct Rewording<'a> {
    pub record: &'a Record,
    field: Field,
    before: String,
}

pub fn makers_name(item: Key) -> String {
    format!("maker-{item}")
}

/// Whether `worker` is a name that a runner gives to its agents, such as `maker-<key>`.
pub fn is_agents_name(worker: &str) -> bool {
    worker.split_once('-').is_some_and(|(role, key)| {
        ["planner", "maker", "reviewer", "verifier"].contains(&role) && key.parse::<Key>().is_ok()
    })
}

/// Oldest first. `contexts` are the item's own, which a history leaves out.
pub fn conversation(history: &History, contexts: &[Record]) -> Vec<Utterance> {
    let (mut said, mut change) = (Vec::new(), Change::default());
    for (record, step) in history.all::<Step>() {
        if change.accepts(step) {
            said.extend(of_step(record, step).into_iter().map(|utterance| (record, utterance)));
        }
        change.apply(step, record.at());
    }
    let began = history.all::<Step>().find(|(_, step)| matches!(step, Step::Claimed(_))).map(|(it, _)| it.at());
    for Rewording { record, field, before } in rewordings(history) {
        // By the clock, since an edit in a clone that is behind sorts before records that it came after.
        if began.is_some_and(|began| began <= record.at()) {
            let utterance = Utterance::by_writer(record, Speech::Reworded, format!("The {field} was: {before}"));
            said.push((record, Utterance { is_persons: false, ..utterance }));
        }
    }
    let mailbox = Mailbox::fold(history);
    for (record, talk) in history.all::<Talk>() {
        if let Talk::Replied { id, .. } = talk
            && let Some(mail) = mailbox.0.iter().find(|mail| mail.letter.id == *id)
        {
            let (reply, delivery) = (mail.reply.as_deref().unwrap_or_default(), mail.delivery.label());
            let text = format!("{}\n\nIt was {delivery}: {reply}", mail.letter.text);
            let (from, is_persons) = (mail.by.clone(), !is_agents_name(&mail.by));
            said.push((record, Utterance { kind: Speech::Message, from, text, at: record.at(), is_persons }));
        }
    }
    said.extend(contexts.iter().filter_map(|record| Some((record, Utterance::of_context(record)?))));
    said.sort_by_key(|(record, _)| record.order());
    said.into_iter().map(|(_, utterance)| utterance).collect()
}

fn of_step(record: &Record, step: &Step) -> Vec<Utterance> {
    let all = |kind, from: &str, texts: &[String], is_persons| {
        let one =
            |text: &String| Utterance { kind, from: from.into(), text: text.clone(), at: record.at(), is_persons };
        Vec::from_iter(texts.iter().map(one))
    };
    match step {
        Step::RevisionRequested { message } => vec![Utterance::by_writer(record, Speech::Request, message.clone())],
        Step::Answered { text, .. } => vec![Utterance::by_writer(record, Speech::Answer, text.clone())],
        Step::Asked { asker, question } => all(Speech::Question, asker.word(), std::slice::from_ref(question), false),
        Step::Made(Made { summary, .. }) => all(Speech::Summary, Asker::Maker.word(), summary.as_slice(), false),
        Step::Withheld { findings, summary } => [
            all(Speech::Summary, Asker::Maker.word(), summary.as_slice(), false),
            all(Speech::Finding, "screen", findings, false),
        ]
        .concat(),
        Step::SentBack { source, feedback, remarks, .. } => match source {
            Critic::Checks => all(Speech::Finding, "checks", feedback, false),
            Critic::Reviewer => all(Speech::Finding, Asker::Reviewer.word(), feedback, false),
            Critic::Queue => all(Speech::Finding, "queue", feedback, false),
            // Without remarks, it only passes on what other records say.
            Critic::Person if remarks.is_empty() => Vec::new(),
            Critic::Person => all(Speech::Request, "pull request", feedback, true),
        },
        _ => Vec::new(),
    }
}

/// Oldest first.
pub fn rewordings(history: &History) -> Vec<Rewording<'_>> {
    let (mut found, mut wording) = (Vec::new(), [(Field::Title, None), (Field::Description, None)]);
    for record in history.records() {
        for (field, current) in &mut wording {
            let value = match &record.body {
                Body::Spec(spec) => spec.value(*field),
                Body::Edit(edit) if edit.field == *field => edit.value.clone(),
                _ => continue,
            };
            let text = value.as_ref().and_then(|value| value.as_str()).unwrap_or_default().to_owned();
            if let Some(before) = current.replace(text.clone()).filter(|before| *before != text) {
                found.push(Rewording { record, field: *field, before });
            }
        }
    }
    found
}

/// The annotations among `contexts` that no finished turn of the maker was given, oldest first.
pub fn unheard_annotations(change: &Change, contexts: &[Record]) -> Vec<(RecordId, String)> {
    let mut unheard = Vec::from_iter(contexts.iter().filter(|record| !change.heard_records.contains(&record.id)));
    unheard.sort_by_key(|record| record.order());
    let annotation = |record: &Record| Utterance::of_context(record).filter(|it| it.kind == Speech::Annotation);
    unheard.into_iter().filter_map(|record| Some((record.id, annotation(record)?.text))).collect()
}

impl Utterance {
    fn by_writer(record: &Record, kind: Speech, text: String) -> Self {
        Self {
            kind,
            from: record.writer_name().to_owned(),
            text,
            at: record.at(),
            is_persons: !is_agents_name(record.by()),
        }
    }

    fn of_context(record: &Record) -> Option<Self> {
        let Context { content, annotation, .. } = record.get()?;
        let Some(annotation) = annotation else { return Some(Self::by_writer(record, Speech::Note, content.clone())) };
        let line = annotation.line.map(|line| format!(":{line}")).unwrap_or_default();
        let place = annotation.file.as_ref().map(|file| format!(" at {file}{line}")).unwrap_or_default();
        let text = format!("Annotation ({}){place}: {content}", annotation.severity);
        Some(Self::by_writer(record, Speech::Annotation, text))
    }
}
