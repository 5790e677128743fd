//! What the map knows that bears on an item. A pick and a runner's agent get the same, each in the room that it has.

use std::collections::BTreeMap;

use crate::model::outcome::{Change, PlanningState, Speech, Utterance, conversation, is_agents_name};
use crate::model::record::{Context, Record};
use crate::ops::input::DEFAULT_LIMIT;
use crate::ops::outcome::outcome_subject;
use crate::ops::prelude::*;
use crate::ops::view::{ContextView, ItemView, LogView, clip};

/// The most prerequisites, logs and contexts from any one place that an agent is given.
const MANY: usize = 24;
/// An agent's room for the conversation, not counting people's words and the questions that they answer.
const CONVERSATION_BYTES: usize = 32_000;
const CONTEXT_BYTES: usize = 24_000;
/// The most of any one text that no person wrote.
const TEXT_BYTES: usize = 8200;

#[derive(Debug, Serialize, JsonSchema)]
pub struct Background {
    /// The brief of the outcome that it is part of.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub brief: Option<String>,
    /// What must be true when that outcome is done.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub acceptance: Vec<String>,
    /// What its agents and people have said of its change, oldest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub conversation: Vec<Utterance>,
    /// What earlier workers logged on it, newest first.
    pub logs: Vec<LogView>,
    /// What the items that it waited for left behind.
    pub upstream_handoffs: Vec<Handoff>,
    pub relevant_contexts: Vec<ContextView>,
    /// For each part that was cut short, the command that shows it whole.
    pub omitted: BTreeMap<&'static str, String>,
    #[serde(skip)]
    whole: Sources,
}

/// The commands that show each part whole.
#[derive(Debug, Default)]
struct Sources {
    outcome: String,
    trace: String,
    conversation: String,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Handoff {
    pub item: ItemView,
    pub logs: Vec<LogView>,
    /// Its maker's account of a change that has not landed yet.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub summary: Option<String>,
}

/// The background of a runner's agent.
#[derive(Clone, Debug, Default)]
pub struct Briefing {
    pub brief: Option<String>,
    pub acceptance: Vec<String>,
    pub conversation: Vec<Utterance>,
    pub context: Vec<Fact>,
    pub omitted: BTreeMap<&'static str, String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Fact {
    /// `prerequisite`, `log`, or the tag of a context.
    pub kind: String,
    /// The id of the item that it is about, unless that is the whole project.
    pub item: Option<String>,
    pub text: String,
}

impl Handoff {
    pub(super) fn of(map: &Map, entry: &MapItem, logs: usize) -> Result<Self> {
        let summary = match entry.status.is_settled() {
            true => None,
            false => Some(Change::fold(&map.history(entry.key)?).description(None)).filter(|it| !it.is_empty()),
        };
        Ok(Self { item: ItemView::of(map, entry)?, logs: LogView::latest(map, entry.key, logs)?, summary })
    }

    pub(super) fn abridged(self) -> Self {
        let (logs, summary) = (self.logs.into_iter().map(LogView::abridged), self.summary.map(|it| clip(&it, 400)));
        Self { item: self.item.abridged(), logs: logs.collect(), summary }
    }
}

/// The contexts of the item and of the work that it is about, then those that share words with it.
fn recall(map: &Map, entry: &MapItem, most: usize) -> Result<Vec<ContextView>> {
    let mut contexts = Vec::new();
    for key in [Some(entry.key), entry.spec.reviews, entry.spec.fixes, entry.spec.parent].into_iter().flatten() {
        let own = ContextView::latest(map, key, most + 1)?;
        contexts.extend(own.into_iter().map(|context| ContextView { score: Some(100.0), ..context }));
    }
    for hit in map.recall(&format!("{} {}", entry.spec.title, clip(&entry.spec.description, 600)), most)? {
        if let Some(record) = hit.memory.filter(|record| contexts.iter().all(|known| known.id != record.id)) {
            let found = ContextView::list(map, &[record])?;
            contexts.extend(found.into_iter().map(|context| ContextView { score: Some(hit.score), ..context }));
        }
    }
    Ok(contexts)
}

impl Background {
    /// Reads one more than `most` of each list, to tell whether there is more. `notes` join the conversation.
    fn read(map: &Map, entry: &MapItem, most: usize, notes: &[Record]) -> Result<Self> {
        let history = entry.spec.plan.map(|plan| map.history(outcome_subject(plan))).transpose()?;
        let outcome = entry.spec.plan.zip(history.as_ref().and_then(PlanningState::fold));
        let upstream = map.entries(entry.spec.after.iter().copied().take(most + 1))?;
        let conversation = conversation(&map.history(entry.key)?, notes);
        let trace = command(format!("trace item {}", entry.id()));
        let limit = Some(conversation.len()).filter(|count| *count > DEFAULT_LIMIT).map(|it| format!(" --limit {it}"));
        let outcome_id = outcome.as_ref().map(|(key, planning)| key.id(&planning.brief)).unwrap_or_default();
        Ok(Self {
            acceptance: outcome.iter().flat_map(|(_, planning)| planning.acceptance()).cloned().collect(),
            brief: outcome.map(|(_, planning)| planning.brief),
            conversation,
            logs: LogView::latest(map, entry.key, most + 1)?,
            upstream_handoffs: upstream.iter().map(|it| Handoff::of(map, it, 1)).collect::<Result<_>>()?,
            relevant_contexts: recall(map, entry, most)?,
            omitted: BTreeMap::new(),
            whole: Sources {
                outcome: command(format!("outcome show {outcome_id} --json")),
                conversation: format!("{trace}{}", limit.unwrap_or_default()),
                trace,
            },
        })
    }

    /// With every text cut short. The item's own notes are among its contexts.
    pub(super) fn for_pick(map: &Map, entry: &MapItem, most: usize) -> Result<Self> {
        let mut all = Self::read(map, entry, most, &[])?;
        for utterance in &mut all.conversation {
            utterance.from = clip(&utterance.from, 200);
            if shorten(&mut utterance.text, 400) {
                all.omitted.insert("conversation", all.whole.conversation.clone());
            }
        }
        let (logs, contexts) = (all.logs.into_iter(), all.relevant_contexts.into_iter());
        (all.logs, all.relevant_contexts) = (logs.map(LogView::abridged).collect(), Vec::new());
        for context in contexts {
            let (content, context) = (context.content.clone(), context.abridged());
            if context.content != content {
                all.omitted.insert("relevant_contexts", command("context list"));
            }
            all.relevant_contexts.push(context);
        }
        all.upstream_handoffs = all.upstream_handoffs.into_iter().map(Handoff::abridged).collect();
        Ok(all)
    }

    /// Cuts each list to about `most`, and the brief in proportion.
    pub(super) fn cut_to(&mut self, most: usize) {
        let Sources { outcome, trace, conversation } = &self.whole;
        let older = self.conversation.len().saturating_sub(most);
        let is_shortened = self.acceptance.iter_mut().fold(false, |any, criterion| shorten(criterion, 300) | any);
        let cuts = [
            ("brief", self.brief.as_mut().is_some_and(|brief| shorten(brief, 400 * (most + 1))), outcome),
            ("acceptance", cut(&mut self.acceptance, 3 * most) || is_shortened, outcome),
            ("conversation", self.conversation.drain(..older).count() > 0, conversation),
            ("logs", cut(&mut self.logs, most), trace),
            ("relevant_contexts", cut(&mut self.relevant_contexts, most), &command("context list")),
            ("upstream_handoffs", cut(&mut self.upstream_handoffs, most), trace),
        ];
        self.omitted
            .extend(cuts.into_iter().filter(|(_, is_cut, _)| *is_cut).map(|(part, _, whole)| (part, whole.clone())));
    }
}

impl Briefing {
    /// `notes` are all of the item's own contexts. What a person wrote to it is kept whole, however much that is.
    pub fn read(map: &Map, entry: &MapItem, notes: &[Record]) -> Result<Self> {
        let Background {
            brief,
            acceptance,
            conversation,
            mut logs,
            mut upstream_handoffs,
            relevant_contexts,
            whole,
            ..
        } = Background::read(map, entry, MANY, notes)?;
        let mut briefing = Self { brief, acceptance, ..Self::default() };

        let (mut room, mut is_cut) = (CONVERSATION_BYTES, false);
        for mut utterance in conversation.into_iter().rev() {
            if !utterance.is_persons && utterance.kind != Speech::Question {
                is_cut |= shorten(&mut utterance.text, TEXT_BYTES);
                // Each costs its heading too.
                room = room.saturating_sub(utterance.text.len() + 100);
                if room == 0 {
                    is_cut = true;
                    continue;
                }
            }
            briefing.conversation.push(utterance);
        }
        briefing.conversation.reverse();
        briefing.omitted.extend(is_cut.then_some(("conversation", whole.conversation)));

        let has_more = cut(&mut upstream_handoffs, MANY);
        briefing.add("upstream_handoffs", &whole.trace, has_more, upstream_handoffs.into_iter().map(Fact::of_handoff));
        let others = relevant_contexts.into_iter().filter(|it| notes.iter().all(|note| note.id != it.id));
        let mut others = Vec::from_iter(others);
        let has_more = cut(&mut others, MANY);
        let facts = others.into_iter().map(|it| {
            (Fact { kind: clip(&it.kind, 200), item: it.item_id, text: it.content }, !is_agents_name(&it.worker_id))
        });
        briefing.add("relevant_contexts", &command("context list"), has_more, facts);
        let has_more = cut(&mut logs, MANY);
        let facts =
            logs.into_iter().map(|log| (Fact { kind: "log".into(), text: told(&log), item: log.item_id }, false));
        briefing.add("logs", &whole.trace, has_more, facts);
        Ok(briefing)
    }

    /// Adds the facts that have room. One that is marked as a person's is left out rather than cut.
    fn add(&mut self, part: &'static str, whole: &str, mut is_cut: bool, facts: impl Iterator<Item = (Fact, bool)>) {
        for (mut fact, is_persons) in facts {
            is_cut |= !is_persons && shorten(&mut fact.text, TEXT_BYTES / 4);
            match self.context.iter().chain([&fact]).map(|it| it.text.len()).sum::<usize>() <= CONTEXT_BYTES {
                true => self.context.push(fact),
                false => is_cut = true,
            }
        }
        self.omitted.extend(is_cut.then(|| (part, whole.to_owned())));
    }
}

impl Fact {
    fn of_handoff(Handoff { item, logs, summary }: Handoff) -> (Self, bool) {
        let state = match item.status {
            Status::Cancelled => "It was cancelled.",
            status if status.is_settled() => "It is done.",
            _ => "It has not landed yet, and may still change.",
        };
        let did = summary.or_else(|| logs.first().map(told)).map(|did| format!("\nWhat it did: {did}"));
        let text = format!("{}\n{state}{}", item.title, did.unwrap_or_default());
        (Self { kind: "prerequisite".into(), item: Some(item.id), text }, false)
    }
}

fn told(log: &LogView) -> String {
    let files = (!log.files.is_empty()).then(|| format!("Files: {}", log.files.join(", ")));
    let lines = [log.summary.clone()].into_iter().chain(log.review_findings.iter().cloned()).chain(files);
    lines.collect::<Vec<_>>().join("\n")
}

/// Every context of an item: its notes, annotations and discoveries.
pub fn own_contexts(map: &Map, key: Key) -> Result<Vec<Record>> {
    map.records(&RecordFilter::of::<Context>().on(key))
}

/// Tells whether anything was cut.
pub(super) fn cut<T>(list: &mut Vec<T>, most: usize) -> bool {
    let was_longer = list.len() > most;
    list.truncate(most);
    was_longer
}

/// Tells whether anything was cut.
fn shorten(text: &mut String, bytes: usize) -> bool {
    let short = clip(text, bytes);
    std::mem::replace(text, short) != *text
}
