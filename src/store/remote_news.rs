//! Asking whether the remote's map has moved, without taking the clone's turn on the network.

use super::Store;
use crate::error::Result;

impl Store {
    /// `true` also where only a fetch can tell, as after a change of the remote's address.
    pub fn has_remote_moved(&self) -> Result<bool> {
        let (home, known) = (self.require_home()?, self.remote_tip()?);
        let listed = self.repo.refs_on(&home.remote, &[&home.map_ref], self.network())?;
        Ok(known.is_none() || listed.into_iter().find(|(name, _)| *name == home.map_ref).map(|(_, tip)| tip) != known)
    }
}
