//! Approvals, and the remarks that may steer an agent.

use std::collections::BTreeMap;

use time::OffsetDateTime;
use time::format_description::well_known::Rfc3339;

use super::wire::{self, Comment, Review};
use super::{Approval, Remark, Result, ReviewState};

/// Asks the host about each person once.
pub struct Writers<'a> {
    ask: Box<AskHost<'a>>,
    known: BTreeMap<String, bool>,
}

type AskHost<'a> = dyn Fn(&str) -> Result<bool> + 'a;

impl<'a> Writers<'a> {
    pub fn new(ask: impl Fn(&str) -> Result<bool> + 'a) -> Self {
        Self { ask: Box::new(ask), known: BTreeMap::new() }
    }

    pub fn include(&mut self, login: &str) -> Result<bool> {
        if !self.known.contains_key(login) {
            self.known.insert(login.into(), (self.ask)(login)?);
        }
        Ok(self.known[login])
    }

    /// Those who were asked about and may not write.
    pub fn outsiders(self) -> Vec<String> {
        self.known.into_iter().filter(|(_, writes)| !writes).map(|(login, _)| login).collect()
    }
}

/// None for a draft, a dismissed review and a mere request for one.
fn review_state(review: &Review) -> Option<ReviewState> {
    match review.state.as_str() {
        _ if review.dismissed => None,
        "APPROVED" => Some(ReviewState::Approves),
        "CHANGES_REQUESTED" | "REQUEST_CHANGES" => Some(ReviewState::RequestsChanges),
        "COMMENTED" | "COMMENT" => Some(ReviewState::Comments),
        _ => None,
    }
}

/// Each reviewer's last verdict. A dismissal wipes it, and a later comment does not.
fn verdicts(reviews: &[Review]) -> BTreeMap<&str, &Review> {
    let mut verdicts = BTreeMap::new();
    for review in reviews {
        let dismissed = review.dismissed || review.state == "DISMISSED";
        let decides = matches!(review_state(review), Some(ReviewState::Approves | ReviewState::RequestsChanges));
        if let Some(user) = review.user.as_ref().filter(|_| dismissed || decides) {
            verdicts.insert(user.login.as_str(), review);
        }
    }
    verdicts
}

pub fn approval(reviews: &[Review], required: usize, writers: &mut Writers) -> Result<Approval> {
    let mut approvals = 0;
    for (login, review) in verdicts(reviews) {
        let Some(review_state) = review_state(review) else { continue };
        // An app can review only with write access, and the host lists it among no collaborators.
        let writes = wire::person(&review.user).is_none() || writers.include(login)?;
        match review_state {
            ReviewState::RequestsChanges if writes || review.official == Some(true) => {
                return Ok(Approval::ChangesRequested);
            }
            ReviewState::Approves if review.official.unwrap_or(writes) => approvals += 1,
            _ => {}
        }
    }
    Ok(if approvals < required { Approval::Missing } else { Approval::Enough })
}

/// What writers have published and not withdrawn, oldest first. A bot is heard only in a review that blocks the merge.
pub fn remarks(reviews: &[Review], comments: &[Comment], writers: &mut Writers) -> Result<Vec<Remark>> {
    let withdrawn = |id| reviews.iter().any(|review| review.id == id && review_state(review).is_none());
    let standing = comments
        .iter()
        .filter(|comment| comment.resolver.is_none() && !comment.pull_request_review_id.is_some_and(withdrawn));
    let objections =
        verdicts(reviews).into_values().filter(|it| review_state(it) == Some(ReviewState::RequestsChanges));
    let objections: Vec<_> = objections.map(|review| review.id).collect();
    let reviewed = reviews.iter().filter_map(|review| Some((Some(review.id), of_review(review)?)));
    let commented = standing.filter_map(|comment| Some((comment.pull_request_review_id, of_comment(comment)?)));
    let mut said = Vec::new();
    for (review, (at, remark)) in reviewed.chain(commented).filter(|(_, (_, it))| !it.body.trim().is_empty()) {
        let objects = review.is_some_and(|id| objections.contains(&id));
        let is_heard = if remark.is_bots { objects } else { writers.include(&remark.author)? };
        if is_heard {
            said.push((OffsetDateTime::parse(at, &Rfc3339).ok(), remark));
        }
    }
    said.sort_by_key(|(at, _)| *at);
    Ok(said.into_iter().map(|(_, remark)| remark).collect())
}

fn of_review(review: &Review) -> Option<(&str, Remark)> {
    let remark = Remark {
        id: format!("review-{}", review.id),
        author: review.user.as_ref()?.login.clone(),
        is_bots: wire::person(&review.user).is_none(),
        review_state: review_state(review)?,
        body: review.body.clone()?,
        path: None,
        line: None,
        url: review.html_url.clone(),
    };
    Some((review.submitted_at.as_deref()?, remark))
}

fn of_comment(comment: &Comment) -> Option<(&str, Remark)> {
    // GitHub numbers the two kinds of comment separately.
    let kind = if comment.path.is_some() { "line" } else { "comment" };
    let remark = Remark {
        id: format!("{kind}-{}", comment.id),
        author: comment.user.as_ref()?.login.clone(),
        is_bots: wire::person(&comment.user).is_none(),
        review_state: ReviewState::Comments,
        body: comment.body.clone()?,
        path: comment.path.clone(),
        line: comment.line,
        url: comment.html_url.clone(),
    };
    Some((&comment.created_at, remark))
}
