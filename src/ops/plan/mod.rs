//! Written plans: their files, their working copies, and building a map from them.

mod audit;
mod build;
mod check;
mod copies;
mod edits;
mod evidence;
mod lookup;
mod show;
mod stored;
mod write;

pub use audit::{Audit, AuditPlan, Clause};
pub use build::{BuildFromFile, BuildMap, Built};
pub use check::{CheckPlan, Checked, Flaw};
pub use copies::keep_copies_current;
pub(super) use edits::save_edited_copies;
pub use evidence::Proof;
pub use lookup::{find_outcome, find_plan, plan_id};
pub use show::{ListPlans, PlanList, ShowPlan, ShownPlan};
pub use stored::{PlanView, overlaps};
pub use write::{ArchivePlan, NewPlan, PlanReply, RefinePlan, SavePlans, Saved, SplitPlan};
