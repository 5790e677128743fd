//! Where the keys and tokens are with which a command could push, merge or publish in the user's name.

use std::fs;
use std::path::{Path, PathBuf};

use crate::git::Repo;
use crate::ops::shareable::strip_credentials;
use crate::runner::process::access::{expand, inherited};

const USUAL: [&str; 23] = [
    "~/.ssh",
    "$SSH_AUTH_SOCK",
    "${GNUPGHOME:-~/.gnupg}",
    "~/.git-credentials",
    "~/.git-credential-cache",
    "${XDG_CONFIG_HOME:-~/.config}/git/credentials",
    "~/.gcm",
    "${NETRC:-~/.netrc}",
    "$GH_CONFIG_DIR",
    "${XDG_CONFIG_HOME:-~/.config}/gh",
    "${XDG_CONFIG_HOME:-~/.config}/hub",
    "${XDG_CONFIG_HOME:-~/.config}/tea",
    "${XDG_CONFIG_HOME:-~/.config}/glab-cli",
    "${XDG_CONFIG_HOME:-~/.config}/github-copilot",
    "${XDG_DATA_HOME:-~/.local/share}/forgejo-cli",
    "${XDG_DATA_HOME:-~/.local/share}/keyrings",
    "~/.password-store",
    "~/.1password",
    "~/.docker",
    "~/.kube",
    "~/.pypirc",
    "${CARGO_HOME:-~/.cargo}/credentials",
    "${CARGO_HOME:-~/.cargo}/credentials.toml",
];

/// The socket of `git credential-cache` appears in here, perhaps only while a command runs.
const CREDENTIAL_CACHE: &str = "${XDG_CACHE_HOME:-~/.cache}/git";

pub fn places(repo: &Repo) -> Vec<PathBuf> {
    let read = |place: &str| expand(place, &inherited);
    let mut places: Vec<_> = USUAL.into_iter().filter_map(read).collect();
    places.extend(read(CREDENTIAL_CACHE).inspect(|folder| drop(fs::create_dir_all(folder))));

    // A key may lie anywhere, behind a link or under a name that a setting gives.
    let ssh = read("~/.ssh").unwrap_or_default();
    places.extend(ssh.read_dir().into_iter().flatten().flatten().map(|it| it.path()).filter(|it| is_linked_file(it)));
    let ssh_config = fs::read_to_string(ssh.join("config")).unwrap_or_default();
    let commands = ["credential.helper", "core.sshCommand"].into_iter().flat_map(|key| repo.config_values(key));
    for line in commands.chain(inherited("GIT_SSH_COMMAND")).chain(ssh_config.lines().map(String::from)) {
        places.extend(named_files(&line).iter().filter_map(|file| read(&file.replacen("%d", "~", 1))));
    }
    places
}

fn is_linked_file(path: &Path) -> bool {
    path.is_symlink() && path.is_file()
}

/// The values of those options in `line` that name a key, a store or an agent's socket.
fn named_files(line: &str) -> Vec<String> {
    let words = shlex::split(line).unwrap_or_default();
    let words: Vec<_> = words.iter().flat_map(|word| word.splitn(2, '=')).filter(|word| !word.is_empty()).collect();
    let options = ["-i", "--file", "--socket", "IdentityFile", "IdentityAgent"];
    let names_one = |pair: &&[&str]| options.iter().any(|option| option.eq_ignore_ascii_case(pair[0]));
    words.windows(2).filter(names_one).map(|pair| pair[1].to_owned()).collect()
}

/// The text of a file of git's settings without the credentials in it, if it has any.
pub fn removed_from(file: &Path) -> Option<String> {
    let text = String::from_utf8_lossy(&fs::read(file).ok()?).into_owned();
    let is_secret = |line: &str| {
        let line = line.trim_start().to_lowercase();
        !line.starts_with('[')
            && ["extraheader", "helper", "token", "oauth-token"].iter().any(|it| line.starts_with(it))
    };
    let mut is_continued = false;
    let kept = text.split_inclusive('\n').filter(|line| {
        let is_dropped = is_continued || is_secret(line);
        is_continued = is_dropped && line.trim_end().ends_with('\\');
        !is_dropped
    });
    Some(strip_credentials(&kept.collect::<String>()).into_owned()).filter(|bare| *bare != text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_is_found_in_each_way_of_naming_it() {
        for line in ["ssh -i /k", "ssh -o IdentityFile=/k", "  identityfile = \"/k\"", "store --file=/k"] {
            assert_eq!(named_files(line), ["/k"], "{line}");
        }
        assert!(named_files("ssh -F /k -i").is_empty());
    }
}
