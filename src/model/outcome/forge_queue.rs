//! How a change's steps say that the forge's own merge queue has it.

use super::{Change, Commit, Step, Wait};

impl Wait {
    pub const IN_FORGES_QUEUE: &str = "It is in the forge's merge queue.";
}

impl Step {
    /// The forge may merge it at any moment from now on, so for `seconds` nobody can hold it back.
    pub fn handed_to_forge(tree: Commit, seconds: u64) -> [Self; 2] {
        [Self::Landing { tree, seconds }, Self::Waiting(Wait { why: Wait::IN_FORGES_QUEUE.into(), on_person: false })]
    }
}

impl Change {
    /// As of a runner's last look.
    pub fn is_in_forges_queue(&self) -> bool {
        self.wait.as_ref().is_some_and(|wait| wait.why == Wait::IN_FORGES_QUEUE)
    }
}
