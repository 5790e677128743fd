//! A `-` in place of a text stands for standard input, in every command.

use std::ffi::OsString;

use clap::ArgMatches;

use super::app::read_text;
use crate::error::{Error, Result};

/// The arguments that hold what people write.
const TEXTS: [&str; 8] = ["title", "description", "text", "summary", "message", "reason", "comment", "note"];

/// The arguments with the input in place of the dash, or `None` if no text is a dash.
pub fn filled_in(matches: &ArgMatches, arguments: &[OsString]) -> Result<Option<Vec<OsString>>> {
    let levels = std::iter::successors(Some(matches), |matches| Some(matches.subcommand()?.1));
    let own = levels.last().unwrap_or(matches);
    let is_dash = |id: &&str| matches!(own.try_get_one::<String>(id), Ok(Some(text)) if text == "-");
    let Some(name) = TEXTS.into_iter().find(is_dash) else { return Ok(None) };
    let flag_of = |word: &OsString| {
        let flag = word.to_str()?.strip_suffix('-')?;
        let is_joined = flag.starts_with('-') && (flag.ends_with('=') || flag.len() == 2 && flag != "--");
        (flag.is_empty() || is_joined).then(|| flag.to_owned())
    };
    let dashes = Vec::from_iter(arguments.iter().enumerate().filter_map(|(at, word)| Some((at, flag_of(word)?))));
    let [(at, flag)] = &dashes[..] else { return Err(Error::bad_request("only one `-` can read standard input")) };
    let text = read_text("-".as_ref())?.text;
    if text.trim().is_empty() {
        return Err(Error::bad_request(format!("standard input is empty, so there is no {name}")));
    }
    // A list would be taken for a flag. The operation trims the space.
    let guard = if text.starts_with(['-', '=']) { " " } else { "" };
    let mut arguments = arguments.to_vec();
    arguments[*at] = format!("{flag}{guard}{text}").into();
    Ok(Some(arguments))
}
