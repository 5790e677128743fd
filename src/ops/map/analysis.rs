//! Where the remaining work is longest, and where it is held up.

use crate::ops::input::{self, Page, Paging};
use crate::ops::prelude::*;
use crate::ops::view::ItemView;

/// Show the longest chain of work that is left
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Lane {
    /// The critical lane, which is the only one
    #[arg(long)]
    pub critical: bool,
    /// Only the items of this plan or outcome
    #[arg(long)]
    pub plan: Option<String>,
    #[command(flatten)]
    #[serde(flatten)]
    pub page: Page,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct CriticalLane {
    pub critical: Vec<ItemView>,
    #[serde(flatten)]
    pub paging: Paging,
}

impl Operation for Lane {
    type Reply = CriticalLane;

    fn run(self, session: &Session) -> Result<CriticalLane> {
        session.read_graph(|map| {
            let plan = input::optional_plan(map, self.plan.as_deref())?;
            let (keys, paging) = self.page.of_list(map.critical_lane(plan)?);
            Ok(CriticalLane { critical: ItemView::of_keys(map, keys)?, paging })
        })
    }
}

/// Show the items that could move now and hold up the most
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ShowPressure {
    /// Only the items of this plan or outcome
    #[arg(long)]
    pub plan: Option<String>,
    /// Show at most this many [default: 10]
    #[arg(long, value_name = "N")]
    pub limit: Option<usize>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct PressureList {
    pub pressure: Vec<Bottleneck>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Bottleneck {
    pub id: String,
    pub title: String,
    pub item: ItemView,
    /// The same as `transitive_blocks`.
    pub blocks: usize,
    pub direct_blocks: usize,
    pub transitive_blocks: usize,
    /// The first three that wait for it directly.
    pub downstream: Vec<ItemView>,
}

impl Operation for ShowPressure {
    type Reply = PressureList;

    fn run(self, session: &Session) -> Result<PressureList> {
        session.read_graph(|map| {
            let plan = input::optional_plan(map, self.plan.as_deref())?;
            let mut pressure = Vec::new();
            for found in map.pressure(plan, self.limit.unwrap_or(10))? {
                let item = ItemView::at(map, found.key)?.abridged();
                let downstream = ItemView::of_keys(map, found.direct.iter().copied().take(3))?;
                pressure.push(Bottleneck {
                    id: item.id.clone(),
                    title: item.title.clone(),
                    item,
                    blocks: found.total,
                    direct_blocks: found.direct.len(),
                    transitive_blocks: found.total,
                    downstream: downstream.into_iter().map(ItemView::abridged).collect(),
                });
            }
            Ok(PressureList { pressure })
        })
    }
}
