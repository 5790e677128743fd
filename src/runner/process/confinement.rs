//! The terms on which agents and a repository's commands run, from the user's own settings.

use std::sync::LazyLock;

use regex::Regex;

use super::Access;
#[cfg(target_os = "linux")]
use super::bubblewrap::Bubblewrap;
use crate::error::{Error, Result};
use crate::ops::Session;

/// With one of these, an agent or a change's tests could merge and approve in the user's name. The first is the name
/// that the templates use.
const FORGE_TOKENS: [&str; 7] = [
    "PLANR_TOKEN",
    "GH_TOKEN",
    "GITHUB_TOKEN",
    "GH_ENTERPRISE_TOKEN",
    "GITHUB_ENTERPRISE_TOKEN",
    "GITEA_TOKEN",
    "FORGEJO_TOKEN",
];

const ADVICE: &str = "It ran confined, which may be the cause. Allow a file or folder that exists with \
    `git config --add planr.sandboxWrite <path>` or `planr.sandboxRead`, or all with `git config planr.sandbox none`. \
    Then start the runner anew.";

#[derive(Clone, Debug, Default)]
pub struct Confinement {
    pub sandbox: Sandbox,
    /// The forge's variables that are passed on all the same.
    pub passed: Vec<String>,
    pub access: Access,
}

#[derive(Clone, Debug, Default)]
pub enum Sandbox {
    /// The user wants none.
    #[default]
    None,
    /// There is none, for this reason.
    Unavailable(String),
    /// A shell command that gets the real one as its further arguments.
    Wrapper(String),
    #[cfg(target_os = "linux")]
    Bubblewrap(std::sync::Arc<Bubblewrap>),
}

impl Confinement {
    pub const NONE: Self = Self { sandbox: Sandbox::None, passed: Vec::new(), access: Access::NONE };

    pub fn of(session: &Session) -> Result<Self> {
        let repo = session.code_repo()?;
        let setting = repo.config("planr.sandbox").unwrap_or_default();
        let sandbox = match setting.trim().to_lowercase().as_str() {
            "none" | "false" | "off" => Sandbox::None,
            "" => Sandbox::built_in(session)?,
            "bubblewrap" => match Sandbox::built_in(session)? {
                Sandbox::Unavailable(why) => {
                    return Err(Error::bad_request(format!("planr.sandbox asks for bubblewrap, but {why}")));
                }
                sandbox => sandbox,
            },
            _ => Sandbox::Wrapper(setting),
        };
        let passed = repo.config_values("planr.passEnv");
        let passed = passed.iter().flat_map(|names| names.split([' ', ','])).map(String::from).collect();
        Ok(Self { sandbox, passed, access: Access::NONE })
    }

    pub fn in_sandbox(wrapper: impl Into<String>) -> Self {
        Self { sandbox: Sandbox::Wrapper(wrapper.into()), ..Self::NONE }
    }

    pub fn with(&self, access: Access) -> Self {
        Self { access, ..self.clone() }
    }

    /// Whether commands run in the runner's own sandbox, from which the map is reached through the runner alone.
    pub fn is_built_in(&self) -> bool {
        !matches!(self.sandbox, Sandbox::None | Sandbox::Unavailable(_) | Sandbox::Wrapper(_))
    }

    /// Adds to a sentence about a failure how to allow what the sandbox may have refused.
    pub fn with_advice(&self, sentence: String) -> String {
        if !self.is_built_in() || sentence.contains(ADVICE) {
            return sentence;
        }
        format!("{}. {ADVICE}", sentence.trim_end().trim_end_matches('.'))
    }

    /// Like [`Self::with_advice`], but only if `output` reads like a refusal.
    pub fn with_advice_on(&self, output: &str, sentence: String) -> String {
        static REFUSAL: LazyLock<Regex> = LazyLock::new(|| {
            let words = r"(?im)read-only|sandbox|permission denied|not permitted|resource busy|cross-device|no new privileges|\bE(ROFS|ACCES|PERM|BUSY|XDEV)\b|^bwrap: |\.sock\b|on socket|docker daemon|host key verification|could not read username";
            Regex::new(words).expect("the pattern is fixed")
        });
        if self.is_built_in() && REFUSAL.is_match(output) { self.with_advice(sentence) } else { sentence }
    }

    pub(super) fn withheld(&self) -> impl Iterator<Item = &'static str> {
        FORGE_TOKENS.into_iter().filter(|name| !self.passed.iter().any(|passed| passed == name))
    }
}

impl Sandbox {
    #[cfg(target_os = "linux")]
    fn built_in(session: &Session) -> Result<Self> {
        Ok(match Bubblewrap::locate() {
            Ok(program) => Self::Bubblewrap(Bubblewrap::new(program, session)?.into()),
            Err(why) => Self::Unavailable(why),
        })
    }

    #[cfg(not(target_os = "linux"))]
    fn built_in(_: &Session) -> Result<Self> {
        Ok(Self::Unavailable("bubblewrap runs on Linux only".into()))
    }
}
