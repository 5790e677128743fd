//! Checks of a coding agent's settings in this repository.

use super::{Check, Doctor, Health};
use crate::ops::clients::{Change, Client, Install};
use crate::ops::prelude::*;

impl Doctor {
    pub(super) fn check_client(&self, session: &Session, client: Client) -> Result<Check> {
        let (install, name) = (Install { client: client.into(), force: false }, client.word());
        let found = install.preview(session, client)?;
        let (file, hint) = (found.file, command(format!("install {client}")));
        Ok(match found.change {
            Change::Unchanged => Check::good(name, format!("{file} has the map's MCP server")),
            Change::Added if self.fix => {
                install.run(session)?;
                Check { status: Health::Fixed, ..Check::good(name, format!("added the MCP server to {file}")) }
            }
            Change::Added => Check::warning(name, format!("{file} does not have the map's MCP server"), hint),
            Change::Kept | Change::Replaced => {
                Check::warning(name, format!("the server planr in {file} is set up otherwise"), hint + " --force")
            }
        })
    }
}
