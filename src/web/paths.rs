//! The addresses of the pages.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

pub const SIGN_IN: &str = "/sign-in";
pub const SIGN_OUT: &str = "/sign-out";

const UNSAFE: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_');

pub fn item_path(id: &str) -> String {
    format!("/items/{}", utf8_percent_encode(id, UNSAFE))
}

pub fn plan_path(id: &str) -> String {
    format!("/plans/{}", utf8_percent_encode(id, UNSAFE))
}

pub fn review_path(id: &str) -> String {
    format!("/review?item={}", utf8_percent_encode(id, UNSAFE))
}

pub fn file_path(id: &str, commit: &str, file: &str) -> String {
    let [commit, file] = [commit, file].map(|it| utf8_percent_encode(it, UNSAFE));
    format!("{}&commit={commit}&file={file}", review_path(id))
}

/// The map page. A filter with an empty value is left out.
pub fn map_path(filters: &[(&str, &str)]) -> String {
    let filters = filters.iter().filter(|(_, value)| !value.is_empty());
    format!("/?{}", form_urlencoded::Serializer::new(String::new()).extend_pairs(filters).finish())
}

pub fn label_path(label: &str) -> String {
    map_path(&[("show", "all"), ("label", label)])
}

pub fn plan_items_path(plan: &str) -> String {
    map_path(&[("show", "all"), ("plan", plan)])
}
