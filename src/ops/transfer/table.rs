//! The table of items that a package in Markdown shows to people.

use std::collections::HashMap;

use crate::formats::package::Template;
use crate::model::Counts;
use crate::ops::map::WholeMap;

pub(super) fn page(template: &Template, whole: &WholeMap) -> String {
    let mut waits = HashMap::<&str, Vec<&str>>::new();
    for link in whole.links.iter().filter(|link| link.kind == "blocks") {
        waits.entry(&link.to).or_default().push(&link.from);
    }
    let (name, Counts { settled, total, .. }) = (escaped(&template.name), &whole.counts);
    let mut page = format!("# {name}\n\n{settled} of {total} items settled, as of {}.\n\n", template.created_at);
    page += "| Item | Status | Id | Parent | Waits for |\n| --- | --- | --- | --- | --- |\n";
    for item in &whole.items {
        let parent = item.parent_item_id.as_deref().unwrap_or_default();
        let after = waits.remove(&*item.id).unwrap_or_default().join(", ");
        page += &format!("| {} | {} | {} | {parent} | {after} |\n", escaped(&item.title), item.status, item.id);
    }
    page
}

/// One line that Markdown shows as it is.
fn escaped(text: &str) -> String {
    let shown = |c: char| match c {
        '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '|' | '&' | '~' | '#' => format!("\\{c}"),
        c if c.is_control() => " ".to_owned(),
        c => c.to_string(),
    };
    text.chars().map(shown).collect()
}
