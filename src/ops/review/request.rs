//! Opening a review.

use crate::model::record::{REVIEW_WORK_TYPE, Spec, Submit};
use crate::ops::prelude::*;
use crate::ops::rules;
use crate::ops::view::ItemView;
use crate::ops::work::with_fixes;
use crate::store::random_key;

/// Ask for a review; the item cannot close before its verdict
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RequestReview {
    /// The item to review [default: the one that you hold]
    pub item: Option<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Requested {
    pub review: ItemView,
    pub item: ItemView,
}

impl Operation for RequestReview {
    type Reply = Requested;

    fn run(self, session: &Session) -> Result<Requested> {
        session.write(|tx| {
            let entry = session.named_or_held(tx, self.item.as_deref())?;
            rules::ensure_open(&entry)?;
            let review = open(tx, &entry, session.head().map(|head| head.to_string()))?;
            Ok(Requested { review: ItemView::at(tx, review)?, item: ItemView::at(tx, entry.key)? })
        })
    }
}

/// Hands in the writer's work on `target` at `commit`. Returns its open review, and creates one if it has none.
pub fn open(tx: &mut Tx, target: &MapItem, commit: Option<String>) -> Result<Key> {
    rules::ensure_not_review(target)?;
    // Only its worker can hand work in. Otherwise the item goes on as it was, once the review is settled.
    if target.worker() == Some(tx.by()) {
        tx.put_replacing(target.key, Submit { commit }, tx.history(target.key)?.live_ids::<Submit>())?;
    }
    if let Some(review) = tx.rows(&ItemFilter { reviews: Some(target.key), ..ItemFilter::unsettled() })?.pop() {
        return Ok(review.key);
    }
    // A gate is reviewed once its children are done.
    let children = tx.rows(&ItemFilter { parent: Some(target.key), ..ItemFilter::unsettled() })?;
    let after = children.iter().map(|child| child.key).collect();
    let (key, maker) = (random_key()?, target.worker().unwrap_or(tx.by()).to_owned());
    tx.put(key, Spec { after, ..review_of(target, Some(maker)) })?;
    Ok(key)
}

/// Who made any of what a review judges: the item, a fix of it, or a child of a gate.
pub(super) fn makers(map: &Map, review: &MapItem) -> Result<Vec<String>> {
    let Some(target) = review.spec.reviews else { return Ok(Vec::new()) };
    let mut parts = map.entries(review.spec.after.iter().copied())?;
    if let Some(target) = map.entry(target)? {
        parts.extend(with_fixes(map, &target)?);
    }
    let workers = parts.iter().filter(|part| part.spec.reviews.is_none()).filter_map(|part| part.worker());
    Ok(workers.chain(review.spec.maker.as_deref()).map(str::to_owned).collect())
}

pub fn judges_own_work(session: &Session, map: &Map, review: &MapItem) -> Result<bool> {
    Ok(makers(map, review)?.iter().any(|maker| session.is_known_as(maker)))
}

pub(super) fn review_of(target: &MapItem, maker: Option<String>) -> Spec {
    Spec {
        title: format!("Review: {}", target.spec.title),
        description: "Check the work against its description and its logged evidence, then give a verdict.".to_owned(),
        work_type: REVIEW_WORK_TYPE.to_owned(),
        priority: target.spec.priority,
        plan: target.spec.plan,
        // As old as its target, so that work in flight is finished before newer work starts.
        created: Some(target.created),
        reviews: Some(target.key),
        maker,
        ..Spec::default()
    }
}
