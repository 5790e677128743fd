//! Adds the MCP server to clients' settings in this repository, and never to the user's own.

use std::path::PathBuf;
use std::{fs, io};

use super::{Client, Clients};
use crate::ops::prelude::*;
use crate::ops::working_copy;
use crate::whole_file;

/// Give a coding agent the map's MCP server, in this repository's settings for it
#[derive(Debug, Default, Args)]
pub struct Install {
    /// The agent's program
    #[arg(value_parser = Clients::parser())]
    pub client: Clients,
    /// Replace a server called planr that is set up otherwise
    #[arg(long)]
    pub force: bool,
}

crate::model::words! {
    Change { Added = "added", Replaced = "replaced", Unchanged = "unchanged", Kept = "kept" }
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Installation {
    pub client: Client,
    pub file: &'static str,
    pub change: Change,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Installed {
    pub clients: Vec<Installation>,
    pub global_config_edited: bool,
}

impl Operation for Install {
    type Reply = Installed;

    fn run(self, session: &Session) -> Result<Installed> {
        // Every file is read before any is written, so that a broken one leaves them all as they were.
        let drafts = self.client.each().map(|client| self.draft(session, client)).collect::<Result<Vec<_>>>()?;
        let mut clients = Vec::new();
        for (installation, path, text) in drafts {
            let Installation { client, file, change } = installation;
            match change {
                Change::Added | Change::Replaced => {
                    fs::create_dir_all(path.with_file_name(""))
                        .and_then(|()| whole_file::write(&path, &text))
                        .map_err(|error| Error::from(error).during(format!("cannot write {file}")))?;
                }
                Change::Kept => session.notice(format!(
                    "{file} has a server called planr that is set up otherwise; `{}` replaces it",
                    command(format!("install {client} --force"))
                )),
                Change::Unchanged => {}
            }
            clients.push(installation);
        }
        Ok(Installed { clients, global_config_edited: false })
    }
}

impl Install {
    /// What installing would do for one client.
    pub fn preview(&self, session: &Session, client: Client) -> Result<Installation> {
        Ok(self.draft(session, client)?.0)
    }

    fn draft(&self, session: &Session, client: Client) -> Result<(Installation, PathBuf, String)> {
        let file = client.file(session.checkout());
        let by_hand = |error: Error| error.hint(format!("prompt mcp --client {client}"));
        let path = working_copy::locate(session, file)
            .map_err(|_| Error::bad_request(format!("{file} is behind a symbolic link, so add the server yourself")))
            .and_then(|path| path.ok_or_else(|| Error::bad_request("there is no checkout here to put settings in")))
            .map_err(by_hand)?;
        let text = match fs::read_to_string(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
            text => text.map_err(|error| by_hand(Error::from(error).during(format!("cannot read {file}"))))?,
        };
        let unreadable = |error| by_hand(Error::new(Code::ParseError, format!("cannot change {file}: {error}")));

        let entry = client.entry(session.setting());
        let change = match client.entry_in(&text).map_err(unreadable)? {
            None => Change::Added,
            Some(present) if present == entry => Change::Unchanged,
            Some(_) if self.force => Change::Replaced,
            Some(_) => Change::Kept,
        };
        Ok((Installation { client, file, change }, path, client.with_entry(&text, &entry).map_err(unreadable)?))
    }
}
