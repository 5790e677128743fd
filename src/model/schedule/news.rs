//! What people have told an item's maker. New words interrupt its turn, and none are left behind by a landing.

use crate::model::outcome::{Change, Critic, Step, makers_name, rewordings};
use crate::model::record::{Context, Record, RecordId};
use crate::model::{History, Key, Timestamp};

/// The point of feedback for a maker whose task has changed.
pub const REWORDED: &str = "The task was reworded. Make the change fit it as it now reads.";
const ANNOTATED: &str = "Annotations that belong to the last request for changes have only now arrived.";

#[derive(Clone, Debug, Default)]
pub struct News {
    requests: usize,
    last_request: Option<Timestamp>,
    /// When a person last took the change as it was, by landing it or by handing it back.
    accepted: Option<Timestamp>,
    rewordings: Vec<RecordId>,
    annotations: Vec<RecordId>,
}

impl News {
    pub fn of(key: Key, history: &History) -> Self {
        let (mut news, mut is_taken_over) = (Self::default(), false);
        for (record, step) in history.all::<Step>() {
            match step {
                Step::RevisionRequested { .. } => {
                    (news.requests, news.last_request) = (news.requests + 1, news.last_request.max(Some(record.at())));
                }
                Step::TakenOver => is_taken_over = true,
                Step::Retried if is_taken_over => (is_taken_over, news.accepted) = (false, Some(record.at())),
                Step::Enqueued { by_person: true, .. } => news.accepted = Some(record.at()),
                _ => {}
            }
        }
        // A maker that edits its own task must not interrupt itself.
        let maker = makers_name(key);
        let edits = rewordings(history).into_iter().map(|it| it.record).filter(|record| record.by() != maker);
        news.rewordings = edits.filter(|record| news.accepted < Some(record.at())).map(|record| record.id).collect();
        news
    }

    /// Whether annotations can be owed to the maker. They go along with a request for changes.
    pub fn awaits_annotations(&self) -> bool {
        self.last_request.is_some() && self.last_request >= self.accepted
    }

    /// Takes in the item's annotations, which a history leaves out.
    pub fn add_annotations(&mut self, annotations: &[Record]) {
        let is_annotation = |record: &&Record| record.get::<Context>().is_some_and(|it| it.annotation.is_some());
        let owed = annotations.iter().filter(is_annotation).filter(|record| Some(record.at()) <= self.last_request);
        self.annotations = owed.map(|record| record.id).collect();
    }

    /// It grows with every word, so a turn that began at a lower count has missed one.
    pub(super) fn count(&self) -> usize {
        self.requests + self.rewordings.len() + self.annotations.len()
    }

    /// The step that sends a change back, if its maker finished without some of the news.
    pub(super) fn step(&self, change: &Change, now: Timestamp) -> Option<Step> {
        if change.stage.is_makers() || change.halt.is_some() || change.is_landing(now) {
            return None;
        }
        let points = [(&self.rewordings, REWORDED), (&self.annotations, ANNOTATED)].into_iter();
        let unheard = points.filter(|(ids, _)| ids.iter().any(|id| !change.heard_records.contains(id)));
        let feedback = Some(Vec::from_iter(unheard.map(|(_, point)| point.to_owned()))).filter(|it| !it.is_empty())?;
        Some(Step::SentBack { commit: change.head()?.clone(), source: Critic::Person, feedback, remarks: Vec::new() })
    }
}
