//! The JSON that GitHub and Gitea have in common, cut to the fields that we read.

use serde::Deserialize;

use super::MergeMethod;

#[derive(Deserialize)]
pub struct Repository {
    pub owner: User,
    /// GitHub only: its id for GraphQL.
    pub node_id: Option<String>,
    #[serde(default)]
    pub archived: bool,
    pub has_pull_requests: Option<bool>,
    pub permissions: Option<Permissions>,
    allow_squash_merge: Option<bool>,
    #[serde(alias = "allow_merge_commits")]
    allow_merge_commit: Option<bool>,
    #[serde(alias = "allow_rebase")]
    allow_rebase_merge: Option<bool>,
}

impl Repository {
    /// A setting that is hidden from the token gets the benefit of the doubt.
    pub fn allows(&self, method: MergeMethod) -> bool {
        let setting = match method {
            MergeMethod::Squash => self.allow_squash_merge,
            MergeMethod::Merge => self.allow_merge_commit,
            MergeMethod::Rebase => self.allow_rebase_merge,
        };
        setting != Some(false)
    }
}

#[derive(Deserialize)]
pub struct Permissions {
    pub pull: bool,
    pub push: bool,
}

#[derive(Deserialize)]
pub struct Access {
    permission: String,
}

impl Access {
    pub fn writes(&self) -> bool {
        is_write_level(&self.permission)
    }
}

pub fn is_write_level(level: &str) -> bool {
    matches!(level, "write" | "admin" | "owner")
}

#[derive(Deserialize)]
pub struct User {
    pub login: String,
    #[serde(rename = "type")]
    kind: Option<String>,
}

/// The login of a person; deleted accounts and bots have none.
pub fn person(user: &Option<User>) -> Option<&str> {
    user.as_ref().filter(|user| user.kind.as_deref() != Some("Bot")).map(|user| user.login.as_str())
}

#[derive(Deserialize)]
pub struct Pull {
    pub number: u64,
    pub html_url: String,
    pub head: Side,
    pub base: Side,
    #[serde(default)]
    pub draft: bool,
    pub mergeable: Option<bool>,
    pub body: Option<String>,
    /// GitHub only, like the next.
    pub mergeable_state: Option<String>,
    pub node_id: Option<String>,
    /// Gitea only, like the next.
    pub merge_base: Option<String>,
    pub merge_commit_sha: Option<String>,
    state: String,
    #[serde(default)]
    pub merged: bool,
}

impl Pull {
    pub fn is_open(&self) -> bool {
        self.state == "open" && !self.merged
    }

    /// A fork's branch of the same name is another branch.
    pub fn comes_from(&self, branch: &str) -> bool {
        self.head.name == branch && self.head.repo == self.base.repo
    }

    pub fn is_blocked(&self) -> bool {
        self.mergeable_state.as_deref() == Some("blocked")
    }
}

#[derive(Deserialize)]
pub struct Side {
    #[serde(rename = "ref")]
    pub name: String,
    pub sha: String,
    repo: Option<Id>,
}

#[derive(Deserialize, PartialEq)]
pub struct Id {
    pub id: i64,
}

#[derive(Deserialize)]
pub struct Status {
    pub id: u64,
    pub context: String,
    #[serde(alias = "status")]
    pub state: String,
    pub description: Option<String>,
    pub target_url: Option<String>,
}

#[derive(Deserialize)]
pub struct Review {
    pub id: u64,
    pub user: Option<User>,
    pub state: String,
    pub body: Option<String>,
    pub html_url: String,
    pub submitted_at: Option<String>,
    /// Gitea only, like the next two: whether the review counts toward the branch's rules.
    pub official: Option<bool>,
    #[serde(default)]
    pub dismissed: bool,
    #[serde(default)]
    pub comments_count: u64,
}

#[derive(Deserialize)]
pub struct Comment {
    pub id: u64,
    pub user: Option<User>,
    pub body: Option<String>,
    pub html_url: String,
    pub created_at: String,
    pub pull_request_review_id: Option<u64>,
    pub path: Option<String>,
    /// GitHub only. Its `position` counts in the diff, where Gitea's is the line.
    pub line: Option<u64>,
    pub position: Option<u64>,
    /// Gitea only: who marked the conversation as resolved.
    pub resolver: Option<User>,
}
