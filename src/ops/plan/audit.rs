//! The completion rule: whether a plan's work may be called done.

use super::check::{self, Checked};
use super::copies;
use super::evidence::Proof;
use super::stored::{PlanView, Stored};
use crate::formats::planr::Extras;
use crate::model::record::{Judgement, Stage};
use crate::ops::approval;
use crate::ops::prelude::*;
use crate::ops::transfer::{Origin, TaskImport, UNWATCHED};

/// So many of the things that fail a clause are named.
const NAMED: usize = 20;

/// Say whether a plan's work is complete, clause by clause
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AuditPlan {
    /// The plan; its slices are audited with it
    pub plan: String,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Clause {
    pub clause: &'static str,
    pub pass: bool,
    /// What it asks.
    pub rule: &'static str,
    /// The first twenty items or plans that fail it.
    pub open: Vec<String>,
    pub open_total: usize,
}

impl Clause {
    fn new(clause: &'static str, rule: &'static str, mut open: Vec<String>) -> Self {
        let open_total = open.len();
        open.truncate(NAMED);
        Self { clause, pass: open_total == 0, rule, open, open_total }
    }
}

/// The closed items that have one kind of evidence.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Proven {
    pub kind: Proof,
    /// The first twenty.
    pub items: Vec<String>,
    pub total: usize,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Audit {
    pub plan: PlanView,
    pub holds: bool,
    pub clauses: Vec<Clause>,
    /// Each kind that some closed item has, from the strongest to the weakest.
    pub evidence: Vec<Proven>,
    /// Of the items of the plan and its slices.
    pub remaining: Counts,
}

impl Operation for AuditPlan {
    type Reply = Audit;

    fn run(self, session: &Session) -> Result<Audit> {
        copies::save_for(session, &self.plan)?;
        // Tried out and not stored, to learn what a build would add.
        session.write_if(false, |tx| {
            let audited = Stored::find(tx, &self.plan)?;
            let (view, scope) = (audited.view(tx)?, with_slices(tx, audited)?);
            let (mut entries, mut unchecked) = (Vec::new(), Vec::new());
            for stored in &scope {
                entries.extend(tx.list(&ItemFilter { plan: Some(stored.key), ..Default::default() })?);
                // Where a product plan has slices, they say what was to be done.
                let is_binding = stored.plan.stage == Stage::Build || scope.len() == 1;
                unchecked.extend((is_binding && !Checked::of(tx, stored)?.ok).then(|| stored.id()));
            }
            let mut clauses = vec![Clause::new("plan_checks", "the plan passes `plan check`", unchecked)];
            clauses.extend(of_items(tx, &entries)?);
            let proofs = entries.iter().map(|entry| Proof::of(tx, entry)).collect::<Result<Vec<_>>>()?;
            let having = |kind: Proof| -> Vec<String> {
                entries.iter().zip(&proofs).filter(|(_, it)| **it == Some(kind)).map(|(it, _)| it.id()).collect()
            };
            let rule = "every closed item has a log with a command or a test";
            clauses.push(Clause::new("verification_logged", rule, having(Proof::Missing)));
            let evidence = Proof::ALL.iter().map(|kind| (*kind, having(*kind))).filter(|(_, ids)| !ids.is_empty());
            let evidence = Vec::from_iter(evidence.map(|(kind, ids)| Proven {
                kind,
                total: ids.len(),
                items: ids.into_iter().take(NAMED).collect(),
            }));
            let mut unbuilt = Vec::from_iter(entries.is_empty().then(|| view.id.clone()));
            for stored in scope.iter().filter(|stored| stored.plan.stage == Stage::Build && !entries.is_empty()) {
                unbuilt.extend(has_unbuilt_tasks(session, tx, stored)?.then(|| stored.id()));
            }
            clauses.insert(1, Clause::new("tasks_built", "every task is an item of the map", unbuilt));
            let remaining = entries.iter().map(|entry| (entry.status, 1)).collect();
            Ok(Audit { plan: view, holds: clauses.iter().all(|clause| clause.pass), clauses, evidence, remaining })
        })
    }
}

fn with_slices(map: &Map, plan: Stored) -> Result<Vec<Stored>> {
    let mut others = Stored::all(map)?;
    others.retain(|other| other.key != plan.key && !other.plan.archived);
    let (mut scope, mut next) = (vec![plan], 0);
    while let Some(key) = scope.get(next).map(|stored| stored.key) {
        scope.extend(others.extract_if(.., |other| other.plan.source == Some(key)));
        next += 1;
    }
    Ok(scope)
}

fn has_unbuilt_tasks(session: &Session, tx: &mut Tx, stored: &Stored) -> Result<bool> {
    let Ok(Some(list)) = check::tasks(stored, &stored.files(tx)?) else { return Ok(false) };
    let origin = &Origin::Plan(stored.key);
    let build =
        TaskImport { list: &list, extras: &Extras::default(), origin, action: String::new(), progress: UNWATCHED };
    Ok(!build.apply(session, tx)?.created.is_empty())
}

fn of_items(map: &Map, entries: &[MapItem]) -> Result<Vec<Clause>> {
    let ids = |fails: &dyn Fn(&MapItem) -> bool| {
        entries.iter().filter(|entry| fails(entry)).map(|entry| entry.id()).collect()
    };
    let is_open = |entry: &MapItem| !entry.status.is_settled();
    let (mut unanswered, mut unapproved) = (Vec::new(), Vec::new());
    for entry in entries {
        let is_held = entry.status != Status::Cancelled && approval::current(map, entry)?.is_open();
        unapproved.extend(is_held.then(|| entry.id()));
        let is_last_word = |target: Key| {
            let passed = |it: &MapItem| it.verdict.as_ref().is_some_and(|it| it.verdict == Judgement::Complete);
            let reviews = map.list(&ItemFilter { reviews: Some(target), ..Default::default() })?;
            let is_followed = reviews.iter().any(|it| it.key != entry.key && (is_open(it) || passed(it)));
            Ok::<_, Error>(!is_followed && map.status(target)? != Some(Status::Cancelled))
        };
        let has_findings = entry.verdict.as_ref().is_some_and(|it| it.verdict == Judgement::NotComplete);
        if let Some(target) = entry.spec.reviews.filter(|_| has_findings) {
            unanswered.extend(is_last_word(target)?.then(|| entry.id()));
        }
    }
    Ok(vec![
        Clause::new(
            "items_settled",
            "every item is closed or cancelled",
            ids(&|it| is_open(it) && it.spec.reviews.is_none()),
        ),
        Clause::new(
            "reviews_closed",
            "every review has its verdict",
            ids(&|it| is_open(it) && it.spec.reviews.is_some()),
        ),
        Clause::new("findings_answered", "every review with findings has a follow-up", unanswered),
        Clause::new("approvals_clear", "no approval is pending or denied", unapproved),
        Clause::new(
            "no_blockers",
            "nothing waits for other work, or has failed",
            ids(&|it| matches!(it.status, Status::Pending | Status::Failed)),
        ),
    ])
}
