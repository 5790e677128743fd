//! Parsing git's own command line. Git does not tell a hook that its push is a dry run, so only this shows it.

/// Shells and hook managers stand between git and this process.
const MOST_ANCESTORS: usize = 16;

/// `false` where the system does not show other processes' command lines.
pub fn is_within_dry_push() -> bool {
    let ancestors = std::iter::successors(process(std::process::id()), |(parent, _)| process(*parent));
    ancestors.take(MOST_ANCESTORS).find_map(|(_, words)| push_arguments(&words).map(is_dry_run)).unwrap_or(false)
}

/// A process's parent and command line.
#[cfg(target_os = "linux")]
fn process(id: u32) -> Option<(u32, Vec<String>)> {
    let read =
        |name: &str| Some(String::from_utf8_lossy(&std::fs::read(format!("/proc/{id}/{name}")).ok()?).into_owned());
    let parent = read("status")?.lines().find_map(|line| line.strip_prefix("PPid:")?.trim().parse().ok())?;
    Some((parent, read("cmdline")?.split('\0').map(str::to_owned).collect()))
}

#[cfg(not(target_os = "linux"))]
fn process(id: u32) -> Option<(u32, Vec<String>)> {
    let ps =
        std::process::Command::new("ps").args(["-ww", "-o", "ppid=", "-o", "args=", "-p", &id.to_string()]).output();
    let said = String::from_utf8_lossy(&ps.ok()?.stdout).into_owned();
    let mut words = said.split_whitespace().map(str::to_owned);
    Some((words.next()?.parse().ok()?, words.collect()))
}

/// What follows `push`, if this is a `git push`.
fn push_arguments(words: &[String]) -> Option<&[String]> {
    let (program, rest) = words.split_first()?;
    match std::path::Path::new(program).file_stem()?.to_str()? {
        "git-push" => Some(rest),
        "git" => subcommand(rest).filter(|(name, _)| *name == "push").map(|(_, arguments)| arguments),
        _ => None,
    }
}

/// The subcommand among git's arguments, and what follows it.
pub(super) fn subcommand(mut arguments: &[String]) -> Option<(&str, &[String])> {
    loop {
        let (word, after) = arguments.split_first()?;
        arguments = match word.as_str() {
            "-C" | "-c" | "--git-dir" | "--work-tree" | "--namespace" | "--config-env" => after.get(1..)?,
            option if option.starts_with('-') && option != "--version" => after,
            name => return Some((name, after)),
        };
    }
}

fn is_dry_run(arguments: &[String]) -> bool {
    let (mut is_dry, mut words) = (false, arguments.iter().take_while(|word| *word != "--"));
    // Git takes any unique start of a long option.
    let starts = |word: &str, shortest: &str, option: &str| word.starts_with(shortest) && option.starts_with(word);
    while let Some(word) = words.next() {
        let letters = word.strip_prefix('-').filter(|rest| !rest.starts_with('-')).unwrap_or_default();
        let (flags, value) = letters.split_once('o').map_or((letters, None), |(flags, value)| (flags, Some(value)));
        is_dry |= flags.contains('n') || starts(word, "--dr", "--dry-run");
        is_dry &= !starts(word, "--no-dr", "--no-dry-run");
        if value == Some("") || ["--push-option", "--repo", "--receive-pack", "--exec"].contains(&word.as_str()) {
            words.next();
        }
    }
    is_dry
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dry_run_is_told_from_a_push() {
        let judge = |line: &str| push_arguments(&shlex::split(line).unwrap()).map(is_dry_run);
        for dry in ["git push -n", "/bin/git -C push push origin --dry", "git -c a=b push -fnv", "git-push --dry-run"] {
            assert_eq!(judge(dry), Some(true), "{dry}");
        }
        for real in ["git push", "git push -o -n", "git push -onow", "git push -n --no-dry-run", "git push -- -n"] {
            assert_eq!(judge(real), Some(false), "{real}");
        }
        for other in ["git stash push -n", "sh .git/hooks/pre-push", "git"] {
            assert_eq!(judge(other), None, "{other}");
        }
    }
}
