//! A person, as git knows them.

use std::fmt;

use serde::{Deserialize, Serialize};

/// `Ann Lee <ann@example.org>`, or only a name, an address or a handle where no more is known.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(transparent)]
#[schemars(inline)]
pub struct Person(String);

impl Person {
    /// `None` for no text at all. A handle loses its `@`.
    pub fn named(text: &str) -> Option<Self> {
        let text = text.trim().trim_start_matches('@').split_whitespace().collect::<Vec<_>>().join(" ");
        (!text.is_empty()).then_some(Self(text))
    }

    pub fn new(name: Option<&str>, email: Option<&str>) -> Option<Self> {
        match [name, email].map(|part| part.map(str::trim).filter(|part| !part.is_empty())) {
            [Some(name), Some(email)] => Self::named(&format!("{name} <{email}>")),
            [name, email] => Self::named(name.or(email)?),
        }
    }

    fn parts(&self) -> (&str, Option<&str>) {
        match self.0.strip_suffix('>').and_then(|rest| rest.rsplit_once('<')) {
            Some((name, email)) if name.trim().is_empty() => (email, Some(email)),
            Some((name, email)) => (name.trim(), Some(email)),
            None => (&self.0, self.0.contains('@').then_some(&self.0)),
        }
    }

    pub fn name(&self) -> &str {
        self.parts().0
    }

    /// What tells them from others: their address, or else their name.
    pub fn key(&self) -> String {
        let (name, email) = self.parts();
        email.unwrap_or(name).to_lowercase()
    }

    /// Every [key](Self::key) that may stand for them, since a list or a colleague may know only a part of it.
    pub fn keys(&self) -> Vec<String> {
        let (name, email) = self.parts();
        // GitHub's private addresses start with a number and a plus.
        let mailbox = email.and_then(|email| email.split_once('@')).map(|(mailbox, _)| match mailbox.split_once('+') {
            Some((number, handle)) if number.bytes().all(|byte| byte.is_ascii_digit()) => handle,
            _ => mailbox,
        });
        let keys = [email, Some(name), mailbox, name.split(' ').next()];
        let mut keys = Vec::from_iter(keys.into_iter().flatten().filter(|key| !key.is_empty()).map(str::to_lowercase));
        keys.sort();
        keys.dedup();
        keys
    }
}

impl fmt::Display for Person {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::Person;

    #[test]
    fn a_part_of_an_identity_stands_for_it_but_another_address_does_not() {
        let ann = Person::new(Some("Ann Lee"), Some("17+alee@example.org")).unwrap();
        let is_ann = |text| ann.keys().contains(&Person::named(text).unwrap().key());
        assert_eq!(ann.name(), "Ann Lee");
        assert!(["ann", "ANN  LEE", "@alee", "A. Lee <17+alee@example.org>"].into_iter().all(is_ann));
        assert!(!["Ann Lee <ann@example.com>", "Ann Other", "lee"].into_iter().any(is_ann));
    }
}
