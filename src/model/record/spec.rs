//! Records that say what an item is, and what it waits for.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::body;
use crate::model::{Day, Key, Person, Timestamp, words};

pub const DEFAULT_WORK_TYPE: &str = "code";
pub const REVIEW_WORK_TYPE: &str = "review";
pub const FIX_WORK_TYPE: &str = "fix";

body! {
    /// An item as it was made. A later one, from a source that has changed, takes its place under any [`Edit`].
    Spec {
        title: String,
        description: String,
        work_type: String,
        priority: i32,
        labels: Vec<String>,
        assignee: Option<Person>,
        due: Option<Day>,
        /// Nobody picks it or starts on it before then.
        deferred_until: Option<Timestamp>,
        refs: Vec<String>,
        /// The forge's issues that its landing closes, as `#12` or `owner/name#12`.
        closes: Vec<String>,
        /// The files that it will most likely change.
        files: Vec<String>,
        parent: Option<Key>,
        /// The items that it waits for.
        after: Vec<Key>,
        related: Vec<Key>,
        /// The plan or outcome that it came from.
        plan: Option<Key>,
        /// The list that it was imported from.
        origin: Option<String>,
        /// Its id in that list.
        alias: Option<String>,
        /// The columns that no export of it has had. An export that lacks any other leaves that part as it is.
        lacks: Vec<String>,
        /// When its source says that it was made.
        created: Option<Timestamp>,
        /// When its source says that it last changed. Of two versions from one source, the later one counts.
        updated: Option<Timestamp>,
        /// Its place among items made together.
        position: u32,
        /// On a review: the item under review.
        reviews: Option<Key>,
        /// On a review: the worker whose work it judges.
        maker: Option<String>,
        /// On a fix: the item that a review found fault with.
        fixes: Option<Key>,
        timeout_seconds: Option<u32>,
        max_retries: u32,
        retry_delay_ms: u32,
        pre: Option<String>,
        post: Option<String>,
    }
}

impl Spec {
    pub fn work_type(&self) -> &str {
        if self.work_type.is_empty() { DEFAULT_WORK_TYPE } else { &self.work_type }
    }

    pub fn is_deferred(&self, now: Timestamp) -> bool {
        self.deferred_until.is_some_and(|until| until > now)
    }

    /// The item that cannot close before this one: the target of a review, or else the parent.
    pub fn holder(&self) -> Option<Key> {
        self.reviews.or(self.parent)
    }
}

macro_rules! fields {
    ($($variant:ident = $word:literal: $field:ident),+ $(,)?) => {
        words! {
            /// A part of a [`Spec`] that can be edited.
            Field { $($variant = $word),+ }
        }

        impl Spec {
            /// `None` stands for the default.
            pub fn value(&self, field: Field) -> Option<Value> {
                match field {
                    $(Field::$variant if super::is_default(&self.$field) => None,
                    Field::$variant => serde_json::to_value(&self.$field).ok()),+
                }
            }

            /// A value of the wrong type changes nothing.
            pub fn apply(&mut self, edit: &Edit) {
                match edit.field {
                    $(Field::$variant => {
                        if let Ok(value) = edit.value.as_ref().map(Deserialize::deserialize).transpose() {
                            self.$field = value.unwrap_or_default();
                        }
                    }),+
                }
            }
        }
    };
}

fields! {
    Title = "title": title,
    Description = "description": description,
    WorkType = "work_type": work_type,
    Priority = "priority": priority,
    Labels = "labels": labels,
    Assignee = "assignee": assignee,
    Due = "due": due,
    DeferredUntil = "deferred_until": deferred_until,
    Refs = "refs": refs,
    Closes = "closes": closes,
    Files = "files": files,
    Parent = "parent": parent,
    TimeoutSeconds = "timeout_seconds": timeout_seconds,
    MaxRetries = "max_retries": max_retries,
    RetryDelayMs = "retry_delay_ms": retry_delay_ms,
    Pre = "pre": pre,
    Post = "post": post,
}

/// One field to a record, so that edits of different fields never race.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Edit {
    pub field: Field,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub value: Option<Value>,
    /// On an edit of labels: what it changed. Version 0.1 knows only `value`, the whole list as its writer saw it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub labels: Option<LabelChange>,
}

impl Edit {
    pub fn new(field: Field, value: Option<Value>) -> Self {
        Self { field, value, labels: None }
    }

    /// What gives `field` the value that it has in `wanted`.
    pub fn between(field: Field, known: &Spec, wanted: &Spec) -> Self {
        let only_in =
            |one: &Spec, other: &Spec| one.labels.iter().filter(|it| !other.labels.contains(it)).cloned().collect();
        let change = || LabelChange { added: only_in(wanted, known), removed: only_in(known, wanted) };
        Self { field, value: wanted.value(field), labels: (field == Field::Labels).then(change) }
    }
}

body! {
    /// Changes of different labels never race.
    LabelChange { added: Vec<String>, removed: Vec<String> }
}

impl LabelChange {
    pub fn apply(&self, labels: &mut Vec<String>) {
        labels.retain(|label| !self.removed.contains(label));
        labels.extend(Vec::from_iter(self.added.iter().filter(|label| !labels.contains(label)).cloned()));
    }
}

words! {
    #[derive(Default)]
    Relation {
        #[default]
        Blocks = "blocks",
        /// A pointer that holds nothing up.
        Related = "related",
    }
}

/// Kept on the item that the link points to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Link {
    pub from: Key,
    pub relation: Relation,
}

/// Removes the link records that it replaces, and that link from every [`Spec`] of its item.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unlink {
    pub from: Key,
    pub relation: Relation,
}
