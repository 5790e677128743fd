//! Checks and parts that many requests share.

use super::plan::find_plan;
use super::prelude::*;

pub const MAX_LINE_CHARS: usize = 1000;
pub const DEFAULT_LIMIT: usize = 50;

/// Text that says something, without the space around it.
pub fn text(what: &str, given: &str) -> Result<String> {
    match given.trim() {
        "" => Err(Error::bad_request(format!("the {what} is empty"))),
        text => Ok(text.to_owned()),
    }
}

/// A title, a label or a name: some text on one line.
pub fn line(what: &str, given: &str) -> Result<String> {
    let line = text(what, given)?.split_whitespace().collect::<Vec<_>>().join(" ");
    if line.chars().count() > MAX_LINE_CHARS {
        return Err(Error::bad_request(format!("the {what} is longer than {MAX_LINE_CHARS} characters")));
    }
    Ok(line)
}

/// Values given one by one or with commas between them, without repeats.
pub fn list(given: &[String]) -> Vec<String> {
    let mut seen = std::collections::HashSet::new();
    let values = given.iter().flat_map(|values| values.split(',')).map(str::trim);
    values.filter(|value| !value.is_empty() && seen.insert(*value)).map(str::to_owned).collect()
}

/// `None` for no text at all.
pub fn optional(given: Option<&str>) -> Option<String> {
    given.map(str::trim).filter(|text| !text.is_empty()).map(str::to_owned)
}

/// A number as it is, or a word or a rank as a tracker spells it.
pub fn priority(given: &str) -> Result<i32, String> {
    let read = given.trim().parse().ok().or_else(|| crate::formats::priority(given));
    read.ok_or_else(|| {
        format!("the priority \"{given}\" is no whole number, no word such as high, and no rank such as P1")
    })
}

/// For a text on the command line that may start with a hyphen, as a list does. After `--` it may be anything.
pub fn no_option(given: &str) -> Result<String, &'static str> {
    let name = given.split('=').next().unwrap_or_default();
    let is_option = name.starts_with('-')
        && name.trim_start_matches('-').starts_with(|c: char| c.is_ascii_alphabetic())
        && !name.contains(char::is_whitespace);
    if is_option && !std::env::args_os().any(|word| word == "--") {
        return Err("there is no such option; if that is your text, put `--` before it");
    }
    Ok(given.to_owned())
}

pub fn optional_plan(map: &Map, name: Option<&str>) -> Result<Option<Key>> {
    optional(name).map(|name| find_plan(map, &name)).transpose()
}

#[derive(Debug, Clone, Copy, Default, Args, Deserialize, JsonSchema)]
pub struct Page {
    /// Show at most this many [default: 50]
    #[arg(short = 'n', long, value_name = "N")]
    pub limit: Option<usize>,
    /// Skip this many first
    #[arg(long, value_name = "N", default_value_t, hide_default_value = true)]
    #[serde(default)]
    pub offset: usize,
}

/// Where a page of a list stands in the whole.
#[derive(Debug, Clone, Copy, Serialize, JsonSchema)]
pub struct Paging {
    pub total: usize,
    /// The offset of the next page, if there is one.
    pub next_offset: Option<usize>,
}

impl Page {
    pub fn limit(self) -> usize {
        self.limit.unwrap_or(DEFAULT_LIMIT)
    }

    pub fn paging(self, total: usize) -> Paging {
        Paging { total, next_offset: Some(self.offset.saturating_add(self.limit())).filter(|next| *next < total) }
    }

    pub fn of_items(self, map: &Map, filter: ItemFilter) -> Result<(Vec<MapItem>, Paging)> {
        let filter = ItemFilter { offset: self.offset, limit: Some(self.limit()), ..filter };
        Ok((map.list(&filter)?, self.paging(map.counts_where(&filter)?.total as usize)))
    }

    /// Newest first.
    pub fn of_records(self, map: &Map, filter: RecordFilter) -> Result<(Vec<crate::model::record::Record>, Paging)> {
        let filter = RecordFilter { offset: self.offset, limit: Some(self.limit()), ..filter };
        Ok((map.records(&filter)?, self.paging(map.count_records(&filter)?)))
    }

    pub fn of_list<T>(self, list: Vec<T>) -> (Vec<T>, Paging) {
        let paging = self.paging(list.len());
        (list.into_iter().skip(self.offset).take(self.limit()).collect(), paging)
    }
}

/// For a change that is wide enough to look at first.
#[derive(Debug, Clone, Copy, Default, Args, Deserialize, JsonSchema)]
#[group(required = true, multiple = false)]
#[serde(default)]
pub struct Intent {
    /// Show what would change, and change nothing
    #[arg(long)]
    pub preview: bool,
    /// Make the change
    #[arg(long)]
    pub confirm: bool,
}

crate::model::words! {
    Mode { Preview = "preview", Apply = "apply" }
}

impl Intent {
    pub fn mode(self) -> Result<Mode> {
        match (self.preview, self.confirm) {
            (true, false) => Ok(Mode::Preview),
            (false, true) => Ok(Mode::Apply),
            _ => Err(Error::bad_request("choose one of preview and confirm")),
        }
    }
}
