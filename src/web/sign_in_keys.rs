//! The keys in the sign-in links that the server prints.

use std::sync::atomic::{AtomicBool, Ordering};

use super::paths::SIGN_IN;
use crate::error::Result;
use crate::model::Key;
use crate::ops::token::{Tokens, hash, secret};
use crate::store::Store;

pub struct SignInKeys {
    lasting: String,
    single_use: String,
    is_used: AtomicBool,
    generation: Option<String>,
    /// Where a browser keeps the token. Repositories take turns at one port, so each has a name of its own.
    pub storage_name: String,
}

impl SignInKeys {
    pub fn new(store: &Store) -> Result<Self> {
        Ok(Self {
            lasting: secret()?,
            single_use: secret()?,
            is_used: AtomicBool::new(false),
            generation: Tokens::of(store).link_generation(),
            storage_name: format!("planr-{}", Key::derived(&[&store.folder().to_string_lossy()])),
        })
    }

    pub fn lasting_path(&self) -> String {
        format!("{SIGN_IN}?key={}", self.lasting)
    }

    pub fn single_use_path(&self) -> String {
        format!("{SIGN_IN}?key={}", self.single_use)
    }

    /// Hashes are compared, so that the time taken tells nothing about a key.
    pub fn accepts(&self, key: &str, tokens: &Tokens) -> bool {
        let given = hash(key);
        let is_first_use = || given == hash(&self.single_use) && !self.is_used.swap(true, Ordering::SeqCst);
        (given == hash(&self.lasting) || is_first_use()) && tokens.link_generation() == self.generation
    }
}
