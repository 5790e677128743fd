//! Editing an item.

use super::create::{Details, parent_named};
use super::reserved::stop_older_runners;
use crate::model::record::{Edit, Field, LabelChange, Spec};
use crate::ops::prelude::*;
use crate::ops::view::ItemView;
use crate::ops::{guard, input, rules};

/// Change one item or several; an empty value clears a field
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct UpdateItem {
    /// The item to change
    pub item: String,
    /// Further items to change in the same way
    #[arg(value_name = "ITEM")]
    #[serde(default)]
    pub also: Vec<String>,
    /// A new title; its old id keeps working
    #[arg(short, long, allow_hyphen_values = true)]
    pub title: Option<String>,
    /// The gate to move it under
    #[arg(long, value_name = "ITEM")]
    pub parent: Option<String>,
    /// A label to add; repeat it or use commas
    #[arg(long = "add-label", value_name = "LABEL")]
    #[serde(default)]
    pub add_labels: Vec<String>,
    /// A label to take off; repeat it or use commas
    #[arg(long = "remove-label", value_name = "LABEL")]
    #[serde(default)]
    pub remove_labels: Vec<String>,
    #[command(flatten)]
    #[serde(flatten)]
    pub details: Details,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Updated {
    pub item: ItemView,
    /// The further items.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub also: Vec<ItemView>,
}

impl UpdateItem {
    /// Whether it gives no field.
    pub fn is_empty(&self) -> bool {
        !Field::ALL.iter().any(|field| self.gives(*field))
    }

    fn over(&self, session: &Session, tx: &Tx, spec: Spec) -> Result<Spec> {
        let parent = match self.parent.as_deref().map(str::trim) {
            None => spec.parent,
            Some("") => None,
            Some(name) => Some(parent_named(tx, name)?.key),
        };
        let title = self.title.as_deref().map_or(Ok(spec.title.clone()), |title| input::line("title", title))?;
        let mut spec = self.details.over(session, tx, Spec { title, parent, ..spec })?;
        LabelChange { added: input::list(&self.add_labels), removed: labels_named(&self.remove_labels, &spec.labels) }
            .apply(&mut spec.labels);
        Ok(spec)
    }

    fn gives(&self, field: Field) -> bool {
        let details = &self.details;
        match field {
            Field::Title => self.title.is_some(),
            Field::Parent => self.parent.is_some(),
            Field::Description => details.description.is_some(),
            Field::WorkType => details.work_type.is_some(),
            Field::Priority => details.priority.is_some(),
            Field::Labels => details.labels.is_some() || !self.add_labels.is_empty() || !self.remove_labels.is_empty(),
            Field::Assignee => details.assignee.is_some(),
            Field::Due => details.due.is_some(),
            Field::DeferredUntil => details.defer.is_some(),
            Field::Refs => details.refs.is_some(),
            Field::Closes => details.closes.is_some(),
            Field::Files => details.files.is_some(),
            Field::TimeoutSeconds => details.timeout_seconds.is_some(),
            Field::MaxRetries => details.max_retries.is_some(),
            Field::RetryDelayMs => details.retry_delay_ms.is_some(),
            Field::Pre => details.pre.is_some(),
            Field::Post => details.post.is_some(),
        }
    }

    fn change(&self, session: &Session, tx: &mut Tx, name: &str) -> Result<ItemView> {
        let entry = session.find(tx, name)?;
        let wanted = self.over(session, tx, entry.spec.clone())?;
        if wanted.parent != entry.spec.parent {
            ensure_may_leave(session, tx, &entry)?;
        }
        let history = tx.history(entry.key)?;
        for field in Field::ALL.iter().copied().filter(|field| self.gives(*field)) {
            let replaced: Vec<_> = history.edits_of(field).map(|(record, _)| record.id).collect();
            // Choosing the value that won a race is an edit too: it ends the race.
            if wanted.value(field) != entry.spec.value(field) || replaced.len() > 1 {
                tx.put_replacing(entry.key, Edit::between(field, &entry.spec, &wanted), replaced)?;
            }
        }
        if wanted.parent.is_some() && wanted.parent != entry.spec.parent {
            rules::ensure_not_review(&entry)?;
            rules::ensure_no_loop(tx, entry.key)?;
        }
        // Whoever picks next, in any clone, must know.
        if (&wanted.assignee, wanted.deferred_until) != (&entry.spec.assignee, entry.spec.deferred_until) {
            session.share_soon();
        }
        stop_older_runners(tx, entry.key)?;
        ItemView::at(tx, entry.key)
    }
}

impl Operation for UpdateItem {
    type Reply = Updated;

    fn run(self, session: &Session) -> Result<Updated> {
        if self.is_empty() {
            return Err(Error::bad_request("nothing to change was given").hint("item update -h"));
        } else if self.title.is_some() && !self.also.is_empty() {
            return Err(Error::bad_request("a title is for one item; put a title of several words in quotes"));
        }
        session.write(|tx| {
            let item = self.change(session, tx, &self.item)?;
            let also = self.also.iter().map(|name| self.change(session, tx, name)).collect::<Result<_>>()?;
            Ok(Updated { item, also })
        })
    }
}

/// Those of `labels` that are named, in any case. Commas separate names, unless one label has them in it.
fn labels_named(given: &[String], labels: &[String]) -> Vec<String> {
    let called = |name: &str| {
        Vec::from_iter(labels.iter().filter(|label| label.to_lowercase() == name.trim().to_lowercase()).cloned())
    };
    let named = |text: &String| match called(text) {
        whole if whole.is_empty() => input::list(std::slice::from_ref(text)).iter().flat_map(|it| called(it)).collect(),
        whole => whole,
    };
    given.iter().flat_map(named).collect()
}

/// An item that leaves its gate no longer holds it, and no longer waits for what the gate waits for.
pub(super) fn ensure_may_leave(session: &Session, map: &Map, entry: &MapItem) -> Result<()> {
    let Some(gate) = map.entries(entry.spec.parent)?.pop() else { return Ok(()) };
    let action = format!("moving {} out of its gate", entry.id());
    let blockers = map.entries(rules::waits_for(map, &gate)?)?;
    blockers.iter().chain([entry]).try_for_each(|it| guard::ensure_decided(session, map, it, &action))
}
