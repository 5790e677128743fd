//! The terms on which agents and a repository's commands run, from the user's own settings.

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

#[derive(Clone, Debug, Default)]
pub struct Confinement {
    /// A shell command that gets the real one as its further arguments.
    pub sandbox: Option<String>,
    /// The forge's variables that are passed on all the same.
    pub passed: Vec<String>,
}

impl Confinement {
    pub fn in_sandbox(sandbox: impl Into<String>) -> Self {
        Self { sandbox: Some(sandbox.into()), ..Self::default() }
    }

    pub(super) fn withheld(&self) -> impl Iterator<Item = &'static str> {
        FORGE_TOKENS.into_iter().filter(|name| !self.passed.iter().any(|passed| passed == name))
    }
}
