//! Who the caller is to git, and whom a name means.

use super::input;
use super::prelude::*;
use crate::git::Repo;
use crate::model::Person;

/// The author that git would give a commit, as far as it has been told.
pub(super) fn identity(repo: &Repo) -> Option<Person> {
    let part = |variable, key| std::env::var(variable).ok().or_else(|| repo.config(key));
    Person::new(part("GIT_AUTHOR_NAME", "user.name").as_deref(), part("GIT_AUTHOR_EMAIL", "user.email").as_deref())
}

impl Session {
    pub fn person(&self) -> Option<Person> {
        identity(self.users_repo().unwrap_or(self.store.repo()))
    }

    /// The keys of the assignees that stand for the caller. Imported lists name people by their login on a forge.
    pub fn own_keys(&self) -> Vec<String> {
        let login = self.users_repo().unwrap_or(self.store.repo()).config("github.user");
        self.person().iter().flat_map(Person::keys).chain(login.map(|login| login.to_lowercase())).collect()
    }

    fn me(&self) -> Result<Person> {
        let unknown = || Error::bad_request("git does not know who you are");
        self.person().ok_or_else(|| unknown().hint_command("git config --global user.name 'Your Name'"))
    }

    /// The person that `given` names, or `None` if it is empty.
    pub(super) fn assignee(&self, map: &Map, given: &str) -> Result<Option<Person>> {
        let Some(named) = Person::named(given) else { return Ok(None) };
        input::line("assignee", given)?;
        if is_me(&named) {
            return self.me().map(Some);
        }
        match &self.known_as(map, &named)?[..] {
            [] => {
                if !named.key().contains('@') {
                    self.notice(format!("nobody in the map is called {named} yet, so it is stored as you wrote it"));
                }
                Ok(Some(named))
            }
            [only] => Ok(Some(only.clone())),
            several => {
                let names = Vec::from_iter(several.iter().map(Person::to_string)).join(", ");
                Err(Error::bad_request(format!("\"{named}\" may be any of {names}; give the address")))
            }
        }
    }

    /// The keys of all assignees that `given` may mean.
    pub(super) fn assignee_keys(&self, map: &Map, given: &str) -> Result<Vec<String>> {
        let Some(named) = Person::named(given) else { return Ok(Vec::new()) };
        if is_me(&named) {
            return self.me().map(|_| self.own_keys());
        }
        Ok(self.known_as(map, &named)?.iter().flat_map(Person::keys).chain([named.key()]).collect())
    }

    /// One for each person. A bare name gives way to a whole identity that it is a part of.
    fn known_as(&self, map: &Map, named: &Person) -> Result<Vec<Person>> {
        let mut found = Vec::from_iter(self.person().into_iter().chain(map.people()?));
        found.retain(|person| person.keys().contains(&named.key()));
        let has_address = |person: &Person| person.key().contains('@');
        if found.iter().any(has_address) {
            found.retain(has_address);
        } else if found.iter().any(|person| person.key() == named.key()) {
            found.retain(|person| person.key() == named.key());
        }
        found.sort_by_key(|person| (person.key(), person.name().contains('@')));
        found.dedup_by_key(|person| person.key());
        Ok(found)
    }
}

fn is_me(named: &Person) -> bool {
    named.key() == "me"
}
