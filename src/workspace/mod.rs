//! Checkouts, the target, a change's commits, state folders and their locks. It knows nothing of the map.
//!
//! A change is a base and one commit. Nothing here depends on what an agent did with git.

mod change;
mod checkout;
mod folders;
mod local_rules;
mod local_target;
mod lock_file;
mod origin;
mod pool;
mod program;
mod saved;
mod secrets;
mod state_dirs;
mod target;

pub use change::{
    ChangeCheckout, ChangeRepo, Combined, Handed, Part, Version, Work, combine, landed_as, unpin, versions,
};
pub use checkout::{made_from, submodule_folders};
pub use local_rules::{PendingRules, RULES_COMMIT_MESSAGE, commands_at, commands_in};
pub use local_target::{Advance, LocalTarget};
pub use lock_file::LockFile;
pub use origin::{MIRROR_REFS, Origin, Swap};
pub use pool::{PooledCheckout, Purpose};
pub use program::this_program;
pub use saved::Saved;
pub use secrets::KnownSecrets;
pub use state_dirs::StateDirs;
pub use target::{Freshness, Target, remember_first_branch, rules_file};

use crate::git::{Oid, parse_oid};
use crate::model::outcome::Commit;

pub fn oid(commit: &Commit) -> Oid {
    parse_oid(commit).expect("a commit's id is checked when it is read")
}

pub fn commit(oid: Oid) -> Commit {
    oid.to_string().try_into().expect("git's ids are hexadecimal")
}
