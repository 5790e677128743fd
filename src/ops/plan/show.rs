//! Reading plans as the map has them.

use super::stored::{PlanView, Stored};
use crate::ops::input::{Page, Paging};
use crate::ops::prelude::*;

/// Show a plan's text and its progress
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ShowPlan {
    /// The plan
    pub plan: String,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct FileView {
    pub path: String,
    pub text: String,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct ShownPlan {
    pub plan: PlanView,
    pub files: Vec<FileView>,
    /// Of the items built from it.
    pub remaining: Counts,
}

impl Operation for ShowPlan {
    type Reply = ShownPlan;

    fn run(self, session: &Session) -> Result<ShownPlan> {
        session.read(|map| {
            let stored = Stored::find(map, &self.plan)?;
            let mut files: Vec<_> =
                stored.files(map)?.into_iter().map(|it| FileView { path: it.name, text: it.text }).collect();
            files.sort_by_key(|file| file.path != stored.path_of(stored.main_file()));
            Ok(ShownPlan { plan: stored.view(map)?, files, remaining: map.counts(Some(stored.key))? })
        })
    }
}

/// List the plans
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListPlans {
    /// Include archived plans
    #[arg(long)]
    #[serde(default)]
    pub all: bool,
    #[command(flatten)]
    #[serde(flatten)]
    pub page: Page,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct ListedPlan {
    #[serde(flatten)]
    pub plan: PlanView,
    /// Of the items built from it.
    pub settled: u64,
    pub total: u64,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct PlanList {
    /// Oldest first.
    pub plans: Vec<ListedPlan>,
    #[serde(flatten)]
    pub paging: Paging,
}

impl Operation for ListPlans {
    type Reply = PlanList;

    fn run(self, session: &Session) -> Result<PlanList> {
        session.read(|map| {
            let (plans, paging) =
                self.page.of_list(Stored::all(map)?.into_iter().filter(|it| self.all || !it.plan.archived).collect());
            let listed = |stored: &Stored| {
                let Counts { settled, total, .. } = map.counts(Some(stored.key))?;
                Ok(ListedPlan { plan: stored.view(map)?, settled, total })
            };
            Ok(PlanList { plans: plans.iter().map(listed).collect::<Result<_>>()?, paging })
        })
    }
}
