//! The issues on the remote's forge, as a list to import.

use super::config;
use crate::error::{Error, Result};
use crate::formats::{TaskList, issues};
use crate::ops::Session;
use crate::workspace::Origin;

pub fn forge_issues(session: &Session, labels: &[String]) -> Result<TaskList> {
    session.require_map()?;
    let repo = session.code_repo()?;
    let origin =
        Origin::of(repo).ok_or_else(|| Error::not_found("this repository has no remote to read issues from"))?;
    let found = config::forge(repo, &origin)?.issues(labels)?;
    let Some(first) = found.first() else {
        let which = if labels.is_empty() { String::new() } else { format!(" labelled {}", labels.join(" and ")) };
        return Err(Error::not_found(format!("the forge of {} has no issue{which}", origin.name)));
    };
    // The forge may call itself by another name than the remote does.
    let home_urls = [origin.url, first.url().to_owned()];
    Ok(issues::list(&origin.name, found, &home_urls)?)
}
