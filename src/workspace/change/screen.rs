//! What must not leave the machine. Each finding is a sentence, by which a person can overrule it.

use std::path::Path;

use super::{ChangeRepo, Version};
use crate::error::Result;
use crate::git::{Delta, Mode};
use crate::model::outcome::{RULES_FILE, Rules};
use crate::workspace::KnownSecrets;
use crate::workspace::checkout::is_published;

/// GitHub refuses a larger file.
const LARGEST_MIB: u64 = 100;

impl ChangeRepo<'_> {
    /// The findings on `version` that nobody has overruled.
    pub fn screen(&self, version: Version) -> Result<Vec<String>> {
        let (deltas, secrets) = (self.repo.deltas(version.base, version.commit)?, self.secrets());
        let before: std::collections::HashSet<_> = deltas.iter().map(|delta| delta.old.1).collect();
        let mut findings = Vec::new();
        for added in deltas.iter().filter(|delta| delta.old.0 == Mode::ABSENT).map(|delta| delta.path.to_string_lossy())
        {
            findings
                .extend(secrets.find(&added).first().map(|found| format!("{added} has {} in its name.", found.what)));
        }
        // A file that was only moved brings nothing new.
        for delta in deltas.iter().filter(|delta| !before.contains(&delta.new.1)) {
            let faults = match delta.new.0 {
                Mode::ABSENT => continue,
                Mode::SUBMODULE
                    if is_published(self.repo, self.state_dirs, version.commit, &delta.path, delta.new.1)? =>
                {
                    continue;
                }
                Mode::SUBMODULE => vec![format!(
                    "is a submodule at {}, which cannot be fetched from its URL",
                    delta.new.1.to_hex_with_len(8)
                )],
                _ => self.screen_file(version, delta, &secrets)?,
            };
            findings.extend(faults.iter().map(|fault| format!("{} {fault}.", delta.path.display())));
        }
        findings.dedup();
        Ok(self.not_overruled(findings.iter().map(|finding| secrets.mask(finding)).collect()))
    }

    pub(super) fn not_overruled(&self, findings: Vec<String>) -> Vec<String> {
        findings.into_iter().filter(|finding| !self.change.overruled.contains(finding)).collect()
    }

    fn screen_file(&self, version: Version, delta: &Delta, secrets: &KnownSecrets) -> Result<Vec<String>> {
        if self.repo.object_size(delta.new.1).is_ok_and(|size| size > LARGEST_MIB << 20) {
            return Ok(vec![format!("is larger than {LARGEST_MIB} MiB")]);
        }
        let text = |id| self.repo.file(id).map(String::from_utf8_lossy_owned);
        let (new, mut faults) = (text(delta.new.1)?, Vec::new());
        if markers(&new) > 0 && (!delta.old.0.is_file() || markers(&new) > markers(&text(delta.old.1)?)) {
            faults.push("holds conflict markers".to_owned());
        }
        // On the target, wrong rules would stop every runner, and so the change that mends them.
        if delta.path == Path::new(RULES_FILE)
            && let Err(cause) = Rules::parse(&new)
        {
            faults.push(format!("is wrong: {}", cause.lines().last().unwrap_or_default()));
        }
        for found in secrets.find(&new) {
            let fault = format!("holds {}", found.what);
            if !faults.contains(&fault) && !self.is_known(version, found.text)? {
                faults.push(fault);
            }
        }
        Ok(faults)
    }

    /// What the repository has already, such as a key for its tests, is no news to anyone.
    fn is_known(&self, version: Version, secret: &str) -> Result<bool> {
        self.repo.has_text(version.base, secret.lines().max_by_key(|line| line.len()).unwrap_or_default())
    }
}

fn markers(text: &str) -> usize {
    let is_marker = |line: &str, sign: char| {
        line.trim_start_matches(sign).starts_with(' ') && line.len() - line.trim_start_matches(sign).len() >= 7
    };
    text.lines().filter(|line| is_marker(line, '<') || is_marker(line, '>')).count()
}
