//! What the agents and checks of a change printed.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};

use super::lookup::status;
use super::{AppliedOutcome, find_outcome, planning};
use crate::ops::prelude::*;

const DEFAULT_BYTES: usize = 60_000;

/// Show what the agents and checks of an item, or the planners and verifiers of an outcome, printed on this machine
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ShowLogs {
    /// The item or the outcome
    pub item: String,
    /// Start at this byte, such as the last reply's `next_offset` [default: so as to show the end]
    pub offset: Option<u64>,
    /// Read at most this many bytes [default: 60000]
    pub max_bytes: Option<usize>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Logs {
    /// Without colour codes.
    pub log: String,
    pub offset: u64,
    pub next_offset: u64,
    /// Whether the item may print more.
    pub is_open: bool,
}

impl Operation for ShowLogs {
    type Reply = Logs;

    fn run(self, session: &Session) -> Result<Logs> {
        let state_dirs = session.state_dirs()?;
        let (key, is_open) = session.read(|map| match map.find(&self.item) {
            Ok(entry) => Ok((entry.key, !entry.status.is_settled())),
            Err(error) => {
                let key = find_outcome(map, &self.item).map_err(|_| error)?;
                let (status, _) = status(map, key, &planning(map, key)?, &state_dirs);
                let has_job = || Ok::<_, Error>(AppliedOutcome::read(map, key)?.standing.job_due().is_some());
                Ok((key, status == crate::model::outcome::Status::Planning || has_job()?))
            }
        })?;
        let Ok(mut file) = File::open(state_dirs.log(key)) else {
            return Ok(Logs { log: String::new(), offset: 0, next_offset: 0, is_open });
        };
        let (size, most) = (file.metadata()?.len(), self.max_bytes.unwrap_or(DEFAULT_BYTES) as u64);
        let offset = file.seek(SeekFrom::Start(self.offset.unwrap_or(size.saturating_sub(most)).min(size)))?;
        let mut bytes = Vec::new();
        file.take(most).read_to_end(&mut bytes)?;
        if offset + most < size {
            bytes.truncate(whole_letters(&bytes));
        }
        let log = anstream::adapter::strip_str(&String::from_utf8_lossy(&bytes)).to_string();
        Ok(Logs { log, offset, next_offset: offset + bytes.len() as u64, is_open })
    }
}

/// How many of `bytes` to give, so that a letter that is cut in two comes whole with the next piece.
fn whole_letters(bytes: &[u8]) -> usize {
    let cut = bytes.utf8_chunks().last().map_or(0, |chunk| chunk.invalid().len());
    if cut == bytes.len() { cut } else { bytes.len() - cut }
}
