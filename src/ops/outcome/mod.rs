//! Outcomes, and the changes that runners make for them: all that a person or an agent can ask or say.

mod answer;
mod applied;
mod apply;
mod backlog;
mod change;
mod combined;
mod conclusion;
mod edit;
mod follow;
mod follow_ups;
mod hand_back;
mod held_up;
mod land;
mod land_outcome;
mod logs;
mod lookup;
mod message;
mod needs;
mod plan;
mod progress;
mod rounds;
mod scope;
mod show;
mod snapshot;
mod stacks;
mod view;
mod watch_list;
mod work_item;

pub use answer::{AnswerQuestion, Answered};
pub use applied::AppliedOutcome;
pub use apply::{ApplyOutcome, CancelOutcome};
pub use backlog::Backlog;
pub use change::{AssignItems, ChangeReply, Changes, ListChanges, RetryChange, ReviseChange, ShowChange, StopChange};
pub use combined::OutcomeChanges;
pub use conclusion::{Conclusion, verified_since};
pub use edit::{EditOutcome, ProposalText, ShowProposalText};
pub use follow_ups::FollowUpView;
pub use hand_back::{LETTING_GO, wait_for_lock};
pub use held_up::{held_up, note_held_up};
pub use land::LandChange;
pub use land_outcome::LandOutcome;
pub use logs::{Logs, ShowLogs};
pub use lookup::planning;
pub use message::{AnswerMessage, Ask, DeclineMessage, Handoff, ListMessages, MessageList, MessageReply, deliver_mail};
pub use needs::{is_runner_active, needs};
pub use plan::{AnswerPlanner, AskForPlan, NewOutcome, ReplanOutcome, RetryOutcome};
pub use progress::WRITTEN_BY_NEWER;
pub use rounds::ContinueOutcome;
pub use scope::Scope;
pub use show::{ListOutcomes, OutcomeList, OutcomeReply, ShowOutcome};
pub use snapshot::{snapshot, snapshot_of, store_decision};
pub use stacks::{Unlanded, stacks_of};
pub use view::*;
pub use watch_list::WatchList;
pub use work_item::{WorkItem, outcome_subject};

use super::Session;
pub use super::plan::{find_outcome, plan_id};
use crate::error::{Error, Result};
use crate::git::Repo;
use crate::store::Store;
use crate::workspace::{Freshness, StateDirs, Target};

/// Whether the remote has the map, and so has the last word on claims.
pub fn is_shared(store: &Store) -> bool {
    store.is_shared()
}

impl Session {
    pub fn code_repo(&self) -> Result<&Repo> {
        self.users_repo()
            .ok_or_else(|| Error::not_found("agents need a git repository to work in").hint_command("git init"))
    }

    pub fn state_dirs(&self) -> Result<StateDirs> {
        StateDirs::of(self.users_repo().unwrap_or(self.store.repo()))
    }

    pub fn target(&self, freshness: Freshness) -> Result<Target> {
        Target::find(self.code_repo()?, is_shared(&self.store), freshness)
    }

    /// Whose agents are meant: the same on all of a person's machines.
    pub fn user(&self) -> String {
        let email = self.users_repo().unwrap_or(self.store.repo()).config("user.email");
        email.or_else(|| std::env::var("GIT_AUTHOR_EMAIL").ok()).unwrap_or_else(|| self.worker().to_owned())
    }
}
