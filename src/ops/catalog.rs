//! Every operation that a server may offer, by name. Those that name a file of this machine are not among them.

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::token::Grant;
use super::*;
use crate::error::{Code, Error};
use crate::model::words;

words! {
    /// Each role may do all that those before it may.
    Role {
        Read = "read",
        Write = "write",
        /// Decisions that an agent may not take for a person.
        Person = "person",
    }
}

/// The operations by which a worker comes to count as the maker of an item.
const MAKING: [&str; 3] = ["pick", "done", "review.request"];

pub struct Endpoint {
    /// The words of its command, joined by dots.
    pub name: &'static str,
    pub role: Role,
    request_schema: fn(&mut SchemaGenerator) -> Schema,
    pub reply_schema: fn(&mut SchemaGenerator) -> Schema,
    run: fn(&Session, Value) -> Result<Value>,
}

impl Endpoint {
    pub fn of<T: Operation + DeserializeOwned + JsonSchema>(name: &'static str, role: Role) -> Self {
        let run = |session: &Session, request| answer(session, parse::<T>(request)?);
        Self { name, role, request_schema: T::json_schema, reply_schema: T::Reply::json_schema, run }
    }

    pub fn named(name: &str) -> Result<Self> {
        let found = catalog().into_iter().find(|endpoint| endpoint.name == name);
        found.ok_or_else(|| Error::not_found(format!("there is no operation called {name}")))
    }

    /// With every description, and no reference left to look up.
    pub fn request_schema(&self) -> Value {
        let settings = SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true);
        (self.request_schema)(&mut settings.into_generator()).to_value()
    }

    /// Runs the operation for a caller with the role `granted`.
    pub fn call(&self, session: &Session, granted: Role, request: Value) -> Result<Value> {
        self.admit(session, granted)?;
        (self.run)(session, request)
    }

    /// Runs the operation for whoever bears `token`.
    pub fn call_with(&self, session: &Session, token: &Grant, request: Value) -> Result<Value> {
        self.admit(session, token.role)?;
        session.token.replace(Some(token.clone()));
        if MAKING.contains(&self.name) {
            session.note_token_worker()?;
        }
        (self.run)(session, request)
    }

    fn admit(&self, session: &Session, granted: Role) -> Result<()> {
        if session.setting().is_confined {
            confined::admit(session.caller(), self.name)?;
        }
        if granted < self.role {
            let needed = if self.role == Role::Person { "a person" } else { "the write role" };
            return Err(Error::new(Code::Forbidden, format!("{} needs {needed}", self.name)));
        }
        session.act_as(granted);
        Ok(())
    }
}

fn parse<T: DeserializeOwned>(request: Value) -> Result<T> {
    serde_json::from_value(request).map_err(|error| Error::bad_request(error.to_string()))
}

fn answer(session: &Session, request: impl Operation) -> Result<Value> {
    let reply = request.run(session)?;
    Ok(serde_json::to_value(session.with_notices_and_mail(&reply))?)
}

pub fn catalog() -> Vec<Endpoint> {
    use Role::{Person, Read, Write};
    vec![
        Endpoint::of::<project::ShowProject>("project.show", Read),
        Endpoint::of::<sync::SyncMap>("sync", Write),
        Endpoint::of::<conflicts::ListConflicts>("conflicts", Read),
        Endpoint::of::<conflicts::DismissConflict>("conflicts.dismiss", Write),
        Endpoint::of::<inbox::ShowInbox>("inbox", Read),
        Endpoint::of::<status::ShowStatus>("status", Read),
        Endpoint::of::<item::Undo>("undo", Write),
        Endpoint::of::<plan::NewPlan>("plan.new", Write),
        Endpoint::of::<plan::RefinePlan>("plan.refine", Write),
        Endpoint::of::<plan::SplitPlan>("plan.split", Write),
        Endpoint::of::<plan::CheckPlan>("plan.check", Write),
        Endpoint::of::<plan::AuditPlan>("plan.audit", Write),
        Endpoint::of::<plan::ShowPlan>("plan.show", Read),
        Endpoint::of::<plan::ListPlans>("plan.list", Read),
        Endpoint::of::<plan::ArchivePlan>("plan.archive", Write),
        Endpoint::of::<plan::SavePlans>("plan.save", Write),
        Endpoint::of::<plan::BuildMap>("map.build", Write),
        Endpoint::of::<map::ShowMap>("map.show", Read),
        Endpoint::of::<map::MapStatus>("map.status", Read),
        Endpoint::of::<map::Lane>("map.lane", Read),
        Endpoint::of::<map::ShowPressure>("map.pressure", Read),
        Endpoint::of::<map::PreviewClose>("map.preview", Read),
        Endpoint::of::<map::Unlocks>("map.unlocks", Read),
        Endpoint::of::<item::CreateItem>("item.create", Write),
        Endpoint::of::<item::ShowItem>("item.show", Read),
        Endpoint::of::<item::ListItems>("item.list", Read),
        Endpoint::of::<item::TraceItem>("item.trace", Read),
        Endpoint::of::<item::UpdateItem>("item.update", Write),
        Endpoint::of::<item::Breakdown>("item.breakdown", Write),
        Endpoint::of::<item::InsertItem>("item.insert", Write),
        Endpoint::of::<item::Replan>("item.replan", Write),
        Endpoint::of::<item::CancelItem>("item.cancel", Write),
        Endpoint::of::<item::CloseDuplicate>("item.duplicate", Write),
        Endpoint::of::<item::FailItem>("item.fail", Write),
        Endpoint::of::<item::ReopenItem>("item.reopen", Write),
        Endpoint::of::<link::AddLink>("link.add", Write),
        Endpoint::of::<link::RemoveLink>("link.remove", Write),
        Endpoint::of::<pick::PickItem>("pick", Write),
        Endpoint::of::<pick::Peek>("pick.peek", Read),
        Endpoint::of::<pick::Heartbeat>("pick.heartbeat", Write),
        Endpoint::of::<pick::Progress>("pick.progress", Write),
        Endpoint::of::<pick::Pause>("pick.pause", Write),
        Endpoint::of::<pick::Resume>("pick.resume", Write),
        Endpoint::of::<pick::ReleasePick>("pick.release", Write),
        Endpoint::of::<pick::StalePicks>("pick.stale", Write),
        Endpoint::of::<pick::Sweep>("recover.sweep", Write),
        Endpoint::of::<finish::Done>("done", Write),
        Endpoint::of::<finish::CloseItem>("close", Write),
        Endpoint::of::<memory::AddLog>("log.add", Write),
        Endpoint::of::<memory::ListLogs>("log.list", Read),
        Endpoint::of::<memory::AddContext>("context.add", Write),
        Endpoint::of::<memory::ListContexts>("context.list", Read),
        Endpoint::of::<memory::AddNote>("note.add", Write),
        Endpoint::of::<memory::ListNotes>("note.list", Read),
        Endpoint::of::<memory::AddStory>("story.add", Write),
        Endpoint::of::<memory::ListStories>("story.list", Read),
        Endpoint::of::<memory::ShowStory>("story.show", Read),
        Endpoint::of::<memory::AddArtifact>("artifact.add", Write),
        Endpoint::of::<memory::ListArtifacts>("artifact.list", Read),
        Endpoint::of::<memory::ShowArtifact>("artifact.show", Read),
        Endpoint::of::<review::RequestReview>("review.request", Write),
        Endpoint::of::<review::Annotate>("review.annotate", Write),
        Endpoint::of::<review::Ingest>("review.ingest", Write),
        Endpoint::of::<review::GatherEvidence>("review.evidence", Write),
        Endpoint::of::<review::ShowChanges>("review.changes", Read),
        Endpoint::of::<review::CloseReview>("review.close", Write),
        Endpoint::of::<review::ReviewArtifact>("review.artifact", Write),
        Endpoint::of::<approval::RequestApproval>("approval.request", Write),
        Endpoint::of::<approval::Approve>("approval.approve", Person),
        Endpoint::of::<approval::Deny>("approval.deny", Person),
        Endpoint::of::<approval::ListApprovals>("approval.list", Read),
        Endpoint::of::<outcome::NewOutcome>("outcome.new", Write),
        Endpoint::of::<outcome::ShowOutcome>("outcome.show", Read),
        Endpoint::of::<outcome::ListOutcomes>("outcome.list", Read),
        Endpoint::of::<outcome::ApplyOutcome>("outcome.apply", Write),
        Endpoint::of::<outcome::RetryOutcome>("outcome.retry", Write),
        Endpoint::of::<outcome::ReplanOutcome>("outcome.replan", Write),
        Endpoint::of::<outcome::ShowProposalText>("outcome.text", Read),
        Endpoint::of::<outcome::EditOutcome>("outcome.edit", Write),
        Endpoint::of::<outcome::LandOutcome>("outcome.land", Person),
        Endpoint::of::<outcome::ContinueOutcome>("outcome.continue", Write),
        Endpoint::of::<outcome::CancelOutcome>("outcome.cancel", Write),
        Endpoint::of::<outcome::ShowChange>("change.show", Read),
        Endpoint::of::<outcome::ListChanges>("change.list", Read),
        Endpoint::of::<outcome::AssignItems>("assign", Write),
        Endpoint::of::<outcome::LandChange>("land", Person),
        Endpoint::of::<outcome::ReviseChange>("revise", Write),
        Endpoint::of::<outcome::AnswerQuestion>("answer", Write),
        Endpoint::of::<outcome::RetryChange>("retry", Write),
        Endpoint::of::<outcome::StopChange>("stop", Write),
        Endpoint::of::<diff::ShowDiff>("diff", Read),
        Endpoint::of::<outcome::ShowLogs>("logs", Read),
        Endpoint::of::<outcome::Ask>("message.ask", Write),
        Endpoint::of::<outcome::Handoff>("message.handoff", Write),
        Endpoint::of::<outcome::AnswerMessage>("message.answer", Write),
        Endpoint::of::<outcome::DeclineMessage>("message.decline", Write),
        Endpoint::of::<outcome::ListMessages>("message.list", Read),
        Endpoint::of::<events::ListEvents>("event.list", Read),
        Endpoint::of::<search::Search>("search", Read),
    ]
}
