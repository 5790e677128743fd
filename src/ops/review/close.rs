//! Closing a review, and the work that its findings call for.

use super::artifact;
use super::request::{makers, review_of};
use crate::model::record::*;
use crate::ops::outcome::WorkItem;
use crate::ops::prelude::*;
use crate::ops::seen::Seen;
use crate::ops::view::{ArtifactView, ItemView, Unlocked};
use crate::ops::work::Work;
use crate::ops::{approval, finish, guard, input, item, pick, rules};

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
    /// Who judged it; only a person may name another [default: you]
    #[arg(long, value_name = "NAME")]
    pub reviewer: Option<String>,
    /// On a complete verdict, close the reviewed item too
    #[arg(long)]
    #[serde(default)]
    pub close_target: bool,
    /// Refuse unless the work is still at this commit
    #[arg(long)]
    pub commit: Option<String>,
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
    /// The worker that gave the verdict.
    pub caller: String,
    /// The work that was judged.
    pub commit: Option<String>,
    /// Whether the reviewer, the caller and its token all had no part in the work.
    pub review_mode: ReviewMode,
    pub log_id: RecordId,
    pub artifact: ArtifactView,
    /// The fix and the follow-up review.
    pub created: Vec<ItemView>,
    pub target: ItemView,
    pub closed_target: Option<ItemView>,
    /// A person has yet to approve the target as it is now.
    #[serde(skip)]
    pub awaits_approval: bool,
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
        if reviewer != session.worker() {
            session.require_person("a verdict in another's name")?;
        }
        let agent = || session.agent_token().map_or("an agent".to_owned(), |token| token.label());
        let via = (!session.is_person()).then(agent);
        let verdict = Verdict { verdict: self.verdict, findings, reviewer, commit: None, via };
        let find = |map: &Map| review_and_target(map, session.named_or_held(map, self.review.as_deref())?);
        let record = |tx: &mut Tx, review: &MapItem, target: &MapItem, work: &Work| {
            let verdict = Verdict { commit: work.commit().map(str::to_owned), ..verdict.clone() };
            self.record(session, tx, review, target, &verdict)
        };
        let mut closed = match input::optional(self.commit.as_deref()) {
            Some(commit) => {
                let (review, seen) = session.read(|map| {
                    let (review, target) = find(map)?;
                    Ok((review.key, Seen::new(map, target, Some(&commit), Work::of)?))
                })?;
                seen.decide(session, |tx, target, work| record(tx, &tx.get(review)?, &target.entry, work))?
            }
            // The daily loop does not wait for the network.
            None => session.write(|tx| {
                let (review, target) = find(tx)?;
                record(tx, &review, &target, &Work::of(tx, &WorkItem::of(tx, target.clone())?)?)
            })?,
        };
        closed.artifact = artifact::with_working_copy(session, &closed.closed, closed.artifact);
        Ok(closed)
    }
}

impl CloseReview {
    fn record(
        &self,
        session: &Session,
        tx: &mut Tx,
        review: &MapItem,
        target: &MapItem,
        verdict: &Verdict,
    ) -> Result<ReviewClosed> {
        rules::ensure_workable(tx, tx.by(), review)?;
        if review.hold.is_none() {
            pick::claim(session, tx, review.key)?;
        }
        tx.put(review.key, verdict.clone())?;
        let summary = format!("{} found it {}", signature(verdict, tx.by()), verdict.verdict);
        let log =
            Log { category: REVIEW_LOG.to_owned(), summary, findings: verdict.findings.clone(), ..Log::default() };
        let log_id = tx.put(review.key, log)?;

        let is_passed = verdict.verdict == Judgement::Complete;
        let created = if is_passed { Vec::new() } else { follow_up(tx, review, target, verdict)? };
        // A gate has just closed by itself if this review was all that held it.
        if is_passed && self.close_target && !tx.get(target.key)?.status.is_settled() {
            close_target(session, tx, target, verdict)?;
        }
        let is_maker = makers(tx, review)?.iter().any(|it| *it == verdict.reviewer || session.is_known_as(it));
        let review_mode = if is_maker { ReviewMode::SingleAgent } else { ReviewMode::Independent };
        let artifact = artifact::put(tx, review, target, verdict, review_mode)?;
        let awaits_approval = approval::current(tx, &tx.get(target.key)?)?.is_open();
        let target = ItemView::at(tx, target.key)?;
        Ok(ReviewClosed {
            closed: review.id(),
            verdict: verdict.verdict,
            reviewer: verdict.reviewer.clone(),
            caller: tx.by().to_owned(),
            commit: verdict.commit.clone(),
            review_mode,
            log_id,
            artifact,
            created: ItemView::of_keys(tx, created)?,
            closed_target: target.status.satisfies().then(|| target.clone()),
            target,
            awaits_approval,
            unlocked: Unlocked::by(tx)?,
            remaining: tx.counts(None)?,
        })
    }
}

/// The reviewer, with the real caller where that is not simply the person of that name.
pub(super) fn signature(verdict: &Verdict, caller: &str) -> String {
    match &verdict.via {
        Some(via) => format!("{via} as {caller}"),
        None if verdict.reviewer != caller => format!("{} (entered by {caller})", verdict.reviewer),
        None => caller.to_owned(),
    }
}

/// `named` is a review, or an item with an open one.
fn review_and_target(map: &Map, named: MapItem) -> Result<(MapItem, MapItem)> {
    if let Some(target) = named.spec.reviews {
        return Ok((named, map.get(target)?));
    }
    let open = map.list(&ItemFilter { reviews: Some(named.key), limit: Some(1), ..ItemFilter::unsettled() })?.pop();
    let none =
        || Error::invalid(format!("{} has no open review", named.id())).hint("item list --work-type review --open");
    Ok((open.ok_or_else(none)?, named))
}

fn close_target(session: &Session, tx: &mut Tx, target: &MapItem, verdict: &Verdict) -> Result<()> {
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
    approval::ensure_covers(tx, target, None)?;
    finish::close(tx, target.key, Close { commit: verdict.commit.clone(), ..Close::default() })
}

/// Creates the fix and the next review. They derive from the review alone, so two clones that reject it make one fix.
fn follow_up(tx: &mut Tx, review: &MapItem, target: &MapItem, verdict: &Verdict) -> Result<Vec<Key>> {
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
