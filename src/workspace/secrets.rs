//! Telling secrets in text: tokens of well-known shapes, and the values that this machine keeps under secret names.

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use leakguard::{Kind, Redactor};
use regex::Regex;

use crate::model::secret::MARK;

/// A file of settings is smaller.
const SETTINGS_BYTES: u64 = 1 << 20;

const SHAPES: [(Kind, &str); 11] = [
    (Kind::PrivateKey, "a private key"),
    (Kind::AwsAccessKey, "an AWS key"),
    (Kind::AzureConnectionString, "an Azure key"),
    (Kind::GitHubToken, "a GitHub token"),
    (Kind::GoogleApiKey, "a Google key"),
    (Kind::OpenAiKey, "an API key"),
    (Kind::SlackToken, "a Slack token"),
    (Kind::StripeKey, "a Stripe key"),
    (Kind::TelegramToken, "a Telegram token"),
    (Kind::DiscordToken, "a Discord token"),
    (Kind::Jwt, "a JSON web token"),
];

/// The tokens of npm, PyPI, crates.io, GitLab and Hugging Face, which the library does not know.
static REGISTRY_TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let shapes =
        r"npm_[[:alnum:]]{36}|pypi-AgE[[:word:]-]{50,}|cio[[:alnum:]]{32}|glpat-[[:word:]-]{20,}|hf_[[:alpha:]]{34}";
    Regex::new(&format!(r"(?-u:\b)(?:{shapes})(?-u:\b)")).expect("the pattern is valid")
});

static SECRET_NAME: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i-u)TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIAL|API_?KEY|_(KEY|PASS|PAT|AUTH|DSN)$")
        .expect("the pattern is valid")
});

pub struct KnownSecrets {
    /// Each with its name, the longest first.
    values: Vec<(String, String)>,
}

pub struct Found<'a> {
    /// Completes "It holds …", and gives nothing of it away.
    pub what: String,
    pub text: &'a str,
}

impl KnownSecrets {
    /// Those of the environment, and of the `NAME=value` lines in the files of `copy`.
    pub fn here(checkout: Option<&Path>, copy: &[String]) -> Self {
        let files = checkout.iter().flat_map(|top| copy.iter().map(|path| top.join(path)));
        let files = files.filter(|file| file.metadata().is_ok_and(|it| it.is_file() && it.len() < SETTINGS_BYTES));
        let texts: Vec<_> = files.flat_map(fs::read_to_string).collect();
        let assigned = texts.iter().flat_map(|text| text.lines()).filter_map(|line| line.split_once('='));
        let assigned = assigned.flat_map(|(name, value)| {
            let name = name.trim().rsplit([' ', ':']).next().unwrap_or_default();
            // Programs differ on whether what follows a space or a `#` belongs to the value.
            let first_word = shlex::split(value).and_then(|words| words.into_iter().next());
            let whole = value.split(" #").next().unwrap_or_default().trim().trim_matches(['"', '\'']).to_owned();
            first_word.into_iter().chain([whole]).map(move |value| (name.to_owned(), value))
        });
        let inherited = std::env::vars_os().filter_map(|(name, it)| name.into_string().ok().zip(it.into_string().ok()));
        Self::among(inherited.chain(assigned))
    }

    fn among(variables: impl Iterator<Item = (String, String)>) -> Self {
        let secret = variables.filter_map(|(name, value)| match SECRET_NAME.is_match(&name) {
            true => Some((name, value)),
            false => password_in_url(&value).map(|password| (name, password.to_owned())),
        });
        // Output that is cut or indented still has whole lines of a long one.
        let lines = secret
            .flat_map(|(name, value)| Vec::from_iter(value.lines().map(|it| (name.clone(), it.trim().to_owned()))));
        let mut values: Vec<_> = lines.filter(|(_, value)| could_be_secret(value)).collect();
        values.sort_by_key(|(_, value)| std::cmp::Reverse(value.len()));
        Self { values }
    }

    /// What is almost surely a secret. Tests and docs are full of web tokens and of made-up keys.
    pub fn find<'a>(&'a self, text: &'a str) -> Vec<Found<'a>> {
        let known = self.values.iter().filter(|(_, value)| text.contains(value));
        let known = known.map(|(name, value)| Found { what: format!("the value of {name}"), text: value });
        let is_likely = |found: &Found| !found.text.starts_with("eyJ") && !is_made_up(found.text);
        known.chain(shaped(text).filter(is_likely)).collect()
    }

    pub fn mask(&self, text: &str) -> String {
        let text = self.values.iter().fold(text.to_owned(), |text, (_, value)| text.replace(value, MARK));
        shaped(&text).fold(text.clone(), |masked, found| masked.replace(found.text, MARK))
    }
}

fn shaped(text: &str) -> impl Iterator<Item = Found<'_>> {
    let matches = Redactor::only(&SHAPES.map(|(kind, _)| kind)).find(text).into_iter();
    let known = matches.filter_map(|it| {
        let (_, what) = SHAPES.into_iter().find(|(kind, _)| *kind == it.kind)?;
        Some(Found { what: what.to_owned(), text: &text[it.start..it.end] })
    });
    let registries =
        REGISTRY_TOKEN.find_iter(text).map(|it| Found { what: "an access token".into(), text: it.as_str() });
    // A long name such as `sk-learn-compatible-estimators` is no key.
    let is_words = |text: &str| text.bytes().all(|byte| byte.is_ascii_lowercase() || b"-_".contains(&byte));
    known.chain(registries).filter(move |found| !is_words(found.text))
}

fn password_in_url(url: &str) -> Option<&str> {
    let (credentials, _) = url.split_once("://")?.1.rsplit_once('@')?;
    Some(credentials.split_once(':')?.1).filter(|password| !password.contains('/'))
}

/// Masking a path, a number or a word such as `postgres` everywhere would only garble the text.
fn could_be_secret(value: &str) -> bool {
    let is_plain =
        value.bytes().all(|byte| byte.is_ascii_lowercase()) || value.bytes().all(|byte| byte.is_ascii_digit());
    value.len() >= if is_plain { 16 } else { 8 } && !value.starts_with(['/', '~', '$']) && !value.starts_with("-----")
}

fn is_made_up(token: &str) -> bool {
    let lower = token.to_lowercase();
    let is_empty_key = token.starts_with("-----") && token.len() < 120;
    let has_filler = ["example", "xxxxxxxx", "00000000", "your-", "your_"].iter().any(|filler| lower.contains(filler));
    is_empty_key || has_filler && !token.starts_with("-----") || token.starts_with("pk_") || token.contains("_test_")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn known(variables: &[(&str, &str)]) -> KnownSecrets {
        KnownSecrets::among(variables.iter().map(|(name, value)| (name.to_string(), value.to_string())))
    }

    #[test]
    fn values_under_secret_names_and_tokens_of_any_name_are_masked() {
        let secrets = known(&[("DB_PASSWORD", "tr0ub4dor"), ("PGPASSWORD", "postgres"), ("EDITOR", "emacs-30.1")]);
        let tokens = ["ghp_", "npm_"].map(|prefix| format!("{prefix}{}", "a1B2c3".repeat(6))).join(" ");
        let masked = secrets.mask(&format!("postgres:tr0ub4dor emacs-30.1 {tokens}"));
        assert_eq!(masked, "postgres:[redacted] emacs-30.1 [redacted] [redacted]");
    }

    #[test]
    fn made_up_keys_and_long_names_are_not_found() {
        let text = format!("AKIAIOSFODNN7EXAMPLE ghp_{} sk-learn-compatible-estimators", "x".repeat(36));
        assert!(known(&[]).find(&text).is_empty());
    }
}
