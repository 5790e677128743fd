//! Closing a review, and the work that its findings call for.

use super::artifact;
use super::request::{judges_work_of, review_of};
use crate::model::record::*;
use crate::ops::prelude::*;
use crate::ops::view::{ArtifactView, ItemView, Unlocked};
use crate::ops::{finish, guard, input, item, pick, rules};

/// Give a verdict; findings become a fix item and a follow-up review
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CloseReview {
    /// The review, or the item under review [default: the review that you hold]
    pub review: Option<String>,
    /// complete, not-complete or unclear
    #[arg(long)]
    pub verdict: Judgement,
    /// Something that must change; may be repeated
    #[arg(long, value_name = "FINDING", allow_hyphen_values = true)]
    #[serde(default)]
    pub findings: Vec<String>,
    /// Who judged it [default: you]
    #[arg(long, value_name = "NAME")]
    pub reviewer: Option<String>,
    /// On a complete verdict, close the reviewed item too
    #[arg(long)]
    #[serde(default)]
    pub close_target: bool,
}

crate::model::words! {
    ReviewMode { Independent = "independent", SingleAgent = "single_agent" }
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct ReviewClosed {
    /// The review's id.
    pub closed: String,
    pub verdict: Judgement,
    pub reviewer: String,
    /// Whether the reviewer was another worker than the maker.
    pub review_mode: ReviewMode,
    pub log_id: RecordId,
    pub artifact: ArtifactView,
    /// The fix and the follow-up review.
    pub created: Vec<ItemView>,
    pub target: ItemView,
    pub closed_target: Option<ItemView>,
    #[serde(flatten)]
    pub unlocked: Unlocked,
    pub remaining: Counts,
}

impl Operation for CloseReview {
    type Reply = ReviewClosed;

    fn run(self, session: &Session) -> Result<ReviewClosed> {
        let findings: Vec<_> = self.findings.iter().filter_map(|finding| input::optional(Some(finding))).collect();
        if self.verdict == Judgement::NotComplete && findings.is_empty() {
            return Err(Error::bad_request("a not-complete verdict needs a finding to fix").hint("review close -h"));
        }
        if self.verdict == Judgement::Complete && !findings.is_empty() {
            let cause = "a finding must be fixed, so its verdict is not-complete; a mere remark is an annotation";
            return Err(Error::bad_request(cause).hint("review annotate -h"));
        }
        let reviewer = input::line("reviewer", self.reviewer.as_deref().unwrap_or(session.worker()))?;
        let verdict = Verdict { verdict: self.verdict, findings, reviewer };
        let mut closed = session.write(|tx| self.record(session, tx, &verdict))?;
        closed.artifact = artifact::with_working_copy(session, &closed.closed, closed.artifact);
        Ok(closed)
    }
}

impl CloseReview {
    fn record(&self, session: &Session, tx: &mut Tx, verdict: &Verdict) -> Result<ReviewClosed> {
        let (review, target) = review_and_target(tx, session.named_or_held(tx, self.review.as_deref())?)?;
        rules::ensure_workable(tx, tx.by(), &review)?;
        if review.hold.is_none() {
            pick::claim(session, tx, review.key)?;
        }
        tx.put(review.key, verdict.clone())?;
        let summary = format!("{} found it {}", verdict.reviewer, verdict.verdict);
        let log =
            Log { category: REVIEW_LOG.to_owned(), summary, findings: verdict.findings.clone(), ..Log::default() };
        let log_id = tx.put(review.key, log)?;

        let is_passed = verdict.verdict == Judgement::Complete;
        let created = if is_passed { Vec::new() } else { follow_up(tx, &review, &target, verdict)? };
        // A gate has just closed by itself if this review was all that held it.
        if is_passed && self.close_target && !tx.get(target.key)?.status.is_settled() {
            close_target(session, tx, &target)?;
        }
        let is_maker = judges_work_of(tx, &review, tx.by())? || judges_work_of(tx, &review, &verdict.reviewer)?;
        let review_mode = if is_maker { ReviewMode::SingleAgent } else { ReviewMode::Independent };
        let artifact = artifact::put(tx, &review, &target, verdict, review_mode)?;
        let target = ItemView::at(tx, target.key)?;
        Ok(ReviewClosed {
            closed: review.id(),
            verdict: verdict.verdict,
            reviewer: verdict.reviewer.clone(),
            review_mode,
            log_id,
            artifact,
            created: ItemView::of_keys(tx, created)?,
            closed_target: target.status.satisfies().then(|| target.clone()),
            target,
            unlocked: Unlocked::by(tx)?,
            remaining: tx.counts(None)?,
        })
    }
}

/// `named` is a review, or an item with an open one.
fn review_and_target(map: &Map, named: Entry) -> Result<(Entry, Entry)> {
    if let Some(target) = named.spec.reviews {
        return Ok((named, map.get(target)?));
    }
    let open = map.list(&ItemFilter { reviews: Some(named.key), limit: Some(1), ..ItemFilter::unsettled() })?.pop();
    let none =
        || Error::invalid(format!("{} has no open review", named.id())).hint("item list --work-type review --open");
    Ok((open.ok_or_else(none)?, named))
}

fn close_target(session: &Session, tx: &mut Tx, target: &Entry) -> Result<()> {
    if !target.submitted {
        guard::ensure_unassigned(session, tx, target)?;
    }
    let completions = RecordFilter { tag: Some(COMPLETION_LOG.to_owned()), ..RecordFilter::of::<Log>() };
    if tx.records(&completions.on(target.key).at_most(1))?.is_empty() {
        let id = target.id();
        let cause = format!("{id} has no completion log, so a review cannot close it");
        return Err(Error::invalid(cause).hint(format!("log add --item {id} --summary 'What changed'")));
    }
    rules::open_gate(tx, &tx.get(target.key)?)?.map_or(Ok(()), Err)?;
    finish::close(tx, target.key, Close { commit: target.commit.clone(), ..Close::default() })
}

/// Derived from the review alone, so that two clones that both reject it make one fix. The findings are in its log.
fn follow_up(tx: &mut Tx, review: &Entry, target: &Entry, verdict: &Verdict) -> Result<Vec<Key>> {
    let [fix, again] = ["fix", "follow-up"].map(|role| Key::derived(&[role, &review.key.to_string()]));
    let next_review = Spec { after: vec![fix], ..review_of(target, review.spec.maker.clone()) };
    let fix_spec = Spec {
        title: format!("Fix: {}", target.spec.title),
        description: format!("Resolve each finding of the review {}.", review.key),
        work_type: FIX_WORK_TYPE.to_owned(),
        after: vec![review.key],
        fixes: Some(target.key),
        reviews: None,
        maker: None,
        ..next_review.clone()
    };
    // With no finding there is nothing to fix, only to look at again.
    let specs = [(fix, fix_spec), (again, next_review)].into_iter().skip(usize::from(verdict.findings.is_empty()));
    let (mut keys, mut files) = (Vec::new(), Vec::new());
    for (key, spec) in specs {
        files.push(RecordFile::new(key.into(), &Header::derived(1), &spec.into())?);
        keys.push(key);
    }
    tx.put_files(files)?;
    // A review that was reopened and rejected again finds the work of its first verdict done.
    for done in tx.entries(keys.iter().copied())?.iter().filter(|it| it.status.is_settled() && !it.has_landed()) {
        item::reopen(tx, done.key, Reopen { reason: "it was rejected again".to_owned(), retry: false })?;
    }
    Ok(keys)
}
