//! What one confined command may reach beyond its folder and the caches: above all, its agent program's own state.

use std::env;
use std::path::PathBuf;

/// Where an agent program keeps its sign-in and its conversations.
struct ProgramState {
    name: &'static str,
    /// Paths as [`expand`] reads them.
    folders: &'static [&'static str],
    /// What the program runs or obeys from those folders, also in the user's own, unconfined conversations.
    settings: &'static [&'static str],
    /// Settings that the program rewrites at every start.
    rewritten: &'static [&'static str],
}

const PROGRAMS: [ProgramState; 6] = [
    ProgramState {
        name: "claude",
        folders: &["${CLAUDE_CONFIG_DIR:-~/.claude}"],
        settings: &["settings.json", "CLAUDE.md", "agents", "commands", "hooks", "local", "plugins", "rules", "skills"],
        rewritten: &["~/.claude.json"],
    },
    ProgramState {
        name: "codex",
        folders: &["${CODEX_HOME:-~/.codex}"],
        settings: &["config.toml", "AGENTS.md", "hooks.json", "packages", "plugins", "prompts", "rules"],
        rewritten: &[],
    },
    ProgramState {
        name: "gemini",
        folders: &["${GEMINI_CLI_HOME:-~}/.gemini"],
        settings: &["settings.json", "GEMINI.md", ".env", "commands", "extensions", "hooks", "policies", "skills"],
        rewritten: &[],
    },
    ProgramState {
        name: "opencode",
        folders: &["${XDG_DATA_HOME:-~/.local/share}/opencode", "${XDG_STATE_HOME:-~/.local/state}/opencode"],
        settings: &[],
        rewritten: &[],
    },
    ProgramState {
        name: "qwen",
        folders: &["${QWEN_HOME:-~/.qwen}"],
        settings: &["settings.json", "QWEN.md", ".env", "agents", "commands", "extensions", "skills"],
        rewritten: &[],
    },
    ProgramState {
        name: "copilot",
        folders: &["${COPILOT_HOME:-~/.copilot}"],
        settings: &["settings.json", "mcp-config.json", "copilot-instructions.md", "agents", "hooks", "skills"],
        rewritten: &[],
    },
];

/// All paths are absolute, and need not exist.
#[derive(Clone, Debug, Default)]
pub struct Access {
    /// The turn's own folders, which are open whatever is hidden around them.
    pub own: Vec<PathBuf>,
    pub writable: Vec<PathBuf>,
    /// Those of `writable` that are made if they are missing.
    pub needed: Vec<PathBuf>,
    pub readable: Vec<PathBuf>,
    /// Paths that stay read-only inside a writable folder.
    pub guarded: Vec<PathBuf>,
    /// Files of which the command gets a copy that is thrown away.
    pub copied: Vec<PathBuf>,
}

impl Access {
    pub const NONE: Self = Self {
        own: Vec::new(),
        writable: Vec::new(),
        needed: Vec::new(),
        readable: Vec::new(),
        guarded: Vec::new(),
        copied: Vec::new(),
    };

    /// For the agent that this shell text starts. A script that names no program may start any, and a sign-in that
    /// was refreshed but not stored is lost for good.
    pub fn of_agent(setting: &str) -> Self {
        let words = shlex::split(setting).unwrap_or_default();
        let variable = |name: &str| {
            let assigned = words.iter().find_map(|word| word.strip_prefix(name)?.strip_prefix('='));
            assigned.map(String::from).or_else(|| inherited(name))
        };
        let is_named = |program: &&ProgramState| {
            let is_it = |name: &str| name.split(['-', '@']).next() == Some(program.name);
            words
                .iter()
                .take_while(|word| *word != "--model" && *word != "-m")
                .any(|it| it.rsplit('/').take(1).any(is_it))
        };
        let named: Vec<_> = PROGRAMS.iter().filter(is_named).collect();
        let mut access = Self::NONE;
        for program in if named.is_empty() { PROGRAMS.iter().collect() } else { named.clone() } {
            for folder in program.folders.iter().filter_map(|folder| expand(folder, &variable)) {
                access.guarded.extend(program.settings.iter().map(|name| folder.join(name)));
                access.needed.extend((!named.is_empty()).then(|| folder.clone()));
                access.writable.push(folder);
            }
            access.copied.extend(program.rewritten.iter().filter_map(|file| expand(file, &variable)));
        }
        // The agent's own script may lie where much else is hidden, such as in `.git`.
        access.readable.extend(words.iter().filter_map(|word| expand(word, &variable)).filter(|path| path.is_file()));
        access
    }

    /// The state of all known programs, which holds their sign-ins.
    #[cfg(target_os = "linux")]
    pub(super) fn of_programs() -> impl Iterator<Item = PathBuf> {
        let places = PROGRAMS.iter().flat_map(|program| program.folders.iter().chain(program.rewritten));
        places.filter_map(|place| expand(place, &inherited))
    }
}

pub(super) fn inherited(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

/// Reads a path that may start with `~`, `$NAME`, `${NAME}` or `${NAME:-default}`. `None` unless it is then absolute.
pub(super) fn expand(path: &str, variable: &dyn Fn(&str) -> Option<String>) -> Option<PathBuf> {
    let (start, rest) = match path.strip_prefix("${") {
        Some(braced) => braced.split_once('}').map(|(name, rest)| (format!("${name}"), rest))?,
        None => path.split_once('/').map_or((path.to_owned(), ""), |(start, rest)| (start.to_owned(), rest)),
    };
    let start = match start.strip_prefix('$') {
        Some(name) => {
            let (name, default) = name.split_once(":-").map_or((name, None), |(name, default)| (name, Some(default)));
            expand(variable(name).as_deref().or(default)?, &|other| variable(other).filter(|_| other != name))?
        }
        None if start == "~" => dirs::home_dir()?,
        None => return Some(PathBuf::from(path)).filter(|path| path.is_absolute()),
    };
    Some(start.join(rest.trim_start_matches('/')).components().collect())
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_path_may_start_with_the_home_folder_or_a_variable() {
        let (home, variable) = (dirs::home_dir().unwrap(), |name: &str| match name {
            "SET" => Some("/set".to_owned()),
            "LOOP" => Some("$LOOP/x".to_owned()),
            _ => None,
        });
        for (path, expected) in [
            ("~", Some(home.clone())),
            ("${UNSET:-~/.a}/b", Some(home.join(".a/b"))),
            ("${SET:-~/.a}/b", Some("/set/b".into())),
            ("$SET/b", Some("/set/b".into())),
            ("/plain", Some("/plain".into())),
            ("$UNSET/b", None),
            ("$LOOP", None),
            ("relative/b", None),
            ("", None),
        ] {
            assert_eq!(expand(path, &variable), expected, "{path}");
        }
    }

    #[test]
    fn an_agent_gets_the_state_of_the_program_that_it_names() {
        let work = dirs::home_dir().unwrap().join("work");
        assert_eq!(Access::of_agent("CLAUDE_CONFIG_DIR=~/work /opt/claude --model gemini-pro").writable, [work]);
        assert_eq!(Access::of_agent("acp CODEX_HOME=/c npx @some/codex-acp").writable, [PathBuf::from("/c")]);
        let script = Access::of_agent("my-agent");
        assert!(script.writable.len() >= PROGRAMS.len() && script.needed.is_empty());
    }
}
